find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gpu_tests ${sources})
target_link_libraries(gpu_tests PRIVATE graph_test_support ${CMAKE_DL_LIBS})
target_include_directories(gpu_tests PRIVATE ${PROJECT_SOURCE_DIR}/backends
  ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(gpu_tests PRIVATE -O0)
set_target_properties(gpu_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
crosswarp_precompile(gpu_tests)
add_dependencies(gpu_tests crosswarp_backend_gpu)
target_compile_definitions(gpu_tests PRIVATE
  CROSSWARP_GPU_PLUGIN="$<TARGET_FILE:crosswarp_backend_gpu>")

# The tests wait for one compiler at a time, so they are split to keep every core busy.
set(shards 4)
foreach(shard RANGE 1 ${shards})
  math(EXPR index "${shard} - 1")
  add_test(NAME gpu_tests_${shard} COMMAND gpu_tests --gtest_brief=1)
  set_tests_properties(gpu_tests_${shard} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index}")
endforeach()

# One file stands in for both vendors' drivers.
add_library(stand_in_driver OBJECT stand_in/driver.cpp)
target_compile_options(stand_in_driver PRIVATE -O0)
foreach(library IN ITEMS cuda.so.1 amdhip64.so.6)
  string(REGEX MATCH "^([a-z0-9]+)(.*)" _ ${library})
  add_library(stand_in_${CMAKE_MATCH_1} SHARED $<TARGET_OBJECTS:stand_in_driver>)
  set_target_properties(stand_in_${CMAKE_MATCH_1} PROPERTIES OUTPUT_NAME ${CMAKE_MATCH_1}
    SUFFIX ${CMAKE_MATCH_2} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
  add_dependencies(gpu_tests stand_in_${CMAKE_MATCH_1})
endforeach()

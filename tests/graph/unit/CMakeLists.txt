find_package(GTest REQUIRED)

# What the fuzzer shares with the tests.
file(GLOB shared_sources CONFIGURE_DEPENDS graph_builder.cpp ../support/*.cpp)
add_library(graph_test_support STATIC ${shared_sources})
target_link_libraries(graph_test_support PUBLIC crosswarp_graph crosswarp_base GTest::gtest)
target_include_directories(graph_test_support PUBLIC . ../support)
target_compile_options(graph_test_support PRIVATE -O0)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${shared_sources})
add_executable(graph_tests ${sources})
target_link_libraries(graph_tests PRIVATE graph_test_support GTest::gtest_main)
target_include_directories(graph_tests PRIVATE
  ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/runtime/cudnn)
target_compile_options(graph_tests PRIVATE -O0)
set_target_properties(graph_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
if(TARGET crosswarp_backend_cpu)
  add_dependencies(graph_tests crosswarp_backend_cpu)
endif()
add_test(NAME graph_tests COMMAND graph_tests --gtest_brief=1)
crosswarp_precompile(graph_test_support)
crosswarp_precompile(graph_tests)

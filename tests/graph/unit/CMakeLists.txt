file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(graph_tests ${sources})
target_link_libraries(graph_tests PRIVATE crosswarp_graph crosswarp_base GTest::gtest_main)
target_include_directories(graph_tests PRIVATE
  ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/runtime/cudnn)
target_compile_options(graph_tests PRIVATE -O0)
set_target_properties(graph_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(graph_tests crosswarp_backend_cpu)
add_test(NAME graph_tests COMMAND graph_tests --gtest_brief=1)

find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE crosswarp_all GTest::gtest_main)
target_link_libraries(unit_tests PRIVATE crosswarp_lz4 crosswarp_zlib crosswarp_zstd
  nlohmann_json::nlohmann_json)
target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(unit_tests PRIVATE CROSSWARP_CASES="${PROJECT_SOURCE_DIR}/tests/cases")
target_compile_options(unit_tests PRIVATE -O0)
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
crosswarp_precompile(unit_tests)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

# The real loader runs this inside programs that the tests write, so it takes no sanitizer.
add_library(link_map_printer MODULE ${PROJECT_SOURCE_DIR}/tests/binary/link_map_printer.cpp)
target_link_libraries(link_map_printer PRIVATE ${CMAKE_DL_LIBS})
target_link_options(link_map_printer PRIVATE -Wl,--as-needed)
add_dependencies(unit_tests link_map_printer)
set_property(TARGET unit_tests APPEND PROPERTY
  COMPILE_DEFINITIONS CROSSWARP_LINK_MAP_PRINTER="$<TARGET_FILE:link_map_printer>")

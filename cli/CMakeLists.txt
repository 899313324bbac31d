file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(crosswarp ${sources})
target_link_libraries(crosswarp PRIVATE crosswarp_all CLI11::CLI11)
# CLI11 is slow to compile, and nothing here is on a hot path.
target_compile_options(crosswarp PRIVATE $<$<CONFIG:Release>:-O1>)
target_precompile_headers(crosswarp PRIVATE <CLI/CLI.hpp>)
install(TARGETS crosswarp)

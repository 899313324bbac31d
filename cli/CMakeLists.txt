file(GLOB sources CONFIGURE_DEPENDS *.cpp)
crosswarp_drop_missing_parts(sources)
add_executable(crosswarp ${sources})
set_target_properties(crosswarp PROPERTIES EXPORT_NAME program)
target_link_libraries(crosswarp PRIVATE crosswarp_all CLI11::CLI11)
# CLI11 is slow to compile, and nothing here is on a hot path.
target_compile_options(crosswarp PRIVATE $<$<CONFIG:Release>:-O1>)
install(TARGETS crosswarp)
crosswarp_precompile(crosswarp)

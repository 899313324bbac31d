file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(crosswarp_backend_cpu MODULE ${sources})
target_include_directories(crosswarp_backend_cpu PRIVATE ${PROJECT_SOURCE_DIR}/backends)
target_link_libraries(crosswarp_backend_cpu PRIVATE crosswarp_graph crosswarp_base)
target_link_options(crosswarp_backend_cpu PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(crosswarp_backend_cpu PROPERTIES CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH $ORIGIN)
include(vectors.cmake)
include(onednn.cmake)

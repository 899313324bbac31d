file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(crosswarp_backend_cudnn MODULE ${sources})
target_link_libraries(crosswarp_backend_cudnn PRIVATE crosswarp_graph crosswarp_vendor)
# cuDNN does the work, so -O2 would only slow the build.
target_compile_options(crosswarp_backend_cudnn PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_options(crosswarp_backend_cudnn PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(crosswarp_backend_cudnn PROPERTIES CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH $ORIGIN)
crosswarp_precompile(crosswarp_backend_cudnn)

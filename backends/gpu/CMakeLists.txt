file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
# This alone of src/emulate, whose library would bring all of the port with it.
set(installation ${PROJECT_SOURCE_DIR}/src/emulate/installation.cpp)
add_library(crosswarp_backend_gpu MODULE ${sources} ${installation})
target_include_directories(crosswarp_backend_gpu PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(crosswarp_backend_gpu PRIVATE
  crosswarp_graph crosswarp_vendor crosswarp_toolchain)
# It writes source and waits for compilers, so -O2 would only slow the build.
target_compile_options(crosswarp_backend_gpu PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_options(crosswarp_backend_gpu PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(crosswarp_backend_gpu PROPERTIES CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH $ORIGIN)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.h)
crosswarp_embed(crosswarp_backend_gpu TABLE kernel_headers ${kernels})

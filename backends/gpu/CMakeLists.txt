file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(crosswarp_backend_gpu MODULE ${sources})
target_include_directories(crosswarp_backend_gpu PRIVATE ${PROJECT_SOURCE_DIR}/backends)
target_link_libraries(crosswarp_backend_gpu PRIVATE crosswarp_graph crosswarp_base ${CMAKE_DL_LIBS})
# It writes source and waits for compilers, so -O2 would only slow the build.
target_compile_options(crosswarp_backend_gpu PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_options(crosswarp_backend_gpu PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(crosswarp_backend_gpu PROPERTIES CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH $ORIGIN)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.h)
if(kernels)
  crosswarp_embed(crosswarp_backend_gpu TABLE kernel_headers ${kernels})
endif()

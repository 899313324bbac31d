crosswarp_headers(crosswarp_highway HIGHWAY_INCLUDE_DIR OPTIONAL HEADER hwy/highway.h
  PACKAGE libhwy-dev VERSION_FILES hwy/*.h VERSION "define HWY_MAJOR 1"
  GIT https://github.com/google/highway COMMIT 58746ca5b9f9444a2a3549704602ecc6239f8f41)
find_package(OpenMP QUIET COMPONENTS CXX)
if(NOT TARGET crosswarp_highway OR NOT TARGET OpenMP::OpenMP_CXX)
  message(STATUS "Without both libhwy-dev and OpenMP: leaving out the CPU back end, so graphs run "
    "on the reference interpreter")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(crosswarp_backend_cpu MODULE ${sources})
target_include_directories(crosswarp_backend_cpu PRIVATE ${PROJECT_SOURCE_DIR}/backends)
target_link_libraries(crosswarp_backend_cpu PRIVATE crosswarp_graph crosswarp_base)
target_link_options(crosswarp_backend_cpu PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(crosswarp_backend_cpu PROPERTIES CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH $ORIGIN)
include(vectors.cmake)
include(onednn.cmake)

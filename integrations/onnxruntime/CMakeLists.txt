include(headers.cmake)
if(NOT TARGET crosswarp_onnxruntime_headers)
  message(STATUS "Without the headers of ONNX Runtime 1.24 or later: leaving out its provider")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(crosswarp_onnxruntime MODULE ${sources})
target_include_directories(crosswarp_onnxruntime PRIVATE .)
target_link_libraries(crosswarp_onnxruntime PRIVATE
  crosswarp_graph crosswarp_base crosswarp_onnxruntime_headers)
# It only prepares graphs and calls them, so -O2 would only slow the build.
target_compile_options(crosswarp_onnxruntime PRIVATE $<$<CONFIG:Release>:-O1>)
# ONNX Runtime unloads a provider when it is unregistered, though its sessions may live on.
target_link_options(crosswarp_onnxruntime PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
set_target_properties(crosswarp_onnxruntime PROPERTIES CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH $ORIGIN)
if(TARGET crosswarp_backend_cpu)
  find_package(OpenMP QUIET COMPONENTS CXX)
  target_link_libraries(crosswarp_onnxruntime PRIVATE OpenMP::OpenMP_CXX)
endif()

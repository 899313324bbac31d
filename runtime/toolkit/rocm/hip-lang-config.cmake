# Stands for the package through which CMake's HIP language finds its runtime.
include("${CMAKE_CURRENT_LIST_DIR}/../library.cmake")

crosswarp_rocm_library(hip-lang::amdhip64 amdhip64)
if(NOT TARGET hip-lang::device)
  add_library(hip-lang::host INTERFACE IMPORTED)
  add_library(hip-lang::device INTERFACE IMPORTED)
  set_property(TARGET hip-lang::host PROPERTY INTERFACE_LINK_LIBRARIES hip-lang::amdhip64)
  set_property(TARGET hip-lang::device PROPERTY INTERFACE_LINK_LIBRARIES hip-lang::host)
endif()
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)

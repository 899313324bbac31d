# Stands for ROCm's hip package.
include("${CMAKE_CURRENT_LIST_DIR}/../library.cmake")

string(REPLACE " " ";" _crosswarp_targets "@TARGETS@")
if(NOT AMDGPU_TARGETS)
  set(AMDGPU_TARGETS "${_crosswarp_targets}" CACHE STRING "AMD GPUs to compile for")
endif()
if(NOT GPU_TARGETS)
  set(GPU_TARGETS "${AMDGPU_TARGETS}" CACHE STRING "AMD GPUs to compile for")
endif()

crosswarp_rocm_library(hip::amdhip64 amdhip64)
if(NOT TARGET hip::host)
  add_library(hip::host INTERFACE IMPORTED)
  set_property(TARGET hip::host PROPERTY INTERFACE_LINK_LIBRARIES hip::amdhip64)

  # For projects whose C++ compiler is ROCm's.
  add_library(hip::device INTERFACE IMPORTED)
  set_target_properties(hip::device PROPERTIES
    INTERFACE_LINK_LIBRARIES hip::host
    INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:-xhip>"
    INTERFACE_LINK_OPTIONS "$<$<LINK_LANGUAGE:CXX>:--hip-link>")
  foreach(_crosswarp_target IN LISTS GPU_TARGETS)
    set_property(TARGET hip::device APPEND PROPERTY
      INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:CXX>:--offload-arch=${_crosswarp_target}>")
  endforeach()
endif()

set(HIP_PLATFORM amd)
set(HIP_COMPILER clang)
set(HIP_RUNTIME rocclr)
if(NOT ROCM_PATH)
  set(ROCM_PATH "${_crosswarp_rocm}")
endif()
foreach(_crosswarp_name IN ITEMS hip HIP)
  set(${_crosswarp_name}_INCLUDE_DIR "${_crosswarp_rocm}/include")
  set(${_crosswarp_name}_INCLUDE_DIRS "${_crosswarp_rocm}/include")
  set(${_crosswarp_name}_LIB_INSTALL_DIR "${_crosswarp_rocm}/lib")
  set(${_crosswarp_name}_BIN_INSTALL_DIR "${_crosswarp_rocm}/bin")
  set(${_crosswarp_name}_HIPCC_EXECUTABLE "${_crosswarp_rocm}/bin/hipcc")
  set(${_crosswarp_name}_HIPCONFIG_EXECUTABLE "${_crosswarp_rocm}/bin/hipconfig")
  set(${_crosswarp_name}_LIBRARY hip::host hip::device)
  set(${_crosswarp_name}_LIBRARIES hip::host hip::device)
endforeach()

# Stands for ROCm's @NAME@ package.
include("${CMAKE_CURRENT_LIST_DIR}/../hip/hip-config.cmake")

foreach(_crosswarp_target IN ITEMS @CMAKE_TARGETS@)
  crosswarp_rocm_library(${_crosswarp_target} @NAME@)
  set_property(TARGET ${_crosswarp_target} PROPERTY INTERFACE_LINK_LIBRARIES hip::host)
  set(@NAME@_LIBRARIES ${_crosswarp_target})
endforeach()

string(TOUPPER @NAME@ _crosswarp_capitals)
foreach(_crosswarp_name IN ITEMS @NAME@ ${_crosswarp_capitals})
  set(${_crosswarp_name}_INCLUDE_DIR "${_crosswarp_rocm}/include")
  set(${_crosswarp_name}_INCLUDE_DIRS "${_crosswarp_rocm}/include")
  set(${_crosswarp_name}_LIBRARY ${@NAME@_LIBRARIES})
  set(${_crosswarp_name}_LIBRARIES ${@NAME@_LIBRARIES})
endforeach()

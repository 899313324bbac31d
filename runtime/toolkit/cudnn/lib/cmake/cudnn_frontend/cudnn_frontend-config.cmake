get_filename_component(crosswarp_cudnn "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
# The second is NVIDIA's precompiled header, which these light headers do without.
foreach(crosswarp_name IN ITEMS cudnn_frontend _cudnn_frontend_pch)
  if(NOT TARGET ${crosswarp_name})
    add_library(${crosswarp_name} INTERFACE IMPORTED GLOBAL)
    set_target_properties(${crosswarp_name} PROPERTIES
      INTERFACE_COMPILE_FEATURES cxx_std_17
      INTERFACE_INCLUDE_DIRECTORIES "${crosswarp_cudnn}/include"
      INTERFACE_LINK_LIBRARIES "${crosswarp_cudnn}/lib/libcudnn.so")
  endif()
endforeach()

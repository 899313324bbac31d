# What the stand-in packages share.
get_filename_component(_crosswarp_rocm "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)

# Defines TARGET as libNAME.so with HIP's headers, or as the headers alone if there is no such file.
function(crosswarp_rocm_library target name)
  if(TARGET ${target})
    return()
  endif()
  if(EXISTS "${_crosswarp_rocm}/lib/lib${name}.so")
    # A link leads to an installed ROCm, whose folder then becomes the run-time search path.
    get_filename_component(file "${_crosswarp_rocm}/lib/lib${name}.so" REALPATH)
    add_library(${target} SHARED IMPORTED)
    set_property(TARGET ${target} PROPERTY IMPORTED_LOCATION "${file}")
    file(STRINGS "${_crosswarp_rocm}/lib/run_path" run_path ENCODING UTF-8)
    if(run_path)
      set_property(TARGET ${target} PROPERTY
        INTERFACE_LINK_OPTIONS "$<HOST_LINK:LINKER:-rpath=${run_path}>")
    endif()
  else()
    add_library(${target} INTERFACE IMPORTED)
  endif()
  set_target_properties(${target} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_crosswarp_rocm}/include"
    INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__=1)
endfunction()

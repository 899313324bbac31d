# The stand-in HIP runtime. It is built against HIP's own headers, and left out without them.
if(DEFINED ENV{CROSSWARP_CACHE_DIR})
  set(cache $ENV{CROSSWARP_CACHE_DIR})
elseif(DEFINED ENV{XDG_CACHE_HOME})
  set(cache $ENV{XDG_CACHE_HOME}/crosswarp)
else()
  set(cache $ENV{HOME}/.cache/crosswarp)
endif()

function(crosswarp_is_hip_6 accepted folder)
  set(major "")
  if(EXISTS ${folder}/hip/hip_version.h)
    file(STRINGS ${folder}/hip/hip_version.h major REGEX "define HIP_VERSION_MAJOR 6$")
    file(STRINGS ${folder}/hip/hip_version.h early REGEX "define HIP_VERSION_MINOR [01]$")
  endif()
  if(NOT major OR early)
    set(${accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()

set(CROSSWARP_HIP_INCLUDE_DIR "" CACHE PATH "The folder with hip/hip_runtime_api.h of HIP 6")
if(NOT CROSSWARP_HIP_INCLUDE_DIR)
  file(GLOB roots ${cache}/toolchain-hip6*)
  file(GLOB versioned /opt/rocm-*)
  foreach(root IN LISTS roots ITEMS $ENV{ROCM_PATH} $ENV{HIP_PATH} /opt/rocm ${versioned} /usr)
    set(accepted TRUE)
    crosswarp_is_hip_6(accepted ${root}/include)
    if(accepted)
      set_property(CACHE CROSSWARP_HIP_INCLUDE_DIR PROPERTY VALUE ${root}/include)
      break()
    endif()
  endforeach()
endif()

add_subdirectory(engine)

set(hip_headers ${CROSSWARP_HIP_INCLUDE_DIR}/hip)
if(NOT EXISTS ${hip_headers}/hip_runtime_api.h)
  message(STATUS "No HIP 6 headers, so no emulator: `crosswarp toolchain install` fetches them")
  return()
endif()

# Every function that the headers declare, for api/unsupported_api.cpp.
set(functions "")
foreach(header hip_runtime_api.h hip_ext.h hiprtc.h amd_detail/amd_hip_runtime_pt_api.h
    amd_detail/amd_hip_gl_interop.h)
  if(EXISTS ${hip_headers}/${header})
    file(READ ${hip_headers}/${header} text)
    string(REGEX MATCHALL "(hipError_t|hiprtcResult|char\\*)[ \n]+hip[A-Za-z0-9_]+ *\\(" found
      "${text}")
    list(TRANSFORM found REPLACE ".*[ \n](hip[A-Za-z0-9_]+) *\\(" "CROSSWARP_HIP_FUNCTION(\\1)\n")
    list(APPEND functions ${found})
  endif()
endforeach()
list(REMOVE_DUPLICATES functions)
list(JOIN functions "" functions)
file(CONFIGURE OUTPUT hip_functions.inc CONTENT "${functions}")

file(GLOB sources CONFIGURE_DEPENDS api/*.cpp)
add_library(crosswarp_hip_cpu SHARED ${sources})
set_target_properties(crosswarp_hip_cpu PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(crosswarp_hip_cpu PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(crosswarp_hip_cpu SYSTEM PRIVATE ${CROSSWARP_HIP_INCLUDE_DIR})
target_compile_definitions(crosswarp_hip_cpu PRIVATE __HIP_PLATFORM_AMD__)
# Nothing here is on a hot path, and the library implements HIP's deprecated functions too.
target_compile_options(crosswarp_hip_cpu PRIVATE
  $<$<CONFIG:Release>:-O1> -Wno-deprecated-declarations)
set_source_files_properties(api/unsupported_api.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Lowered kernels call parts of the engine that the library itself does not.
target_link_libraries(crosswarp_hip_cpu PRIVATE
  -Wl,--whole-archive crosswarp_engine -Wl,--no-whole-archive crosswarp_device ${CMAKE_DL_LIBS})
target_link_options(crosswarp_hip_cpu PRIVATE
  LINKER:--exclude-libs,libcrosswarp_base.a:libcrosswarp_device.a LINKER:-Bsymbolic-functions)

add_subdirectory(blas)
add_subdirectory(random)

# Programs cannot load an instrumented runtime. The target stays, for clang-tidy.
if(CROSSWARP_SANITIZE OR CROSSWARP_FUZZ)
  set_target_properties(crosswarp_hip_cpu PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

configure_file(engine/device_prelude.h ${PROJECT_BINARY_DIR}/lib/crosswarp/device_prelude.h COPYONLY)
install(TARGETS crosswarp_hip_cpu)
install(FILES engine/device_prelude.h DESTINATION ${CMAKE_INSTALL_LIBDIR}/crosswarp)

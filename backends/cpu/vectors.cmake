# Highway and OpenMP. Only Highway's headers are used, so nothing of it is needed at run time.
target_link_libraries(crosswarp_backend_cpu PRIVATE crosswarp_highway OpenMP::OpenMP_CXX)
# The threads of OpenMP outlive any call, so the code that they run must stay loaded.
target_link_options(crosswarp_backend_cpu PRIVATE LINKER:-z,nodelete)

# Each *_simd.h is compiled once for each instruction set: see simd.h. In a unity build they share
# one unit, so that Highway's headers are parsed as seldom as possible.
function(crosswarp_simd_unit name)
  set(includes "")
  foreach(header IN LISTS ARGN)
    string(APPEND includes "#include \"cpu/${header}\"\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  configure_file(simd_unit.cpp.in ${source} @ONLY)
  target_sources(crosswarp_backend_cpu PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR} COMPILE_OPTIONS -fno-math-errno)
endfunction()

file(GLOB_RECURSE simd_headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_simd.h)
if(CMAKE_UNITY_BUILD)
  crosswarp_simd_unit(all_simd ${simd_headers})
else()
  foreach(header IN LISTS simd_headers)
    string(MAKE_C_IDENTIFIER ${header} name)
    crosswarp_simd_unit(${name} ${header})
  endforeach()
endif()

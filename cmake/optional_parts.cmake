# The parts that read binaries: their folders under src/, and their commands and bindings.
set(binary_parts "binary|loader|packages|doctor|preload|inspect|exec")

# Takes the files of the parts that are left out from the list VARIABLE.
function(crosswarp_drop_missing_parts variable)
  if(missing_binary_libraries)
    list(FILTER ${variable} EXCLUDE REGEX "/(${binary_parts})(/CMakeLists\\.txt|(_command)?\\.cpp)$")
  endif()
  if(NOT CROSSWARP_GRAPH)
    list(FILTER ${variable} EXCLUDE REGEX "/graph(/CMakeLists\\.txt|[a-z_]*_fuzzer\\.cpp)$")
  endif()
  set(${variable} ${${variable}} PARENT_SCOPE)
endfunction()

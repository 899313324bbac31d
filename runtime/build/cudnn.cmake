# Code for cuDNN's frontend links crosswarp's graph library: the one that was there when this tree
# was ported, or else that of the crosswarp on the PATH. Written by `crosswarp port`.
#
#   -DCROSSWARP_GRAPH_LIBRARY=DIR/libcrosswarp_graph.so    another
#
# The build folder gets a stand-in for cuDNN and its frontend, which the project's own searches find.

include_guard(GLOBAL)

if(NOT CROSSWARP_GRAPH_LIBRARY)
  set(crosswarp_choice "$ENV{CROSSWARP_GRAPH_LIBRARY}")
  if(NOT crosswarp_choice AND EXISTS [==[@GRAPH_LIBRARY_PATH@]==])
    set(crosswarp_choice [==[@GRAPH_LIBRARY_PATH@]==])
  elseif(NOT crosswarp_choice)
    execute_process(COMMAND crosswarp toolchain graph-library
      OUTPUT_VARIABLE crosswarp_choice OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  endif()
  set(CROSSWARP_GRAPH_LIBRARY "${crosswarp_choice}" CACHE FILEPATH "What stands in for cuDNN" FORCE)
endif()
if(NOT EXISTS "${CROSSWARP_GRAPH_LIBRARY}")
  message(WARNING "There is no libcrosswarp_graph.so, so code for cuDNN will not link. "
    "Put crosswarp on the PATH, or set CROSSWARP_GRAPH_LIBRARY.")
endif()

set(CROSSWARP_CUDNN_ROOT "${CMAKE_BINARY_DIR}/CMakeFiles/crosswarp_cudnn" CACHE INTERNAL "")
set(ENV{CMAKE_PREFIX_PATH} "${CROSSWARP_CUDNN_ROOT}:$ENV{CMAKE_PREFIX_PATH}")
# For a fetch whose address the port could not see.
foreach(crosswarp_choice IN ITEMS CUDNN_FRONTEND CUDNN-FRONTEND)
  set(FETCHCONTENT_SOURCE_DIR_${crosswarp_choice} "${CROSSWARP_CUDNN_ROOT}" CACHE PATH "")
endforeach()

function(crosswarp_write_cudnn path text)
  file(CONFIGURE OUTPUT "${CROSSWARP_CUDNN_ROOT}/${path}" CONTENT "@text@" @ONLY)
endfunction()

function(crosswarp_link_cudnn name)
  if(EXISTS "${CROSSWARP_GRAPH_LIBRARY}")
    file(CREATE_LINK "${CROSSWARP_GRAPH_LIBRARY}" "${CROSSWARP_CUDNN_ROOT}/lib/lib${name}.so" SYMBOLIC)
  endif()
endfunction()

@STAND_IN_CUDNN@

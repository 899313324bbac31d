# An extension of its own, so that the rest of the package loads without the graph library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(crosswarp_graph_python NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(crosswarp_graph_python PRIVATE crosswarp_graph crosswarp_options)
if(TARGET crosswarp_backend_cpu)
  add_dependencies(crosswarp_graph_python crosswarp_backend_cpu)
endif()
set_target_properties(crosswarp_graph_python PROPERTIES
  OUTPUT_NAME _graph LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)

if(SKBUILD)
  install(TARGETS crosswarp_graph_python DESTINATION ${SKBUILD_PLATLIB_DIR}/crosswarp)
endif()

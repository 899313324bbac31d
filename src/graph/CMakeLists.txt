# A shared library of its own, which back ends link too. The command does not, so it starts quickly.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(crosswarp_graph SHARED ${sources})
add_library(crosswarp::graph ALIAS crosswarp_graph)
target_link_libraries(crosswarp_graph PRIVATE
  crosswarp_base nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_link_options(crosswarp_graph PRIVATE LINKER:-Bsymbolic LINKER:--exclude-libs,ALL
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/shared_library.map)
set_target_properties(crosswarp_graph PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

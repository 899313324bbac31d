# A shared library of its own, which back ends link too. The command does not, so it starts quickly.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(crosswarp_graph SHARED ${sources})
add_library(crosswarp::graph ALIAS crosswarp_graph)
crosswarp_precompile(crosswarp_graph)
target_link_libraries(crosswarp_graph PRIVATE
  crosswarp_base nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(crosswarp_graph PRIVATE ${PROJECT_SOURCE_DIR}/runtime/cudnn)
target_link_options(crosswarp_graph PRIVATE LINKER:-Bsymbolic LINKER:--exclude-libs,ALL
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/shared_library.map)
set_target_properties(crosswarp_graph PROPERTIES
  EXPORT_NAME graph LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT SKBUILD)  # A wheel cannot hold links.
  set_target_properties(crosswarp_graph PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

# What a client of cudnn_frontend.h links.
add_library(crosswarp_cudnn_frontend INTERFACE)
add_library(crosswarp::cudnn_frontend ALIAS crosswarp_cudnn_frontend)
set_target_properties(crosswarp_cudnn_frontend PROPERTIES EXPORT_NAME cudnn_frontend)
target_link_libraries(crosswarp_cudnn_frontend INTERFACE crosswarp_graph)
target_compile_features(crosswarp_cudnn_frontend INTERFACE cxx_std_17)
target_include_directories(crosswarp_cudnn_frontend INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/cudnn>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${graph_include_folder}/crosswarp/cudnn>)

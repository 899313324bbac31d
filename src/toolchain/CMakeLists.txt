crosswarp_library(toolchain crosswarp_base crosswarp_device)
target_link_libraries(crosswarp_toolchain PRIVATE nlohmann_json::nlohmann_json)
file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(own_libraries.cpp PROPERTIES
  COMPILE_DEFINITIONS CROSSWARP_LIBRARY_FOLDER="${library_folder}")

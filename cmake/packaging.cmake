# What an installation holds beside the programs, and the Debian package of it.
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs)
install(DIRECTORY examples TYPE DOC)
install(DIRECTORY runtime/compat/crosswarp DESTINATION ${CMAKE_INSTALL_DATADIR}/crosswarp/compat)
install(FILES cli/completions/crosswarp.bash RENAME crosswarp
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES cli/completions/crosswarp.zsh RENAME _crosswarp
  DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES cli/completions/crosswarp.fish
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
if(CROSSWARP_SANITIZE OR CROSSWARP_FUZZ)
  return()
endif()

if(CROSSWARP_GRAPH)
  include(cmake/graph_packaging.cmake)
endif()
if(CROSSWARP_GRAPH OR NOT SKBUILD)
  include(CMakePackageConfigHelpers)
  set(config_folder ${graph_library_folder}/cmake/crosswarp)
  write_basic_package_version_file(crosswarpConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/crosswarpConfigVersion.cmake DESTINATION ${config_folder})
  install(EXPORT crosswarp FILE crosswarpConfig.cmake NAMESPACE crosswarp::
    DESTINATION ${config_folder})
endif()
if(SKBUILD)
  return()
endif()

# The C++ library. It exports only its own names, so a client's fmt or JSON library cannot clash.
get_target_property(libraries crosswarp_all INTERFACE_LINK_LIBRARIES)
list(FILTER libraries INCLUDE REGEX "^crosswarp_")
list(TRANSFORM libraries REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(crosswarp_shared SHARED cmake/shared_library.cpp ${objects})
add_library(crosswarp::crosswarp ALIAS crosswarp_shared)
target_link_libraries(crosswarp_shared PRIVATE crosswarp_all ${CMAKE_DL_LIBS})
target_compile_features(crosswarp_shared INTERFACE cxx_std_20)
target_include_directories(crosswarp_shared INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(crosswarp_shared PRIVATE LINKER:--no-undefined LINKER:-Bsymbolic
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/shared_library.map)
set_target_properties(crosswarp_shared PROPERTIES
  OUTPUT_NAME crosswarp EXPORT_NAME crosswarp LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

install(TARGETS crosswarp_shared crosswarp EXPORT crosswarp)
install(DIRECTORY include/crosswarp TYPE INCLUDE PATTERN graph EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The crosswarp project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Makes code and environments built for CUDA work on AMD GPUs")
set(CPACK_PACKAGE_DESCRIPTION "Ports CUDA trees to HIP, builds unchanged CUDA projects for AMD, runs
them in an emulator, and says why a GPU environment will not load.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# CPack's own list of shared libraries would offer the private copy of oneDNN to other packages.
set(provider "${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} crosswarp (= ${PROJECT_VERSION})")
set(control ${PROJECT_BINARY_DIR}/debian)
file(WRITE ${control}/shlibs "libcrosswarp ${provider}\n")
if(CROSSWARP_GRAPH)
  file(APPEND ${control}/shlibs "libcrosswarp_graph ${provider}\n")
endif()
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-19, clang-tools-19, lld-19, python3-pip")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libomp-19-dev, libopenblas0")
include(CPack)

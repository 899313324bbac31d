find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 2.4 CONFIG REQUIRED)

# nanobind may lie inside the build folder, and its path must be hashed alike in the wheel's build.
list(TRANSFORM CMAKE_CXX_COMPILER_LAUNCHER REPLACE "^CCACHE_BASEDIR=.*"
  CCACHE_BASEDIR=${CMAKE_CURRENT_BINARY_DIR})

set(package ${PROJECT_BINARY_DIR}/python/crosswarp)
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
crosswarp_drop_missing_parts(sources)
nanobind_add_module(crosswarp_python NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(crosswarp_python PRIVATE crosswarp_all)
target_link_options(crosswarp_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(crosswarp_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
if(CROSSWARP_GRAPH)
  add_subdirectory(graph)
endif()

if(SKBUILD)
  install(TARGETS crosswarp_python DESTINATION ${SKBUILD_PLATLIB_DIR}/crosswarp)
  return()
endif()

# The build folder holds the package as if it were installed, for scripts/python.
file(GLOB modules CONFIGURE_DEPENDS crosswarp/*)
list(FILTER modules EXCLUDE REGEX "/(__pycache__|_core)$")
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
if(CROSSWARP_GRAPH)
  set(headers ${package}/include/crosswarp)
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/crosswarp/graph ${headers}/graph SYMBOLIC)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/crosswarp/result.h ${headers}/result.h SYMBOLIC)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/runtime/cudnn ${headers}/cudnn SYMBOLIC)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib ${package}/lib SYMBOLIC)
endif()
set(metadata ${package}-${PROJECT_VERSION}.dist-info)
file(WRITE ${metadata}/METADATA
  "Metadata-Version: 2.1\nName: crosswarp\nVersion: ${PROJECT_VERSION}\n")
if(EXISTS ${package}/pytest_plugin.py)
  file(WRITE ${metadata}/entry_points.txt "[pytest11]\ncrosswarp = crosswarp.pytest_plugin\n")
endif()

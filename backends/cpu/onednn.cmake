# oneDNN 3, with OpenMP threads: the system's, or else its makers' x86-64 build, which pip fetches.
# That one is installed in lib/crosswarp, beside the plug-in. With neither, its engines decline.
set(onednn_release 2023.2.0)  # oneDNN 3.2. Their later wheels need the SYCL runtime.
set(onednn_wheel_hashes
  2f22a54d6a890ed14bfa185d42a4be65d8b5b1df85dc1f0f3a9abe31620416fb
  9763c69e8c907e119056bd52ad918ca84ac9ba939d130a99dfa95ccca3e5e284)
set(fetched_onednn ${unpacked}/onednn-${onednn_release})
option(CROSSWARP_ONEDNN "Run matmul and convolution on oneDNN" ON)

function(crosswarp_find_system_onednn)
  find_path(ONEDNN_INCLUDE_DIR oneapi/dnnl/dnnl_version.h)
  find_library(ONEDNN_LIBRARY dnnl)
  if(NOT ONEDNN_INCLUDE_DIR OR NOT ONEDNN_LIBRARY)
    return()
  endif()
  set(headers ${ONEDNN_INCLUDE_DIR}/oneapi/dnnl)
  file(STRINGS ${headers}/dnnl_version.h is_version_3 REGEX "define DNNL_VERSION_MAJOR +3$")
  file(STRINGS ${headers}/dnnl_config.h has_openmp REGEX "define DNNL_CPU_RUNTIME .*_OMP")
  if(is_version_3 AND has_openmp)
    set(onednn_headers ${ONEDNN_INCLUDE_DIR} PARENT_SCOPE)
    set(onednn_library ${ONEDNN_LIBRARY} PARENT_SCOPE)
  endif()
endfunction()

# Fills ${fetched_onednn}. It may do nothing.
function(crosswarp_fetch_onednn)
  find_program(CROSSWARP_PIP NAMES pip3 pip)
  if(NOT CROSSWARP_DOWNLOAD OR NOT CROSSWARP_PIP OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux"
     OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    return()
  endif()
  message(STATUS "Downloading oneDNN")
  set(wheels ${fetched_onednn}.partial)
  file(REMOVE_RECURSE ${wheels})
  # The PYTHONPATH of a wheel's isolated build would hide pip from itself.
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH
    ${CROSSWARP_PIP} download --quiet --disable-pip-version-check --no-deps --only-binary :all:
    --dest ${wheels} onednn-cpu-gomp==${onednn_release} onednn-devel-cpu-gomp==${onednn_release}
    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET TIMEOUT 600)
  if(failed)
    return()
  endif()
  file(GLOB archives ${wheels}/*.whl)
  foreach(archive IN LISTS archives)
    file(SHA256 ${archive} hash)
    if(NOT hash IN_LIST onednn_wheel_hashes)
      message(FATAL_ERROR "${archive} has the wrong SHA-256, ${hash}: check pip's index, or set "
        "CROSSWARP_ONEDNN=OFF")
    endif()
  endforeach()
  set(binary onednn_cpu_gomp-${onednn_release}.data/data)
  set(devel onednn_devel_cpu_gomp-${onednn_release}.data/data)
  list(POP_FRONT archives binary_wheel devel_wheel)
  file(ARCHIVE_EXTRACT INPUT ${binary_wheel} DESTINATION ${wheels}
    PATTERNS ${binary}/lib/libdnnl.so.3 ${binary}/share/*)
  file(ARCHIVE_EXTRACT INPUT ${devel_wheel} DESTINATION ${wheels} PATTERNS ${devel}/include/*)
  file(RENAME ${wheels}/${devel}/include ${wheels}/${binary}/include)
  file(RENAME ${wheels}/${binary} ${fetched_onednn})
  file(REMOVE_RECURSE ${wheels})
endfunction()

if(NOT CROSSWARP_ONEDNN)
  return()
endif()
crosswarp_find_system_onednn()
if(NOT onednn_library AND NOT EXISTS ${fetched_onednn})
  crosswarp_fetch_onednn()
endif()
if(NOT onednn_library AND EXISTS ${fetched_onednn})
  set(onednn_headers ${fetched_onednn}/include)
  set(onednn_library ${fetched_onednn}/lib/libdnnl.so.3)
  set_property(TARGET crosswarp_backend_cpu APPEND PROPERTY INSTALL_RPATH $ORIGIN/crosswarp)
  install(FILES ${onednn_library} DESTINATION ${graph_library_folder}/crosswarp)
  install(DIRECTORY ${fetched_onednn}/share/doc/onednn TYPE DOC)
endif()
if(NOT onednn_library)
  message(STATUS "Without oneDNN 3 (libdnnl-dev): matmul and convolution will be slow")
  return()
endif()

add_library(crosswarp_onednn SHARED IMPORTED GLOBAL)
set_target_properties(crosswarp_onednn PROPERTIES IMPORTED_LOCATION ${onednn_library}
  INTERFACE_INCLUDE_DIRECTORIES ${onednn_headers} INTERFACE_COMPILE_DEFINITIONS CROSSWARP_HAS_ONEDNN)
target_link_libraries(crosswarp_backend_cpu PRIVATE crosswarp_onednn ${CMAKE_DL_LIBS})

add_executable(beside_onednn EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/graph/beside_onednn.cpp)
target_link_libraries(beside_onednn PRIVATE crosswarp_graph crosswarp_options crosswarp_onednn)
add_dependencies(beside_onednn crosswarp_backend_cpu)

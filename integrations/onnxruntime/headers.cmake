# The headers of ONNX Runtime's C API, 1.24 or later: installed ones, or else conda-forge's if
# micromamba is there, or else those of its makers' repository. Nothing of it is linked.
option(CROSSWARP_ONNXRUNTIME "Build the provider for ONNX Runtime" ON)
if(NOT CROSSWARP_ONNXRUNTIME)
  return()
endif()
set(fetched_headers ${unpacked}/onnxruntime)
set(header_names onnxruntime_c_api.h onnxruntime_ep_c_api.h)

function(crosswarp_find_onnxruntime)
  set(arg_HEADER onnxruntime_c_api.h)
  set(arg_VERSION_FILES ${arg_HEADER})
  set(arg_VERSION "define ORT_API_VERSION (2[4-9]|[3-9][0-9])")
  crosswarp_find_header(ONNXRUNTIME_INCLUDE_DIR ${ARGN}
    PATH_SUFFIXES onnxruntime onnxruntime/core/session)
endfunction()

# Each of these two may leave the headers in FOLDER/include/onnxruntime/core/session.
function(crosswarp_onnxruntime_from_conda_forge folder)
  find_program(CROSSWARP_MICROMAMBA micromamba)
  if(CROSSWARP_MICROMAMBA)
    execute_process(COMMAND ${CROSSWARP_MICROMAMBA} create --quiet --yes --prefix ${folder}
      --override-channels --channel conda-forge --no-deps "onnxruntime-cpp>=1.24=*cpu*"
      OUTPUT_QUIET ERROR_QUIET TIMEOUT 300)
  endif()
endfunction()

function(crosswarp_onnxruntime_from_repository folder)
  # The whole repository has more than a gigabyte.
  set(files https://raw.githubusercontent.com/microsoft/onnxruntime/v1.24.2)
  foreach(name hash IN ZIP_LISTS header_names header_hashes)
    set(path include/onnxruntime/core/session/${name})
    file(DOWNLOAD ${files}/${path} ${folder}/${path} TLS_VERIFY ON TIMEOUT 60 STATUS ignored)
    file(TOUCH ${folder}/${path})
    file(SHA256 ${folder}/${path} found)
    if(NOT found STREQUAL hash)
      file(REMOVE_RECURSE ${folder})
      return()
    endif()
  endforeach()
endfunction()
set(header_hashes
  9ed0d7054a4e74249467365b25b415d36f51a44a6349e2a994a1812e4723d1e2
  e94ac3490697bdb107844fa9d403952ee7136134132a057eae5c1207b57ce352)

crosswarp_find_onnxruntime(HINTS ${fetched_headers} $ENV{CONDA_PREFIX}/include)
foreach(source IN ITEMS conda_forge repository)
  if(NOT ONNXRUNTIME_INCLUDE_DIR AND CROSSWARP_DOWNLOAD)
    message(STATUS "Downloading the headers of ONNX Runtime (${source})")
    set(partial ${fetched_headers}.partial)
    file(REMOVE_RECURSE ${partial})
    cmake_language(CALL crosswarp_onnxruntime_from_${source} ${partial})
    file(GLOB headers ${partial}/include/onnxruntime/core/session/*.h)
    file(COPY ${headers} DESTINATION ${fetched_headers})
    file(REMOVE_RECURSE ${partial})
    crosswarp_find_onnxruntime(PATHS ${fetched_headers} NO_DEFAULT_PATH)
  endif()
endforeach()
if(ONNXRUNTIME_INCLUDE_DIR)
  add_library(crosswarp_onnxruntime_headers INTERFACE IMPORTED)
  target_include_directories(crosswarp_onnxruntime_headers SYSTEM INTERFACE
    ${ONNXRUNTIME_INCLUDE_DIR})
endif()

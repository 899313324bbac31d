crosswarp_library(base Threads::Threads)
target_link_libraries(crosswarp_base PUBLIC fmt::fmt PRIVATE xxHash::xxhash)
# format.cpp compiles the out-of-line part of fmt 9. Later versions divide it otherwise.
file(STRINGS ${FMT_INCLUDE_DIR}/fmt/core.h is_fmt_9 REGEX "define FMT_VERSION 9")
if(NOT is_fmt_9)
  target_compile_definitions(crosswarp_base PUBLIC FMT_HEADER_ONLY)
  set_source_files_properties(format.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
set_source_files_properties(missing_part.cpp PROPERTIES
  COMPILE_DEFINITIONS CROSSWARP_MISSING_PACKAGES="${missing_binary_libraries}")
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS CROSSWARP_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/data/*.tsv ${PROJECT_SOURCE_DIR}/runtime/compat/*.h
  ${PROJECT_SOURCE_DIR}/runtime/build/* ${PROJECT_SOURCE_DIR}/runtime/toolkit/*
  ${PROJECT_SOURCE_DIR}/runtime/cudnn/*.h ${PROJECT_SOURCE_DIR}/runtime/cudnn_ported/*.h
  ${PROJECT_SOURCE_DIR}/include/crosswarp/graph/*.h ${PROJECT_SOURCE_DIR}/include/crosswarp/result.h
  ${PROJECT_SOURCE_DIR}/cli/completions/*)
list(FILTER embedded EXCLUDE REGEX "data/(name_exceptions|support/)")
crosswarp_embed(crosswarp_base ${embedded})

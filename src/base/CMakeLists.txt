crosswarp_library(base Threads::Threads)
target_include_directories(crosswarp_base SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(crosswarp_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS CROSSWARP_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/data/*.tsv ${PROJECT_SOURCE_DIR}/runtime/compat/*.h
  ${PROJECT_SOURCE_DIR}/runtime/toolkit/*)
list(FILTER embedded EXCLUDE REGEX "data/(name_exceptions|support/)")
crosswarp_embed(crosswarp_base ${embedded})

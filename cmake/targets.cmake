# -O3 makes nothing here faster, and the build a good deal slower.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Paths inside the build folder are hashed as relative, so that the wheel's build and this one share
# their objects.
find_program(CROSSWARP_CCACHE_PROGRAM ccache)
if(CROSSWARP_CCACHE AND CROSSWARP_CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_BINARY_DIR} CCACHE_DEPEND=1
    ${CROSSWARP_CCACHE_PROGRAM})
endif()

# GCC spends a quarter of its time collecting garbage, unless it may take about 1.5 GB a unit.
cmake_host_system_information(RESULT memory_mib QUERY TOTAL_PHYSICAL_MEMORY)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR mib_per_job "${memory_mib} / (${cores} + 2)")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND mib_per_job GREATER 3000)
  add_compile_options(--param=ggc-min-heapsize=1500000)
endif()

# Each unit pays anew for the standard library's templates, so a target is split only where there
# are cores to gain from it, or too little memory for the whole.
if(cores LESS_EQUAL 2 AND mib_per_job GREATER 3000)
  set(batch_size 0)
else()
  set(batch_size 20)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE ${batch_size} CACHE STRING "Sources to a unit, in a unity build")

add_library(crosswarp_options INTERFACE)
target_include_directories(crosswarp_options INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_options(crosswarp_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-semantic-interposition
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 warns falsely inside std::string's operator+ (GCC bug 105329).
  target_compile_options(crosswarp_options INTERFACE -Wno-restrict)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Clang 19 warns inside libstdc++ 12's own std::stable_sort.
  target_compile_options(crosswarp_options INTERFACE -Wno-deprecated-declarations)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_UNITY_BUILD)
  # GCC takes each source of a unity build for a header.
  target_compile_options(crosswarp_options INTERFACE -Wno-subobject-linkage)
endif()
if(CROSSWARP_SANITIZE)
  target_compile_options(crosswarp_options INTERFACE
    -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    target_compile_options(crosswarp_options INTERFACE
      -fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/sanitizer_ignores.txt)
  endif()
  target_link_options(crosswarp_options INTERFACE -fsanitize=address,undefined)
endif()
if(CROSSWARP_FUZZ)
  target_compile_options(crosswarp_options INTERFACE -fsanitize=fuzzer-no-link)
endif()

# Every library under src/.
add_library(crosswarp_all INTERFACE)

# Makes the library crosswarp_NAME of every source below the current folder.
function(crosswarp_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(crosswarp_${name} STATIC ${sources})
  target_link_libraries(crosswarp_${name} PUBLIC crosswarp_options ${ARGN})
  if(name MATCHES "^(device|doctor|emulate|env|nvcc|preload|select|toolchain)$")
    # These wait for files and for other programs, so -O2 would only slow the build.
    target_compile_options(crosswarp_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  if(CMAKE_CURRENT_SOURCE_DIR STREQUAL ${PROJECT_SOURCE_DIR}/src/${name})
    target_link_libraries(crosswarp_all INTERFACE crosswarp_${name})
    if(NOT name STREQUAL base)  # It instantiates {fmt} itself.
      crosswarp_precompile(crosswarp_${name})
    endif()
  endif()
endfunction()

# Lets the units of TARGET start from precompiled.h, which saves a quarter of a sanitized build.
function(crosswarp_precompile target)
  if(NOT CROSSWARP_SANITIZE OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    return()
  endif()
  if(TARGET crosswarp_precompiled)
    target_compile_options(${target} PRIVATE -fPIC)
    target_precompile_headers(${target} REUSE_FROM crosswarp_precompiled)
    return()
  endif()
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(crosswarp_precompiled STATIC ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(crosswarp_precompiled PRIVATE
    crosswarp_options fmt::fmt nlohmann_json::nlohmann_json)
  target_compile_definitions(crosswarp_precompiled PRIVATE
    $<TARGET_PROPERTY:crosswarp_base,INTERFACE_COMPILE_DEFINITIONS>)
  target_precompile_headers(crosswarp_precompiled PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h)
  crosswarp_precompile(${target})
endfunction()

# Compiles files into TARGET, as the table that base/resources.h declares, or as one like it that
# the function crosswarp::TABLE returns.
function(crosswarp_embed target)
  cmake_parse_arguments(embed "" TABLE "" ${ARGN})
  set(files ${embed_UNPARSED_ARGUMENTS})
  if(NOT embed_TABLE)
    set(embed_TABLE resources)
  endif()
  set(assembly "")
  set(symbols "")
  set(entries "")
  foreach(file IN LISTS files)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${file})
    string(MAKE_C_IDENTIFIER "crosswarp_${name}" symbol)
    string(APPEND assembly "${symbol}: .incbin \"${file}\"\n${symbol}_end:\n")
    string(APPEND symbols
      "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}"
    SKIP_UNITY_BUILD_INCLUSION ON)  # ccache cannot keep it.
  target_sources(${target} PRIVATE ${source})
endfunction()

# Finds each library on the system. One that is missing is unpacked into the build folder, from the
# distribution's packages or else from its makers' repository, so a build needs neither root nor
# anything but a compiler.
option(CROSSWARP_DOWNLOAD "Download the libraries that the system lacks" ON)
find_package(Threads REQUIRED)

set(CROSSWARP_DOWNLOAD_DIR ${PROJECT_BINARY_DIR}/dependencies CACHE PATH
  "Where to unpack those libraries. Build folders can share it.")
set(unpacked ${CROSSWARP_DOWNLOAD_DIR})
file(LOCK ${unpacked} DIRECTORY RESULT_VARIABLE ignored)  # Some file systems cannot lock.

# Unpacks a Debian package into ${unpacked}, with package lists of our own. It may do nothing.
function(crosswarp_unpack_package package)
  find_program(CROSSWARP_APT_GET apt-get)
  if(NOT CROSSWARP_APT_GET OR NOT CROSSWARP_DOWNLOAD)
    return()
  endif()
  set(apt ${CROSSWARP_APT_GET} -qq -oDir::State::Lists=${unpacked}/lists
    -oDir::Cache=${unpacked}/cache -oDebug::NoLocking=1 -oAPT::Sandbox::User=root)
  get_property(has_lists GLOBAL PROPERTY crosswarp_has_package_lists)
  if(NOT has_lists)
    file(MAKE_DIRECTORY ${unpacked}/lists/partial ${unpacked}/cache)
    execute_process(COMMAND ${apt} update OUTPUT_QUIET ERROR_QUIET TIMEOUT 300)
    set_property(GLOBAL PROPERTY crosswarp_has_package_lists TRUE)
  endif()
  message(STATUS "Downloading ${package}")
  execute_process(COMMAND ${apt} download ${package}
    WORKING_DIRECTORY ${unpacked} OUTPUT_QUIET ERROR_QUIET TIMEOUT 300)
  file(GLOB archives ${unpacked}/${package}_*.deb)
  foreach(archive IN LISTS archives)
    execute_process(COMMAND dpkg-deb -x ${archive} ${unpacked} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
endfunction()

# Sets VARIABLE to the folder with HEADER, provided that the file VERSION_FILE there matches VERSION.
macro(crosswarp_find_header variable)
  find_path(${variable} ${arg_HEADER} ${ARGN})
  if(${variable} AND arg_VERSION)
    file(GLOB version_files ${${variable}}/${arg_VERSION_FILES})
    set(version_lines "")
    foreach(version_file IN LISTS version_files)
      file(STRINGS ${version_file} lines REGEX "${arg_VERSION}")
      list(APPEND version_lines ${lines})
    endforeach()
    if(NOT version_lines)
      set(${variable} ${variable}-NOTFOUND CACHE PATH "" FORCE)
    endif()
  endif()
endmacro()

# Makes TARGET, with the headers of a library. It is left undefined if they cannot be had.
function(crosswarp_headers target variable)
  cmake_parse_arguments(PARSE_ARGV 2 arg OPTIONAL
    "HEADER;VERSION_FILES;VERSION;PACKAGE;GIT;COMMIT" "")
  crosswarp_find_header(${variable})
  if(NOT ${variable})
    crosswarp_unpack_package(${arg_PACKAGE})
    crosswarp_find_header(${variable} PATHS ${unpacked}/usr/include NO_DEFAULT_PATH)
  endif()
  if(NOT ${variable} AND arg_GIT AND CROSSWARP_DOWNLOAD)
    message(STATUS "Cloning ${arg_GIT}; installing ${arg_PACKAGE} would avoid that")
    include(FetchContent)
    string(TOLOWER ${variable} name)
    FetchContent_Declare(${name} GIT_REPOSITORY ${arg_GIT} GIT_TAG ${arg_COMMIT}
      GIT_SUBMODULES "" SOURCE_SUBDIR only-its-headers-are-used)
    FetchContent_MakeAvailable(${name})
    set(source ${${name}_SOURCE_DIR})
    crosswarp_find_header(${variable} PATHS ${source}/include ${source} NO_DEFAULT_PATH)
  endif()
  if(${variable})
    add_library(${target} INTERFACE IMPORTED)
    target_include_directories(${target} SYSTEM INTERFACE ${${variable}})
  elseif(arg_GIT AND NOT arg_OPTIONAL)
    message(FATAL_ERROR "No usable ${arg_HEADER} was found: install ${arg_PACKAGE}, or set "
      "${variable} to the include folder of ${arg_GIT}")
  endif()
endfunction()

# These are compiled in.
crosswarp_headers(CLI11::CLI11 CLI11_INCLUDE_DIR HEADER CLI/CLI.hpp PACKAGE libcli11-dev
  VERSION_FILES CLI/*.hpp VERSION "define CLI11_VERSION \"2\\.[1-9]"
  GIT https://github.com/CLIUtils/CLI11 COMMIT 70f8072f9dd2292fd0b9f9e5f58e279f60483ed3)
crosswarp_headers(fmt::fmt FMT_INCLUDE_DIR HEADER fmt/format-inl.h PACKAGE libfmt-dev
  VERSION_FILES fmt/*.h VERSION "define FMT_VERSION (9|1[0-9])[0-9][0-9][0-9][0-9]"
  GIT https://github.com/fmtlib/fmt COMMIT a33701196adfad74917046096bf5a2aa0ab0bb50)
crosswarp_headers(nlohmann_json::nlohmann_json JSON_INCLUDE_DIR HEADER nlohmann/json.hpp
  PACKAGE nlohmann-json3-dev
  VERSION_FILES nlohmann/json.hpp VERSION "version 3\\.1[1-9]"
  GIT https://github.com/nlohmann/json COMMIT bc889afb4c5bf1c0d8ee29ef35eaaf4c8bef8a5d)
crosswarp_headers(tomlplusplus::tomlplusplus TOMLPLUSPLUS_INCLUDE_DIR HEADER toml++/toml.h
  PACKAGE libtomlplusplus-dev
  VERSION_FILES toml++/impl/version.h* VERSION "define TOML_LIB_MINOR [3-9]"
  GIT https://github.com/marzer/tomlplusplus COMMIT c635f218c0aefc801d9748841930365e54fe3089)
crosswarp_headers(xxHash::xxhash XXHASH_INCLUDE_DIR HEADER xxhash.h PACKAGE libxxhash-dev
  VERSION_FILES xxhash.h VERSION "define XXH_VERSION_MINOR +[89]"
  GIT https://github.com/Cyan4973/xxHash COMMIT 35b0373c697b5f160d3db26b1cbb45a0d5ba788c)

# Makes crosswarp_NAME of a shared library of the system's, or adds its package to the list
# `missing_binary_libraries`.
function(crosswarp_system_library name header package soname)
  string(REGEX REPLACE "\\.[0-9]+$" "" link_name ${soname})
  find_library(CROSSWARP_${name}_LIBRARY NAMES ${link_name} ${soname})
  if(CROSSWARP_${name}_LIBRARY)
    crosswarp_headers(crosswarp_${name} CROSSWARP_${name}_INCLUDE_DIR
      HEADER ${header} PACKAGE ${package})
  endif()
  if(TARGET crosswarp_${name})
    target_link_libraries(crosswarp_${name} INTERFACE ${CROSSWARP_${name}_LIBRARY})
  else()
    set(missing_binary_libraries ${missing_binary_libraries} ${package} PARENT_SCOPE)
  endif()
endfunction()

# Without these, the parts that read binaries are left out, and say so when they are called.
set(missing_binary_libraries "")
crosswarp_system_library(elf libelf.h libelf-dev libelf.so.1)
crosswarp_system_library(zstd zstd.h libzstd-dev libzstd.so.1)
crosswarp_system_library(zlib zlib.h zlib1g-dev libz.so.1)
crosswarp_system_library(lz4 lz4.h liblz4-dev liblz4.so.1)
if(missing_binary_libraries)
  list(JOIN missing_binary_libraries ", " missing_binary_libraries)
  message(STATUS "Without ${missing_binary_libraries}: leaving out doctor, inspect and preload")
endif()

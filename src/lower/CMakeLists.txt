# LLVM's CMake package needs a C compiler and every library that LLVM was built with, so ask
# llvm-config instead.
find_program(CROSSWARP_LLVM_CONFIG NAMES llvm-config-19 llvm-config DOC "llvm-config of LLVM 19")
if(CROSSWARP_LLVM_CONFIG)
  foreach(item version includedir libdir)
    execute_process(COMMAND ${CROSSWARP_LLVM_CONFIG} --${item}
      OUTPUT_VARIABLE llvm_${item} OUTPUT_STRIP_TRAILING_WHITESPACE)
  endforeach()
  find_library(CROSSWARP_LLVM_LIBRARY NAMES LLVM-19 LLVM PATHS ${llvm_libdir} NO_DEFAULT_PATH)
endif()
if(NOT llvm_version MATCHES "^19\\." OR NOT CROSSWARP_LLVM_LIBRARY
   OR NOT EXISTS ${llvm_includedir}/llvm/IR/Module.h)
  message(STATUS "LLVM 19 (llvm-19-dev) not found: building without the emulator's crosswarp-lower")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(crosswarp-lower ${sources})
target_include_directories(crosswarp-lower PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/runtime/hip_cpu)
target_include_directories(crosswarp-lower SYSTEM PRIVATE ${llvm_includedir})
target_link_libraries(crosswarp-lower PRIVATE ${CROSSWARP_LLVM_LIBRARY})
# Not crosswarp_options: with AddressSanitizer, LLVM's inline allocators poison memory that an
# ordinary libLLVM goes on to use.
target_compile_options(crosswarp-lower PRIVATE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
# Nearly all of its time is spent inside libLLVM, so optimising it would only slow the build.
target_compile_options(crosswarp-lower PRIVATE -O0 -fno-rtti -fno-exceptions)
set_target_properties(crosswarp-lower PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS crosswarp-lower)

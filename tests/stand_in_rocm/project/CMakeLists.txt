cmake_minimum_required(VERSION 3.21)
project(sample LANGUAGES C HIP)

find_package(hip 6 REQUIRED)
foreach(package hipblas hipblaslt hipcub hipfft hiprand hiprtc hipsolver hipsparse rccl rocthrust)
  find_package(${package} REQUIRED)
endforeach()

add_library(whole STATIC kernel.hip)
target_compile_definitions(whole PRIVATE FACTOR=2)
add_executable(linked_as_c main.c)
target_link_libraries(linked_as_c whole hip::host roc::hipblas roc::hipblaslt hip::hipcub
  hip::hipfft hip::hiprand hiprtc::hiprtc roc::hipsolver roc::hipsparse roc::rccl roc::rocthrust)
set_property(TARGET linked_as_c PROPERTY LINKER_LANGUAGE C)

add_library(parts SHARED kernel.hip scale.hip)
set_property(SOURCE scale.hip PROPERTY COMPILE_DEFINITIONS FACTOR=3)
target_compile_options(parts PRIVATE -fgpu-rdc)
target_link_options(parts PRIVATE -fgpu-rdc)
add_executable(relocatable main.c)
target_link_libraries(relocatable parts)

# The same program: one library through the old FindCUDA, and one through the CUDA language.
cmake_minimum_required(VERSION 3.18)
project(mixed C CXX CUDA)

add_subdirectory(find_cuda)

add_library(fill STATIC kernels/fill.cu)
set_target_properties(fill PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_compile_options(fill PRIVATE -ffast-math $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo -Xptxas -v>)
target_link_libraries(fill PUBLIC scale)

add_executable(app main.cpp expected.c)
target_include_directories(app PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(app PRIVATE fill)

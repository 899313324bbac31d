cmake_minimum_required(VERSION 3.22)
project(linear_relu LANGUAGES CXX)

find_package(crosswarp 0.1 REQUIRED)
add_executable(linear_relu linear_relu.cpp)
target_link_libraries(linear_relu PRIVATE crosswarp::cudnn_frontend)

cmake_minimum_required(VERSION 3.22)
project(client LANGUAGES CXX)

find_package(crosswarp 0.1 REQUIRED)
add_executable(client client.cpp)
target_link_libraries(client PRIVATE crosswarp::crosswarp)

# Stands in for a checkout of the cuDNN frontend.
cmake_minimum_required(VERSION 3.18)
project(cudnn_frontend VERSION 1.18.0 LANGUAGES NONE)
include("${CMAKE_CURRENT_LIST_DIR}/lib/cmake/cudnn_frontend/cudnn_frontend-config.cmake")

# Projects that fetch the frontend include this file of it to find cuDNN.
include("${CMAKE_CURRENT_LIST_DIR}/../lib/cmake/cudnn/cudnn-config.cmake")

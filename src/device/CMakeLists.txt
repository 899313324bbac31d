crosswarp_library(device crosswarp_base ${CMAKE_DL_LIBS})

crosswarp_library(emulate crosswarp_port)
target_include_directories(crosswarp_emulate PRIVATE ${PROJECT_SOURCE_DIR}/runtime)

crosswarp_library(env crosswarp_emulate)
target_include_directories(crosswarp_env PRIVATE ${PROJECT_SOURCE_DIR}/runtime)

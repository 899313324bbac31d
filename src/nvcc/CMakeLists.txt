crosswarp_library(nvcc crosswarp_env)
target_include_directories(crosswarp_nvcc PRIVATE ${PROJECT_SOURCE_DIR}/runtime)

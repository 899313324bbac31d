#pragma once

#define CUDNN_FRONTEND_MAJOR_VERSION 1
#define CUDNN_FRONTEND_MINOR_VERSION 18
#define CUDNN_FRONTEND_PATCH_VERSION 0
#define CUDNN_FRONTEND_VERSION 11800

/// Tells this header from NVIDIA's, for code that calls `explain()` and the other additions.
#define CROSSWARP_CUDNN_FRONTEND 1

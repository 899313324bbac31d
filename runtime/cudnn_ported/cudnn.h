/* Stands in for <cudnn.h>: the handles, statuses and version that the frontend's clients use. */
#pragma once

#include <crosswarp/runtime.h>

#include "cudnn_frontend/cudnn_types.h"

#ifdef __cplusplus
extern "C++" {
#include "cudnn_frontend/cudnn_functions.h"
}
#endif

// Stands in for <cudnn_frontend.h>. It needs C++17, and the program must link libcrosswarp_graph.
#pragma once

#include <crosswarp/bf16.h>
#include <crosswarp/cudnn.h>

#include "cudnn_frontend/api.h"

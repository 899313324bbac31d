// Some clients include this name for the enumerations and `detail`.
#pragma once

#include "cudnn_frontend.h"

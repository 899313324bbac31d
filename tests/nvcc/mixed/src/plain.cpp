#include "opaque.h"

bool is_default(CUstream_st* stream) { return stream == nullptr; }

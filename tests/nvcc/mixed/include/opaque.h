#pragma once

struct CUstream_st;

bool is_default(CUstream_st* stream);

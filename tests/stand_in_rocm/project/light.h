// As much of HIP as these programs need. With -nogpuinc, a unit compiles in a tenth of the time.
#pragma once

#include <hip/hip_runtime_api.h>
#include <stdio.h>

#define KERNEL __attribute__((global))
#define DEVICE __attribute__((device))

#pragma once
#include <hip/hip_runtime.h>

/// The brightest of each pixel and its two neighbours, times `gain`; 0 where that is not finite.
__global__ void brightest(float *out, const float *in, int count, float gain);

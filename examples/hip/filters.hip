#include "filters.h"

__global__ void brightest(float *out, const float *in, int count, float gain) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < 1 || index >= count - 1)
    return;
  float peak = gain * fmaxf(fmaxf(in[index - 1], in[index]), in[index + 1]);
  out[index] = isinf(peak) || isnan(peak) ? 0 : peak;
}

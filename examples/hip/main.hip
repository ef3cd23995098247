#include "filters.h"
#include <cstdio>
#include <cstdlib>

static void check(hipError_t status) {
  if (status == hipSuccess)
    return;
  fprintf(stderr, "%s\n", hipGetErrorString(status));
  exit(1);
}

int main() {
  constexpr int count = 8;
  float pixels[count] = {0, 1, 0, 0, 0, 3, 2, 0}, *in, *out;
  check(hipMalloc(&in, sizeof pixels));
  check(hipMalloc(&out, sizeof pixels));
  check(hipMemcpy(in, pixels, sizeof pixels, hipMemcpyHostToDevice));
  check(hipMemset(out, 0, sizeof pixels));
  brightest<<<1, count>>>(out, in, count, 2);
  check(hipMemcpy(pixels, out, sizeof pixels, hipMemcpyDeviceToHost));
  for (float pixel : pixels)
    printf("%g\n", pixel);
}

// Instantiates rocPRIM's device-wide algorithms.
#include <hip/hip_fp16.h>
#include <rocprim/rocprim.hpp>
using namespace rocprim;
struct Positive { __host__ __device__ bool operator()(float x) const { return x > 0; } };
void use(void* t, size_t& s, size_t n, float* f, double* d, int* i, unsigned* u, long* l, unsigned char* b) {
  reduce(t, s, f, f, n, plus<float>());
  inclusive_scan(t, s, i, i, n, plus<int>());
  radix_sort_pairs(t, s, f, f, i, i, unsigned(n));
  merge_sort(t, s, l, l, n);
  select(t, s, f, f, u, n, Positive());
  reduce_by_key(t, s, i, d, unsigned(n), i, d, u);
  segmented_reduce(t, s, d, d, unsigned(n), i, i + 1, maximum<double>(), 0.);
  histogram_even(t, s, b, unsigned(n), u, 257, 0, 256);
  lower_bound(t, s, i, i, u, n, n);
  merge(t, s, u, u, u, n, n);
}

// Operators of neural networks, as inference engines write them.
#include <hip/hip_fp16.h>
#include <hip/hip_bfloat16.h>
#define R __restrict__
#define FOR(i, n) _Pragma("unroll") for (int i = 0; i < (n); i++)
template <class T, int N> struct alignas(sizeof(T) * N) Vec { T v[N]; };
template <class F> __device__ float wave(float x, F f) {
#pragma unroll
  for (int o = warpSize / 2; o; o /= 2) x = f(x, __shfl_xor(x, o));
  return x;
}
template <class F> __device__ float block(float x, float zero, F f) {
  __shared__ float part[8];
  x = wave(x, f);
  __syncthreads();
  if (threadIdx.x % warpSize == 0) part[threadIdx.x / warpSize] = x;
  __syncthreads();
  return wave(threadIdx.x % warpSize < 256 / warpSize ? part[threadIdx.x % warpSize] : zero, f);
}
#define ADD [](float a, float b) { return a + b; }
#define MAX [](float a, float b) { return fmaxf(a, b); }
KERNEL rmsnorm_f16(Vec<__half, 8>* R y, const Vec<__half, 8>* R x, const Vec<__half, 8>* R w, int n, float eps) {
  float s = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) { auto a = x[blockIdx.x * n + i]; FOR(j, 8) s += float(a.v[j]) * float(a.v[j]); }
  float k = rsqrtf(block(s, 0, ADD) / (8 * n) + eps);
  for (int i = threadIdx.x; i < n; i += blockDim.x) { auto a = x[blockIdx.x * n + i], b = w[i]; FOR(j, 8) a.v[j] = __half(float(a.v[j]) * k) * b.v[j]; y[blockIdx.x * n + i] = a; }
}
KERNEL softmax_f32(float* R y, const float* R x, int n) {
  x += size_t(blockIdx.x) * n, y += size_t(blockIdx.x) * n;
  float m = -INFINITY, s = 0;
  for (int i = threadIdx.x; i < n; i += 256) m = fmaxf(m, x[i]);
  m = block(m, -INFINITY, MAX);
  for (int i = threadIdx.x; i < n; i += 256) s += expf(x[i] - m);
  s = block(s, 0, ADD);
  for (int i = threadIdx.x; i < n; i += 256) y[i] = expf(x[i] - m) / s;
}
KERNEL silu_mul_bf16(Vec<hip_bfloat16, 4>* R y, const Vec<hip_bfloat16, 4>* R x, int d) {
  for (long i = threadIdx.x; i < d; i += blockDim.x) {
    auto a = x[blockIdx.x * 2L * d + i], g = x[blockIdx.x * 2L * d + d + i];
    FOR(j, 4) { float v = a.v[j]; a.v[j] = hip_bfloat16(v / (1 + __expf(-v)) * float(g.v[j])); }
    y[blockIdx.x * long(d) + i] = a;
  }
}
KERNEL bias_gelu_half2(__half2* R x, const __half2* R bias, int n, int cols) {
  for (int i = GID; i < n; i += gridDim.x * blockDim.x) {
    float2 v = __half22float2(__hadd2(x[i], bias[i % cols]));
    auto gelu = [](float a) { return .5f * a * (1 + tanhf(.7978845608f * (a + .044715f * a * a * a))); };
    x[i] = __floats2half2_rn(gelu(v.x), gelu(v.y));
  }
}
KERNEL rope_f16(__half* R q, const long* R pos, const __half* R table, int heads, int dim, long stride) {
  const __half* c = table + pos[blockIdx.x] * dim;
  for (int i = threadIdx.x; i < heads * dim / 2; i += blockDim.x) {
    int k = i % (dim / 2);
    __half *p = q + blockIdx.x * stride + i / (dim / 2) * dim + k, a = p[0], b = p[dim / 2];
    p[0] = a * c[k] - b * c[dim / 2 + k], p[dim / 2] = b * c[k] + a * c[dim / 2 + k];
  }
}
struct Q4 { __half d; unsigned char q[16]; };
struct Q8 { __half d; signed char q[32]; };
KERNEL gemv_q4(float* R y, const Q4* R w, const float* R x, int blocks) {
  float s = 0;
  for (int b = threadIdx.x; b < blocks; b += 256) {
    const Q4& k = w[blockIdx.x * blocks + b];
    float t = 0;
    FOR(j, 16) t += ((k.q[j] & 15) - 8) * x[b * 32 + j] + ((k.q[j] >> 4) - 8) * x[b * 32 + 16 + j];
    s += t * float(k.d);
  }
  s = block(s, 0, ADD);
  if (!threadIdx.x) y[blockIdx.x] = s;
}
KERNEL gemv_i8(float* R y, const Vec<signed char, 16>* R w, const Vec<signed char, 16>* R x, int n, float scale) {
  int s = 0;
  for (int i = threadIdx.x; i < n; i += 256) { auto a = w[blockIdx.x * n + i], b = x[i]; FOR(j, 16) s += a.v[j] * b.v[j]; }
  float t = block(s * scale, 0, ADD);
  if (!threadIdx.x) y[blockIdx.x] = t;
}
KERNEL quantize_q8(Q8* R y, const float* R x, int n) {
  int b = GID;
  if (b >= n) return;
  float m = 0;
  FOR(j, 32) m = fmaxf(m, fabsf(x[b * 32 + j]));
  float k = m ? 127 / m : 0;
  y[b].d = m / 127;
  FOR(j, 32) y[b].q[j] = roundf(x[b * 32 + j] * k);
}
KERNEL im2col(float* R col, const float* R im, int n, int h, int w, int kh, int kw, int pad, int step, int oh, int ow) {
  for (int i = GID; i < n; i += gridDim.x * blockDim.x) {
    int x = i % ow, y = i / ow % oh, c = i / ow / oh;
    float* o = col + (c * kh * kw * oh + y) * ow + x;
    for (int a = 0; a < kh; a++) for (int b = 0; b < kw; b++, o += oh * ow) {
      int u = y * step - pad + a, v = x * step - pad + b;
      *o = u >= 0 && v >= 0 && u < h && v < w ? im[(c * h + u) * w + v] : 0;
    }
  }
}
KERNEL sgemm_tiled(float* R c, const float* R a, const float* R b, int n, int k, float alpha, float beta) {
  __shared__ float as[16][68], bs[16][64];
  int t = threadIdx.x, tx = t % 16, ty = t / 16, r = blockIdx.y * 64, q = blockIdx.x * 64;
  float acc[4][4] = {};
  for (int p = 0; p < k; p += 16) {
    FOR(i, 4) as[tx][ty + 16 * i] = a[(r + ty + 16 * i) * k + p + tx], bs[ty][tx + 16 * i] = b[(p + ty) * n + q + tx + 16 * i];
    __syncthreads();
    FOR(l, 16) FOR(i, 4) FOR(j, 4) acc[i][j] += as[l][ty * 4 + i] * bs[l][tx * 4 + j];
    __syncthreads();
  }
  FOR(i, 4) FOR(j, 4) { float& o = c[(r + ty * 4 + i) * n + q + tx * 4 + j]; o = alpha * acc[i][j] + beta * o; }
}

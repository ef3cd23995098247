// No rule is developed on these kernels: they tell what the rules give on new code. Look at their figures only.
#include <hip/hip_fp16.h>
#include <stdint.h>

// One query against a paged cache of keys and values, with an online softmax. A wave takes one head.
KERNEL decode_attention(__half* __restrict__ out, const __half* __restrict__ q, const __half* __restrict__ keys,
                        const __half* __restrict__ values, const int* __restrict__ pages, int length, float scale) {
  constexpr int DIM = 128, PAGE = 16, EACH = DIM / __AMDGCN_WAVEFRONT_SIZE;
  const int head = GID / warpSize, lane = threadIdx.x % warpSize, heads = gridDim.x * blockDim.x / warpSize;
  float query[EACH], acc[EACH] = {}, top = -INFINITY, total = 0;
  for (int j = 0; j < EACH; j++) query[j] = __half2float(q[head * DIM + lane * EACH + j]) * scale;
  for (int t = 0; t < length; t++) {
    const size_t at = ((size_t(pages[t / PAGE]) * heads + head) * PAGE + t % PAGE) * DIM + lane * EACH;
    float score = 0;
    for (int j = 0; j < EACH; j++) score += query[j] * __half2float(keys[at + j]);
    for (int step = warpSize / 2; step > 0; step >>= 1) score += __shfl_down(score, step);
    score = __shfl(score, 0);
    const float next = fmaxf(top, score), fade = __expf(top - next), weight = __expf(score - next);
    for (int j = 0; j < EACH; j++) acc[j] = acc[j] * fade + weight * __half2float(values[at + j]);
    total = total * fade + weight;
    top = next;
  }
  for (int j = 0; j < EACH; j++) out[head * DIM + lane * EACH + j] = __float2half(acc[j] / total);
}

KERNEL adamw(float* __restrict__ weights, float* __restrict__ mean, float* __restrict__ variance,
             const __half* __restrict__ gradients, size_t n, float rate, float beta1, float beta2, float decay,
             float correction1, float correction2) {
  for (size_t i = GID; i < n; i += size_t(gridDim.x) * blockDim.x) {
    const float g = __half2float(gradients[i]);
    const float m = mean[i] = beta1 * mean[i] + (1 - beta1) * g;
    const float v = variance[i] = beta2 * variance[i] + (1 - beta2) * g * g;
    weights[i] -= rate * (m / correction1 / (sqrtf(v / correction2) + 1e-8f) + decay * weights[i]);
  }
}

__device__ unsigned char saturated(int x) { return min(max(x, 0), 255); }

KERNEL nv12_to_rgba(uchar4* __restrict__ out, const unsigned char* __restrict__ luma, const uchar2* __restrict__ chroma,
                    int width, int height, int pitch) {
  const int x = GID, y = blockIdx.y;
  if (2 * x >= width || 2 * y >= height) return;
  const uchar2 uv = chroma[y * (pitch / 2) + x];
  const int u = uv.x - 128, v = uv.y - 128;
  for (int row = 2 * y; row < 2 * y + 2; row++)
    for (int k = 0; k < 2; k++) {
      const int c = 298 * (luma[row * pitch + 2 * x + k] - 16) + 128;
      out[row * width + 2 * x + k] = make_uchar4(saturated((c + 409 * v) >> 8), saturated((c - 100 * u - 208 * v) >> 8),
                                                 saturated((c + 516 * u) >> 8), 255);
    }
}

// Seven points, marching along z.
KERNEL heat_3d(double* __restrict__ next, const double* __restrict__ now, int nx, int ny, int nz, double alpha) {
  const int x = GID, y = blockIdx.y, plane = nx * ny;
  if (x >= nx || y >= ny) return;
  const int west = max(x - 1, 0) - x, east = min(x + 1, nx - 1) - x;
  const int north = y > 0 ? -nx : 0, south = y < ny - 1 ? nx : 0;
  int at = y * nx + x;
  double below = now[at], here = below;
  for (int z = 0; z < nz; z++, at += plane) {
    const double above = z < nz - 1 ? now[at + plane] : here;
    const double around = now[at + west] + now[at + east] + now[at + north] + now[at + south] + below + above;
    next[at] = here + alpha * (around - 6 * here);
    below = here, here = above;
  }
}

KERNEL sobel_tiled(unsigned char* __restrict__ out, const unsigned char* __restrict__ in, int width, int height) {
  __shared__ unsigned char tile[18][18];
  const int left = blockIdx.x * 16, top = blockIdx.y * 16, tx = threadIdx.x % 16, ty = threadIdx.x / 16;
  for (int i = threadIdx.x; i < 18 * 18; i += 256) {
    const int x = min(max(left + i % 18 - 1, 0), width - 1), y = min(max(top + i / 18 - 1, 0), height - 1);
    tile[i / 18][i % 18] = in[y * width + x];
  }
  __syncthreads();
  if (left + tx >= width || top + ty >= height) return;
  auto at = [&](int dy, int dx) { return int(tile[ty + dy][tx + dx]); };
  const int gx = at(0, 2) + 2 * at(1, 2) + at(2, 2) - at(0, 0) - 2 * at(1, 0) - at(2, 0);
  const int gy = at(2, 0) + 2 * at(2, 1) + at(2, 2) - at(0, 0) - 2 * at(0, 1) - at(0, 2);
  out[(top + ty) * width + left + tx] = saturated(abs(gx) + abs(gy));
}

// Eight lanes to a row.
KERNEL spmv_csr(float* __restrict__ y, const int* __restrict__ starts, const int* __restrict__ columns,
                const float* __restrict__ values, const float* __restrict__ x, int rows, float alpha, float beta) {
  const int lane = threadIdx.x % 8;
  for (int row = GID / 8; row < rows; row += gridDim.x * blockDim.x / 8) {
    float sum = 0;
    for (int k = starts[row] + lane; k < starts[row + 1]; k += 8) sum += values[k] * x[columns[k]];
    for (int step = 4; step > 0; step >>= 1) sum += __shfl_down(sum, step, 8);
    if (lane == 0) y[row] = beta == 0 ? alpha * sum : alpha * sum + beta * y[row];
  }
}

// A matrix in padded rows times a dense one.
KERNEL spmm_ell(float4* __restrict__ c, const int* __restrict__ columns, const float* __restrict__ values,
                const float4* __restrict__ b, int rows, int per_row, int quads) {
  const int row = GID / quads, quad = GID % quads;
  if (row >= rows) return;
  float4 sum = make_float4(0, 0, 0, 0);
  for (int k = 0; k < per_row; k++) {
    const int column = columns[size_t(k) * rows + row];
    if (column < 0) break;
    sum += b[size_t(column) * quads + quad] * values[size_t(k) * rows + row];
  }
  c[size_t(row) * quads + quad] = sum;
}

__device__ uint32_t pcg32(uint64_t& state, uint64_t stream) {
  const uint64_t old = state;
  state = old * 6364136223846793005ull + stream;
  const uint32_t mixed = ((old >> 18) ^ old) >> 27, turn = old >> 59;
  return mixed >> turn | mixed << (-turn & 31);
}

// Monte Carlo paths, with normal numbers by Box and Muller's method.
KERNEL asian_option(float* __restrict__ payoffs, uint64_t seed, int steps, float spot, float strike, float drift,
                    float volatility) {
  const uint64_t stream = 2ull * GID + 1;
  uint64_t state = seed + stream;
  float sum = 0;
  for (int step = 0; step < steps; step++) {
    const float u = ((pcg32(state, stream) >> 8) + 1) * 0x1p-24f, v = (pcg32(state, stream) >> 8) * 0x1p-24f;
    spot *= expf(drift + volatility * sqrtf(-2 * logf(u)) * cospif(2 * v));
    sum += spot;
  }
  payoffs[GID] = fmaxf(sum / steps - strike, 0);
}

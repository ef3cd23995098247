"""No rule is developed on these kernels: they tell what the rules give on new code. Look at their figures only."""
import triton
import triton.language as tl

@triton.jit
def causal_attention(Q, K, V, Out, length, scale, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr):
    head = tl.program_id(1) * length * D
    rows, d = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, D)
    q = tl.load(Q + head + rows[:, None] * D + d[None, :], rows[:, None] < length, 0.)
    top, total = tl.full((BM,), -float("inf"), tl.float32), tl.zeros((BM,), tl.float32)
    acc = tl.zeros((BM, D), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * BM, BN):
        keys = start + tl.arange(0, BN)
        k = tl.load(K + head + keys[None, :] * D + d[:, None], keys[None, :] < length, 0.)
        scores = tl.where(rows[:, None] >= keys[None, :], tl.dot(q, k) * scale, -float("inf"))
        new_top = tl.maximum(top, tl.max(scores, 1))
        p, fade = tl.exp2(scores - new_top[:, None]), tl.exp2(top - new_top)
        v = tl.load(V + head + keys[:, None] * D + d[None, :], keys[:, None] < length, 0.)
        acc = tl.dot(p.to(v.dtype), v, acc * fade[:, None])
        top, total = new_top, total * fade + tl.sum(p, 1)
    tl.store(Out + head + rows[:, None] * D + d[None, :], acc / total[:, None], rows[:, None] < length)

@triton.jit
def swiglu_backward(Gate, Up, Grad, n, B: tl.constexpr):
    i = tl.program_id(0).to(tl.int64) * B + tl.arange(0, B)
    gate, up = tl.load(Gate + i, i < n).to(tl.float32), tl.load(Up + i, i < n).to(tl.float32)
    grad, s = tl.load(Grad + i, i < n).to(tl.float32), tl.sigmoid(gate)
    tl.store(Up + i, grad * gate * s, i < n)
    tl.store(Gate + i, grad * up * s * (1 + gate * (1 - s)), i < n)

@triton.jit
def depthwise_conv(X, W, Y, height, width, BH: tl.constexpr, BW: tl.constexpr):
    channel = tl.program_id(2)
    y = (tl.program_id(1) * BH + tl.arange(0, BH))[:, None]
    x = (tl.program_id(0) * BW + tl.arange(0, BW))[None, :]
    acc = tl.zeros((BH, BW), tl.float32)
    for dy in range(3):
        for dx in tl.static_range(3):
            v, u = y + dy - 1, x + dx - 1
            pixel = tl.load(X + (channel * height + v) * width + u, (v >= 0) & (v < height) & (u >= 0) & (u < width), 0.)
            acc += pixel.to(tl.float32) * tl.load(W + channel * 9 + dy * 3 + dx)
    tl.store(Y + (channel * height + y) * width + x, tl.maximum(acc, 0.), (y < height) & (x < width))

@triton.jit
def embedding_bag(Table, Ids, Weights, Starts, Out, dim, BI: tl.constexpr, BD: tl.constexpr):
    bag, d = tl.program_id(0), tl.program_id(1) * BD + tl.arange(0, BD)
    first, end = tl.load(Starts + bag), tl.load(Starts + bag + 1)
    acc = tl.zeros((BI, BD), tl.float32)
    for start in range(first, end, BI):
        i = start + tl.arange(0, BI)
        ids = tl.load(Ids + i, i < end, 0)
        rows = tl.load(Table + ids[:, None] * dim + d[None, :], (i < end)[:, None] & (d < dim)[None, :], 0.)
        acc += rows.to(tl.float32) * tl.load(Weights + i, i < end, 0.)[:, None]
    tl.store(Out + bag * dim + d, tl.sum(acc, 0) / tl.maximum(end - first, 1), d < dim)

@triton.jit
def dropout_add(X, Residual, Y, Kept, n, p, seed, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    keep = tl.rand(seed, i) > p
    x = tl.load(X + i, i < n).to(tl.float32)
    tl.store(Y + i, tl.where(keep, x / (1 - p), 0.) + tl.load(Residual + i, i < n), i < n)
    tl.store(Kept + i, keep.to(tl.int8), i < n)

@triton.jit
def then(a1, b1, a2, b2):
    return a1 * a2, b1 * a2 + b2

@triton.jit
def linear_recurrence(A, X, H, length, B: tl.constexpr):
    row, state = tl.program_id(0) * length, 0.
    for start in range(0, length, B):
        t = start + tl.arange(0, B)
        a, x = tl.load(A + row + t, t < length, 1.), tl.load(X + row + t, t < length, 0.)
        a, x = tl.associative_scan((a, x), 0, then)
        h = a * state + x
        tl.store(H + row + t, h, t < length)
        state = tl.sum(tl.where(t == start + B - 1, h, 0.), 0)

KERNELS = [
    ("causal_attention", causal_attention, "*fp16 " * 4 + "i32 fp32", dict(D=64, BM=64, BN=32)),
    ("swiglu_backward", swiglu_backward, "*bf16 " * 3 + "i32", dict(B=2048)),
    ("depthwise_conv", depthwise_conv, "*fp16 *fp32 *fp16 int int", dict(BH=16, BW=64)),
    ("embedding_bag", embedding_bag, "*fp16 *i64 *fp32 *i32 *fp32 i32", dict(BI=16, BD=128)),
    ("dropout_add", dropout_add, "*fp16 " * 3 + "*i8 i32 fp32 int", dict(B=1024)),
    ("linear_recurrence", linear_recurrence, "*fp32 " * 3 + "i32", dict(B=1024)),
]

"""kernels.py NAME CPU [OPTION=JSON ...]: compiles a kernel ahead of time, and prints the result as JSON."""

import json
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def unpack(packed, out, scale):
    index = tl.program_id(0) * 256 + tl.arange(0, 256)
    word = tl.load(packed + index)
    low = tl.minimum(word & 0xFFFF, 1000) + tl.minimum((word >> 16) & 0xFFFF, 1000)
    tl.store(out + word, tl.where(low > 7, low, 0).to(tl.float32) * scale + 3.0)


@triton.jit
def nothing(packed, out, scale):
    pass


name, cpu, *options = sys.argv[1:]
source = ASTSource(globals()[name], {"packed": "*i32", "out": "*fp32", "scale": "fp32"})
target = GPUTarget("hip", cpu, 64 if cpu.startswith("gfx9") else 32)
kernel = triton.compile(source, target, {key: json.loads(value) for key, value in (each.split("=") for each in options)})
result = {"outcome": getattr(kernel.metadata, "gcnopt", None), "key": kernel.hash, "assembly": kernel.asm["amdgcn"]}
print(json.dumps(result | {"binary": kernel.asm["hsaco"].hex()}))

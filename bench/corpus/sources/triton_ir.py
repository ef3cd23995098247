"""From a Triton kernel to the IR that Triton gives its own LLVM, with no GPU."""
import re

import triton
from triton.backends.compiler import GPUTarget


def wave_size(cpu):
    return 64 if cpu.startswith("gfx9") else 32


def ir_of(source, cpu, options):
    """Triton tells three things only to its TargetMachine: the CPU, no true16 on gfx11, and that mul and add may fuse."""
    ir = triton.compile(source, GPUTarget("hip", cpu, wave_size(cpu)), options).asm["llir"]
    features = ' "target-features"="-real-true16"' * cpu.startswith("gfx11")
    ir = re.sub(r'(?m)^(attributes #\d+ = \{.*) ("amdgpu-flat-work-group-size")', rf'\1 "target-cpu"="{cpu}"{features} \2', ir)
    return re.sub(r"= (fadd|fsub|fmul) (?!contract)", r"= \1 contract ", ir)

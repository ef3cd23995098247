"""both_listings.py SOURCES OUT: writes NAME.own.s and NAME.ours.s for the benchmark's kernels, on two GPUs by turns."""

import sys
from pathlib import Path

import gcnopt_triton

sys.path.append(sys.argv[1])
from ml import KERNELS
from to_ir import compiled

optimize = gcnopt_triton._optimize


def save_both(ir, own, options):
    outcome, ours = optimize(ir, own, options)
    for side, listing in {"own": own, "ours": ours}.items():
        Path(sys.argv[2], f"{name}.{side}.s").write_text(listing)
    return outcome, ours


gcnopt_triton._optimize = save_both
for index, (name, function, types, constants) in enumerate(KERNELS):
    compiled(function, types.split(), constants, ("gfx942", "gfx1100")[index % 2])

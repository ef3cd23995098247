"""torch_compile.py CPU: print as JSON a [name, IR] pair for each kernel that Inductor writes for a training step of each network.

Inductor is what torch.compile generates code with. It is asked for Triton kernels on the host, and nothing is run.
"""
import json
import sys
import tempfile
from pathlib import Path
from unittest import mock

import torch
from torch import nn
from torch._inductor import config
from torch._inductor.async_compile import AsyncCompile
from torch._inductor.runtime.hints import DeviceProperties
from torch.fx.experimental.proxy_tensor import make_fx
from triton.compiler import ASTSource

from triton_ir import ir_of, wave_size


class Decoder(nn.TransformerDecoderLayer):
    def forward(self, tokens):
        return super().forward(tokens, tokens.flip(1))


# PyTorch's own layers, each network with the shape and the type of its input.
NETWORKS = {
    "decoder": (lambda: Decoder(384, 6, 1536, dropout=0.0, activation="gelu", batch_first=True), (4, 200, 384), torch.bfloat16),
    "unet": (lambda: nn.Sequential(nn.Conv2d(32, 96, 3, padding=1), nn.GroupNorm(8, 96), nn.SiLU(), nn.Upsample(scale_factor=2),
                                   nn.ReflectionPad2d(1), nn.Conv2d(96, 32, 3), nn.Hardswish(), nn.AvgPool2d(2)),
             (4, 32, 40, 40), torch.float16),
    "classifier": (lambda: nn.Sequential(nn.RMSNorm(1024), nn.Linear(1024, 4096), nn.GLU(), nn.Mish(), nn.Linear(2048, 30000),
                                         nn.LogSoftmax(1)), (256, 1024), torch.float32),
}


def written_kernels(build, shape, dtype):
    """The name and the text of each kernel's Python module."""
    network = build().to(dtype)
    names, weights = zip(*network.named_parameters())

    def step(batch, *weights):
        loss = torch.func.functional_call(network, dict(zip(names, weights)), batch).float().square().mean()
        return loss, *(weight - 0.01 * slope for weight, slope in zip(weights, torch.autograd.grad(loss, weights)))

    inputs = [torch.zeros(shape, dtype=dtype), *weights]
    graph = make_fx(step, tracing_mode="fake", _allow_non_fake_inputs=True)(*inputs)
    with mock.patch.object(AsyncCompile, "triton") as compiler, torch.no_grad():
        torch._inductor.compile(graph, [each.detach() for each in inputs])
    return [call.args for call in compiler.call_args_list]


def first_choice(name, text, cpu, folder):
    """Running the module gives a tuner, whose first configuration is what Inductor's heuristics like best for the GPU."""
    gpu = DeviceProperties(type="hip", index=0, multi_processor_count=304 if wave_size(cpu) == 64 else 48, cc=cpu, major=9,
                           regs_per_multiprocessor=65536, max_threads_per_multi_processor=2048, warp_size=wave_size(cpu))
    # Triton reads a kernel's source from its file.
    path = Path(folder, f"{name}.py")
    path.write_text(text)
    scope = {"__name__": name, "__file__": str(path)}
    with (mock.patch("torch._inductor.runtime.hints.DeviceProperties", return_value=gpu),
          mock.patch("torch._inductor.runtime.triton_helpers.set_driver_to_cpu")):
        exec(compile(text, path, "exec"), scope)
    tuner = scope[name]
    choice, facts = tuner.configs[0], tuner.triton_meta
    sizes = {key: choice.kwargs[key] for key in tuner.fn.arg_names if key in choice.kwargs}
    source = ASTSource(tuner.fn, facts["signature"], {**facts["constants"], **sizes}, facts["configs"][0])
    return ir_of(source, cpu, {"num_warps": choice.num_warps, "sanitize_overflow": False})


def modules(cpu):
    for network, recipe in NETWORKS.items():
        with tempfile.TemporaryDirectory() as folder:
            for number, (name, text) in enumerate(written_kernels(*recipe)):
                yield f"{network}-{number:02}.ll", first_choice(name, text, cpu, folder)


# Without a GPU, Triton has no driver for PyTorch to ask about it.
with (config.patch(cpu_backend="triton", force_disable_caches=True, compile_threads=1),
      mock.patch("torch.utils._triton.has_triton", return_value=True),
      mock.patch("torch.utils._triton.triton_hash_with_backend", return_value="")):
    print(json.dumps(list(modules(sys.argv[1]))))

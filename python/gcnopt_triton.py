"""Optimizes Triton's kernels for AMD GPUs with gcnopt. Import it once, before the first kernel is compiled.

Triton's own LLVM cannot load a plugin. So a kernel's IR also goes through `gcnopt compile`, and the better listing is
kept. `kernel.metadata.gcnopt` tells which. See docs/triton.md.
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

from triton import knobs
from triton._C.libtriton import amd
from triton.backends.amd.compiler import HIPBackend

_PACKAGE = Path(__file__).resolve().parents[1]
_NODE = shutil.which("node")
_LLC = shutil.which(os.environ.get("GCNOPT_LLC") or shutil.which("llc-22") or "llc")
_DISABLED = os.environ.get("GCNOPT_DISABLE", "")
_TIMEOUT_SECONDS = 600


def _gcnopt(*arguments):
    command = [_NODE, _PACKAGE / "dist/cli/main.js", *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS)
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return done.stdout


def _target_flags(options):
    """What Triton tells its target machine, and not its IR."""
    fusion = "fast" if options.enable_fp_fusion else "on"
    features = ["--features=-real-true16"] if options.arch.startswith("gfx11") else []
    return [f"--target={options.arch}", *features, f"--llc-flag=-fp-contract={fusion}", "--llc-flag=-trap-unreachable"]


def _inlining_all(ir):
    """Before it generates code, Triton inlines every function that does not forbid it."""
    forbidding = set(re.findall(r"(?m)^attributes (#\d+) = .*\bnoinline\b", ir))
    mark = lambda group: group[0] if group[2] in forbidding else f"{group[1]} alwaysinline {group[2]}"
    return re.sub(r"(?m)^(define (?!amdgpu_kernel).*) (#\d+)", mark, ir)


def _optimize(ir, own, options):
    """Returns the outcome, and the listing to keep."""
    with tempfile.TemporaryDirectory(prefix="gcnopt-") as folder:
        source, theirs, ours = (Path(folder, name) for name in ("kernel.ll", "triton.s", "gcnopt.s"))
        source.write_text(_inlining_all(ir), encoding="utf-8")
        theirs.write_text(own, encoding="utf-8")
        flags = [f"--llc={_LLC}", "--no-fallback", *_target_flags(options)]
        _gcnopt("compile", source, "-o", ours, *flags, *([f"--disable={_DISABLED}"] if _DISABLED else []))
        outcome = json.loads(_gcnopt("report", theirs, ours, "--format=json"))["modules"][0]["outcome"]
        listing = ours.read_text(encoding="utf-8")
    if outcome != "optimized":
        return outcome, own
    # Triton's assembler is from another LLVM. It raises no error, and gives no bytes.
    if not amd.assemble_amdgcn(listing, options.arch, ""):
        raise RuntimeError(f"Triton cannot assemble the code of {_LLC}")
    return outcome, listing


def _install():
    ingredients = [Path(__file__), _PACKAGE / "package.json", _PACKAGE / "dist/cli/bundle.cjs"]
    llc = os.stat(_LLC)
    setting = f"{os.path.realpath(_LLC)} {llc.st_size} {llc.st_mtime} {os.environ.get('GCNOPT_SERVER')} {_DISABLED}"
    setting += f" {os.environ.get('GCNOPT_RELAX_FLOATS')}"
    key = hashlib.sha256(setting.encode() + b"".join(path.read_bytes() for path in ingredients)).hexdigest()
    earlier_hook, earlier_listener = knobs.runtime.add_stages_inspection_hook, knobs.compilation.listener
    own_hash = HIPBackend.hash

    def hook(*arguments):
        result = earlier_hook(*arguments) if earlier_hook else ("", "")
        # Releases after 3.6 also call the hook without arguments, for a cache key.
        if not arguments or not isinstance(arguments[0], HIPBackend):
            return result
        _, stages, options, *_ = arguments
        own_stage = stages["amdgcn"]

        def stage(ir, metadata):
            listing = own_stage(ir, metadata)
            try:
                metadata["gcnopt"], listing = _optimize(ir, listing, options)
            except (OSError, RuntimeError, subprocess.TimeoutExpired) as error:
                metadata["gcnopt"] = "failed"
                warnings.warn(f"gcnopt kept Triton's code for {metadata['name']}: {error}")
            return listing

        if not knobs.compilation.enable_asan and not os.environ.get("DISABLE_LLVM_OPT"):
            stages["amdgcn"] = stage
        return result

    def forget_failure(**event):
        """A failure may pass, so the next process tries again. Triton finds a kernel's files by its group file."""
        if event["metadata"].get("gcnopt") == "failed":
            for name, path in event["metadata_group"].items():
                Path(path).with_name(f"__grp__{name}").unlink(missing_ok=True)
        if earlier_listener:
            earlier_listener(**event)

    knobs.runtime.add_stages_inspection_hook = hook
    knobs.compilation.listener = forget_failure
    # The hook is no part of Triton's cache key, and the back end's hash is.
    HIPBackend.hash = lambda backend: f"{own_hash(backend)}-gcnopt-{key}"


if not (_PACKAGE / "dist/cli/main.js").exists():
    raise ImportError("gcnopt_triton runs the package around it. Do not copy it: add its folder to PYTHONPATH.")
if not _NODE:
    warnings.warn("gcnopt is off: node is not on the PATH")
elif not _LLC:
    warnings.warn("gcnopt is off: it needs the llc of LLVM 22. Install llvm-22, or set GCNOPT_LLC.")
else:
    _install()

"""Optimizes Triton's kernels for AMD GPUs with gcnopt. Import it once, before the first kernel is compiled.

Triton's own LLVM cannot load a plugin. So a kernel's IR also goes through an llc that can, and the better listing is
kept. `kernel.metadata.gcnopt` tells which. See docs/triton.md.
"""

import functools
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_NODE = shutil.which("node")
_ROCM = Path(os.environ.get("ROCM_PATH") or "/opt/rocm", "llvm/bin")
_CANDIDATES = ["llc-22", "llc", _ROCM / "llc", "clang-22", _ROCM / "clang"]
_LLC = next(filter(None, map(shutil.which, [os.environ["GCNOPT_LLC"]] if os.getenv("GCNOPT_LLC") else _CANDIDATES)), None)
# They are part of the cache key, so they are read once.
_DECIDING = {
    name: os.environ.get(name)
    for name in (f"GCNOPT_{each}" for each in "PASSES DISABLE RELAX_FLOATS MAX_REWRITES VERIFY FALLBACK STRICT".split())
}
_CAN_HAVE_NO_PLUGIN = 2
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGILL, signal.SIGTRAP, signal.SIGFPE)


class _Unusable(Exception):
    """A lasting fault, for which the kernel keeps Triton's code. Any other fails the compile, and selects no other code."""


def _run(command, **variables):
    """A failure is believed only when it comes again."""
    env = {name: value for name, value in {**os.environ, **_DECIDING, **variables}.items() if value is not None}
    for _ in range(2):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", env=env)
        if done.returncode == 0:
            break
    return done


def _output_of(done):
    if done.returncode == 0:
        return done.stdout
    cause = next((line for line in done.stderr.splitlines() if "error" in line.lower()), f"status {done.returncode}")
    was_killed = done.returncode < 0 and -done.returncode not in _CRASHES
    is_passing = was_killed or re.search(r"error: (.*: )?gcnopt: |SIGKILL|in time|out of memory|No space left", cause)
    raise (RuntimeError if is_passing else _Unusable)(cause)


def _gcnopt(*arguments):
    return _run([_NODE, _PACKAGE / "dist/cli/main.js", *arguments])


@functools.cache
def _plugin():
    """Empty if llc is to be stopped and resumed."""
    done = _gcnopt("plugin", f"--compiler={_LLC}")
    if done.returncode not in (0, _CAN_HAVE_NO_PLUGIN):
        raise RuntimeError(done.stderr.strip() or f"gcnopt plugin ended with status {done.returncode}")
    return done.stdout.strip()


def _inlining_all(ir):
    """Before it generates code, Triton inlines every function that does not forbid it."""
    forbidding = set(re.findall(r"(?m)^attributes (#\d+) = .*\bnoinline\b", ir))
    mark = lambda group: group[0] if group[2] in forbidding else f"{group[1]} alwaysinline {group[2]}"
    return re.sub(r"(?m)^(define (?!amdgpu_kernel).*) (#\d+)", mark, ir)


def _with_plugin(folder, target, feature, fusion):
    """The daemon judges the code against baseline.s, and leaves its record and its listing in the folder."""
    source = folder / "kernel.ll"
    if not Path(_plugin()).exists():
        _plugin.cache_clear()
    if Path(os.path.realpath(_LLC)).name.startswith("clang"):
        flags = ["-cc1", "-triple", "amdgcn-amd-amdhsa", "-target-cpu", target, *(["-target-feature", feature] if feature else [])]
        flags += [f"-fpass-plugin={_plugin()}", "-disable-llvm-passes", "-S", "-mllvm"]
        if fusion == "fast":
            # For IR, clang ignores -ffp-contract, so each instruction must allow it.
            source.write_bytes(re.sub(rb"= f(add|sub|mul) ", rb"\g<0>contract ", source.read_bytes()))
    else:
        flags = [f"-load={_plugin()}", f"-mcpu={target}", f"-mattr={feature}", f"-fp-contract={fusion}"]
    command = [_LLC, *flags, "-trap-unreachable", "-O3", source, "-o", "-"]
    _output_of(_run(command, GCNOPT_LEDGER=str(folder), GCNOPT_BASELINE=str(folder / "baseline.s")))
    records = [json.loads(path.read_bytes()) for path in folder.glob("*.json")]
    if not records:
        raise (_Unusable if Path(_plugin()).exists() else RuntimeError)(f"{_LLC} did not call the plugin")
    for warning in records[0]["warnings"]:
        _warn_once(f"gcnopt: {warning}")
    return records[0]["outcome"], records[0].get("listing")


def _with_resume(folder, target, feature, fusion):
    flags = [f"--llc={_LLC}", f"--target={target}", f"--features={feature}", f"-X-fp-contract={fusion}", "-X-trap-unreachable"]
    _output_of(_gcnopt("compile", folder / "kernel.ll", "-o", folder / "ours.s", "--no-fallback", *flags))
    report = _output_of(_gcnopt("report", folder / "baseline.s", folder / "ours.s", "--format=json"))
    outcome = json.loads(report)["modules"][0]["outcome"]
    return outcome, (folder / "ours.s").read_text(encoding="utf-8") if outcome == "optimized" else None


def _optimize(ir, own, options):
    """Returns the outcome, and the listing to keep."""
    from triton._C.libtriton import amd

    # Triton tells these to its target machine, and not to its IR.
    feature = "-real-true16" if options.arch.startswith("gfx11") else ""
    fusion = "fast" if options.enable_fp_fusion else "on"
    with tempfile.TemporaryDirectory(prefix="gcnopt-") as name:
        folder = Path(name).resolve()
        (folder / "kernel.ll").write_text(_inlining_all(ir), encoding="utf-8")
        (folder / "baseline.s").write_text(own, encoding="utf-8")
        outcome, listing = (_with_plugin if _plugin() else _with_resume)(folder, options.arch, feature, fusion)
    # Triton's assembler is from another LLVM. It raises no error, and gives no bytes.
    if listing and not amd.assemble_amdgcn(listing, options.arch, ""):
        raise _Unusable(f"Triton cannot assemble the code of {_LLC}")
    return outcome, listing or own


_said = set()


def _warn_once(message, kind=None):
    if (kind or message) not in _said:
        _said.add(kind or message)
        warnings.warn(message)


def _reach_workers():
    """torch.compile compiles in Pythons of its own, and gives them sys.path as their PYTHONPATH."""
    startup = str(_PACKAGE / "python/startup")
    if startup not in sys.path:
        sys.path.insert(0, startup)
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [startup, os.environ.get("PYTHONPATH")]))
        if getattr(sys.modules.get("torch._inductor.async_compile"), "_pool_set", None):
            warnings.warn("gcnopt does not reach the workers that torch.compile has started. Import gcnopt_triton earlier.")


def _install(knobs, HIPBackend):
    llc = os.stat(_LLC)
    setting = f"{os.path.realpath(_LLC)} {llc.st_size} {llc.st_mtime} {_DECIDING}".encode()
    key = hashlib.sha256(setting + Path(__file__).read_bytes() + (_PACKAGE / "dist/build-id").read_bytes()).hexdigest()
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
            except _Unusable as error:
                if re.fullmatch("1|true|yes", _DECIDING["GCNOPT_STRICT"] or "", re.I):
                    raise RuntimeError(f"gcnopt cannot optimize {metadata['name']}: {error}") from None
                metadata["gcnopt"] = "failed"
                _warn_once(f"gcnopt kept Triton's code for {metadata['name']}: {error}", kind=_Unusable)
            return listing

        if not knobs.compilation.enable_asan and not os.environ.get("DISABLE_LLVM_OPT"):
            stages["amdgcn"] = stage
        return result

    def forget_failure(**event):
        """The next process tries again, and so warns again. Triton finds a kernel's files by its group file."""
        if event["metadata"].get("gcnopt") == "failed":
            for name, path in event["metadata_group"].items():
                Path(path).with_name(f"__grp__{name}").unlink(missing_ok=True)
        if earlier_listener:
            earlier_listener(**event)

    knobs.runtime.add_stages_inspection_hook = hook
    knobs.compilation.listener = forget_failure
    # The hook is no part of Triton's cache key, and the back end's hash is.
    HIPBackend.hash = lambda backend: f"{own_hash(backend)}-gcnopt-{key}"

    _reach_workers()


def _start():
    import triton

    if not (_PACKAGE / "dist/cli/main.js").exists():
        raise ImportError("gcnopt_triton runs the package around it. Do not copy it: add its folder to PYTHONPATH.")
    try:
        from triton import knobs
        from triton.backends.amd.compiler import HIPBackend

        knobs.runtime.add_stages_inspection_hook, knobs.compilation.listener
    except (ImportError, AttributeError):
        return warnings.warn(f"gcnopt is off: it needs the hooks of Triton 3.6, and this is Triton {triton.__version__}")
    if not _NODE:
        return warnings.warn("gcnopt is off: node is not on the PATH")
    if not _LLC:
        return warnings.warn("gcnopt is off: it needs llc or clang from LLVM 22. Install llvm-22, or set GCNOPT_LLC.")
    _install(knobs, HIPBackend)


_start()

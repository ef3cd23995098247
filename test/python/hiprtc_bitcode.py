"""hiprtc_bitcode.py OPTION... < SOURCE > BITCODE: the first half of the way for hipRTC in docs/compiler.md."""

import ctypes
import sys

hiprtc = ctypes.CDLL(f"{sys.prefix}/lib/libhiprtc.so")
program, size = ctypes.c_void_p(), ctypes.c_size_t()
options = [b"-fgpu-rdc", *(each.encode() for each in sys.argv[1:])]


def call(name, *arguments):
    if status := getattr(hiprtc, name)(*arguments):
        sys.exit(f"{name} gave {status}")


call("hiprtcCreateProgram", ctypes.byref(program), sys.stdin.buffer.read(), b"kernel.hip", 0, None, None)
call("hiprtcCompileProgram", program, len(options), (ctypes.c_char_p * len(options))(*options))
call("hiprtcGetBitcodeSize", program, ctypes.byref(size))
bitcode = ctypes.create_string_buffer(size.value)
call("hiprtcGetBitcode", program, bitcode)
sys.stdout.buffer.write(bitcode.raw)

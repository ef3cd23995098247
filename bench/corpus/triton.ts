/** Triton kernels to the IR that Triton gives its own LLVM, with no GPU. */
import { join } from 'node:path';
import { runProgram } from '../../src/toolchain/llvm/program.js';
import { type Suite, sourcePath } from './toolchain.js';

export const tritonSuite = (source: string): Suite =>
  async function* ({ packages, cpu, scratch }) {
    const python = join(await packages.conda('triton=3.6.0', ['python=3.13']), 'bin/python');
    const env = { TRITON_DISABLE_LINE_INFO: '1', TRITON_CACHE_DIR: scratch, PYTHONDONTWRITEBYTECODE: '1' };
    const { stdout } = await runProgram(python, [sourcePath('to_ir.py'), sourcePath(source), cpu], { env });
    yield* JSON.parse(stdout.toString());
  };

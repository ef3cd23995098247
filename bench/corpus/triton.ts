/** Triton kernels to the IR that Triton gives its own LLVM, with no GPU. */
import { join } from 'node:path';
import { runProgram } from '../../src/toolchain/llvm/program.js';
import { type Suite, sourcePath } from './toolchain.js';

const TRITON = 'triton=3.6.0';
const PYTHON = 'python=3.13';

/** The script prints a list of names and modules. */
async function modulesFrom(prefix: string, args: readonly string[], scratch: string): Promise<[string, string][]> {
  const env = { TRITON_DISABLE_LINE_INFO: '1', TRITON_CACHE_DIR: scratch, PYTHONDONTWRITEBYTECODE: '1' };
  return JSON.parse((await runProgram(join(prefix, 'bin/python'), args, { env })).stdout.toString());
}

export const tritonSuite = (source: string): Suite =>
  async function* ({ packages, cpu, scratch }) {
    const prefix = await packages.conda(TRITON, [PYTHON]);
    yield* await modulesFrom(prefix, [sourcePath('to_ir.py'), sourcePath(source), cpu], scratch);
  };

export const torchCompileSuite: Suite = async function* ({ packages, cpu, scratch }) {
  // OpenBLAS is a fraction of the size of MKL, which PyTorch would bring otherwise.
  const prefix = await packages.conda('pytorch-cpu=2.10', [TRITON, PYTHON, 'packaging', 'libblas=*=*openblas']);
  yield* await modulesFrom(prefix, [sourcePath('torch_compile.py'), cpu], scratch);
};

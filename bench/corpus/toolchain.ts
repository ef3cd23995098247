/** From OpenCL or a bitcode library to one module of IR for each function. */
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { CompileError, runProgram } from '../../src/compile/program.js';
import type { Unpack } from './packages.js';

export const LLVM = 22;

/** The IR is optimized for the oldest CPU of the benchmark and then forgets it, so that llc's -mcpu decides. */
const OLDEST_CPU = 900;
const MOST_LINES = 6000;

/** Optimized bitcode, and the functions in it that become modules. */
export interface Built {
  readonly bitcode: Buffer;
  readonly functions: readonly string[];
}

const llvm = async (tool: string, args: readonly string[], input?: Buffer): Promise<Buffer> =>
  (await runProgram(`${tool}-${LLVM}`, args, { input })).stdout;

/** The folder of AMD's OpenCL runtime library, whose place differs between Debian's releases. */
export async function findDeviceLibraries(unpack: Unpack): Promise<string> {
  const root = await unpack('rocm-device-libs');
  const library = (await readdir(root, { recursive: true })).find((path) => path.endsWith('/opencl.bc'));
  if (!library) throw new CompileError('the package rocm-device-libs has no opencl.bc');
  return dirname(join(root, library));
}

export async function buildOpenCl(
  source: Buffer,
  flags: readonly string[],
  deviceLibraries: string,
  isWanted: (kernel: string) => boolean = () => true,
): Promise<Built> {
  const relaxed = flags.includes('-cl-fast-relaxed-math') ? 'on' : 'off';
  const controls = {
    abi_version: 500,
    isa_version: OLDEST_CPU,
    wavefrontsize64: 'on',
    daz_opt: 'off',
    correctly_rounded_sqrt: 'off',
    finite_only: relaxed,
    unsafe_math: relaxed,
  };
  const linked = ['opencl', 'ocml', 'ockl', ...Object.entries(controls).map(([key, value]) => `oclc_${key}_${value}`)];
  const args = [
    ...['-x', 'cl', '-cl-std=CL1.2', '-O3', '-w', '-nogpulib'],
    ...['--target=amdgcn-amd-amdhsa', `-mcpu=gfx${OLDEST_CPU}`, '-mcode-object-version=5'],
    ...linked.flatMap((name) => ['-Xclang', '-mlink-builtin-bitcode', '-Xclang', join(deviceLibraries, `${name}.bc`)]),
    ...flags,
    ...['-c', '-emit-llvm', '-o', '-', '-'],
  ];
  const bitcode = await llvm('clang', args, source);
  const ir = (await llvm('llvm-dis', [], bitcode)).toString();
  const kernels = [...ir.matchAll(/^define [^@\n]*\bamdgpu_kernel [^@\n]*@(\w+)/gm)].map(([, name = '']) => name);
  return { bitcode, functions: kernels.filter(isWanted) };
}

const keepingOnly = (functions: readonly string[], passes: string): string[] => [
  `-passes=internalize,${passes}`,
  `-internalize-public-api-list=${functions.join(',')}`,
];

export async function buildFromLibrary(library: string, functions: readonly string[]): Promise<Built> {
  const selection = ['--recursive', '--rglob=.*', ...functions.map((name) => `--func=${name}`)];
  const extracted = await llvm('llvm-extract', [...selection, '-o', '-', library]);
  const args = [`-mcpu=gfx${OLDEST_CPU}`, ...keepingOnly(functions, 'default<O3>')];
  return { bitcode: await llvm('opt', args, extracted), functions };
}

function unfitness(ir: string): string | undefined {
  if (/^(declare [^@\n]*@(?!llvm\.)|@\S+ = external )/m.test(ir)) return 'it needs a symbol from elsewhere';
  if (/@llvm\.amdgcn\.(ballot|[if]cmp|mbcnt|wavefrontsize)/.test(ir)) return 'it is tied to one wave size';
  return ir.split('\n').length - 1 > MOST_LINES ? `it has more than ${MOST_LINES} lines` : undefined;
}

/** One function with what it uses, as IR for any CPU. */
export async function moduleOf({ bitcode }: Built, name: string): Promise<string> {
  const ir = (await llvm('opt', ['-S', ...keepingOnly([name], 'globaldce,strip-dead-prototypes')], bitcode)).toString();
  const reason = unfitness(ir);
  if (reason) throw new CompileError(reason);
  return ir.replace(/ "target-(cpu|features)"="[^"]*"|^source_filename = .*\n/gm, '');
}

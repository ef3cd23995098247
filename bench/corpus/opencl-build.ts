/** From OpenCL or a bitcode library to one module for each function, as IR for any CPU. */
import { dirname, join } from 'node:path';
import { findFile, type Packages } from './packages.js';
import { keepingOnly, kernelsIn, leaveOut, llvm, moduleOf, type Suite, tooLong } from './toolchain.js';

/** The IR is optimized for an old CPU and then forgets it, so that llc's -mcpu decides. */
const OLDEST_CPU = 900;

/** Optimized bitcode, and the functions in it that become modules. */
interface Built {
  readonly bitcode: Buffer;
  readonly functions: readonly string[];
}

export interface Program {
  readonly name: string;
  readonly build: () => Promise<Built>;
}

/** The folder of AMD's OpenCL runtime library. */
export const findDeviceLibraries = async (packages: Packages): Promise<string> =>
  dirname(await findFile(await packages.debian('rocm-device-libs'), 'opencl.bc'));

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
  return { bitcode, functions: (await kernelsIn(bitcode)).filter(isWanted) };
}

export async function buildFromLibrary(library: string, functions: readonly string[]): Promise<Built> {
  const selection = ['--recursive', '--rglob=.*', ...functions.map((name) => `--func=${name}`)];
  const extracted = await llvm('llvm-extract', [...selection, '-o', '-', library]);
  const args = [`-mcpu=gfx${OLDEST_CPU}`, ...keepingOnly(functions, 'default<O3>')];
  return { bitcode: await llvm('opt', args, extracted), functions };
}

function unfitness(ir: string): string | undefined {
  if (/^(declare [^@\n]*@(?!llvm\.)|@\S+ = external )/m.test(ir)) return 'it needs a symbol from elsewhere';
  if (/@llvm\.amdgcn\.(ballot|[if]cmp|mbcnt|wavefrontsize)/.test(ir)) return 'it is tied to one wave size';
  return tooLong(ir);
}

export const suiteOf = (programsOf: (packages: Packages) => Promise<Program[]>): Suite =>
  async function* ({ packages }) {
    for (const { name, build } of await programsOf(packages)) {
      const { bitcode, functions } = await build();
      for (const each of functions) {
        const ir = await moduleOf(bitcode, each);
        const reason = unfitness(ir);
        if (reason) leaveOut(`${name}-${each}`, reason);
        else yield [`${name}-${each}.ll`, ir.replace(/ "target-(cpu|features)"="[^"]*"|^source_filename = .*\n/gm, '')];
      }
    }
  };

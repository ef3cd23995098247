/** Builds the plugin against a compiler's own LLVM. */
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Failure } from '../../support/errors.js';
import { packageFile } from '../../support/package-files.js';
import { OLDEST_LLVM } from '../llvm/back-end.js';
import { CompileError, lasting, locate, runProgram } from '../llvm/program.js';

/** This compiler cannot have a plugin, today or on any other day. */
export class NoPlugin extends CompileError {}

const SOURCE = fileURLToPath(packageFile('plugin'));

export interface Llvm {
  /** The real file of the clang, llc or lld that is to load the plugin. */
  readonly host: string;
  readonly root: string;
}

const bannerOf = async (program: string): Promise<string> => {
  const flavor = /^lld(-[\d.]+)?$/.test(basename(program)) ? ['-flavor', 'gnu'] : [];
  const output = await runProgram(program, [...flavor, '--version']).catch(lasting);
  return output instanceof Error ? (output.stderr ?? '') : `${output.stdout}${output.stderr}`;
};

export async function llvmOf(program: string): Promise<Llvm> {
  const path = locate(program);
  if (!path) throw new NoPlugin(`there is no program ${program}`);
  let host = realpathSync(path);
  // A script, hipcc or ccache stands in front of the real compiler.
  if (!/^(clang|llc|lld)(-[\d.]+)?$/.test(basename(host)) || statSync(host).size < 1 << 14) {
    const [, release, folder] = /clang version (\d+).*^InstalledDir: ([^\n]*)/ms.exec(await bannerOf(path)) ?? [];
    const clang = folder && (locate(join(folder, `clang-${release}`)) ?? locate(join(folder, 'clang')));
    if (!clang) throw new NoPlugin(`${program} is no clang, llc or lld, and does not run one`);
    host = realpathSync(clang);
  }
  return { host, root: dirname(dirname(host)) };
}

/** Stands for the compiled plugin. A rebuilt LLVM of the same version may lay its classes out otherwise. */
export function fingerprintOf({ host, root }: Llvm): string {
  const library = join(root, 'lib');
  const shared = existsSync(library) ? readdirSync(library).filter((name) => /^libLLVM(-\d+)?\.so\.\d/.test(name)) : [];
  const hash = createHash('sha256').update(root);
  for (const file of shared.length ? shared.map((name) => join(library, name)) : [host]) {
    const { size, mtimeMs } = statSync(file, { throwIfNoEntry: false }) ?? statSync(host);
    hash.update(`${size} ${mtimeMs}`);
  }
  for (const name of readdirSync(SOURCE).sort()) hash.update(readFileSync(join(SOURCE, name)));
  return hash.digest('hex').slice(0, 16);
}

export const hasHeaders = ({ root }: Llvm): boolean => existsSync(join(root, 'include/llvm/CodeGen/MachineFunction.h'));

export async function requireSupport(llvm: Llvm): Promise<void> {
  const release = Number(/(?:version|LLD) (\d+)\./.exec(await bannerOf(llvm.host))?.[1]);
  if (!(release >= OLDEST_LLVM))
    throw new NoPlugin(
      `the plugin needs LLVM ${OLDEST_LLVM} or later, and ${llvm.host} is of LLVM ${release || 'unknown'}`,
    );
  if (!hasHeaders(llvm))
    throw new NoPlugin(
      `LLVM's headers are not in ${join(llvm.root, 'include')}. Install llvm-${release}-dev (in ROCm rocm-llvm-dev, on Fedora llvm-devel)`,
    );
}

/** What the machine lacks is an error, and no reason to make other code. Only headers that do not fit are the compiler's. */
export async function compilePlugin({ root }: Llvm, output: string): Promise<void> {
  const compiler = [join(root, 'bin/clang++'), 'c++', 'g++', 'clang++'].map(locate).find(Boolean);
  const advice = 'Install g++ (on Fedora gcc-c++)';
  if (!compiler) throw new Failure(`there is no C++ compiler to build the plugin with. ${advice}`);
  const flags = ['-std=c++17', '-O1', '-w', '-DNDEBUG', '-fno-rtti', '-fno-exceptions', '-fPIC', '-shared', '-pipe'];
  const args = [...flags, '-Wl,-z,now', '-s', `-I${join(root, 'include')}`, join(SOURCE, 'plugin.cpp'), '-o', output];
  const fault = await runProgram(compiler, args).catch(lasting);
  if (!(fault instanceof Error)) return;
  const message = `cannot build the plugin: ${fault.message}`;
  const lacksLibrary = /'\w+(\.h)?' file not found|error: \w+(\.h)?: No such file|cannot find -l|"ld" doesn't exist/;
  if (lacksLibrary.test(fault.stderr ?? '')) throw new Failure(`${message}. ${advice}`);
  throw /^\S.*:\d+:\d+: (fatal )?error: /m.test(fault.stderr ?? '') ? new NoPlugin(message) : new Failure(message);
}

/** Builds the plugin for a compiler's own LLVM, once. */
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { devNull, homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Failure } from '../../support/errors.js';
import { packageFile } from '../../support/package-files.js';
import { VERSION } from '../../support/version.js';
import { whileLocked } from './lock.js';

/** There is no plugin for this compiler. */
export class PluginError extends Failure {}

export const COMMAND = fileURLToPath(packageFile('dist/cli/main.js'));
const SOURCE = fileURLToPath(packageFile('plugin'));

/** The first release with a hook into the code generator. */
const LLVM_RELEASE = 22;

interface Llvm {
  /** The real file of the clang, llc or lld that is to load the plugin. */
  readonly host: string;
  readonly root: string;
}

function run(program: string, args: readonly string[]): Promise<{ hasFailed: boolean; output: string }> {
  return new Promise((done) => {
    execFile(program, args, (error, stdout, stderr) =>
      done({ hasFailed: Boolean(error), output: stdout + stderr || (error?.message ?? '') }),
    ).stdin?.end();
  });
}

function locate(program: string): string | undefined {
  const folders = program.includes('/') ? [''] : (process.env.PATH ?? '').split(delimiter);
  return folders
    .map((folder) => resolve(folder, program))
    .find((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

async function llvmOf(program: string): Promise<Llvm> {
  const path = locate(program);
  if (!path) throw new PluginError(`there is no program ${program}`);
  let host = realpathSync(path);
  // A script, hipcc or ccache stands in front of the real compiler.
  if (!/^(clang|llc|lld)(-[\d.]+)?$/.test(basename(host)) || statSync(host).size < 1 << 14) {
    const banner = (await run(path, ['--version'])).output;
    const [, release, folder] = /clang version (\d+).*^InstalledDir: ([^\n]*)/ms.exec(banner) ?? [];
    const clang = folder && (locate(join(folder, `clang-${release}`)) ?? locate(join(folder, 'clang')));
    if (!clang) throw new PluginError(`${program} is no clang, llc or lld, and does not run one`);
    host = realpathSync(clang);
  }
  return { host, root: dirname(dirname(host)) };
}

/** A rebuilt LLVM of the same version may lay its classes out otherwise, so its files' times count too. */
function cacheFolderFor({ host, root }: Llvm): string {
  const library = join(root, 'lib');
  const shared = existsSync(library) ? readdirSync(library).filter((name) => /^libLLVM(-\d+)?\.so\.\d/.test(name)) : [];
  const hash = createHash('sha256').update(JSON.stringify([root, VERSION, process.execPath, COMMAND]));
  for (const file of shared.length ? shared.map((name) => join(library, name)) : [host]) {
    const { size, mtimeMs } = statSync(file, { throwIfNoEntry: false }) ?? statSync(host);
    hash.update(`${size} ${mtimeMs}`);
  }
  for (const name of readdirSync(SOURCE).sort()) hash.update(readFileSync(join(SOURCE, name)));
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'gcnopt', hash.digest('hex').slice(0, 16));
}

async function requireHeaders({ host, root }: Llvm): Promise<void> {
  const { output } = await run(
    host,
    basename(host).startsWith('lld') ? ['-flavor', 'gnu', '--version'] : ['--version'],
  );
  const release = Number(/(?:version|LLD) (\d+)\./.exec(output)?.[1]);
  if (release !== LLVM_RELEASE)
    throw new PluginError(`the plugin needs LLVM ${LLVM_RELEASE}, and ${host} is of LLVM ${release || 'unknown'}`);
  if (!existsSync(join(root, 'include/llvm/Target/RegisterTargetPassConfigCallback.h')))
    throw new PluginError(
      `LLVM's headers are not in ${join(root, 'include')}. Install llvm-${release}-dev (in ROCm rocm-llvm-dev, on Fedora llvm-devel)`,
    );
}

async function compile({ root }: Llvm, output: string): Promise<void> {
  const compiler = [join(root, 'bin/clang++'), 'c++', 'g++', 'clang++'].map(locate).find(Boolean);
  const advice = 'Install g++ (on Fedora gcc-c++)';
  if (!compiler) throw new PluginError(`there is no C++ compiler to build the plugin with. ${advice}`);
  const { hasFailed, output: messages } = await run(compiler, [
    ...['-std=c++17', '-O1', '-w', '-DNDEBUG', '-fno-rtti', '-fno-exceptions', '-fPIC', '-shared', '-Wl,-z,now'],
    `-I${join(root, 'include')}`,
    `-DGCNOPT_NODE=${JSON.stringify(process.execPath)}`,
    `-DGCNOPT_COMMAND=${JSON.stringify(COMMAND)}`,
    ...[join(SOURCE, 'plugin.cpp'), '-o', output],
  ]);
  if (!hasFailed) return;
  const cause = /.*\berror\b.*/.exec(messages)?.[0] ?? messages.trim();
  const lacksLibrary = /'\w+(\.h)?' file not found|cannot find -l|"ld" doesn't exist/.test(messages);
  throw new PluginError(`${compiler} cannot build the plugin: ${cause}${lacksLibrary ? `. ${advice}` : ''}`);
}

/** An LLVM that is linked statically may not offer its symbols to plugins. Empty if it loads. */
async function loadFault({ host }: Llvm, plugin: string): Promise<string> {
  const name = basename(host);
  if (name.startsWith('lld')) return '';
  const args = name.startsWith('llc')
    ? ['-load', plugin, '--version']
    : [`-fpass-plugin=${plugin}`, '-S', '-xc', devNull, '-o', devNull];
  const { hasFailed, output } = await run(host, args);
  return hasFailed || output.includes('Error opening')
    ? `${host} cannot load the plugin: ${output.split('\n')[0]}`
    : '';
}

/** The path of a plugin that fits a clang, llc or lld. Once that is built, this runs no program. */
export async function pluginFor(program: string): Promise<string> {
  const llvm = await llvmOf(program);
  const folder = cacheFolderFor(llvm);
  const [plugin, verdict] = [join(folder, 'gcnopt.so'), join(folder, `${basename(llvm.host)}.fault`)];
  if (!existsSync(plugin) || !existsSync(verdict)) {
    await requireHeaders(llvm);
    const draft = join(folder, `draft-${process.pid}`);
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      await whileLocked(plugin, async () => {
        if (!existsSync(plugin)) await compile(llvm, draft).then(() => renameSync(draft, plugin));
        writeFileSync(draft, await loadFault(llvm, plugin));
        renameSync(draft, verdict);
      });
    } catch (error) {
      if (error instanceof PluginError) throw error;
      throw new PluginError(
        `cannot keep the plugin: ${(error as Error).message}. Set XDG_CACHE_HOME to another folder`,
      );
    }
  }
  const fault = readFileSync(verdict, 'utf8');
  if (fault) throw new PluginError(fault);
  return plugin;
}

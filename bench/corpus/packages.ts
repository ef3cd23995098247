/** Packages, downloaded and unpacked but never installed. Each function gives the folder that the files are in. */
import { existsSync } from 'node:fs';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CompileError, runProgram } from '../../src/toolchain/llvm/program.js';

/** Fills an empty folder, and tells which version it got. */
type Fetch = (root: string, name: string) => Promise<string | Buffer>;

async function debian(root: string, name: string): Promise<Buffer> {
  await runProgram('apt-get', ['download', name], { cwd: root });
  const [archive = ''] = await readdir(root);
  await runProgram('dpkg-deb', ['--extract', archive, '.'], { cwd: root });
  return (await runProgram('dpkg-deb', ['--show', archive], { cwd: root })).stdout;
}

async function npm(root: string, name: string): Promise<string> {
  const archive = (await runProgram('npm', ['pack', '--silent', name], { cwd: root })).stdout.toString().trim();
  await runProgram('tar', ['-xf', archive], { cwd: root });
  return name;
}

const conda =
  (more: readonly string[]): Fetch =>
  async (root, name) => {
    await runProgram('micromamba', ['create', '-y', '-p', join(root, 'env'), '-c', 'conda-forge', name, ...more]);
    return name;
  };

export function packagesIn(folder: string) {
  const once = async (name: string, fetch: Fetch): Promise<string> => {
    const root = join(folder, name);
    // The version is written last, so an interrupted download starts again.
    if (existsSync(`${root}.version`)) return root;
    await rm(root, { recursive: true, force: true });
    await mkdir(root, { recursive: true });
    await writeFile(`${root}.version`, await fetch(root, name));
    return root;
  };
  return {
    debian: (name: string) => once(name, debian),
    npm: async (name: string) => join(await once(name, npm), 'package'),
    conda: async (name: string, more = ['--no-deps']) => join(await once(name, conda(more)), 'env'),
  };
}

export type Packages = ReturnType<typeof packagesIn>;

/** For a file whose place differs between releases and architectures. */
export async function findFile(root: string, name: string): Promise<string> {
  const found = (await readdir(root, { recursive: true })).find((path) => path.endsWith(`/${name}`));
  if (!found) throw new CompileError(`there is no ${name} under ${root}`);
  return join(root, found);
}

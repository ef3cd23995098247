/** Debian packages, downloaded and unpacked but never installed. */
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runProgram } from '../../src/compile/program.js';

/** Gives the folder that a package's files are in. */
export type Unpack = (name: string) => Promise<string>;

export const unpackInto =
  (folder: string): Unpack =>
  async (name) => {
    const unpacked = join(folder, name);
    if (existsSync(unpacked)) return unpacked;
    await mkdir(folder, { recursive: true });
    const cwd = await mkdtemp(`${unpacked}-`);
    try {
      await runProgram('apt-get', ['download', name], { cwd });
      const [archive = ''] = await readdir(cwd);
      await runProgram('dpkg-deb', ['--extract', archive, 'files'], { cwd });
      await writeFile(`${unpacked}.version`, (await runProgram('dpkg-deb', ['--show', archive], { cwd })).stdout);
      await rename(join(cwd, 'files'), unpacked);
    } finally {
      await rm(cwd, { recursive: true, force: true });
    }
    return unpacked;
  };

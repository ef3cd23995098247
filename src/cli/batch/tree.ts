import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';

export interface Tree {
  /** By their paths below the root, the largest first so that no thread is left with a long one at the end. */
  readonly files: { readonly path: string; readonly bytes: number }[];
  /** What could not be listed, such as a broken link or a folder without permission. */
  readonly faults: Error[];
  /** Files with another extension. */
  ignored: number;
}

/** Follows links, except one to a folder that it lies in. `excluded` is the real path of a folder to leave out. */
export async function listTree(root: string, extensions: readonly string[], excluded: string): Promise<Tree> {
  const tree: Tree = { files: [], faults: [], ignored: 0 };
  const folders = [{ path: '', above: [excluded] }];
  const visit = async (path: string, above: string[]): Promise<void> => {
    const isWanted = extensions.some((extension) => path.toLowerCase().endsWith(extension));
    const status = await stat(join(root, path)).catch((error) => void (isWanted && tree.faults.push(error)));
    if (status?.isDirectory()) folders.push({ path, above });
    else if (status?.isFile() && isWanted) tree.files.push({ path, bytes: status.size });
    else if (status) tree.ignored++;
  };
  for (const { path, above } of folders) {
    try {
      const real = await realpath(join(root, path));
      if (above.includes(real)) continue;
      await Promise.all((await readdir(real)).map((name) => visit(join(path, name), [...above, real])));
    } catch (error) {
      tree.faults.push(error as Error);
    }
  }
  tree.files.sort((a, b) => b.bytes - a.bytes || (a.path < b.path ? -1 : 1));
  return tree;
}

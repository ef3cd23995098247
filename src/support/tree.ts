import { realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { walkSync } from '@nodelib/fs.walk';

export interface Tree {
  /** By their paths below the root, the largest first so that no thread is left with a long one at the end. */
  readonly files: { readonly path: string; readonly bytes: number }[];
  /** What could not be listed, such as a broken link or a folder without permission. */
  readonly faults: Error[];
  /** Files with another extension. */
  ignored: number;
}

/** Follows links, except one to a folder that it lies in. */
export function listTree(root: string, extensions: readonly string[]): Tree {
  const tree: Tree = { files: [], faults: [], ignored: 0 };
  const isWanted = (path: string): boolean => extensions.some((extension) => path.toLowerCase().endsWith(extension));
  const realPathsUpFrom = (path: string): string[] => [
    realpathSync.native(join(root, path)),
    ...(path === '.' ? [] : realPathsUpFrom(dirname(path))),
  ];
  const entries = walkSync(root, {
    basePath: '',
    followSymbolicLinks: true,
    throwErrorOnBrokenSymbolicLink: false,
    deepFilter: ({ path }) => realPathsUpFrom(path).every((real, level, [own]) => level === 0 || real !== own),
    entryFilter: ({ dirent }) => !dirent.isDirectory(),
    errorFilter: (error) => tree.faults.push(error) > 0,
  });
  for (const { path } of entries) {
    try {
      const status = isWanted(path) ? statSync(join(root, path)) : undefined;
      if (status?.isFile()) tree.files.push({ path, bytes: status.size });
      else tree.ignored++;
    } catch (error) {
      tree.faults.push(error as Error);
    }
  }
  tree.files.sort((a, b) => b.bytes - a.bytes || (a.path < b.path ? -1 : 1));
  return tree;
}

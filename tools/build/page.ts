/** Bundles web/ into dist/page/, so that the page's libraries are no dependencies of the installed package. */
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';

const outdir = 'dist/page';

const { metafile } = await build({
  entryPoints: ['web/index.html', 'web/icon.svg', 'web/style.css', 'web/main.ts'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  legalComments: 'none',
  metafile: true,
  outdir,
});

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const notices = [...packages].sort().map(async (folder) => {
  const file = (await readdir(folder)).find((name) => /^licen[cs]e/i.test(name));
  if (!file) throw new Error(`${folder} has no licence file`);
  return `${folder.replace(/.*node_modules\//, '')}\n\n${await readFile(join(folder, file), 'utf8')}`;
});
await writeFile(join(outdir, 'licenses.txt'), (await Promise.all(notices)).join('\n\n'));

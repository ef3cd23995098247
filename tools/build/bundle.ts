/** Bundles the command (see src/support/bundle.ts) and the entry points of its threads. The library keeps tsc's modules. */
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { devNull } from 'node:os';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { BUNDLE, BYTECODE } from '../../src/support/bundle.js';

const manifestOf = (folder: string) => JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));

/** Before 20.19, Node cannot `require` a library that is only an ES module, so such a one goes into the bundle. */
const external = Object.keys(manifestOf('.').dependencies).filter((name) => {
  const { type, exports = {} } = manifestOf(`node_modules/${name}`);
  return type !== 'module' || JSON.stringify(exports).includes('"require"');
});
const shared = { bundle: true, external, platform: 'node', target: 'node20' } as const;

/** From the sources, so that every machine and every version of Node finds the same. */
function hashOfSources(): string {
  const hash = createHash('sha256').update(JSON.stringify(manifestOf('.').dependencies));
  for (const folder of ['data', 'plugin', 'src'])
    for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort()) {
      const file = `${folder}/${name}`;
      if (/\.(ts|json|h|cpp)$/.test(name) && statSync(file).isFile())
        hash.update(`${file}\0`).update(readFileSync(file));
    }
  return hash.digest('hex').slice(0, 16);
}

writeFileSync('dist/build-id', hashOfSources());
await Promise.all([rm('dist/threads', { recursive: true, force: true }), rm(BYTECODE, { force: true })]);
await build({
  ...shared,
  entryPoints: {
    batch: 'dist/cli/batch/thread.js',
    service: 'dist/service/thread.js',
    daemon: 'dist/toolchain/daemon/thread.js',
  },
  outdir: 'dist/threads',
  splitting: true,
  format: 'esm',
});
await build({
  ...shared,
  entryPoints: ['dist/cli/program.js'],
  outfile: fileURLToPath(BUNDLE),
  format: 'cjs',
  // With `require`, a library loads only when the module that needs it does.
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'bundleUrl' },
  banner: { js: '(function (require, bundleUrl) {' },
  footer: { js: '})' },
});

// The bytecode is saved after a run, so that it holds the functions that a run calls.
const SAVE_BYTECODE = `
  import { writeFileSync } from 'node:fs';
  import { tuneV8 } from './dist/service/threads/v8-tuning.js';
  import { BYTECODE, compileBundle, runBundle } from './dist/support/bundle.js';
  tuneV8();
  const script = compileBundle();
  process.on('exit', () => writeFileSync(BYTECODE, script.createCachedData()));
  runBundle(script);`;
const run = ['opt', 'examples/brightest.mir', '--output', devNull];
execFileSync(process.execPath, ['--input-type=module', '--eval', SAVE_BYTECODE, ...run], {
  env: { ...process.env, NODE_OPTIONS: '' },
  stdio: 'pipe',
  encoding: 'utf8',
});

/** `triton-python` is a Python that has Triton 3.6; docs/triton.md says how to get one. No GPU is needed. */
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { scratchFor } from '../helpers/install.js';
import { instructionsOf } from '../helpers/llc.js';
import { findProgram, needs, PLAIN_ENV, ROOT, run } from '../helpers/programs.js';

t.setTimeout(300_000);

t.test('the hook', needs('triton-python', 'llc-22'), async (t) => {
  const folder = scratchFor(t);
  const shipped = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).files;
  for (const name of ['package.json', ...shipped].filter((each) => existsSync(join(ROOT, each))))
    cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));

  function compile(args, { hook = true, ...variables } = {}) {
    const env = {
      ...PLAIN_ENV,
      PYTHONPATH: join(folder, 'python'),
      TRITON_CACHE_DIR: join(folder, 'cache'),
      ...variables,
    };
    const program = `${hook ? 'import gcnopt_triton;' : ''}import runpy, sys; sys.argv.pop(0); runpy.run_path(sys.argv[0])`;
    const script = join(ROOT, 'test/python/kernels.py');
    const { status, stdout, stderr } = run('triton-python', ['-c', program, script, ...args], { env });
    if (status !== 0) throw new Error(stderr);
    return { ...JSON.parse(stdout), stderr };
  }
  const sizeOf = ({ assembly }) => instructionsOf(assembly).length;
  const FUSED = /v_(pk_|dual_)?fma/;

  for (const cpu of ['gfx942', 'gfx1100'])
    await t.test(`shrinks a kernel for ${cpu}, beside Triton's own in one cache`, async (t) => {
      const own = compile(['unpack', cpu], { hook: false });
      const ours = compile(['unpack', cpu]);
      t.match(ours, { outcome: 'optimized', stderr: /^$/ });
      t.ok(sizeOf(ours) < sizeOf(own), `${sizeOf(own)} to ${sizeOf(ours)} instructions`);
      t.not(ours.binary, own.binary);
      t.match(ours.assembly, FUSED);
      t.notMatch(ours.assembly, /\bv\d+\.[lh]\b/, 'no halves of registers');
      t.match(ours.assembly, '.loc', 'with its source lines');
      t.same(compile(['unpack', cpu], { hook: false }), own);
    });

  await t.test('fuses nothing where Triton must not', async (t) => {
    const ours = compile(['unpack', 'gfx1100', 'enable_fp_fusion=false']);
    t.equal(ours.outcome, 'optimized');
    t.notMatch(ours.assembly, FUSED);
  });

  await t.test('leaves out the rules that GCNOPT_DISABLE names, under another cache key', async (t) => {
    const args = ['unpack', 'gfx1100'];
    t.not(compile(args, { GCNOPT_DISABLE: 'contract,nsz,afn' }).key, compile(args).key);
    t.match(compile(args, { GCNOPT_DISABLE: 'no-such-rule' }), { outcome: 'failed', stderr: /no-such-rule/ });
  });

  await t.test("keeps Triton's code where ours is no better", async (t) => {
    const ours = compile(['nothing', 'gfx1100']);
    t.equal(ours.outcome, 'unchanged');
    t.equal(ours.binary, compile(['nothing', 'gfx1100'], { hook: false }).binary);
  });

  await t.test('caches a result, and not a failure', async (t) => {
    const llc = join(folder, 'llc');
    writeFileSync(llc, `#!/bin/sh\n[ -n "$BROKEN" ] && exit 1\nexec ${findProgram('llc-22')} "$@"\n`, { mode: 0o755 });
    const [args, GCNOPT_LLC] = [['unpack', 'gfx1100'], llc];
    const failed = compile(args, { GCNOPT_LLC, BROKEN: '1' });
    t.match(failed, { outcome: 'failed', stderr: /gcnopt kept Triton's code for unpack/ });
    t.equal(failed.binary, compile(args, { hook: false }).binary);
    t.match(compile(args, { GCNOPT_LLC }), { outcome: 'optimized', key: failed.key });
    t.match(
      compile(args, { GCNOPT_LLC, BROKEN: '1' }),
      { outcome: 'optimized', stderr: /^$/ },
      'llc does not run again',
    );
  });

  await t.test('is off, with a warning, without llc', async (t) => {
    t.match(compile(['unpack', 'gfx1100'], { GCNOPT_LLC: 'no-such-llc' }), { outcome: null, stderr: /gcnopt is off/ });
  });
});

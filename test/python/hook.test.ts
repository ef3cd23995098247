/** `triton-python` is a Python that has Triton 3.6; docs/triton.md says how to get one. No GPU is needed. */
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { readListing } from '../../dist/formats/assembly/listing.js';
import { compareListings } from '../../dist/optimizer/verify.js';
import { freePort } from '../helpers/daemons.js';
import { scratchFor } from '../helpers/install.js';
import { instructionsOf } from '../helpers/llc.js';
import { findProgram, needs, PLAIN_ENV, ROOT, run } from '../helpers/programs.js';

t.setTimeout(300_000);

t.test('the hook', needs('triton-python', 'llc-22'), async (t) => {
  const folder = scratchFor(t);

  function python(args, variables = {}) {
    const env = {
      ...PLAIN_ENV,
      PYTHONPATH: join(ROOT, 'python'),
      PYTHONDONTWRITEBYTECODE: '1',
      TRITON_CACHE_DIR: join(folder, 'cache'),
      ...variables,
    };
    return run('triton-python', args, { env });
  }
  const RUN = 'import runpy, sys; sys.argv.pop(0); runpy.run_path(sys.argv[0])';
  const KERNELS = join(ROOT, 'test/python/kernels.py');

  function compile(args, { hook = true, program = RUN, before = '', ...variables } = {}) {
    const code = `${before}\n${hook ? 'import gcnopt_triton' : ''}\n${program}`;
    const { status, stdout, stderr } = python(['-c', code, KERNELS, ...args], variables);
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
    t.throws(() => compile(args, { GCNOPT_DISABLE: 'no-such-rule' }), /no-such-rule/);
  });

  await t.test("keeps Triton's code where ours is no better", async (t) => {
    const ours = compile(['nothing', 'gfx1100']);
    t.equal(ours.outcome, 'unchanged');
    t.equal(ours.binary, compile(['nothing', 'gfx1100'], { hook: false }).binary);
  });

  await t.test('caches a result, and not a failure', async (t) => {
    const llc = join(folder, 'llc');
    writeFileSync(
      llc,
      `#!/bin/sh\ncase "$*" in *-mcpu*) [ -n "$BROKEN" ] && exit 1;; esac\nexec ${findProgram('llc-22')} "$@"\n`,
      { mode: 0o755 },
    );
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

  await t.test('a killed llc fails the compile, and a server that is down changes nothing', async (t) => {
    const args = ['unpack', 'gfx1100'];
    const llc = join(folder, 'killed-llc');
    writeFileSync(llc, `#!/bin/sh\ncase "$*" in *-mcpu*) kill -KILL $$;; esac\nexec ${findProgram('llc-22')} "$@"\n`, {
      mode: 0o755,
    });
    t.throws(() => compile(args, { GCNOPT_LLC: llc }), /RuntimeError: .*SIGKILL/);
    const down = compile(args, { GCNOPT_SERVER: `http://127.0.0.1:${await freePort()}`, TRITON_ALWAYS_COMPILE: '1' });
    t.match(down, { binary: compile(args).binary, stderr: /cannot reach/ });
  });

  await t.test('takes clang where there is no llc', needs('clang-22'), async (t) => {
    const args = ['unpack', 'gfx1100'];
    const ours = compile(args, { GCNOPT_LLC: 'clang-22' });
    t.same(instructionsOf(ours.assembly), instructionsOf(compile(args).assembly));
  });

  await t.test("IR that the compiler cannot read keeps Triton's code, with one warning", async (t) => {
    const program = `gcnopt_triton._inlining_all = lambda ir: ir + "from the future"
import contextlib, runpy, sys; sys.argv.pop(0)
with contextlib.redirect_stdout(None): runpy.run_path(sys.argv[0])
sys.argv[1] = "unpack"; runpy.run_path(sys.argv[0])`;
    const ours = compile(['nothing', 'gfx1030'], { program });
    t.has(ours, { outcome: 'failed', binary: compile(['unpack', 'gfx1030'], { hook: false }).binary });
    t.match(ours.stderr.match(/UserWarning: .*/g), { length: 1, 0: /kept Triton's code for nothing: .*error/ });
  });

  await t.test('reaches a worker that is started as torch.compile does it', async (t) => {
    const program = `import os, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}, check=True)`;
    t.same(compile(['unpack', 'gfx942'], { program }), compile(['unpack', 'gfx942']));
  });

  await t.test("computes what Triton's own code does, though another LLVM chooses what to fuse", async (t) => {
    const listings = scratchFor(t);
    const compiled = python([join(ROOT, 'test/python/both_listings.py'), join(ROOT, 'bench/corpus/sources'), listings]);
    t.has(compiled, { status: 0, stderr: '' });
    const names = readdirSync(listings).flatMap((name) => /.*(?=\.own\.s$)/.exec(name) ?? []);
    t.equal(names.length, 13);
    for (const name of names) {
      const [own, ours] = ['own', 'ours'].map((side) => readFileSync(join(listings, `${name}.${side}.s`), 'utf8'));
      t.match(compareListings(readListing(own), readListing(ours), {}), [{ verdict: 'equal' }], name);
    }
  });

  await t.test('is off, with a warning, in a Triton that lacks the hook', async (t) => {
    const before = 'import triton; del type(triton.knobs.runtime).add_stages_inspection_hook';
    const { status, stderr } = python(['-c', `${before}\nimport gcnopt_triton`]);
    t.match({ status, stderr }, { status: 0, stderr: /gcnopt is off: .* this is Triton 3/ });
  });

  await t.test('is off, with a warning, without llc', async (t) => {
    t.match(compile(['unpack', 'gfx1100'], { GCNOPT_LLC: 'no-such-llc' }), { outcome: null, stderr: /gcnopt is off/ });
  });
});

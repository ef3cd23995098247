import t from 'tap';
import { PASS_NAMES, REWRITES } from '../../../dist/opt/passes/catalog.js';
import { runOptimizer } from '../../../dist/optimizer/optimize.js';
import { compileModule } from '../../../dist/toolchain/compile/compile.js';
import { judgeUnit } from '../../../dist/toolchain/fallback/fallback.js';
import { judge } from '../../../dist/toolchain/fallback/judge.js';
import { SUSPECTS } from '../../../dist/toolchain/fallback/retries.js';
import { findBackEnd } from '../../../dist/toolchain/llvm/back-end.js';
import { listed, loop, times } from '../../helpers/listings.js';
import { instructionsOf, llc } from '../../helpers/llc.js';
import { needs, run } from '../../helpers/programs.js';
import { TWO_KERNELS } from '../compile/modules.js';
import { daemonFor } from '../plugin/support.js';

const work = (count) => times(count, 'v_mov_b32 v0, 0');

t.test("a caller that suffers from its callee's new code gets the old one back", async (t) => {
  const assemble = async (leftAlone) => {
    const size = (name) => (leftAlone === 'all' || leftAlone.has(name) ? 10 : 9);
    const callee = listed('callee', work(size('callee')), { isKernel: false });
    return callee + listed('caller', work(size('callee') === 9 ? 12 : 10)) + listed('other', work(size('other')));
  };
  const { leftAlone, compiled } = await judgeUnit({ cpu: 'gfx900', results: new Map(), failures: [], assemble });
  t.same([...leftAlone].sort(), ['callee', 'caller']);
  t.same([compiled.outcome, ...compiled.functions.map(({ after }) => after.instructions)], ['optimized', 10, 10, 9]);
});

const LOAD = 'global_load_b32 v1, v0, s[0:1]\n';
const WAIT = 's_waitcnt vmcnt(0)\n';
const FIRED = {
  isel: {},
  'if-convert': { 'if-to-select': 4 },
  'cross-lane': { 'fixed-shuffle': 40 },
  simplify: { common: 60, frequent: 45, 'index-signed': 30, rare: 3, single: 1 },
  'dual-issue': { 'dual-pairs': 2 },
};

/** The outcome, the instructions that are kept, and what each try left out, of a function that `culprit` spoils. */
async function retried(culprit, spoilt, { fallback = true, fired = FIRED, paired = 1 } = {}) {
  const tries = [];
  const isOn = (pass, rule) => !tries.at(-1)?.some((each) => each === pass || each === rule);
  const passes = () =>
    Object.entries(fired).map(([name, rules]) => ({
      name,
      rules: Object.fromEntries(Object.entries(rules).filter(([rule]) => isOn(name, rule))),
    }));
  const code = (size) => LOAD + LOAD + WAIT + work(size);
  const assemble = async (leftAlone) => {
    if (leftAlone === 'all' || leftAlone.has('f')) return listed('f', code(100));
    if (passes().some(({ rules }) => rules[culprit])) return spoilt;
    return listed('f', code(isOn('simplify') ? 80 : 100 - paired));
  };
  const results = { get: () => ({ stats: { passes: passes() } }) };
  const revise = (rules) => void tries.push(rules.get('f'));
  const { compiled } = await judgeUnit({ cpu: 'gfx1100', results, failures: [], assemble, revise }, { fallback });
  const [{ outcome, reason, after }] = compiled.functions;
  return [reason ?? outcome, after.instructions, ...tries.map((each) => each.join(' '))];
}

t.test('a worse function is tried again without the rules that are likely to blame', async (t) => {
  const serial = listed('f', times(2, LOAD + WAIT) + work(80));
  const slow = listed('f', LOAD + LOAD + WAIT + times(30, 'v_mul_lo_u32 v0, v1, v2'));
  const crowded = listed('f', LOAD + LOAD + WAIT + work(80), { occupancy: 12 });
  t.same(await retried('nothing'), ['optimized', 83]);
  t.same(await retried('fixed-shuffle', serial), ['optimized', 83, 'fixed-shuffle']);
  t.same(await retried('if-to-select', serial), [
    'optimized',
    83,
    'fixed-shuffle',
    'fixed-shuffle index-signed if-to-select',
  ]);
  const spilling = listed('f', `v_writelane_b32 v9, s4, 0\n${times(2, LOAD + WAIT)}`);
  t.same(await retried('fixed-shuffle', spilling), ['optimized', 83, 'fixed-shuffle']);
  t.same(await retried('rare', crowded), ['optimized', 83, 'index-signed single rare if-to-select']);
  t.match(await retried('frequent', crowded), ['optimized', 102, /^index-signed/, /fixed-shuffle/, /simplify/]);
  const fired = { simplify: FIRED.simplify, 'if-convert': FIRED['if-convert'] };
  t.same(await retried('if-to-select', slow, { fired }), ['optimized', 83, 'if-to-select']);
  t.same(
    await retried('rare', slow, { fired: { simplify: { common: 60, rare: 3 } } }),
    ['optimized', 83, 'rare'],
    'with no suspect, the rarest rules go',
  );

  t.test('one that falls back gets dual issue, if that alone pays', async (t) => {
    const last = 'if-convert cross-lane simplify';
    t.match(await retried('common', serial), { 0: 'optimized', 1: 102, 4: last, length: 5 });
    t.match(await retried('common', serial, { paired: 0 }), { 0: '1 to 2 serial trips to memory', 1: 103, 4: last });
    t.match(await retried('common', serial, { fired }), { 0: /serial trips/, 1: 103, length: 4 });
  });
  t.match(await retried('common', serial, { fallback: false }), { 0: /serial trips/, 1: 84, 4: /^$/ }, 'the first try');
});

t.test('each suspect names rules that exist', async (t) => {
  const isKnown = (suspect) =>
    REWRITES.some(
      ({ name, pass }) => pass === suspect || name === suspect || (/-$/.test(suspect) && name.startsWith(suspect)),
    );
  t.same(
    Object.values(SUSPECTS)
      .flat()
      .filter((suspect) => !isKnown(suspect)),
    [],
  );
});

t.test('a pass can be left out by its name, as the last try needs', needs('llc-22'), async (t) => {
  const code = llc(['-O3', '-mcpu=gfx1100', '-stop-after=si-shrink-instructions'], TWO_KERNELS);
  const fired = (disable) =>
    runOptimizer({ format: 'mir-text', target: 'gfx1100', code, disable })
      .stats.passes.filter(({ rewrites }) => rewrites > 0)
      .map(({ name }) => name);
  t.ok(fired([]).includes('dag-combine'));
  t.notOk(fired(['dag-combine']).includes('dag-combine'));
  t.same(fired(PASS_NAMES.filter((name) => name !== 'isel')), []);
  t.throws(() => fired(['isel']), /cannot be switched off/);
});

t.test('a starved kernel is tried with its long blocks split, and keeps the better code', async (t) => {
  const looping = (trips, size, facts) =>
    listed('f', loop('next', times(8 - trips, LOAD) + times(trips, LOAD + WAIT) + work(size)), facts);
  const tried = async (whole, split) => {
    const tries = [];
    const assemble = async (leftAlone) => (leftAlone === 'all' ? looping(8, 400) : tries.at(-1) ? split : whole);
    const revise = (_, isSplit) => void tries.push(isSplit);
    const { compiled } = await judgeUnit({ cpu: 'gfx1100', results: new Map(), failures: [], assemble, revise });
    return [compiled.functions[0].after.memoryTrips, ...tries];
  };
  t.same(await tried(looping(8, 300), looping(1, 300)), [8, true]);
  t.same(await tried(looping(8, 300), looping(1, 300, { occupancy: 12 })), [64, true, false], 'it would lose waves');
  t.same(await tried(looping(8, 300), looping(8, 299)), [64, true, false], 'it would gain too little');
  t.same(await tried(looping(3, 300)), [24], 'with few trips');
  t.same(await tried(looping(8, 200)), [64], 'with a short block');
});

t.test('a kernel that begins or ceases to use scratch memory is judged by itself', needs('llc-22'), async (t) => {
  const kernel = (body) =>
    `target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k() {\n${body}\nret void\n}`;
  const slot = '%slot = alloca i32, addrspace(5)\nstore volatile i32 1, ptr addrspace(5) %slot';
  for (const cpu of ['gfx900', 'gfx1100']) {
    const [without, using] = ['', slot].map((body) => llc([`-mcpu=${cpu}`], kernel(body)));
    t.match(
      [judge(without, using), judge(using, without)],
      [{ reason: /^k: 0 to \d+ scratch/ }, { outcome: 'optimized' }],
      cpu,
    );
  }
});

async function compileWith(t, way, optimizer, filetype, source = TWO_KERNELS) {
  const { env } = process;
  const usesPlugin = way === 'plugin';
  const options = { llc: await findBackEnd('llc-22'), llcFlags: [], stage: 'late', target: 'gfx1100', settings: {} };
  process.env = { ...env, ...(usesPlugin && (await daemonFor(t, optimizer))) };
  return compileModule(Buffer.from(source), { ...options, usesPlugin, optimizer, filetype }).finally(() => {
    process.env = env;
  });
}

for (const way of ['plugin', 'stop and resume'])
  t.test(
    `a kernel keeps its gain when its neighbour is worse: ${way}`,
    needs('llc-22', 'llvm-objdump-22'),
    async (t) => {
      const compile = async (filetype, spoil) => {
        const optimizer = (request) => {
          const result = runOptimizer(request);
          if (request.beforeVopd || request.passes) return result;
          return { ...result, code: result.code.replace(/^name: +second$.*?^(?= +S_ENDPGM)/ms, `$&${spoil}`) };
        };
        return compileWith(t, way, optimizer, filetype);
      };
      const kernelsOf = (listing) => listing.split('-- Begin function').slice(1).map(instructionsOf);
      const plain = kernelsOf(llc(['-O3', '-mcpu=gfx1100'], TWO_KERNELS));
      const sleeps = '    S_SLEEP 1\n'.repeat(30);

      const { outcome, functions, kept } = await compile('asm', sleeps);
      const ours = kernelsOf(kept.output.toString());
      t.same([outcome, ...functions.map((each) => each.outcome)], ['optimized', 'optimized', 'worse']);
      t.ok(ours[0].length < plain[0].length);
      t.same(ours[1], plain[1]);
      t.same(
        functions.map(({ after }) => after.instructions),
        ours.map(({ length }) => length),
      );
      t.same(
        functions.map(({ rules }) => rules['class-or-f32']),
        [1, undefined],
      );

      const object = run('llvm-objdump-22', ['-d', '-'], { input: (await compile('obj', sleeps)).kept.output }).stdout;
      t.same([object.match(/v_cmp_class/g).length, object.includes('s_sleep')], [3, false]);
      const broken = await compile('asm', '    NO_SUCH\n');
      t.same(kernelsOf(broken.kept.output.toString())[1], plain[1]);
      t.match([...broken.faults, broken.reason].join(), 'NO_SUCH', 'code that llc refuses is told of');
      const fatal = await compile('asm', '    S_DCACHE_WB\n');
      t.match(fatal, { outcome: 'failed', reason: /target-specific version|crashed/ });
      t.same(kernelsOf(fatal.kept.output.toString()), plain, 'llc runs alone after it has died of our code');
    },
  );

const RARE_RULE = `%far.index = load volatile i32, ptr addrspace(3) null
%far.base = load volatile ptr addrspace(1), ptr addrspace(3) null
%far.place = getelementptr i64, ptr addrspace(1) %far.base, i32 %far.index
store i32 0, ptr addrspace(1) %far.place`;

for (const way of ['plugin', 'stop and resume'])
  t.test(`the code of a further try is what is kept: ${way}`, needs('llc-22'), async (t) => {
    const optimizer = (request) => {
      const result = runOptimizer(request);
      if (request.beforeVopd || request.passes || request.disable?.length) return result;
      return { ...result, code: result.code.replace(/^(?= +S_ENDPGM)/gm, '    S_NOP 0, implicit-def $vgpr250\n') };
    };
    // With the second rule that this brings, one can be left out.
    const source = TWO_KERNELS.replaceAll(/^ *ret void/gm, `${RARE_RULE}\n$&`);
    const { functions, kept } = await compileWith(t, way, optimizer, 'asm', source);
    t.same(
      functions.map(({ outcome, before, after }) => [outcome, after.occupancy - before.occupancy]),
      Array(2).fill(['optimized', 0]),
    );
    t.notMatch(kept.output.toString(), /NumVgprs: 251/);
  });

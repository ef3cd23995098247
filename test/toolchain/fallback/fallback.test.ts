import t from 'tap';
import { runOptimizer } from '../../../dist/optimizer/optimize.js';
import { compileModule } from '../../../dist/toolchain/compile/compile.js';
import { judgeUnit } from '../../../dist/toolchain/fallback/fallback.js';
import { judge } from '../../../dist/toolchain/fallback/judge.js';
import { findBackEnd } from '../../../dist/toolchain/llvm/back-end.js';
import { instructionsOf, llc } from '../../helpers/llc.js';
import { needs, run } from '../../helpers/programs.js';
import { TWO_KERNELS } from '../compile/modules.js';
import { daemonFor } from '../plugin/support.js';

/** A function as llc lists it, with so many instructions at each depth of loops. */
function listed(name, sizes, { isKernel = true, vgprs = 4 } = {}) {
  const blocks = sizes.map((size, depth) => {
    const loop = depth > 0 ? `;   Parent Loop BB0_1 Depth=1\n; =>  This Inner Loop Header: Depth=${depth}` : '';
    return `.LBB0_${depth}: ${loop}\n${'\tv_nop\n'.repeat(size)}`;
  });
  const info = isKernel ? '; Kernel info:\n; Occupancy: 10' : '; Function info:';
  return `; -- Begin function ${name}\n${blocks.join('')}${info}\n; NumVgprs: ${vgprs}\n`;
}

t.test('an instruction weighs 8 for each loop around it, up to three', async (t) => {
  const [{ before }] = judge(listed('f', [1, 1, 1, 1, 1]), listed('f', [1])).functions;
  t.has(before, { instructions: 5, weighted: 1 + 8 + 64 + 512 + 512 });
  t.has(judge(listed('f', [20, 2]), listed('f', [13, 3])), {
    outcome: 'worse',
    reason: 'f: 36 to 37 loop-weighted instructions',
  });
  t.equal(judge(listed('f', [20, 3]), listed('f', [25, 2])).outcome, 'optimized', 'hoisting may add instructions');
});

t.test("a caller that suffers from its callee's new code gets the old one back", async (t) => {
  const assemble = async (leftAlone) => {
    const size = (name) => (leftAlone === 'all' || leftAlone.has(name) ? 10 : 9);
    const callee = listed('callee', [size('callee')], { isKernel: false });
    return callee + listed('caller', [size('callee') === 9 ? 12 : 10]) + listed('other', [size('other')]);
  };
  const { leftAlone, compiled } = await judgeUnit({ cpu: 'gfx900', results: new Map(), failures: [], assemble });
  t.same([...leftAlone].sort(), ['callee', 'caller']);
  t.same([compiled.outcome, ...compiled.functions.map(({ after }) => after.instructions)], ['optimized', 10, 10, 9]);
});

t.test('a function that loses registers is tried again without its rarest rules', async (t) => {
  const judged = async (culprit, size = 9) => {
    const tries = [];
    const passes = [
      { name: 'simplify', rules: { common: 60, frequent: 25, rare: 3, single: 1 } },
      { name: 'dual-issue', rules: { 'dual-pairs': 2 } },
    ];
    const assemble = async (leftAlone) => {
      if (leftAlone === 'all' || leftAlone.has('f')) return listed('f', [10], { isKernel: false });
      return listed('f', [size], { isKernel: false, vgprs: !culprit || tries.at(-1)?.includes(culprit) ? 4 : 40 });
    };
    const revise = (rules) => void tries.push(rules.get('f'));
    const unit = { cpu: 'gfx1100', results: new Map([['f', { stats: { passes } }]]), failures: [], assemble, revise };
    return [(await judgeUnit(unit)).compiled.outcome, ...tries.map(String)];
  };
  t.same(await judged('rare'), ['optimized', 'single,rare']);
  t.same(await judged('frequent'), ['optimized', 'single,rare', 'single,rare,frequent']);
  t.same(await judged('common'), ['worse', 'single,rare', 'single,rare,frequent']);
  t.same(await judged(undefined, 11), ['worse'], 'not one that has only grown');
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

async function compileWith(t, way, optimizer, filetype) {
  const { env } = process;
  const usesPlugin = way === 'plugin';
  const options = { llc: await findBackEnd('llc-22'), llcFlags: [], stage: 'late', target: 'gfx1100', settings: {} };
  process.env = { ...env, ...(usesPlugin && (await daemonFor(t, optimizer))) };
  return compileModule(Buffer.from(TWO_KERNELS), { ...options, usesPlugin, optimizer, filetype }).finally(() => {
    process.env = env;
  });
}

for (const way of ['plugin', 'stop and resume'])
  t.test(
    `a kernel keeps its gain when its neighbour is worse: ${way}`,
    needs('llc-22', 'llvm-objdump-22'),
    async (t) => {
      const compile = async (filetype, spoil) => {
        let ends = 0;
        const optimizer = (request) => {
          const result = runOptimizer(request);
          if (request.beforeVopd) return result;
          return {
            ...result,
            code: result.code.replace(/^(?= +S_ENDPGM)/gm, () => (++ends % 2 === 0 && !request.passes ? spoil : '')),
          };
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

for (const way of ['plugin', 'stop and resume'])
  t.test(`the code of a further try is what is kept: ${way}`, needs('llc-22'), async (t) => {
    const optimizer = (request) => {
      const result = runOptimizer(request);
      if (request.beforeVopd || request.passes || request.disable?.length) return result;
      return { ...result, code: result.code.replace(/^(?= +S_ENDPGM)/gm, '    S_NOP 0, implicit-def $vgpr250\n') };
    };
    const { functions, kept } = await compileWith(t, way, optimizer, 'asm');
    t.same(
      functions.map(({ outcome, before, after }) => [outcome, after.occupancy - before.occupancy]),
      Array(2).fill(['optimized', 0]),
    );
    t.notMatch(kept.output.toString(), /NumVgprs: 251/);
  });

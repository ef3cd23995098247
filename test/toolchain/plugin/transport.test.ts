/** The plugin in llc, with this process as its daemon and scripted answers. */
import { readFileSync } from 'node:fs';
import t from 'tap';
import { runOptimizer } from '../../../dist/optimizer/optimize.js';
import { RelayedModule } from '../../../dist/toolchain/daemon/relayed-module.js';
import { pluginFor } from '../../../dist/toolchain/plugin/store.js';
import { TWO_KERNELS } from '../compile/modules.js';
import { changing, listenAsDaemon, needsPlugin, start } from './support.js';

const AWKWARD = readFileSync(new URL('awkward.ll', import.meta.url));
const BRIGHTEST = readFileSync(new URL('../../../examples/brightest.ll', import.meta.url));
const LLC = ['llc-22', '-O3', '-verify-machineinstrs', '-o', '-'];

const alone = async (input, flags) => (await start([...LLC, ...flags], { input })).stdout;

/** With no `decide` there are no trials, and every answer is taken. */
async function withPlugin(input, flags, { decide, ...options } = {}) {
  const modules = [];
  const env = await listenAsDaemon(t, async (line) => {
    const { cpu } = await line.next();
    const module = new RelayedModule(line, cpu, { optimizer: runOptimizer, optimize: {}, ...options });
    modules.push(module);
    await module.finish((await decide?.(module, line)) ?? new Set(), Boolean(decide));
    line.say({});
  });
  const ended = await start([...LLC, '-load', await pluginFor('llc-22'), ...flags], { input, env });
  const [{ failures, results }] = modules;
  return { ...ended, results, failures: failures.map(({ message }) => message) };
}

const scripted = (change) => ({ optimizer: changing(change), optimize: { passes: [] } });

t.test("with no rewrite the object is llc's own", needsPlugin(), async (t) => {
  for (const flags of [['-mcpu=gfx1100'], ['-mcpu=gfx900'], ['-mcpu=gfx1030', '-global-isel']]) {
    const object = [...flags, '-filetype=obj'];
    const ours = await withPlugin(AWKWARD, object, { optimize: { passes: [] } });
    t.same([ours.status, ours.failures, ours.results.size], [0, [], 3]);
    t.ok(ours.stdout === (await alone(AWKWARD, object)), flags.join(' '));
  }
});

t.test('every instruction that is sent can be read back with nothing lost', needsPlugin(), async (t) => {
  const respelt = (code) => code.replace(/^( {4}.*? )(?=.*debug-location)/gm, '$1 ');
  const commented = (code) => code.replace(/\.\.\.\n$/, '    ; only a comment\n...\n');
  for (const cpu of ['gfx1100', 'gfx900']) {
    const flags = [`-mcpu=${cpu}`, '-stop-after=si-shrink-instructions'];
    const [kept, read] = [
      await withPlugin(AWKWARD, flags, scripted(commented)),
      await withPlugin(AWKWARD, flags, scripted(respelt)),
    ];
    t.same([read.status, read.failures], [0, []]);
    t.equal(read.stdout, kept.stdout, cpu);
  }
});

t.test('a request holds one function, and does not grow with the module', needsPlugin(), async (t) => {
  const requestsFor = async (count) => {
    const others = Array.from(
      { length: count },
      (_, n) => `@g${n} = addrspace(1) global i32 0\ndefine void @f${n}() { ret void }\n`,
    );
    const requests = [];
    await withPlugin(`${BRIGHTEST}${others.join('')}`, ['-mcpu=gfx1100'], {
      optimizer: (request) => requests.push(request) && runOptimizer(request),
    });
    return requests;
  };
  const [few, many] = [await requestsFor(0), await requestsFor(20)];
  t.equal(many.length, 2 * 21, 'before and after allocation');
  t.same(
    many.find(({ code }) => code.includes('brightest')),
    few[0],
  );
  t.has(few[0], { resume: false, target: 'gfx1100' });
});

t.test('an answer may add and drop blocks, and change a class', needsPlugin(), async (t) => {
  const ir = `target triple = "amdgcn-amd-amdhsa"
    define i32 @f(i32 inreg %n, i32 %x) {
      %c = icmp eq i32 %n, 0
      br i1 %c, label %then, label %done
    then:
      call void @llvm.amdgcn.s.sleep(i32 3)
      br label %done
    done:
      ret i32 %x
    }`;
  const rewrite = (code) => {
    const [, scalar] = /(%\d+):\w+ = COPY \$sgpr/.exec(code);
    const entry = code
      .slice(code.indexOf('body:'))
      .match(/.*(liveins:|= COPY \$).*\n/g)
      .join('');
    return `${code.slice(0, code.indexOf('  bb.0'))}  bb.0:
    successors: %bb.77(0x80000000)
${entry.replace(new RegExp(`${scalar}:\\w+`), `${scalar}:sreg_32_xm0`)}  bb.77:
    %900:vgpr_32 = nofpexcept V_SQRT_F32_e64 0, ${scalar}, 0, 0, implicit $mode, implicit $exec
    $vgpr0 = COPY %900
    SI_RETURN implicit $vgpr0
...
`;
  };
  const { stdout, failures } = await withPlugin(
    ir,
    ['-mcpu=gfx1100', '-stop-after=si-shrink-instructions'],
    scripted(rewrite),
  );
  t.same(failures, []);
  t.match(stdout, /:sreg_32_xm0 = COPY \$sgpr.*nofpexcept V_SQRT_F32/s);
  t.notMatch(stdout, 'S_SLEEP');
});

t.test("a wrong answer leaves the object llc's own", needsPlugin(), async (t) => {
  const flags = ['-mcpu=gfx1100', '-filetype=obj'];
  const plain = await alone(BRIGHTEST, flags);
  const before = (line) => (code) => code.replace(/^ +S_ENDPGM/m, `    ${line}\n$&`);
  const faults = [
    [before('V_NO_SUCH_THING 0'), /unknown machine instruction/],
    [before('%900:vgpr_32 = COPY %901:vgpr_32'), /without a def/],
    [before('%900 = V_MOV_B32_e32 0, implicit $exec'), /no class/],
    [before('%900:sreg_32 = V_MOV_B32_e32 0, implicit $exec'), /Illegal virtual register/],
    [before('%900:vgpr_32 = V_ADD_U32_e64 1, implicit $exec'), /do not fit/],
    [before('S_BRANCH %bb.99'), /undefined machine basic block/],
    [(code) => code.replace(/^ +S_ENDPGM.*\n/m, ''), /its end is missing/],
    [(code) => code.replace(/^ {2}bb\.1\b.*?(?=^ {2}bb\.)/ms, ''), /still in use/],
    [(code) => code.replace(/successors: .*/, 'successors:'), /no successor/],
    [(code) => code.replace(/^ +%(\d+):vgpr_32 = COPY/m, '    %900:vgpr_32 = COPY %$1\n$&'), /read before/],
    [before('S_NOP 0 {'), /bundle open/],
  ];
  for (const [spoil, cause] of faults) {
    const { status, stdout, failures } = await withPlugin(BRIGHTEST, flags, { optimizer: changing(spoil) });
    t.match(
      { status, failures, isPlain: stdout === plain },
      { status: 0, failures: [cause], isPlain: true },
      cause.source,
    );
  }
});

t.test(
  'a trial gives the code that the compiler then makes, and the optimizer is asked once',
  needsPlugin(),
  async (t) => {
    const trials = [];
    let asked = 0;
    const { stdout } = await withPlugin(AWKWARD, ['-mcpu=gfx1100'], {
      optimizer: (request) => ++asked && runOptimizer(request),
      async decide(unit) {
        for (const leftAlone of ['all', new Set(), new Set(['memory'])]) trials.push(await unit.assemble(leftAlone));
        return new Set(['memory']);
      },
    });
    const code = (listing) => listing.match(/^\t[a-z][^;"\n]*/gm);
    t.same(code(trials[0]), code(await alone(AWKWARD, ['-mcpu=gfx1100'])));
    t.notSame(code(trials[1]), code(trials[2]));
    t.same(code(trials[2]), code(stdout));
    t.equal(asked, 2 * 3, 'before and after allocation');
  },
);

t.test('a further trial generates only the kernels that have changed, and lists them all', needsPlugin(), async (t) => {
  const lds = '@shared = internal addrspace(3) global [64 x i32] poison\n';
  const input =
    TWO_KERNELS.replaceAll('  store float', '  store volatile i32 %count, ptr addrspace(3) @shared\n  store float') +
    lds;
  const listings = [];
  const { stdout } = await withPlugin(input, ['-mcpu=gfx1100'], {
    async decide(module, line) {
      const next = t.capture(line, 'next', line.next);
      await module.assemble(new Set());
      module.revise(new Map([['second', ['class-or-f32']]]));
      listings.push(await module.assemble(new Set()));
      listings.push(await module.assemble(new Set(['brightest'])));
      const questions = await Promise.all(next().map(({ returned }) => returned));
      const storing = questions.flatMap(({ assembly }) => assembly?.match(/\tds_store/g).length ?? []);
      t.same(storing, [2, 1, 1]);
      return new Set(['brightest']);
    },
  });
  const withoutNames = (listing) => listing.replace(/ *; %.*/g, '');
  t.equal(withoutNames(listings[1]), withoutNames(stdout));
  t.not(listings[0], listings[1]);
});

t.test('one budget of rewrites serves the module', needsPlugin(), async (t) => {
  const twice = `${BRIGHTEST}${/^define.*?^\}/ms.exec(String(BRIGHTEST))[0].replace('@brightest', '@again')}`;
  const rewritesWith = async (maxRewrites) => {
    const { results } = await withPlugin(twice, ['-mcpu=gfx1100'], { optimize: { maxRewrites } });
    return [...results.values()].map(({ stats }) => stats.passes.reduce((sum, { rewrites }) => sum + rewrites, 0));
  };
  const [all] = await rewritesWith(undefined);
  t.same(await rewritesWith(all + 1), [all, 1]);
});

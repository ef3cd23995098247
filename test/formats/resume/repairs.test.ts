import fc from 'fast-check';
import t from 'tap';
import { optimize } from '../../../dist/index.js';
import { llc, STAGES } from '../../helpers/llc.js';
import { needs } from '../../helpers/programs.js';
import * as kernels from './kernels.js';

function tripOf(ir, cpu, { version = 22, stage = 'late', stop = STAGES[stage].stop } = {}) {
  const run = (input, ...flags) =>
    llc(['-O3', `-mcpu=${cpu}`, ...STAGES[stage].flags, ...flags], input, `llc-${version}`);
  const mir = run(ir, stop);
  return {
    mir,
    direct: () => run(ir),
    resume: (code) => run(code, '-x=mir', STAGES[stage].start),
    send: (request) => optimize({ target: cpu, format: 'mir-text', code: mir, passes: [], ...request }),
  };
}

/** Without comments and the order of operands, which a second shrinking may swap. A resumed caller reserves VCC. */
const essence = (assembly) =>
  assembly
    .split('\n')
    .filter((line) => !/^\s*(;|$)|_vcc|\.sgpr_count/.test(line))
    .map((line) =>
      line.startsWith('\tv_')
        ? line
            .split(/[\s,]+/)
            .sort()
            .join(' ')
        : line.replace(/\s*;.*/, ''),
    );

function resumedOrFailure(trip, code) {
  try {
    return essence(trip.resume(code));
  } catch (error) {
    return error.message;
  }
}

const REPAIRED = {
  "wave32's VCC": [kernels.WAVE32_VCC, 'gfx1030'],
  'the flag nomerge': [kernels.NOMERGE, 'gfx900'],
  'the flag nusw of LLVM 19': [kernels.NUSW, 'gfx900', { version: 19, stage: 'gisel-late' }],
  'a poison address of LLVM 19': [kernels.POISON_ADDRESS, 'gfx900', { version: 19 }],
  'the scopes of fences': [kernels.FENCES, 'gfx942'],
  'the scopes of fences in LLVM 19': [kernels.FENCES, 'gfx1030', { version: 19 }],
  'the scopes of generic fences': [kernels.FENCES, 'gfx942', { stage: 'regbank' }],
  'a fence in a callee': [kernels.FENCE_IN_CALLEE, 'gfx942'],
  'padded user SGPRs': [kernels.GROUP_ID, 'gfx1100'],
  'a merged shader': [kernels.MERGED_SHADER, 'gfx900'],
  'a callable shader': [kernels.CALLABLE_SHADER, 'gfx900'],
  'a chain function': [kernels.CHAIN, 'gfx1030'],
  'a chain function of LLVM 19': [kernels.CHAIN, 'gfx1030', { version: 19 }],
  'dynamic LDS': [kernels.dynamicLds('[0 x float], align 8'), 'gfx900'],
  'dynamic LDS of bytes, in a kernel with an odd name': [kernels.dynamicLds('[0 x i8]', 'a b é'), 'gfx900'],
  'dynamic LDS of LLVM 19': [kernels.dynamicLds('{}, align 1'), 'gfx942', { version: 19 }],
  'a stack argument': [kernels.STACK_ARGUMENT, 'gfx900'],
  'a large frame, by buffer accesses': [kernels.FAR_OBJECTS, 'gfx900'],
  'a large frame, by scratch accesses': [kernels.FAR_OBJECTS, 'gfx942', { version: 19 }],
  'a caller before its callee': [kernels.CALLER_FIRST, 'gfx900'],
  'functions that nothing calls': [kernels.UNREACHED, 'gfx900'],
  'unnamed allocas': [kernels.UNNAMED_ALLOCAS, 'gfx900', { stage: 'selected' }],
  'unnamed allocas under GlobalISel': [kernels.UNNAMED_ALLOCAS, 'gfx900', { stage: 'regbank' }],
};

for (const [name, [ir, cpu, options]] of Object.entries(REPAIRED))
  t.test(`${name}: repaired`, needs(`llc-${options?.version ?? 22}`), async (t) => {
    const trip = tripOf(ir, cpu, options);
    const direct = essence(trip.direct());
    t.notSame(resumedOrFailure(trip, trip.mir), direct, 'llc alone gets it wrong');
    const { code } = trip.send();
    t.same(essence(trip.resume(code)), direct);
    t.equal(trip.send({ code }).code, code, 'repairing twice changes nothing');
    t.equal(trip.send({ resume: false }).code, trip.mir, 'not for a caller that does not resume');
    t.equal(trip.send({ code: trip.mir.replaceAll('\n', '\r\n') }).code, code.replaceAll('\n', '\r\n'), 'with CRLF');
    const json = trip.send({ resume: false, emit: 'mir' }).code;
    t.same(essence(trip.resume(trip.send({ format: 'mir', code: json, emit: 'mir-text' }).code)), direct, 'as JSON');
  });

const UNHARMED = {
  'preloaded arguments': [kernels.PRELOADED, 'gfx942'],
  'dynamic LDS under GlobalISel': [kernels.dynamicLds('[0 x float], align 8'), 'gfx900', { stage: 'gisel-late' }],
  'a large frame without base registers': [kernels.ONE_FAR_ACCESS, 'gfx900'],
  'a poison address': [kernels.POISON_ADDRESS, 'gfx900'],
};

for (const [name, [ir, cpu, options]] of Object.entries(UNHARMED))
  t.test(`${name}: left alone`, needs('llc-22'), async (t) => {
    const trip = tripOf(ir, cpu, options);
    t.equal(trip.send().code, trip.mir);
    t.same(essence(trip.resume(trip.mir)), essence(trip.direct()));
  });

const REFUSED = [
  [/"where".*padding on gfx1100.*LLVM 22/, kernels.GROUP_ID, 'gfx1100', { version: 19 }],
  [/"where".*preloaded arguments/, kernels.PRELOADED, 'gfx942', { version: 19 }],
  [/"joins".*named barriers/, kernels.NAMED_BARRIER, 'gfx1250'],
  [/"fenced".*mmra/, kernels.MMRA, 'gfx900'],
  [/"together".*convergence tokens/, kernels.CONVERGENCE_TOKEN, 'gfx1100'],
  [/no name.*name-anon-globals/, kernels.NO_NAME, 'gfx900'],
  [/"where".*name of this block/, kernels.ODD_BLOCK_NAME, 'gfx900'],
  ...['a b', 'a,b', 'a<b>', 'é'].map((name) => [
    /"framed".*name of this alloca/,
    kernels.oddAllocaName(name),
    'gfx900',
  ]),
];

for (const [message, ir, cpu, options] of REFUSED)
  t.test(`${message.source}: refused`, needs(`llc-${options?.version ?? 22}`), async (t) => {
    const trip = tripOf(ir, cpu, options);
    t.notSame(resumedOrFailure(trip, trip.mir), essence(trip.direct()), 'llc alone gets it wrong');
    t.throws(() => trip.send(), { code: 'cannot-resume', message, place: { line: Number } });
  });

t.test('a refusal points into JSON, and is only for a caller that resumes', needs('llc-22'), async (t) => {
  const { send } = tripOf(kernels.NAMED_BARRIER, 'gfx1250');
  const { code } = send({ resume: false, emit: 'mir' });
  t.throws(() => send({ format: 'mir', code }), { code: 'cannot-resume', place: { pointer: '/code/functions/0' } });
});

t.test('fences that cannot be told apart are refused', needs('llc-22'), async (t) => {
  const { mir, send } = tripOf(kernels.FENCES, 'gfx942');
  const doubled = (scope) => mir.replace(new RegExp(`.*ATOMIC_FENCE 5, ${scope}\\n`, 'g'), '$&$&');
  t.match(send({ code: doubled('3') }).code, /"agent".*; numbers.*\n.*"workgroup".*; numbers/, 'one is left over');
  t.throws(() => send({ code: doubled('[34]') }), { code: 'cannot-resume', message: /"fences".*scopes/ });
});

t.test('spills are refused', needs('llc-22'), async (t) => {
  const ir = 'define void @f() {\n call void asm sideeffect "", "~{s34}"()\n ret void\n}';
  const { send } = tripOf(ir, 'gfx900', { stop: '-stop-before=prologepilog' });
  t.throws(() => send(), { code: 'cannot-resume', message: /after register allocation/ });
});

t.test('random frames are laid out as in a direct compile', needs('llc-22'), async (t) => {
  const object = fc.tuple(fc.constantFrom(8, 20, 100, 2040, 4000, 4100, 9000), fc.constantFrom(4, 4, 8, 16, 64));
  const frames = fc.sample(
    fc.record({
      objects: fc.array(object, { minLength: 2, maxLength: 4 }),
      stores: fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(3), fc.nat(3000))), { maxLength: 4 }),
      convention: fc.constantFrom('amdgpu_kernel', ''),
    }),
    { seed: 7, numRuns: 40 },
  );
  const functions = frames.map(({ objects, stores, convention }, index) => {
    const inside = ([object, word]) => [object % objects.length, (4 * word) % objects[object % objects.length][0]];
    return kernels.frame(objects, stores.map(inside), convention, `f${index}`);
  });
  const ir = `target triple = "amdgcn-amd-amdhsa"\n${functions.join('\n')}`;
  for (const cpu of ['gfx900', 'gfx942', 'gfx1030', 'gfx1100']) {
    const trip = tripOf(ir, cpu);
    const { code, diagnostics } = trip.send();
    t.ok(diagnostics.some(({ code }) => code === 'local-block-repaired'));
    t.same(essence(trip.resume(code)), essence(trip.direct()), cpu);
  }
});

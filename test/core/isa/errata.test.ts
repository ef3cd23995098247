/** Each erratum, by each way in which its form could arise. The VOPD pairs are in test/opt/passes/dual-issue.test.ts. */
import t from 'tap';
import { Memory } from '../../../dist/check/machine/memory.js';
import { compare } from '../../../dist/check/mir/compare.js';
import { Interpreter } from '../../../dist/check/mir/interpreter.js';
import { ERRATA } from '../../../dist/core/isa/errata.js';
import { measureFunctions } from '../../../dist/formats/assembly/figures.js';
import { optimize } from '../../../dist/index.js';
import { readForComparison } from '../../../dist/optimizer/verify.js';
import { judgeUnit } from '../../../dist/toolchain/fallback/fallback.js';
import { judge } from '../../../dist/toolchain/fallback/judge.js';
import { kernel, LOAD, STORE, verdictOf } from '../../check/final/listings.js';
import { instructionsOf, llc, resume, stop } from '../../helpers/llc.js';
import { casesFor, checked, firedRules, functionOf } from '../../helpers/mir.js';
import { needs } from '../../helpers/programs.js';

const END = 'S_ENDPGM 0, implicit %r';
const SWAP = 'quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1';
const inline = (text) => `;;#ASMSTART\n${text}\n;;#ASMEND`;

/** Each erratum that final code can show: a CPU that has it, one that has not, a faulty line and its sound twin. */
const IN_LISTINGS = {
  'dpp-reversed-subtract': [
    'gfx1201',
    undefined,
    `v_subrev_nc_u32_dpp v2, v1, v0 ${SWAP}`,
    `v_sub_nc_u32_dpp v2, v1, v0 ${SWAP}`,
  ],
  'dpp-reversed-shift': ['gfx1030', 'gfx1100', `v_lshlrev_b32_dpp v2, v1, v0 ${SWAP}`, 'v_lshlrev_b32 v2, v1, v0'],
  'dpp-scalar-source': [
    'gfx1100',
    'gfx1151',
    `v_add3_u32_e64_dpp v2, v1, s8, v0 ${SWAP}`,
    `v_add3_u32_e64_dpp v2, v1, v0, s8 ${SWAP}`,
  ],
  'packed-high-word': [
    'gfx950',
    'gfx942',
    'v_pk_mul_f32 v[2:3], v[0:1], v[0:1] op_sel:[0,1]',
    'v_pk_mul_f32 v[2:3], v[0:1], v[0:1] op_sel:[1,1]',
  ],
  'packed-scalar-pair': [
    'gfx1250',
    'gfx950',
    'v_pk_add_f32 v[2:3], s[4:5], v[0:1]',
    'v_pk_add_f32 v[2:3], s[4:5], v[0:1] op_sel_hi:[0,1]',
  ],
  'dot-op-sel': ['gfx1100', 'gfx906', 'v_dot2_f32_f16 v2, v0, v1, v1 op_sel:[1,0,0]', 'v_dot2_f32_f16 v2, v0, v1, v1'],
  'dual-same-parity': [
    'gfx1100',
    'gfx1201',
    'v_dual_mov_b32 v4, v0 :: v_dual_add_f32 v5, v2, v1',
    'v_dual_mov_b32 v4, v0 :: v_dual_add_f32 v5, v1, v2',
  ],
  'dual-dot-constant': [
    'gfx1100',
    undefined,
    'v_dual_dot2acc_f32_f16 v4, 1.0, v0 :: v_dual_mov_b32 v5, v1',
    'v_dual_dot2acc_f32_f16 v4, v0, v0 :: v_dual_mov_b32 v5, v1',
  ],
  'dual-f64-last-vgpr': [
    'gfx1250',
    undefined,
    'v_dual_add_f64 v[4:5], v[0:1], v[2:3] :: v_dual_mov_b32 v7, v15',
    'v_dual_add_f64 v[4:5], v[0:1], v[2:3] :: v_dual_mov_b32 v7, v13',
  ],
  'assembly-sgpr-to-memory': [
    'gfx90a',
    'gfx1030',
    ...[3, 4].map(
      (count) => `${inline('v_readfirstlane_b32 s11, v1')}\ns_nop ${count}\nglobal_load_dword v2, v0, s[10:11]`,
    ),
  ],
  'assembly-sgpr-to-lane': [
    'gfx900',
    'gfx1030',
    ...[2, 3].map((count) => `${inline('v_readfirstlane_b32 s11, v1')}\ns_nop ${count}\nv_readlane_b32 s12, v0, s11`),
  ],
  'assembly-sgpr-to-vector': [
    'gfx942',
    'gfx90a',
    ...[0, 1].map((count) => `${inline('v_readfirstlane_b32 s11, v1')}\ns_nop ${count}\nv_mov_b32 v2, s11`),
  ],
  'assembly-vgpr-to-dpp': [
    'gfx900',
    'gfx1030',
    ...[0, 1].map((count) => `v_not_b32 v3, v1\ns_nop ${count}\n${inline(`v_mov_b32_dpp v2, v3 ${SWAP}`)}`),
  ],
  'assembly-dot-result': [
    'gfx90a',
    'gfx906',
    ...[1, 2].map((count) => `${inline('v_dot4_i32_i8 v3, v0, v1, 0')}\ns_nop ${count}\nv_not_b32 v2, v3`),
  ],
  'assembly-transcendental-result': [
    'gfx942',
    'gfx90a',
    ...['', 's_nop 0'].map((wait) => `v_exp_f32 v3, v1\n${wait}\n${inline('v_not_b32 v2, v3')}`),
  ],
};

t.same(
  Object.keys(IN_LISTINGS),
  ERRATA.flatMap(({ name, isPrecaution }) => (isPrecaution ? [] : name)),
  'every erratum has a listing',
);
for (const [name, [affected, spared, faulty, sound]] of Object.entries(IN_LISTINGS))
  t.test(`${name} in final code`, async (t) => {
    const listing = (line, cpu = affected) => kernel(`${LOAD}${line}${STORE}`, { cpu });
    const errataOf = (...args) => measureFunctions(listing(...args))[0].errata;
    t.same([errataOf(faulty), errataOf(sound)], [[name], []]);
    if (spared) t.same(errataOf(faulty, spared), []);
    t.match(verdictOf(listing(sound), listing(faulty)), {
      verdict: 'different',
      reason: `the erratum ${name}, in line`,
    });
    t.notMatch(
      verdictOf(listing(faulty), listing(`${faulty}\ns_nop 7\n${faulty}`)).reason ?? '',
      'erratum',
      'unless both have it',
    );
    t.has(judge(listing(faulty), listing(`${faulty}\ns_nop 7\n${faulty}`)).functions, [
      { outcome: 'worse', isUnsafe: true },
    ]);
  });

const read = (body, target = 'gfx900') => readForComparison({ format: 'mir-text', target, code: functionOf(body) })[0];
const swapped = (opcode) =>
  `%old:vgpr_32 = IMPLICIT_DEF\n%r:vgpr_32 = ${opcode}_dpp %old, %a, %b, 177, 15, 15, 1 X\n${END}`;

t.test('the interpreter moves the lanes that the hardware moves', async (t) => {
  // %a is 1 and 2 in the first two lanes, and %b is 16 and 48.
  const register = (name, lane) => ({ vgpr0: [1, 2], vgpr1: [16, 48] })[name]?.[lane] ?? 0;
  const firstLane = (opcode, target) =>
    new Interpreter(read(swapped(opcode), target))
      .run({ exec: 3n, register, memory: new Memory() }, 100)
      .effects.at(-1)
      .words.at(3);
  t.equal(firstLane('V_SUBREV_U32', 'gfx900'), 48 - 1);
  t.equal(firstLane('V_SUBREV_U32', 'gfx1201'), 48 - 1);
  t.equal(firstLane('V_SUB_U32', 'gfx900'), (2 - 16) >>> 0);
  t.equal(firstLane('V_LSHLREV_B32', 'gfx1030'), 48 << 1);
  t.equal(firstLane('V_LSHLREV_B32', 'gfx1100'), 16 << 2);
  t.match(compare(read(swapped('V_SUB_U32')), read(swapped('V_SUBREV_U32'))).reason, 'erratum dpp-reversed-subtract');
});

const withMove = (user) =>
  `%old:vgpr_32 = IMPLICIT_DEF\n%m:vgpr_32 = V_MOV_B32_dpp %old, %a, 177, 15, 15, 1 X\n%r:vgpr_32 = ${user} X\n${END}`;
for (const target of ['gfx900', 'gfx1030', 'gfx1100', 'gfx1201']) {
  const fold = casesFor(t, 'lane-operand', { target });
  fold.fires(`a sum on ${target}`, withMove('V_ADD_U32_e32 %m, %b'), 'V_ADD_U32_dpp');
  for (const user of ['V_SUBREV_U32_e32', 'V_LSHLREV_B32_e32', 'V_LSHRREV_B32_e32', 'V_ASHRREV_I32_e32'])
    fold.stays(`${user} on ${target}`, withMove(`${user} %m, %b`));
}

t.test('a remark names the erratum', async (t) => {
  const { remarks } = checked(t, functionOf(withMove('V_SUB_U32_e32 %b, %m')), 'gfx900', { remarks: true });
  t.match(remarks.find(({ rule }) => rule === 'lane-operand').message, 'dpp-reversed-subtract');
});

const packed = (low, high, sources) => `%p:vreg_64_align2 = V_LSHLREV_B64_e64 %a, %base X
  %q:vreg_64_align2 = V_LSHLREV_B64_e64 %b, %base X
  %g:vreg_64_align2 = REG_SEQUENCE %q.${low}, %subreg.sub0, %q.${high}, %subreg.sub1
  %r:vreg_64_align2 = nofpexcept ${sources}, 0, 0, 0, 0, 0 F\n${END}`;
const inPlace = casesFor(t, 'pair-in-place', { target: 'gfx950' });
for (const user of ['V_PK_MUL_F32 8, %g, 8, %p', 'V_PK_ADD_F32 8, %p, 8, %g', 'V_PK_FMA_F32 8, %p, 8, %p, 8, %g']) {
  inPlace.stays(`the upper word for the low half, in ${user}`, packed('sub1', 'sub1', user));
  inPlace.fires(`the same on gfx942`, packed('sub1', 'sub1', user), /12, %q/, { target: 'gfx942' });
  inPlace.fires('the lower word twice', packed('sub0', 'sub0', user), /0, %q/);
}

const BUFFER_LOADS = `%d:sgpr_128 = REG_SEQUENCE %base, %subreg.sub0_sub1, %s, %subreg.sub2, %t, %subreg.sub3
  %x:sreg_32_xm0_xexec = S_BUFFER_LOAD_DWORD_IMM %d, 0, 0 :: (invariant load (s32))
  %r:sreg_32_xm0_xexec = S_BUFFER_LOAD_DWORD_IMM %d, 4, 0 :: (invariant load (s32))\n${END}, implicit %x`;
const merge = casesFor(t, 'merge-scalar-loads');
merge.stays('of a buffer on gfx9', BUFFER_LOADS);
merge.fires('of a buffer on gfx10', BUFFER_LOADS, 'S_BUFFER_LOAD_DWORDX2', { target: 'gfx1030' });

t.test('a function whose inline assembly may write an SGPR from the vector unit is left alone', async (t) => {
  const result = (text, target, bank = 'sreg_32') => {
    const body = `INLINEASM &"${text}", 0, 10, def %r:${bank}\n%dead:vgpr_32 = V_NOT_B32_e32 %a X\n${END}`;
    return optimize({ format: 'mir-text', target, code: functionOf(body) });
  };
  const alone = result('s_nop 0\\0Av_readfirstlane_b32 $0, v0', 'gfx90a');
  t.same([firedRules(alone), alone.diagnostics.map(({ code }) => code)], [[], ['hidden-hazard']]);
  for (const args of [
    ['v_readfirstlane_b32 $0, v0', 'gfx1030'],
    ['s_mov_b32 $0, 1', 'gfx90a'],
    ['v_mov_b32 $0, 1', 'gfx90a', 'vgpr_32'],
  ])
    t.not(firedRules(result(...args)).length, 0, args.join(' on '));
});

const shuffling = (lines) => `target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %uniform) {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %lane
  %x = load volatile i32, ptr addrspace(1) %at
  %y = load volatile i32, ptr addrspace(1) %at
  %other = xor i32 %lane, 1
  %address = shl i32 %other, 2
  %mx = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %x)
  %my = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %y)
  ${lines}
  store i32 %r, ptr addrspace(1) %at
  ret void
}`;

t.test("llc's passes make no erratum of our moves, wherever it resumes", needs('llc-22'), async (t) => {
  for (const lines of [
    '%r = sub i32 %y, %mx',
    '%r = shl i32 %y, %mx',
    '%r = add i32 %uniform, %mx',
    '%d = call {i32, i1} @llvm.usub.with.overflow(i32 %y, i32 %mx)\n%b = extractvalue {i32, i1} %d, 1\n%v = extractvalue {i32, i1} %d, 0\n%r = select i1 %b, i32 %x, i32 %v',
    // MachineCSE would take these two for one, with exchanged sources.
    '%a = add i32 %mx, %y\n%b = add i32 %my, %x\n%r = mul i32 %a, %b',
  ])
    for (const cpu of ['gfx900', 'gfx1100'])
      for (const stage of ['selected', 'late']) {
        const ir = shuffling(lines);
        const code = stop(ir, cpu, stage);
        const answer = optimize({ format: 'mir-text', target: cpu, code }).code;
        const listing = resume(answer, cpu, 'selected');
        const title = `${lines.split('\n')[0]} on ${cpu}, ${stage}`;
        t.match(instructionsOf(listing).join(), /^(?!.*(ds_bpermute|e64_dpp)).*_dpp/, title);
        t.equal(verdictOf(llc(['-O3', `-mcpu=${cpu}`], ir), listing).verdict, 'equal');
        const versions = [code, answer].map(
          (text) => readForComparison({ format: 'mir-text', target: cpu, code: text })[0],
        );
        t.equal(compare(...versions).verdict, 'equal');
      }
});

t.test('behind a resumed llc, a function that would get a faulty pair keeps its code', async (t) => {
  const [, , faulty, sound] = IN_LISTINGS['dual-same-parity'];
  const listed = (name, body) => `; -- Begin function ${name}\n${body}\n; Kernel info:\n`;
  const assemble = async (leftAlone) => {
    const isPlain = (name) => leftAlone === 'all' || leftAlone.has(name);
    const [first, second] = [
      isPlain('f') ? `${sound}\nv_not_b32 v0, v0` : faulty,
      isPlain('g') ? `${sound}\n${sound}` : sound,
    ];
    return `.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"\n${listed('f', first)}${listed('g', second)}`;
  };
  for (const fallback of [true, false]) {
    const { leftAlone } = await judgeUnit({ cpu: 'gfx1100', results: new Map(), failures: [], assemble }, { fallback });
    t.same([...leftAlone], ['f'], `with fallback ${fallback}`);
  }
});

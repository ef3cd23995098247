/** The stage after register allocation. In the cases, `v4` stands for `$vgpr4` and `s4` for `$sgpr4`. */
import t from 'tap';
import { mix } from '../../../dist/check/machine/random.js';
import { compareAllocated } from '../../../dist/check/mir/allocated.js';
import { measureFunctions } from '../../../dist/formats/assembly/figures.js';
import { MirModule } from '../../../dist/formats/mir-text/module.js';
import { Source } from '../../../dist/formats/source.js';
import { optimize } from '../../../dist/index.js';
import { llc } from '../../helpers/llc.js';
import { checked, firedRules } from '../../helpers/mir.js';
import { needs } from '../../helpers/programs.js';

const STAGE = { beforeVopd: true, resume: false };
const ENTRY = '{ isEntryFunction: true }';

function allocated(body, info = ENTRY) {
  const lines = body
    .trim()
    .replace(/\b([vs])(\d+)\b/g, '$$$1gpr$2')
    .replace(/ X$/gm, ', implicit $$exec')
    .replace(/ F$/gm, ', implicit $$mode, implicit $$exec')
    .split('\n')
    .map((line) => `${line.trim().startsWith('bb.') ? '  ' : '    '}${line.trim()}`);
  return `---
name: f
tracksRegLiveness: true
noVRegs: true
machineFunctionInfo: ${info}
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1, $vgpr2, $vgpr3, $vgpr8, $sgpr0_sgpr1, $sgpr2, $sgpr3, $vcc
${lines.join('\n')}
...
`;
}

const pairsIn = (code, target) =>
  llc([`-mcpu=${target}`, '-x=mir', '-run-pass=gcn-create-vopd'], code).match(/V_DUAL_/g)?.length ?? 0;

const fires = (name, body, pattern, { target = 'gfx1100', info = ENTRY } = {}) =>
  t.test(name, async (t) => {
    const code = allocated(body, info);
    const result = checked(t, code, target, STAGE);
    t.same(firedRules(result), ['dual-pairs']);
    t.match(result.code.replace(/\$([vs])gpr/g, '$1'), pattern);
    t.test('llc forms more pairs', needs('llc-22'), async (t) =>
      t.ok(pairsIn(result.code, target) > pairsIn(code, target)),
    );
  });

const stays = (name, body, { target = 'gfx1100', info = ENTRY, ...options } = {}) =>
  t.test(`not ${name}`, async (t) => {
    const code = allocated(body, info);
    t.equal(checked(t, code, target, { ...STAGE, ...options }).code, code);
  });

const ADD = 'v4 = V_ADD_F32_e32 v0, v1 F';
const MUL = 'v5 = V_MUL_F32_e32 v1, v2 F';
const END = 'S_ENDPGM 0, implicit v4, implicit v5';
const apart = (between, second = MUL, first = ADD) => `${first}\n${between}\n${second}\n${END}`;
const XOR = 'v6 = V_XOR_B32_e32 v2, v3 X';

fires('brings two instructions together', apart(XOR), /V_ADD_F32.*\n.*V_MUL_F32/);
fires('on gfx12 too', apart(XOR), /V_ADD_F32.*\n.*V_MUL_F32/, { target: 'gfx1200' });
fires('swaps sources', apart('', 'v5 = V_SUB_F32_e32 v8, v3 F'), /v5 = V_SUBREV_F32_e32 v3, v8/);
fires(
  'drops a killed flag that is no longer last',
  apart('v6 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, killed v0, 0, 0 X'),
  /sgpr1, v0, 0, 0.*\n.*V_ADD_F32/,
);
stays('without dual issue', apart(XOR), { target: 'gfx1030' });
stays('in wave64', apart(XOR), { features: '+wavefrontsize64' });
stays('when it is switched off', apart(XOR), { disable: ['dual-pairs'] });
stays('through a dependence', apart('v2 = V_XOR_B32_e32 v4, v3 X'));
stays('across a write of EXEC', apart('$exec_lo = S_MOV_B32 s2'));
stays('across a change of mode', apart('S_DENORM_MODE 3, implicit-def $mode, implicit $mode'));
stays('across a barrier', apart('S_BARRIER'));
stays('two that fit only the second half', apart(XOR, 'v5 = V_AND_B32_e32 v1, v2 X', 'v4 = V_ADD_U32_e32 v0, v1 X'));
stays('with two literals', apart(XOR, 'v5 = V_MUL_F32_e32 100, v2 F', 'v4 = V_ADD_F32_e32 200, v1 F'));
stays(
  'with three reads of the scalar bus',
  apart(XOR, 'v5 = V_CNDMASK_B32_e32 s2, v2, implicit $vcc X', 'v4 = V_ADD_F32_e32 s3, v1 F'),
);

const pairsAfter = (body, target, options = {}) => {
  const { code } = optimize({ format: 'mir-text', target, code: allocated(body), ...STAGE, ...options });
  return pairsIn(code, target);
};
const LANES = 'v2 = V_MOV_B32_dpp v2, v3, 177, 15, 15, 1 X';
for (const [erratum, affected, spared, body] of [
  ['dual-same-parity', 'gfx1100', 'gfx1201', apart('', 'v5 = V_LSHLREV_B32_e32 v2, v8 X', 'v4 = V_MOV_B32_e32 v0 X')],
  ['dual-same-parity', 'gfx1151', 'gfx1201', apart('', 'v5 = V_MUL_F32_e32 s2, v3 F', 'v4 = V_ADD_F32_e32 s2, v1 F')],
  ['dual-after-dpp', 'gfx1151', 'gfx1100', `${LANES}\n${apart('')}`],
  [
    'dual-overwrites-source',
    'gfx1201',
    'gfx1100',
    apart('', 'v1 = V_MOV_B32_e32 v3 X', 'v4 = V_ADD_U32_e32 v0, v1 X').replace('v5', 'v1'),
  ],
  ['dual-dot-constant', 'gfx1100', undefined, apart('', MUL, 'v4 = V_DOT2C_F32_F16_e32 1, v1, undef v4 F')],
])
  t.test(`llc's own pair with ${erratum} is kept apart on ${affected}`, needs('llc-22'), async (t) => {
    t.equal(pairsIn(allocated(body), affected), 1, 'llc alone forms it');
    t.equal(pairsAfter(body, affected), 0);
    t.equal(pairsAfter(body, affected, { passes: ['dce'] }), 0, 'whichever passes run');
    t.equal(pairsAfter(body, affected, { passes: [] }), 1, 'unless none does');
    if (spared) t.equal(pairsAfter(body, spared), 1, `and not on ${spared}`);
  });

const ONE_PARITY = apart(XOR, 'v5 = V_MUL_F32_e32 s2, v3 F', 'v4 = V_ADD_F32_e32 s2, v1 F');
stays('sources of one parity on gfx11', ONE_PARITY);
fires('sources of one parity on gfx12', ONE_PARITY, /V_ADD_F32.*\n.*V_MUL_F32/, { target: 'gfx1201' });

const LOAD = (result) => `${result} = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, v3, 0, 0 X`;
fires('sinks past a load', apart(LOAD('v6')), /GLOBAL_LOAD.*\n.*V_ADD_F32.*\n.*V_MUL_F32/);
stays('above a load', apart('v6 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, v4, 0, 0 X'));
const chain = Array(8).fill('s3 = S_MUL_I32 s3, s3').join('\n');
stays(
  'to use a loaded value sooner',
  `${LOAD('v6')}\n${ADD}\ns3 = V_READFIRSTLANE_B32 v4 X\n${chain}\nv5 = V_MUL_F32_e32 v1, v6 F\n${END}`,
);

/** Both results lie in the even bank. */
const clashing = (user, end = 'S_ENDPGM 0, implicit v6, implicit v7') =>
  `${ADD}\nv6 = V_MUL_F32_e32 v1, v2 F\n${user}\n${end}`;
const USER = 'v7 = V_XOR_B32_e32 v4, v6 X';
const RENAMED = /(v\d*[13579]) = V_ADD_F32[\s\S]*V_XOR_B32_e32 \1, v6/;

fires('renames a value to the other bank', clashing(USER), RENAMED);
fires(
  'and all of a sum that is made in place',
  clashing(`v4 = V_FMAC_F32_e32 v6, v6, v4 F\n${USER}`),
  /(v\d*[13579]) = V_FMAC_F32_e32 v6, v6, \1/,
);
stays('a value that is read later', clashing(USER, 'S_ENDPGM 0, implicit v4, implicit v6'));
stays(
  'a value that is live into a successor',
  `successors: %bb.1\n${clashing(USER, 'bb.1:\nliveins: v4, v6\nS_ENDPGM 0, implicit v4, implicit v6')}`,
);
stays(
  'a value that a narrower write leaves in some lanes',
  clashing(USER, '$exec_lo = S_MOV_B32 s2\nv4 = V_MOV_B32_e32 0 X\nS_ENDPGM 0, implicit v4, implicit v6'),
);
stays('a value that inline assembly may read', clashing(USER, 'INLINEASM &"", 1\nS_ENDPGM 0, implicit v6'));
stays(
  'a part of a tuple',
  clashing(
    'v5 = V_XOR_B32_e32 v4, v6 X\n$vgpr2_vgpr3 = V_LSHLREV_B64_e64 1, $vgpr4_vgpr5 X',
    'S_ENDPGM 0, implicit v6',
  ),
);
stays('a value that crosses lanes', clashing('s2 = V_READLANE_B32 v4, 1', 'S_ENDPGM 0, implicit v6'));
stays('a register that a caller may read', clashing(USER, 'SI_RETURN'), { info: '{}' });
stays('beside whole-wave registers', clashing(USER), {
  info: "{ isEntryFunction: true, wwmReservedRegs: ['$vgpr9'] }",
});

/** Every odd VGPR below the last is live. */
const crowded = (last) => {
  const odd = Array.from({ length: (last + 1) / 2 }, (_, index) => `v${2 * index + 1}`);
  const body = clashing('v6 = V_XOR_B32_e32 v4, v6 X', `S_ENDPGM 0, implicit v6, implicit ${odd.join(', implicit ')}`);
  return `liveins: ${odd.slice(2).join(', ')}\n${body.replace('v6 = V_MUL', 'v10 = V_MUL').replace('v4, v6 X', 'v4, v10 X').replace('implicit v6', 'implicit v10')}`;
};
fires('takes a register that the wave is given anyway', crowded(21), /v23 = V_ADD_F32/);
stays('one beyond those', crowded(23));
stays('one that is given only as the wave runs', crowded(21), {
  target: 'gfx1200',
  info: '{ isEntryFunction: true, dynamicVGPRBlockSize: 16 }',
});

t.test('an operand that reaches only the first 128 VGPRs keeps to them', async (t) => {
  const [narrow, wide] = ['V_CVT_F32_F16_fake16_e32 v4 F', 'V_CVT_F32_I32_e32 v4 F'].map((conversion) =>
    allocated(crowded(129).replace('V_XOR_B32_e32 v4, v10 X', conversion)),
  );
  t.equal(checked(t, narrow, 'gfx1100', STAGE).code, narrow);
  t.match(checked(t, wide, 'gfx1100', STAGE).code, /\$vgpr131 = V_ADD_F32/);
});

t.test('comments and debug instructions change nothing, and name no stale register', async (t) => {
  const run = (user) =>
    optimize({ format: 'mir-text', target: 'gfx1100', code: allocated(clashing(user)), ...STAGE }).code;
  const noisy = run(`; a comment\n\nDBG_VALUE v4, $noreg\n${USER}`);
  t.match(noisy, /; a comment[\s\S]*DBG_VALUE \$noreg, \$noreg/);
  t.same(noisy.match(/.* = V_.*/g), run(USER).match(/.* = V_.*/g));
});

t.test('the stage is asked for by name, and never for a resumed llc', async (t) => {
  const request = { format: 'mir-text', target: 'gfx1100', code: allocated(apart(XOR)) };
  t.notOk(firedRules(optimize({ ...request, resume: false })).includes('dual-pairs'));
  t.throws(() => optimize({ ...request, beforeVopd: true }), { code: 'cannot-resume' });
  const code = request.code.replace('noVRegs: true\n', '');
  t.has(optimize({ ...request, ...STAGE, code }), { code, diagnostics: [{ code: 'not-allocated' }] });
});

t.test('the check of the data flow finds planted faults', async (t) => {
  const body = `${ADD}\n${LOAD('v5')}\n${LOAD('v6')}\nv7 = V_LSHLREV_B32_e32 v4, v5 X\nv7 = V_SUB_F32_e32 v7, v6 F\nSI_RETURN`;
  const read = (text) => {
    const module = new MirModule(new Source(allocated(text, '{}')), { cpu: 'gfx1100', ...STAGE });
    return module.read(module.documents.functions[0]).fn;
  };
  const verdictOf = (from, to) => compareAllocated(read(body), read(body.replace(from, to))).verdict;
  t.equal(verdictOf('v0, v1', 'v1, v0'), 'equal');
  t.equal(verdictOf('v4, v5', 'v5, v4'), 'different');
  t.equal(verdictOf('v7, v6', 'v6, v7'), 'different');
  t.equal(verdictOf('v7 = V_SUB', 'v9 = V_SUB'), 'different');
  const filling = (first) => `${first} = V_MOV_B32_e32 v0 X
    v4 = V_MOV_B32_e32 v1, implicit $exec, implicit-def $vgpr4_vgpr5
    v5 = V_MOV_B32_e32 v2 X
    v6 = V_MOV_B32_e32 v3 X
    SI_RETURN`;
  const tupleVerdict = (from, to) => compareAllocated(read(filling(from)), read(filling(to))).verdict;
  t.equal(tupleVerdict('v4', 'v6'), 'equal', 'the word of a tuple that is written had no reader');
  t.equal(tupleVerdict('v5', 'v6'), 'different', 'its other words are handed on');
  const fn = read(body);
  const [, first, second] = fn.blocks[0].instructions();
  fn.blocks[0].remove(second);
  fn.blocks[0].insert(second, first);
  t.equal(compareAllocated(read(body), fn).verdict, 'different');
});

t.test('random code keeps its data flow, and llc accepts it', async (t) => {
  const forms = [
    'D = V_ADD_F32_e32 A, B F',
    'D = V_SUB_F32_e32 A, B F',
    'D = V_FMAC_F32_e32 A, B, D F',
    'D = V_FMAMK_F32 A, 1000, B F',
    'D = V_LSHLREV_B32_e32 A, B X',
    'D = V_MOV_B32_e32 s2 X',
    'D = V_CNDMASK_B32_e32 A, B, implicit $vcc X',
    'V_CMP_LT_U32_e32 A, B, implicit-def $vcc X',
    'D = V_EXP_F32_e32 A F',
    's2 = V_READFIRSTLANE_B32 A X',
    '$vgpr2_vgpr3 = V_LSHLREV_B64_e64 A, $vgpr0_vgpr1 X',
    'D = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, A, 0, 0 X',
    'GLOBAL_STORE_DWORD_SADDR A, B, $sgpr0_sgpr1, 0, 0 X',
  ];
  const functions = Array.from({ length: 60 }, (_, seed) => {
    let drawn = 0;
    const draw = (count) => mix(seed, drawn++) % count;
    const lines = Array.from({ length: 20 + 10 * seed }, () => {
      const registers = { D: draw(8), A: draw(8), B: draw(8) };
      const form = draw(60) === 0 ? '$exec_lo = S_MOV_B32 s2' : forms[draw(forms.length)];
      return form.replace(/\b[DAB]\b/g, (role) => `v${registers[role]}`);
    });
    const body = `liveins: v4, v5, v6, v7\n${lines.join('\n')}\n${seed % 2 ? END : 'SI_RETURN'}`;
    return allocated(body, seed % 2 ? ENTRY : '{}').replace('name: f', `name: f${seed}`);
  });
  const { stats, verification, code } = checked(t, functions.join(''), 'gfx1100', STAGE);
  t.ok(stats.passes.at(-1).rewrites > 100);
  t.same([...new Set(verification.map(({ verdict }) => verdict))], ['equal']);
  t.test('and forms no pair of one parity', needs('llc-22'), async (t) => {
    const errataIn = (mir) =>
      measureFunctions(llc(['-mcpu=gfx1100', '-x=mir', '-start-before=gcn-create-vopd'], mir)).flatMap(
        ({ errata }) => errata,
      );
    t.ok(errataIn(functions.join('')).length > 100, 'llc alone forms many');
    t.same(errataIn(code), []);
  });
});

import t from 'tap';
import { casesFor } from '../../helpers/mir.js';

const GLOBAL = '(s32), addrspace 1)';
const load = (name, index = '%a', offset = 0, flag = '') =>
  `%${name}:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %base, ${index}, ${offset}, 0 X :: (${flag}load ${GLOBAL}`;
const STORE = `GLOBAL_STORE_DWORD_SADDR %b, %c, %base, 0, 0 X :: (store ${GLOBAL}`;
const assembly = (text, word = 1, clobber = '') =>
  `INLINEASM &"${text}", ${word}, 1245194, def %z:vgpr_32, 1245193, %b, 1245193, %c${clobber}`;
const XOR = 'v_xor_b32 $0, $1, $2';

const FIRST = `${load('first')}\n%used:vgpr_32 = V_NOT_B32_e32 %first X`;
const END = 'S_ENDPGM 0, implicit %used, implicit %second';
const SECOND = load('second', '%a', 1024);
const branching = ({ first = FIRST, arm = load('side', '%b'), second = SECOND } = {}) => `${first}
  S_CMP_EQ_U32 %s, 0, implicit-def $scc
  S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
  ${arm}
  bb.2:
  ${second}
  ${END}`;
const divergent = (inside, after) => `${FIRST}
  %p:sreg_64 = V_CMP_LT_U32_e64 %a, %b X
  %saved:sreg_64 = SI_IF %p, %bb.2 CF
  bb.1:
  ${inside}
  bb.2:
  ${after}`;
const TOGETHER = /%first:.*\n.*%second:vgpr_32 = GLOBAL/;

const early = casesFor(t, 'early-load', { passes: ['early-loads'] });
early.fires('past a uniform branch', branching(), TOGETHER);
early.fires('past a divergent one', divergent('', `SI_END_CF %saved CF\n${SECOND}\n${END}`), TOGETHER);
early.fires(
  'with its address',
  branching({ second: `%next:vgpr_32 = V_ADD_U32_e32 64, %a X\n${load('second', '%next')}` }),
  /%first:.*\n.*%next:.*\n.*%second:/,
);
early.fires(
  'with an address that is in place already',
  branching({
    first: FIRST.replace('\n', '\n%next:vgpr_32 = V_ADD_U32_e32 64, %a X\n'),
    second: load('second', '%next'),
  }),
  /%first:.*\n.*%next:.*\n.*%second:/,
);
early.fires(
  'past a store to LDS',
  branching({ arm: 'DS_WRITE_B32_gfx9 %b, %c, 0, 0 X :: (store (s32), addrspace 3)' }),
  TOGETHER,
);
early.fires('past plain assembly', `${FIRST}\n${assembly(XOR)}\n${SECOND}\n${END}`, TOGETHER);
early.stays("what llc's scheduler can move", `${FIRST}\n${SECOND}\n${END}`);
early.stays('with no wait between', branching({ first: load('used') }));
early.stays('past a store in the arm', branching({ arm: STORE }));
early.stays('past a store behind the arm', branching({ second: `${STORE}\n${SECOND}` }));
early.stays('past a barrier', branching({ second: `S_BARRIER\n${SECOND}` }));
early.stays('past a fence', branching({ arm: 'ATOMIC_FENCE 4, 1' }));
early.stays('past a volatile load', branching({ arm: load('side', '%b', 0, 'volatile ') }));
early.stays('a volatile load', branching({ second: load('second', '%a', 1024, 'volatile ') }));
early.stays('past an arm that ends the wave', branching({ arm: 'S_ENDPGM 0' }));
early.stays(
  'past a loop',
  branching({ arm: 'S_CMP_EQ_U32 %t, %t, implicit-def $scc\nS_CBRANCH_SCC0 %bb.1, implicit $scc' }),
);
early.stays('a guarded load', divergent(SECOND, 'SI_END_CF %saved CF\nS_ENDPGM 0, implicit %used'));
early.stays('before the lanes are back', divergent('', `${SECOND}\nSI_END_CF %saved CF\n${END}`));
early.stays('an address from the first load', branching({ second: load('second', '%used') }));
early.stays(
  'an address from a PHI',
  branching({ second: `%either:vgpr_32 = PHI %a, %bb.0, %b, %bb.1\n${load('second', '%either')}` }),
);
early.stays(
  'an address that reads other lanes',
  branching({ second: `%moved:vgpr_32 = V_MOV_B32_dpp %a, %b, 177, 15, 15, 1 X\n${load('second', '%moved')}` }),
);
early.stays('in code with helper lanes', branching({ arm: '%quads:vgpr_32 = WQM %b X' }));
const many = Array.from({ length: 30 }, (_, index) => `%many${index}`);
early.stays(
  'without a register to spare',
  branching({ first: `${many.map((name) => `${name}:vgpr_32 = V_NOT_B32_e32 %a X`).join('\n')}\n${FIRST}` }).replace(
    END,
    [END, ...many].join(', implicit '),
  ),
);
for (const [name, statement] of Object.entries({
  'with a memory clobber': assembly(XOR, 25),
  'of two instructions': assembly(`${XOR}\\0As_waitcnt 0`),
  'that writes EXEC': assembly('v_cmpx_eq_u32 $0, $1, $2'),
  'that names a register': assembly('v_xor_b32 $0, $1, exec_lo'),
  'that clobbers one': assembly(XOR, 1, ', 12, implicit-def early-clobber $vcc'),
  'that loads': assembly('global_load_dword $0, $1, $2'),
}))
  early.stays(`past assembly ${name}`, `${FIRST}\n${statement}\n${SECOND}\n${END}`);

const guards = (first, second, before = '') => `${load('pointer')}\n${before}
  S_CMP_EQ_U32 %s, 0, implicit-def $scc
  S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
  ${first}
  bb.2:
  S_CMP_EQ_U32 %t, 0, implicit-def $scc
  S_CBRANCH_SCC1 %bb.4, implicit $scc
  bb.3:
  ${second}
  bb.4:
  S_ENDPGM 0`;
const [ONE, TWO] = [load('one', '%pointer'), load('two', '%pointer', 64)];
const wait = casesFor(t, 'early-wait', { passes: ['early-loads'] });
wait.fires('two guarded loads', guards(ONE, TWO), /S_NOP 0, implicit %pointer\n\s*S_CBRANCH_SCC1 %bb.2/);
wait.stays('one', guards(ONE, load('two', '%b')));
wait.stays('where the wave has waited', guards(ONE, TWO, '%used:vgpr_32 = V_NOT_B32_e32 %pointer X'));
wait.stays('readers without a load', guards(ONE, `%two:vgpr_32 = V_NOT_B32_e32 %pointer X`));

const shuffleOf = (statement) => `%low:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0 X
  %lane:vgpr_32 = V_MBCNT_HI_U32_B32_e64 -1, %low X
  ${statement}
  %other:vgpr_32 = V_XOR_B32_e32 1, %lane X
  %address:vgpr_32 = V_LSHLREV_B32_e32 2, %other X
  %r:vgpr_32 = DS_BPERMUTE_B32 %address, %z, 0 X
  S_ENDPGM 0, implicit %r`;
const shuffle = casesFor(t, 'fixed-shuffle');
shuffle.fires('behind plain assembly', shuffleOf(assembly(XOR)), /INLINEASM.*V_MOV_B32_dpp/s);
shuffle.fires('with no DPP behind a hidden hazard', shuffleOf(assembly('v_rcp_f32 $0, $1')), /INLINEASM.*DS_SWIZZLE/s);
shuffle.stays('behind other assembly', shuffleOf(assembly('s_mov_b64 exec, -1')));

import t from 'tap';
import { casesFor } from '../../helpers/mir.js';

const using = (constant, line, move = '%k:sreg_32 = S_MOV_B32') =>
  `${move} ${constant}\n${line}\nS_ENDPGM 0, implicit %r`;
const [ONE, TEN, INVERSE_TWO_PI] = [0x3f800000, 0x41200000, 0x3e22f983];
const ldexp = '%r:vgpr_32 = V_LDEXP_F32_e64 0, %k, 0, %a, 0, 0 F';
const wide = '%k:sreg_64 = S_MOV_B64_IMM_PSEUDO';

const inline = casesFor(t, 'inline-immediate', { passes: ['peephole'] });
inline.fires('a scalar user', using(-16, '%r:sreg_32 = S_SUB_U32 %k, %s C'), 'S_SUB_U32 -16, %s');
inline.fires('a float pattern', using(ONE, ldexp), `V_LDEXP_F32_e64 0, ${ONE},`);
inline.fires('1/(2 pi) from gfx8', using(INVERSE_TWO_PI, ldexp), `0, ${INVERSE_TWO_PI},`, { target: 'gfx803' });
inline.stays('1/(2 pi) on gfx7', using(INVERSE_TWO_PI, ldexp), { target: 'gfx700' });
inline.stays('-0.0', using(-0x80000000, ldexp));
inline.fires(
  'one half of a pair',
  using(7n * 2n ** 32n + 999n, '%r:vgpr_32 = V_MUL_HI_U32_e64 %a, %k.sub1 X', wide),
  '%a, 7,',
);
inline.stays('a pair of equal halves', using(7n * 2n ** 32n + 7n, '%r:sreg_64 = V_CMP_EQ_U64_e64 %k, %base X', wide), {
  target: 'gfx1010',
  features: '+wavefrontsize64',
});
inline.stays('0xffffffff as 64 bits', using(0xffffffff, '%r:sreg_64 = S_AND_B64 %k, %base C', wide));
inline.fires('65535 as 16 bits', using(65535, '%r:vgpr_32 = V_MIN_I16_e64 %k, %a X'), 'V_MIN_I16_e64 -1,');
inline.stays('an f16 pattern as an integer', using(0x3c00, '%r:vgpr_32 = V_MIN3_I16_e64 0, %k, 0, %a, 0, %b, 0, 0 X'));
inline.stays(
  'the half that op_sel skips',
  using(0x12340001, '%r:vgpr_32 = V_MIN3_I16_e64 4, %k, 0, %a, 0, %b, 0, 0 X'),
);
inline.fires(
  'a packed splat',
  using(0x3c003c00, '%r:vgpr_32 = V_PK_ADD_F16 8, %a, 8, %k, 0, 0, 0, 0, 0 F'),
  '8, %a, 0, 15360,',
);
const vector = (line) => `%k:vgpr_32 = V_MOV_B32_e32 2 X\n${line}\nS_ENDPGM 0, implicit %r`;
inline.stays('a tied source', vector('%r:vgpr_32 = V_MAC_F32_e32 %a, %b, %k F'));
inline.stays('the second source of a short form', vector('%r:vgpr_32 = V_SUB_U32_e32 %a, %k X'));
inline.stays('the source of a lane read', vector('%r:sreg_32_xm0 = V_READFIRSTLANE_B32 %k X'));
inline.stays('an SDWA source', vector('%r:vgpr_32 = V_ADD_U32_sdwa 0, %k, 0, %a, 0, 6, 0, 6, 0 X'));

const copy = casesFor(t, 'copy-of-constant', { passes: ['peephole'] });
copy.fires(
  'into a VGPR',
  using(1234n * 2n ** 32n, '%r:vgpr_32 = COPY %k.sub1', wide),
  '%r:vgpr_32 = V_MOV_B32_e32 1234,',
);
copy.stays('a literal that others need', `${using(1234, '%r:vgpr_32 = COPY %k')}, implicit %k`);

const literal = casesFor(t, 'literal-operand', { passes: ['peephole'], target: 'gfx1030' });
literal.fires(
  'fmaak',
  using(TEN, '%r:vgpr_32 = V_FMA_F32_e64 0, %a, 0, %b, 0, %k, 0, 0 F'),
  `V_FMAAK_F32 %a, %b, ${TEN}`,
);
literal.fires(
  'madmk',
  using(TEN, '%r:vgpr_32 = V_MAD_F32_e64 0, %a, 0, %k, 0, %b, 0, 0 F'),
  `V_MADMK_F32 %a, ${TEN}, %b`,
  { target: 'gfx900' },
);
literal.stays('madak with a modifier', using(TEN, '%r:vgpr_32 = V_MAD_F32_e64 1, %a, 0, %b, 0, %k, 0, 0 F'), {
  target: 'gfx900',
});
literal.stays('fmaak where there is none', using(TEN, '%r:vgpr_32 = V_FMA_F32_e64 0, %a, 0, %b, 0, %k, 0, 0 F'), {
  target: 'gfx900',
});
literal.stays('a second literal', using(1000, '%r:sreg_32 = S_ADD_U32 %k, 2000 C'));

const scalar = casesFor(t, 'scalar-operand', { passes: ['peephole'] });
const twoScalars = '%v:vgpr_32 = COPY %s\n%r:vgpr_32 = V_BFI_B32_e64 %v, %t, %a X\nS_ENDPGM 0, implicit %r';
scalar.fires('within the constant bus', twoScalars, 'V_BFI_B32_e64 %s, %t, %a', { target: 'gfx1030' });
scalar.stays('past the constant bus', twoScalars);

const dead = casesFor(t, 'dead-instruction', { passes: ['dce'] });
const load = (kind) =>
  `%r:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %base, %a, 0, 0 X :: (${kind}load (s32), addrspace 1)\nS_ENDPGM 0`;
dead.fires('a load and its debug use', load('').replace('S_END', 'DBG_PHI %r, 1\nS_END'), /DBG_PHI \$noreg, 1/);
dead.fires(
  'a cycle of PHIs',
  `S_BRANCH %bb.1
   bb.1:
   %x:sreg_32 = PHI %s, %bb.0, %y, %bb.1
   %y:sreg_32 = S_MUL_I32 %x, 3
   S_CMP_LT_U32 %t, 0, implicit-def $scc
   S_CBRANCH_SCC1 %bb.1, implicit $scc
   bb.2:
   S_ENDPGM 0`,
  /bb\.1:\n\s+S_CMP_LT_U32/,
);
const keepInputs = 'S_ENDPGM 0, implicit %a, implicit %b, implicit %c, implicit %base, implicit %s, implicit %t';
dead.stays('a volatile load', load('volatile ').replace('S_ENDPGM 0', keepInputs));
dead.stays(
  'a live SCC',
  `%r:sreg_32 = S_AND_B32 %s, %t, implicit-def $scc\n%q:sreg_32 = S_CSELECT_B32 1, 0, implicit $scc\n${keepInputs}, implicit %q`,
);

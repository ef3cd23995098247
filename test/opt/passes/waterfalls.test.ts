import t from 'tap';
import { casesFor } from '../../helpers/mir.js';

const MASK = 'sreg_64_xexec';

/** Blocks `first` to `first + 2` load %x through a descriptor that begins with `word`. */
const waterfall = (word, first = 1, x = '%x') => `
  ${x}high:vgpr_32 = V_MOV_B32_e32 0 X
  ${x}pair:vreg_64 = REG_SEQUENCE ${word}, %subreg.sub0, ${x}high, %subreg.sub1
  ${x}all:${MASK} = S_MOV_B64 $exec
  bb.${first}:
  ${x}0:sreg_32_xm0 = V_READFIRSTLANE_B32 ${x}pair.sub0 X
  ${x}1:sreg_32_xm0 = V_READFIRSTLANE_B32 ${x}pair.sub1 X
  ${x}first:sgpr_64 = REG_SEQUENCE ${x}0, %subreg.sub0, ${x}1, %subreg.sub1
  ${x}same:${MASK} = V_CMP_EQ_U64_e64 ${x}first, ${x}pair X
  ${x}d:sgpr_128 = REG_SEQUENCE ${x}0, %subreg.sub0, ${x}1, %subreg.sub1, %s, %subreg.sub2, %t, %subreg.sub3
  ${x}left:${MASK} = S_AND_SAVEEXEC_B64 ${x}same, implicit-def $exec, implicit-def $scc X
  bb.${first + 1}:
  ${x}:vgpr_32 = BUFFER_LOAD_DWORD_OFFEN %a, ${x}d, 0, 0, 0, 0 X :: (load (s32), addrspace 8)
  $exec = S_XOR_B64_term $exec, ${x}left, implicit-def $scc
  SI_WATERFALL_LOOP %bb.${first} X
  bb.${first + 2}:
  $exec = S_MOV_B64 ${x}all`;

const END = 'S_ENDPGM 0, implicit %x';
const UNIFORM = '%w:vgpr_32 = V_CVT_U32_F32_e32 %s F';
const after = (start) => `${start}\n${waterfall('%w')}\n${END}`;
const changed = (from, to) => after(UNIFORM).replace(from, to);
const NO_LOOP = /^(?!.*(WATERFALL|SAVEEXEC|V_CMP_EQ))/s;
const { fires, stays } = casesFor(t, 'uniform-waterfall');

fires('a word computed from scalars', after(UNIFORM), /^(?!.*(bb\.1|\$exec =))(?!.*READFIRST.*READFIRST)/s);
stays('a word that differs by lane', after('%w:vgpr_32 = V_ADD_U32_e64 %s, %b, 0 X'));
stays("a lane's number", after('%w:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0 X'));
stays('the upper half of a 16-bit result', after('%w:vgpr_32 = V_MAD_U16_gfx9_e64 0, %s, 0, 2, 0, 1, 0, 0 X'));

const chosen = (bound) =>
  after(`%p:${MASK} = V_CMP_LT_U32_e64 ${bound}, 9 X\n%w:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 64, %p X`);
fires('a uniform choice', chosen('%s'), NO_LOOP);
stays('a choice by lane', chosen('%b'));

const loaded = (offset, flag = '') =>
  after(
    `%o:vgpr_32 = COPY ${offset}\n%w:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %base, %o, 0, 0 X :: (${flag}load (s32), addrspace 1)`,
  );
fires('a word from one address', loaded('%t'), NO_LOOP);
stays('words from many addresses', loaded('%b'));
stays('a volatile word', loaded('%t', 'volatile '));
stays(
  'a word of scratch memory',
  after(
    '%o:sgpr_32 = COPY %s\n%w:vgpr_32 = SCRATCH_LOAD_DWORD_SADDR %o, 0, 0, implicit $exec, implicit $flat_scr :: (load (s32), addrspace 5)',
  ),
);

stays('another test', changed('CMP_EQ', 'CMP_LE'));
stays('a test of other words', changed('%xfirst, %xpair', '%base, %xpair'));
stays('a mask that is needed', changed(END, `${END}, implicit %xleft`));
stays('other lanes afterwards', changed('$exec = S_MOV_B64 %xall', '$exec = S_MOV_B64 %base'));
stays('lanes that change after the save', changed('bb.1:', '$exec = S_MOV_B64 %base\nbb.1:'));
stays('lanes that change in the body', changed('bb.2:', 'bb.2:\n$exec = S_MOV_B64 %xsame'));

const two = (first) => `${UNIFORM}\n${waterfall(first, 1, '%y')}\n${waterfall('%w', 4)}\n${END}, implicit %y`;
fires('two in a row', two('%w'), NO_LOOP);
fires('behind one that stays', two('%b'), /^(?!.*WATERFALL.*WATERFALL)/s);

const inLoop = (step) => `%start:vgpr_32 = V_CVT_U32_F32_e32 %s F
  bb.1:
  %w:vgpr_32 = PHI %start, %bb.0, %next, %bb.4
  %n:sreg_32 = PHI %t, %bb.0, %fewer, %bb.4
  ${waterfall('%w', 2)}
  %next:vgpr_32 = V_ADD_U32_e64 ${step}, %w, 0 X
  %fewer:sreg_32 = S_LSHR_B32 %n, 8, implicit-def $scc
  S_CBRANCH_SCC1 %bb.1, implicit $scc
  bb.5:
  ${END}`;
fires('a word that a loop advances', inLoop(64), NO_LOOP);
stays('a word that a loop advances by lane', inLoop('%b'));

stays(
  'uniform words that a divergent branch chooses from',
  `%one:vgpr_32 = V_CVT_U32_F32_e32 %s F
  %other:vgpr_32 = V_CVT_U32_F32_e32 %t F
  %p:${MASK} = V_CMP_LT_U32_e64 %a, %b X
  %saved:${MASK} = SI_IF %p, %bb.2 CF
  S_BRANCH %bb.1
  bb.1:
  DS_WRITE_B32_gfx9 %a, %b, 0, 0 X
  bb.2:
  %w:vgpr_32 = PHI %one, %bb.0, %other, %bb.1
  SI_END_CF %saved CF
  ${waterfall('%w', 3)}
  ${END}`,
);

const divergentLoop = (inside, last) => `%start:vgpr_32 = V_CVT_U32_F32_e32 %s F
  %none:${MASK} = S_MOV_B64 0
  bb.1:
  %w:vgpr_32 = PHI %start, %bb.0, %next, %bb.${last}
  %rest:vgpr_32 = PHI %b, %bb.0, %less, %bb.${last}
  %done:${MASK} = PHI %none, %bb.0, %ended, %bb.${last}
  ${inside}
  %next:vgpr_32 = V_ADD_U32_e64 64, %w, 0 X
  %less:vgpr_32 = V_LSHRREV_B32_e64 8, %rest X
  %p:${MASK} = V_CMP_GT_U32_e64 1, %less X
  %ended:${MASK} = SI_IF_BREAK %p, %done C
  SI_LOOP %ended, %bb.1 CF
  S_BRANCH %bb.${last + 1}
  bb.${last + 1}:
  SI_END_CF %ended CF`;
fires('inside a loop that lanes leave one by one', `${divergentLoop(waterfall('%w', 2), 4)}\n${END}`, NO_LOOP);
stays('behind such a loop', `${divergentLoop('', 1)}\n${waterfall('%next', 3)}\n${END}`);

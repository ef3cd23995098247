/** Shuffles, DPP, and what follows from the lane's number. */
import t from 'tap';
import { casesFor } from '../../helpers/mir.js';

const LANE = '%low:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0 X\n%lane:vgpr_32 = V_MBCNT_HI_U32_B32_e64 -1, %low X';
const END = 'S_ENDPGM 0, implicit %r';
const ONLY = { passes: ['cross-lane', 'dce'] };

const shuffled = (other, offset = 0) =>
  `${LANE}\n%other:vgpr_32 = ${other} X\n%address:vgpr_32 = V_LSHLREV_B32_e32 2, %other X\n%r:vgpr_32 = DS_BPERMUTE_B32 %address, %a, ${offset} X\n${END}`;
const flipped = (bits) => shuffled(`V_XOR_B32_e32 ${bits}, %lane`);
const shuffle = casesFor(t, 'fixed-shuffle', ONLY);
shuffle.fires('within a quad', flipped(1), /V_MOV_B32_dpp %\w+, %a, 177, 15, 15, 1/);
shuffle.fires('half a row away', flipped(8), /V_MOV_B32_dpp %\w+, %a, 296,/);
shuffle.fires('by a mask on gfx10', flipped(4), /V_MOV_B32_dpp %\w+, %a, 356,/, { target: 'gfx1030' });
shuffle.fires('a swizzle between rows', flipped(16), 'DS_SWIZZLE_B32 %a, 16415, 0');
shuffle.fires('with an offset', shuffled('V_AND_B32_e32 60, %lane', 8), /V_MOV_B32_dpp %\w+, %a, 170,/);
shuffle.stays('between the halves of a wave64', flipped(32));
shuffle.stays('a rotation across rows', shuffled('V_ADD_U32_e32 3, %lane'));
shuffle.stays('a pattern from data', shuffled('V_XOR_B32_e32 %b, %lane'));

casesFor(t, 'always-slt').fires(
  'a bound that every lane is within',
  `${LANE}\n%other:vgpr_32 = V_XOR_B32_e32 32, %lane X\n%p:sreg_64_xexec = V_CMP_LT_I32_e64 %other, 64 X\n%r:vgpr_32 = V_CNDMASK_B32_e64 0, %a, 0, %b, %p X\n${END}`,
  /^(?!.*V_CMP)/s,
);

const UNDEFINED = '%old:vgpr_32 = IMPLICIT_DEF';
const ZERO = '%old:vgpr_32 = V_MOV_B32_e32 0 X';
const DEFINED = '%old:vgpr_32 = COPY %c';
const moved = (old, control, user, between = '') =>
  `${old}\n%m:vgpr_32 = V_MOV_B32_dpp %old, %a, ${control} X\n${between}\n%r:vgpr_32 = ${user}\n${END}`;
const [SHIFT, SOME_ROWS] = ['274, 15, 15, 0', '322, 10, 15, 0'];
const ADD = 'V_ADD_U32_e32 %b, %m X';
const fold = casesFor(t, 'lane-operand', ONLY);
fold.fires('an undefined old value', moved(UNDEFINED, SHIFT, ADD), /V_ADD_U32_dpp %\w+, %a, %b, 274, 15, 15, 1/);
fold.fires('zero in the rows left out', moved(ZERO, SOME_ROWS, ADD), 'V_ADD_U32_dpp %b, %a, %b, 322, 10, 15, 1');
fold.fires('the first source of a subtraction', moved(ZERO, SHIFT, 'V_SUB_U32_e32 %m, %b X'), 'V_SUB_U32_dpp');
fold.fires(
  'the second source of a float subtraction',
  moved(ZERO, SHIFT, 'V_SUB_F32_e32 %b, %m F'),
  'V_SUBREV_F32_dpp',
);
fold.stays('the second source of an integer subtraction', moved(ZERO, SHIFT, 'V_SUB_U32_e32 %b, %m X'));
fold.fires(
  'with a modifier',
  moved(ZERO, SHIFT, 'V_MUL_F32_e64 1, %m, 0, %b, 0, 0 F'),
  /V_MUL_F32_dpp %\w+, 1, %a, 0, %b,/,
);
fold.fires(
  'an exclusive or, which is no negation',
  moved(ZERO, SHIFT, 'V_XOR_B32_e32 %b, %m X'),
  /V_XOR_B32_dpp %\w+, %a, %b,/,
);
fold.stays('an exclusive or with an SGPR', moved(ZERO, SHIFT, 'V_XOR_B32_e32 %s, %m X'));
const OWN = '%old:vgpr_32 = COPY %b';
fold.fires(
  'a maximum with the old value',
  moved(OWN, SOME_ROWS, 'V_MAX_I32_e32 %b, %m X'),
  'V_MAX_I32_dpp %b, %a, %b, 322, 10, 15, 0',
);
fold.fires(
  'a sum with the old value, which the other lanes double',
  moved(OWN, SOME_ROWS, ADD),
  /(%\w+):vgpr_32 = V_ADD_U32\w* %b, %b.*V_ADD_U32_dpp \1, %a, %b, 322, 10, 15, 0/s,
);
const MAX = 'V_MAX_F32_e32 %b, %m F';
fold.fires(
  'a maximum that quiets the old value',
  moved(OWN, SOME_ROWS, MAX),
  /(%\w+):vgpr_32 = V_MAX_F32\w* 0, %b, 0, %b.*V_MAX_F32_dpp \1,/s,
);
const afterDpp = (control) =>
  moved(`%old:vgpr_32 = V_MAX_F32_dpp %c, 0, %a, 0, %b, ${control} F`, SOME_ROWS, MAX.replace('%b', '%old'));
fold.fires('a maximum with what DPP has quieted', afterDpp('274, 15, 15, 1'), '%r:vgpr_32 = V_MAX_F32_dpp %old,');
fold.fires('but not in every lane', afterDpp(SHIFT), /%r:vgpr_32 = V_MAX_F32_dpp %\d+,/);
fold.stays('the old value negated', moved(OWN, SOME_ROWS, 'V_ADD_F32_e64 1, %b, 0, %m, 0, 0 F'));
const [DOWN_8, UP_8] = ['280, 15, 12, 0', '264, 15, 3, 0'];
const twice = (first, second, user = ADD) => moved(`%old:vgpr_32 = V_MOV_B32_dpp %b, %a, ${first} X`, second, user);
fold.fires(
  'two moves in turn',
  twice('276, 15, 10, 0', '260, 15, 5, 0', 'V_SUB_U32_e32 %m, %b X'),
  /^(?!.*V_MOV).*_dpp.*_dpp/s,
);
const join = casesFor(t, 'joined-lane-moves', ONLY);
join.fires(
  'the halves of a row',
  twice(DOWN_8, UP_8, 'COPY %m'),
  /^(?!.*_dpp.*_dpp).*V_MOV_B32_dpp %b, %a, 296, 15, 15, 0/s,
);
join.stays('without such a pattern', twice('276, 15, 10, 0', '260, 15, 5, 0'));
join.stays('where both write a lane', twice('296, 15, 15, 0', UP_8));
join.stays('where neither does', twice('280, 15, 8, 0', UP_8));
join.stays('where one gives 0 for an inactive lane', twice(DOWN_8, '264, 15, 3, 1'));
join.stays('of two values', twice(DOWN_8, UP_8).replace('%b, %a', '%b, %c'));
join.stays('where the first is read too', twice(DOWN_8, UP_8, 'V_ADD_U32_e32 %old, %m X'));
join.stays(
  'across a change of EXEC',
  twice(DOWN_8, UP_8).replace('\n%m:', () => '\n$exec = S_MOV_B64 255\n%m:'),
);
fold.stays('a defined old value', moved(DEFINED, SHIFT, ADD));
fold.stays('rows left out of a product', moved(ZERO, SOME_ROWS, 'V_MUL_U32_U24_e32 %b, %m X'));
fold.stays('beside an SGPR', moved(ZERO, SHIFT, 'V_ADD_U32_e32 %s, %m X'));
fold.stays('across a change of EXEC', moved(ZERO, SHIFT, ADD, '$exec = S_MOV_B64 255'));
fold.stays('into a clamped result', moved(ZERO, SHIFT, 'V_MUL_F32_e64 0, %m, 0, %b, 1, 0 F'));

const guarded = (old, least, other = '0') =>
  `${LANE}\n%place:vgpr_32 = V_AND_B32_e32 15, %lane X\n%p:sreg_64_xexec = V_CMP_GE_U32_e64 %place, ${least} X\n${moved(old, SHIFT, `V_CNDMASK_B32_e64 0, ${other}, 0, %m, %p X`)}`;
const mask = casesFor(t, 'masked-lane-move', ONLY);
mask.fires(
  'zero where there is no source',
  guarded(UNDEFINED, 2),
  /%r:vgpr_32 = V_MOV_B32_dpp %\w+, %a, 274, 15, 15, 1/,
);
mask.fires('another value there', guarded(UNDEFINED, 2, '%b'), '%r:vgpr_32 = V_MOV_B32_dpp %b, %a, 274, 15, 15, 0');
mask.stays('a select of fewer lanes', guarded(UNDEFINED, 3));
mask.stays('a select of more lanes', guarded(ZERO, 1, '%b'));
mask.stays('where an inactive source gives a defined value', guarded(DEFINED, 2));

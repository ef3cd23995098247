import t from 'tap';
import { casesFor } from '../../helpers/mir.js';

const longBlock = (length, { hint = '', branch = 'S_CBRANCH_SCC1 %bb.1, implicit $scc' } = {}) => `S_BRANCH %bb.1
  bb.1:
  %count:sreg_32 = PHI %s, %bb.0${branch && ', %next, %bb.1'}
  %v0:vgpr_32 = COPY %a
  ${hint}
  ${Array.from({ length }, (_, index) => `%v${index + 1}:vgpr_32 = V_ADD_U32_e32 %b, %v${index} X`).join('\n')}
  %next:sreg_32 = S_LSHR_B32 %count, 16, implicit-def $scc
  ${branch}
  bb.2:
  S_ENDPGM 0, implicit %v${length}`;
const split = casesFor(t, 'split-block', { passes: ['split-blocks'], splitBlocks: true });
split.fires('into even pieces', longBlock(300), /^(?!.*SCHED.*SCHED).*%v150:.*\n *SCHED_BARRIER 0\n *%v151:/s);
split.stays('unasked', longBlock(300), { splitBlocks: false });
split.stays('a shorter block', longBlock(299));
split.stays('outside loops', longBlock(300, { branch: '' }));
split.stays("against the author's hints", longBlock(300, { hint: 'IGLP_OPT 0' }));

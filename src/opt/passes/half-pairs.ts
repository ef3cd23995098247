/** With 16-bit registers, llc joins two halves by a move of each that is not yet in its place. */
import { entryRegisterOf } from '../../core/analysis/known-bits.js';
import { isUndefined, resolve } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import type { Instruction } from '../../core/ir/graph.js';
import { roleOf } from '../../core/isa/decode.js';
import * as i from '../../core/semantics/integer.js';
import { type Slice, slice } from '../../core/semantics/operation.js';
import type { Rewrite } from '../match/rule.js';
import type { Step } from '../rewrite/step.js';
import { planReplacement } from '../select/replace.js';

const PACK_HALVES: Rewrite = {
  name: 'pack-halves-by-perm',
  why: 'One v_perm joins two halves of registers, where both would have to be moved.',
};

/** The halves of a tuple, if each is a half of a whole VGPR. A 16-bit result can be written straight to its place. */
function halvesOf(tuple: Instruction, viewer: Viewer): Slice[] {
  const result = tuple.result();
  if (result?.bits !== 32 || result.bank !== 'vgpr' || result.uses().some(({ subregister }) => subregister)) return [];
  return [0, 16].flatMap((offset) => {
    const half = resolve(result, offset, 16, viewer);
    const isHeld = half.kind === 'slice' && half.value !== result && half.value.bank === 'vgpr' && !isUndefined(half);
    return isHeld && half.value.bits >= 32 && roleOf(half.value.definition) !== 'tuple' ? half : [];
  });
}

/** The tuple can take over a register that nothing else needs, unless a calling convention has chosen that. */
const staysInPlace = ({ value, offset }: Slice, place: number, { survey }: Viewer): boolean =>
  offset % 32 === place && value.useCount === 1 && !entryRegisterOf(value, survey);

const wordOf = ({ value, offset }: Slice): Slice => slice(value, offset - (offset % 32), 32);
/** v_perm's selectors for the half, as one of its second source. */
const bytesOf = ({ offset }: Slice): number => (offset % 32 === 0 ? 0x0100 : 0x0302);

export const packHalves: Step = {
  rewrites: [PACK_HALVES],
  needs: [({ target }) => target.isTrue16],
  run(editor) {
    const { analysis } = editor;
    for (const tuple of analysis.filter((each) => roleOf(each) === 'tuple')) {
      const viewer = analysis.at(tuple);
      const [low, high] = halvesOf(tuple, viewer);
      if (!low || !high || staysInPlace(low, 0, viewer) || staysInPlace(high, 16, viewer)) continue;
      const isWholeWord = low.value === high.value && low.offset % 32 === 0 && high.offset === low.offset + 16;
      const expression = i.perm(wordOf(high), wordOf(low), ((bytesOf(high) + 0x0404) << 16) | bytesOf(low));
      if (!isWholeWord)
        editor.attempt(PACK_HALVES, tuple, 'always', () =>
          planReplacement(tuple, 0, { expression, flags: 0 }, analysis),
        );
    }
  },
};

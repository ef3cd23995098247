/** Follows single bytes back through shifts, masks and permutes. */

import type { Value } from '../ir/graph.js';
import { decode } from '../isa/decode.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, isA, isConstant } from '../semantics/operation.js';
import { factsOf } from './known-bits.js';
import type { Survey } from './survey.js';
import { Viewer } from './view.js';

const DEEPEST_TREE = 4;
/** v_perm's selectors for a byte of zeros and of ones. */
const [ZEROS, ONES] = [12, 13];

export type Byte = { readonly word: Expression; readonly index: number } | typeof ZEROS | typeof ONES;

/** What a value is, if nothing else needs it. */
export const inlined = (word: Expression, viewer: Viewer): Expression =>
  (word.kind === 'slice' && word.value.useCount === 1 && word.value.bank === 'vgpr' && viewer.expand(word)) || word;

/** A word whose upper half is the lower half of this one, and that takes one shift less. */
export function beforeShiftDown(word: Expression, viewer: Viewer): Expression | undefined {
  const node = inlined(word, viewer);
  if ((isA(node, i.lshr) || isA(node, i.ashr)) && node.bits === 32 && isConstant(node.args[1], 16)) return node.args[0];
  if (isA(node, i.ubfe) && isConstant(node.args[1], 16) && isConstant(node.args[2], 16)) return node.args[0];
  const [condition, ...arms] = isA(node, i.select) && node.bits === 32 ? node.args : [];
  const [a, b] = arms.map((arm) =>
    arm.kind === 'constant' ? constant(Number(arm.value) << 16, 32) : beforeShiftDown(arm, viewer),
  );
  return condition && a && b && arms.some(({ kind }) => kind !== 'constant') ? i.select(condition, a, b) : undefined;
}

/** Where one byte of a word comes from. */
export function byteOf(word: Expression, index: number, viewer: Viewer, depth = 0): Byte {
  if (index < 0 || index > 3) return ZEROS;
  const { zeros, ones } = factsOf(word, viewer.survey);
  if (((Number(zeros) >>> (8 * index)) & 0xff) === 0xff) return ZEROS;
  if (((Number(ones) >>> (8 * index)) & 0xff) === 0xff) return ONES;
  const node = depth < DEEPEST_TREE ? inlined(word, viewer) : word;
  if (node.kind !== 'node') return { word, index };
  const [a, b, c] = node.args as [Expression, Expression, Expression?];
  const at = (source: Expression, place = index): Byte => byteOf(source, place, viewer, depth + 1);
  const bytesIn = (count: Expression | undefined): number =>
    count?.kind === 'constant' && count.value < 32 ? Number(count.value) / 8 : Number.NaN;
  const { family } = node.operation;
  const shift = node.bits === 32 && Number.isInteger(bytesIn(b)) ? bytesIn(b) : undefined;
  if (shift !== undefined && (family === i.shl || family === i.lshr))
    return at(a, family === i.shl ? index - shift : index + shift);
  if (shift !== undefined && family === i.ubfe && index < Math.floor(bytesIn(c))) return at(a, index + shift);
  if (family === i.or || family === i.and) {
    const [first, second, idle] = [at(a), at(b), family === i.or ? ZEROS : ONES];
    if (first === idle || second === idle) return first === idle ? second : first;
  }
  const selector = family === i.perm && c?.kind === 'constant' ? (Number(c.value) >>> (8 * index)) & 0xff : 8;
  if (selector < 8) return at(selector < 4 ? b : a, selector & 3);
  const unshifted = family === i.select && index < 2 ? beforeShiftDown(word, viewer) : undefined;
  return unshifted ? { word: unshifted, index: index + 2 } : { word, index };
}

/** Whether an operation that has the word among its sources gives the same for every lower half of it. */
function dropsLowerHalf(node: Expression, isWord: (source: Expression | undefined) => boolean): boolean {
  if (node.kind !== 'node') return !isWord(node);
  const [a, b, c] = node.args;
  const { family } = node.operation;
  const numberIn = (source: Expression | undefined): number =>
    source?.kind === 'constant' ? Number(source.value) : Number.NaN;
  if (
    isWord(a) &&
    node.bits === 32 &&
    (family === i.lshr || family === i.ubfe) &&
    numberIn(b) >= 16 &&
    numberIn(b) < 32 &&
    !isWord(c)
  )
    return true;
  if (family === i.and && node.args.some((arg) => numberIn(arg) % 0x10000 === 0)) return true;
  if (family !== i.perm || c?.kind !== 'constant') return node.args.every((arg) => dropsLowerHalf(arg, isWord));
  const picked = [0, 8, 16, 24].map((offset) => (numberIn(c) >>> offset) & 0xff);
  const isSpared = (source: Expression | undefined, lower: number[]): boolean =>
    source?.kind !== 'node' && !(isWord(source) && picked.some((each) => lower.includes(each)));
  return isSpared(b, [0, 1, 8]) && isSpared(a, [4, 5, 10]);
}

/** Whether nothing depends on the lower half of a word. */
export function readsOnlyUpperHalf(word: Value, survey: Survey): boolean {
  const isWord = (source: Expression | undefined): boolean =>
    source?.kind === 'slice' && source.value === word && source.offset < 16;
  for (let use = word.firstUse; use; use = use.nextUse) {
    const { instruction: user, position, offset } = use;
    const { access, form } = decode(user);
    if (offset >= 16 || (access?.kind === 'store' && access.half === 16 && position === access.at.data)) continue;
    const seen =
      form?.results.length && !user.result(1) && !user.writes ? new Viewer(survey, user).view(user, 0) : undefined;
    if (!seen || !dropsLowerHalf(seen, isWord)) return false;
  }
  return !word.isPinned;
}

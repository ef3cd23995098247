/** Code that only moves bytes about: shifts, masks and ors become one v_perm, or a store of the upper half. */
import type { Analysis } from '../analysis/analysis.js';
import { factsOf } from '../analysis/known-bits.js';
import type { Viewer } from '../analysis/view.js';
import type { Instruction } from '../ir/instruction.js';
import { decode } from '../isa/decode.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { planHighHalfStore } from '../select/addresses.js';
import { Plan, repetitionsOf } from '../select/plan.js';
import { planReplacement } from '../select/replace.js';
import { Selector } from '../select/selector.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, isA, isConstant, isSame } from '../semantics/operation.js';

export const BYTE_SHUFFLE: Rewrite = {
  name: 'byte-shuffle',
  why: 'One v_perm takes any four bytes of two registers, or zeros.',
};
export const HIGH_HALF_STORE: Rewrite = {
  name: 'high-half-store',
  why: 'A 16-bit or 8-bit store can take its data from the upper half of a register.',
};

const DEEPEST_TREE = 4;
/** v_perm's selectors for a byte of zeros and of ones. */
const [ZEROS, ONES] = [12, 13];

type Byte = { readonly word: Expression; readonly index: number } | typeof ZEROS | typeof ONES;

/** What a value is, if nothing else needs it. */
const inlined = (word: Expression, viewer: Viewer): Expression =>
  (word.kind === 'slice' && word.value.useCount === 1 && word.value.bank === 'vgpr' && viewer.expand(word)) || word;

/** A word whose upper half is the lower half of this one, and that takes one shift less. */
function beforeShiftDown(word: Expression, viewer: Viewer): Expression | undefined {
  const node = inlined(word, viewer);
  if ((isA(node, i.lshr) || isA(node, i.ashr)) && node.bits === 32 && isConstant(node.args[1], 16)) return node.args[0];
  const [condition, ...arms] = isA(node, i.select) && node.bits === 32 ? node.args : [];
  const [a, b] = arms.map((arm) =>
    arm.kind === 'constant' ? constant(Number(arm.value) << 16, 32) : beforeShiftDown(arm, viewer),
  );
  return condition && a && b && arms.some(({ kind }) => kind !== 'constant') ? i.select(condition, a, b) : undefined;
}

/** Where one byte of a word comes from. */
function byteOf(word: Expression, index: number, viewer: Viewer, depth: number): Byte {
  if (index < 0 || index > 3) return ZEROS;
  const { zeros, ones } = factsOf(word, viewer.analysis);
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

function planShuffle(root: Instruction, analysis: Analysis): Plan | undefined {
  const viewer = analysis.at(root);
  const seen = viewer.view(root, 0);
  const words: Expression[] = [];
  let selector = 0;
  for (let index = 0; seen && index < 4; index++) {
    const byte = byteOf(seen, index, viewer, 0);
    if (typeof byte === 'object' && (byte.word === seen || byte.word.kind === 'constant')) return undefined;
    const known = typeof byte === 'object' ? words.findIndex((word) => isSame(word, byte.word)) : 0;
    selector |=
      (typeof byte === 'object' ? 4 * (known < 0 ? words.push(byte.word) - 1 : known) + byte.index : byte) <<
      (8 * index);
  }
  const [low, high = low] = words;
  if (!low || !high || words.length > 2) return undefined;
  return planReplacement(
    root,
    0,
    { expression: i.perm(high, low, selector), flags: 0, repeats: seen && repetitionsOf(seen) },
    analysis,
  );
}

function planStore(store: Instruction, position: number, analysis: Analysis): Plan | undefined {
  const plan = Plan.replacing(store, analysis);
  const data = store.register(position)?.bits === 32 ? plan.viewer.operand(store, position, 32) : undefined;
  const whole = data && beforeShiftDown(data, plan.viewer);
  plan.repeats = data ? repetitionsOf(inlined(data, plan.viewer)) : 1;
  const leaf = whole && new Selector(plan).compute(whole, 'vector');
  return leaf && planHighHalfStore(leaf, plan) ? plan : undefined;
}

function joinsBytes(instruction: Instruction): boolean {
  const { form, hasPlainResult } = decode(instruction);
  const result = form?.unit === 'vector' && hasPlainResult ? form.results[0] : undefined;
  return result?.bits === 32 && (isA(result, i.or) || isA(result, i.perm));
}

export function simplifyByteMoves(editor: Editor): void {
  const { analysis } = editor;
  if (analysis.isGeneric || analysis.hasHiddenExecChanges || analysis.target.generation < 8) return;
  // The last of a tree comes first, and takes the rest with it.
  for (const instruction of analysis.filter((each) => each.opcode.is.stores || joinsBytes(each)).reverse()) {
    const { access } = decode(instruction);
    if (!instruction.block) continue;
    if (!instruction.opcode.is.stores)
      editor.attempt(BYTE_SHUFFLE, instruction, 'cheaper', () => planShuffle(instruction, analysis));
    else if (
      access?.kind === 'store' &&
      access.bytes <= 2 &&
      access.half === undefined &&
      analysis.target.generation >= 9
    )
      editor.attempt(HIGH_HALF_STORE, instruction, 'cheaper', () => planStore(instruction, access.at.data, analysis));
  }
}

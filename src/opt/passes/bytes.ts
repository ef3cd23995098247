/** Code that only moves bytes about: shifts, masks and ors become one v_perm, or a store of the upper half. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { beforeShiftDown, byteOf, inlined } from '../../core/analysis/byte-sources.js';
import type { Instruction } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import { machineForm } from '../../core/isa/machine.js';
import * as i from '../../core/semantics/integer.js';
import { type Expression, isA, isSame } from '../../core/semantics/operation.js';
import type { Opcode } from '../../core/target/opcodes.js';
import type { Rewrite } from '../match/rule.js';
import { fromGeneration, type Step } from '../rewrite/step.js';
import { planHighHalfStore } from '../select/addresses.js';
import { Plan, repetitionsOf } from '../select/plan.js';
import { planReplacement } from '../select/replace.js';
import { Selector } from '../select/selector.js';

const BYTE_SHUFFLE: Rewrite = {
  name: 'byte-shuffle',
  why: 'One v_perm takes any four bytes of two registers, or zeros.',
};
const HIGH_HALF_STORE: Rewrite = {
  name: 'high-half-store',
  why: 'A 16-bit or 8-bit store can take its data from the upper half of a register.',
};

function planShuffle(root: Instruction, analysis: Analysis): Plan | undefined {
  const viewer = analysis.at(root);
  const seen = viewer.view(root, 0);
  const words: Expression[] = [];
  let selector = 0;
  for (let index = 0; seen && index < 4; index++) {
    const byte = byteOf(seen, index, viewer);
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
    { expression: i.perm(high, low, selector), flags: 0, leaving: [root], repeats: seen && repetitionsOf(seen) },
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

const mayMoveBytes = (opcode: Opcode): boolean =>
  opcode.is.stores || [i.or, i.perm].some((family) => isA(machineForm(opcode)?.results[0], family));

function joinsBytes(instruction: Instruction): boolean {
  const { form, hasPlainResult } = decode(instruction);
  return form?.unit === 'vector' && hasPlainResult && form.results[0]?.bits === 32;
}

export const simplifyByteMoves: Step = {
  rewrites: [BYTE_SHUFFLE, HIGH_HALF_STORE],
  needs: [fromGeneration(8)],
  run(editor) {
    const { analysis } = editor;
    // The last of a tree comes first, and takes the rest with it.
    for (const instruction of analysis
      .withOpcode(mayMoveBytes)
      .filter((each) => each.opcode.is.stores || joinsBytes(each))
      .reverse()) {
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
  },
};

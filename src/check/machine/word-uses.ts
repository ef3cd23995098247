/** What an input word stands for, guessed from the instructions that read it. That decides which values it is given. */
import { resolveOperand } from '../../core/analysis/resolve.js';
import type { Instruction, Operand } from '../../core/ir/graph.js';
import { constantOf } from '../../core/isa/constants.js';
import { decode } from '../../core/isa/decode.js';
import * as i from '../../core/semantics/integer.js';
import { isA, nodesOf } from '../../core/semantics/operation.js';
import type { Hint } from './random.js';

/** Where a word has several uses, the first of these decides. */
const PRECEDENCE = ['upperBound', 'pointer', 'double', 'half', 'float', 'upper', 'bound', 'sizes', 'bits'] as const;
const CARRIERS = [i.select, i.add, i.sub, i.addCarry, i.subBorrow, i.smin, i.smax, i.umin, i.umax];
const ANYWHERE = { sees: () => true };

/** A kind of value, or a constant that the word is tested against. */
export type Use = (typeof PRECEDENCE)[number] | number;

export function hintOf(uses: ReadonlySet<Use> = new Set()): Hint {
  const cases = [...uses].filter((use) => typeof use === 'number');
  return PRECEDENCE.find((hint) => uses.has(hint)) ?? (cases.length > 0 ? cases : 'integer');
}

function constantIn(operand: Operand | undefined): number | undefined {
  const leaf = operand?.kind === 'virtual' ? resolveOperand(operand, Math.min(operand.bits, 32), ANYWHERE) : undefined;
  const bits = leaf?.kind === 'constant' ? leaf.value : constantOf(operand, 32);
  return bits === undefined ? undefined : Number(bits);
}

/** Tells `note` how the instruction uses the words of its operands. Returns the positions whose meaning its result keeps. */
export function classifyUses(
  instruction: Instruction,
  note: (position: number, word: number, use: Use) => void,
): number[] {
  const { opcode, operands } = instruction;
  const { form, access, moved, role, traits } = decode(instruction);
  for (const [position, operand] of operands.entries()) {
    if (opcode.is.image && operand.kind === 'physical' && operand.isScalar) note(position, 1, 'pointer');
    if (!form && !moved && opcode.is.valu && traits.givesFloats && position > 0) note(position, 0, 'float');
  }
  if (access) note(access.at.base < 0 ? access.at.vector : access.at.base, 1, 'pointer');
  if (moved > 0 || role === 'readFirstLane' || role === 'resize' || role === 'marker') return [moved || 1];
  const outcome = form?.results[0] ?? form?.condition;
  const slots =
    form?.slots.flatMap((slot) => (typeof slot.source === 'number' ? { ...slot, at: slot.source } : [])) ?? [];
  const constant = slots.map(({ at }) => constantIn(operands[at])).find((each) => each !== undefined);
  const [isTest, isMasking] = [outcome?.bits === 1, isA(outcome, i.and)];
  const isOrdering = isTest && !isA(outcome, i.eq) && !isA(outcome, i.ne);
  const isScalar = opcode.is.salu || instruction.result()?.bank === 'sgpr';
  for (const { at, isFloat, variable } of slots) {
    if (isFloat && !isA(outcome, i.select)) {
      const isDouble = variable.bits === 64 && !traits.isPairwise;
      const use = variable.bits === (traits.isPairwise ? 32 : 16) ? 'half' : 'float';
      for (const word of isDouble ? [1] : [0, 1]) note(at, word, isDouble ? 'double' : use);
      continue;
    }
    if (variable.bits === 64) note(at, 1, isOrdering ? 'upperBound' : 'upper');
    if (isA(outcome, i.addCarry) || isA(outcome, i.subBorrow)) note(at, 0, 'upper');
    if (isScalar && constant === (isMasking ? 0xffff : isA(outcome, i.lshr) ? 16 : -1)) note(at, 0, 'sizes');
    // A bit that is picked out of a loaded word is mostly a filter, with the rest of the code behind it.
    if (isMasking && opcode.is.valu && (constant === undefined || constant === 1)) note(at, 0, 'bits');
    if (constant === undefined) {
      if (isOrdering) note(at, 0, 'bound');
    } else if (outcome && (isTest || (isMasking && isScalar))) {
      const isBitTest = nodesOf(outcome).some((each) => isA(each, i.lshr));
      const value = isMasking ? constant & -constant : isBitTest ? 1 << constant : constant;
      for (const each of [value, value === 0 ? 1 : 0]) note(at, 0, each);
    }
  }
  const carries = CARRIERS.some((family) => isA(outcome, family)) || (isMasking && constant !== undefined);
  // Of `a * b + c` and `(a << b) + c`, only the last source is passed on.
  const isNested = outcome?.kind === 'node' && outcome.args.some(({ kind }) => kind === 'node') && slots.length === 3;
  const passed = slots.filter(({ variable }) => variable.bits > 1).map(({ at }) => at);
  return carries ? passed.slice(isNested ? -1 : 0) : [];
}

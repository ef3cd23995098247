/** Emits the one instruction of a form whose pattern has matched, after whatever its sources need. */

import type { Leaf } from '../../core/analysis/resolve.js';
import { conditionOf } from '../../core/analysis/scc.js';
import { isUniform } from '../../core/analysis/uniformity.js';
import { physical } from '../../core/ir/fixed-operands.js';
import { DEF, EARLY_CLOBBER, flagBits } from '../../core/ir/flags.js';
import { Value } from '../../core/ir/graph.js';
import { definition } from '../../core/ir/operand.js';
import { operandsFor } from '../../core/isa/encode.js';
import {
  isPlainSource,
  type Modifiers,
  PLAIN,
  PLAIN_SOURCE,
  type SourceModifiers,
} from '../../core/isa/encodings/modifiers.js';
import { type Bindings, type Expression, isSame, type Slice } from '../../core/semantics/operation.js';
import { type OperandShape, perOpcode } from '../../core/target/opcodes.js';
import type { Candidate } from './candidates.js';
import type { Computing } from './computing.js';
import { peel } from './peel.js';
import type { Plan } from './plan.js';
import { classWithin, inRegister, operandIn, whole } from './registers.js';
import { placeSources, type Source } from './sources.js';

const LONGEST_SHIFT_IN_ADD = 4;

const traitsOf = perOpcode(({ name, reads, writes }) => ({
  isAccumulating: /^V_F?MAC/.test(name),
  isDivisionScale: name.startsWith('V_DIV_SCALE'),
  isWideShiftAdd: name.startsWith('V_LSHL_ADD_U64'),
  readsMode: reads.includes('mode'),
  writesScc: writes.includes('scc'),
}));

/** v_div_scale wants its first source to be the very register that one of the others is. */
function repeatRegister(sources: readonly Source[], plan: Plan): boolean {
  const placed: [Leaf, Slice][] = [];
  for (const source of sources) {
    const { leaf } = source;
    let register = placed.find(([earlier]) => isSame(earlier, leaf))?.[1];
    const value = register ? undefined : inRegister(leaf, plan.target.vectorClass(leaf.bits), plan);
    register ??= value && whole(value);
    if (!register) return false;
    placed.push([leaf, register]);
    source.leaf = register;
  }
  return placed.length > new Set(placed.map(([, register]) => register)).size;
}

function setImplicit(register: 'scc' | 'vcc', expression: Expression, selector: Computing): boolean {
  const { plan } = selector;
  if (register === 'scc') return isUniform(expression, plan.viewer) && selector.scc.set(expression);
  // VCC is not tracked, so only code that the selector wrote from the start is known to leave it free.
  const leaf = plan.analysis.fn.traits.needsSelection ? selector.computeMask(expression) : undefined;
  const mask = leaf && operandIn(leaf, plan.target.maskClass, plan);
  const vcc = physical(plan.target.waveSize === 32 ? 'vcc_lo' : 'vcc', DEF);
  return mask !== undefined && Boolean(plan.emit('COPY', [vcc], [mask]));
}

/** Computes the explicit sources, and notes in `modifiers` what the encoding can do for them. */
function computeSources(
  { form }: Candidate,
  bindings: Bindings,
  modifiers: SourceModifiers[],
  selector: Computing,
): Source[] | undefined {
  const { opcode } = form;
  const sources: Source[] = [];
  for (const slot of form.slots) {
    const { variable, source: position, index } = slot;
    if (typeof position !== 'number') continue;
    const { rest, peeled } = peel(
      bindings.get(variable) as Expression,
      slot,
      opcode,
      selector.plan.analysis.fn.traits.release,
    );
    if (peeled !== PLAIN_SOURCE) modifiers[index] = peeled;
    // Where the tied source needs a move, the untied opcode does as well or better.
    const isTied = form.unit === 'vector' && (opcode.operands[position] as OperandShape).tiedTo >= 0;
    if (isTied && isUniform(rest, selector.plan.viewer)) return undefined;
    const leaf =
      variable.bits === 1
        ? selector.computeMask(rest)
        : selector.compute(rest, form.unit === 'scalar' ? 'scalar' : 'either');
    if (!leaf || (peeled.part && leaf.kind === 'constant')) return undefined;
    sources.push({ position, leaf });
  }
  return sources;
}

export function emitForm(
  candidate: Candidate,
  bindings: Bindings,
  ofResult: Modifiers,
  selector: Computing,
): Leaf | undefined {
  const { plan } = selector;
  const { form, pattern } = candidate;
  const { opcode } = form;
  const traits = traitsOf(opcode);
  const modifiers = [PLAIN_SOURCE, PLAIN_SOURCE, PLAIN_SOURCE];
  const sources = computeSources(candidate, bindings, modifiers, selector);
  const isPlain = ofResult === PLAIN && modifiers.every(isPlainSource);
  // With a modifier, a multiply-add gains nothing from being tied.
  if (candidate.isForParts && !modifiers.some(({ part }) => part)) return undefined;
  if (!sources || (!isPlain && traits.isAccumulating)) return undefined;
  const operands = operandsFor(opcode, isPlain ? PLAIN : { ...ofResult, sources: modifiers });
  if (!operands || (traits.isDivisionScale && !repeatRegister(sources, plan))) return undefined;
  const count = traits.isWideShiftAdd ? sources[1]?.leaf : undefined;
  if (count && !(count.kind === 'constant' && count.value <= LONGEST_SHIFT_IN_ADD)) return undefined;
  if (!placeSources(opcode, operands, sources, plan)) return undefined;
  for (const { source, variable } of form.slots)
    if (typeof source !== 'number' && !setImplicit(source, bindings.get(variable) as Expression, selector))
      return undefined;
  if (traits.writesScc && !selector.scc.mayClobber()) return undefined;

  for (let position = 0; position < opcode.defs; position++) {
    const shape = opcode.operands[position] as OperandShape;
    const expected = plan.target.classOf(shape);
    const chosen = expected && classWithin(expected, expected.bank === 'sgpr' ? 'sgpr' : 'vgpr', plan);
    if (!chosen) return undefined;
    operands[position] = definition(Value.fresh(chosen.name), shape.earlyClobber ? EARLY_CLOBBER : 0);
  }
  // Generic code has opcodes of its own for operations whose exceptions count, and none of them has a meaning.
  const quiet = opcode.is.raises && plan.analysis.isGeneric ? flagBits('nofpexcept') : 0;
  const instruction = plan.emitOperands(opcode, operands, opcode.defs, traits.readsMode ? plan.flags | quiet : 0);
  let wanted: Slice | undefined;
  for (let position = 0; position < form.outputs.length; position++) {
    const output = form.outputs[position]?.expression;
    if (!output) continue;
    const result = whole(instruction.result(position) ?? conditionOf(instruction), output.bits);
    if (ofResult === PLAIN) selector.remember(output, bindings, result);
    if (output === pattern) wanted = result;
  }
  return wanted;
}

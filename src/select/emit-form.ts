/** Emits the one instruction of a form whose pattern has matched, after whatever its sources need. */

import type { Leaf } from '../analysis/resolve.js';
import { conditionOf } from '../analysis/scc.js';
import { isUniform } from '../analysis/uniformity.js';
import { flagBits } from '../ir/instruction.js';
import { DEF, definition, EARLY_CLOBBER, immediate, type Operand, physical } from '../ir/operand.js';
import { ABSOLUTE, HIGH_LANE_FROM_HIGH, NEGATE } from '../isa/form.js';
import { fabs, fneg } from '../semantics/float.js';
import { type Bindings, type Expression, isA, isSame, type Slice } from '../semantics/operation.js';
import { type OperandShape, perOpcode } from '../target/opcodes.js';
import type { Candidate } from './candidates.js';
import type { Cursor } from './cursor.js';
import { classWithin, inRegister, operandIn, whole } from './registers.js';
import type { Selector } from './selector.js';
import { placeSources, type Source } from './sources.js';

const ZERO = immediate(0);
const LONGEST_SHIFT_IN_ADD = 4;

const traitsOf = perOpcode(({ name, reads, writes, operands }) => ({
  isAccumulating: /^V_F?MAC/.test(name),
  isDivisionScale: name.startsWith('V_DIV_SCALE'),
  isWideShiftAdd: name.startsWith('V_LSHL_ADD_U64'),
  readsMode: reads.includes('mode'),
  writesScc: writes.includes('scc'),
  zeros: operands.map((): Operand => ZERO),
}));

/** v_div_scale wants its first source to be the very register that one of the others is. */
function shareRegisters(sources: readonly Source[], cursor: Cursor): boolean {
  const placed: [Leaf, Slice][] = [];
  for (const source of sources) {
    const { leaf } = source;
    let register = placed.find(([earlier]) => isSame(earlier, leaf))?.[1];
    const value = register ? undefined : inRegister(leaf, cursor.target.vectorClass(leaf.bits), cursor);
    register ??= value && whole(value);
    if (!register) return false;
    placed.push([leaf, register]);
    source.leaf = register;
  }
  return placed.length > new Set(placed.map(([, register]) => register)).size;
}

function setImplicit(register: 'scc' | 'vcc', expression: Expression, selector: Selector): boolean {
  const { cursor } = selector;
  if (register === 'scc') return isUniform(expression, cursor.viewer) && selector.scc.set(expression);
  // VCC is not tracked, so only code that the selector wrote from the start is known to leave it free.
  const leaf = cursor.editor.fn.traits.needsSelection ? selector.computeMask(expression) : undefined;
  const mask = leaf && operandIn(leaf, cursor.target.maskClass, cursor);
  const vcc = physical(cursor.target.waveSize === 32 ? 'vcc_lo' : 'vcc', DEF);
  return mask !== undefined && Boolean(cursor.emit('COPY', [vcc], [mask]));
}

/** Computes the explicit sources, and puts their modifiers into `operands`. */
function computeSources(
  { form }: Candidate,
  bindings: Bindings,
  operands: Operand[],
  selector: Selector,
): Source[] | undefined {
  const { opcode } = form;
  // v_div_scale has the bits of the absolute-value modifiers in use for its second result.
  const takesAbsolute = opcode.defs === 1;
  const sources: Source[] = [];
  for (const { variable, source: position, modifiers: modifiersAt, isFloat } of form.slots) {
    if (typeof position !== 'number') continue;
    let expression = bindings.get(variable) as Expression;
    let modifiers = opcode.is.packed ? HIGH_LANE_FROM_HIGH : 0;
    const takesSign = modifiersAt >= 0 && isFloat && !opcode.is.packed;
    while (takesSign && (isA(expression, fneg) || (takesAbsolute && isA(expression, fabs)))) {
      if (expression.operation.family === fabs) modifiers |= ABSOLUTE;
      else if (!(modifiers & ABSOLUTE)) modifiers ^= NEGATE;
      expression = expression.args[0] as Expression;
    }
    // Where the tied source needs a move or a modifier is set, the untied opcode does as well or better.
    const isTied = form.unit === 'vector' && (opcode.operands[position] as OperandShape).tiedTo >= 0;
    if ((isTied && isUniform(expression, selector.cursor.viewer)) || (modifiers && traitsOf(opcode).isAccumulating))
      return undefined;
    const leaf =
      variable.bits === 1
        ? selector.computeMask(expression)
        : selector.compute(expression, form.unit === 'scalar' ? 'scalar' : 'either');
    if (!leaf) return undefined;
    sources.push({ position, leaf });
    if (modifiers && modifiersAt >= 0) operands[modifiersAt] = immediate(modifiers);
  }
  return sources;
}

export function emitForm(
  candidate: Candidate,
  bindings: Bindings,
  isClamped: boolean,
  selector: Selector,
): Leaf | undefined {
  const { cursor } = selector;
  const { form, pattern } = candidate;
  const { opcode } = form;
  const traits = traitsOf(opcode);
  if (isClamped && traits.isAccumulating) return undefined;
  const operands = traits.zeros.slice();
  if (isClamped) operands[form.clamp] = immediate(1);
  const sources = computeSources(candidate, bindings, operands, selector);
  if (!sources || (traits.isDivisionScale && !shareRegisters(sources, cursor))) return undefined;
  const count = traits.isWideShiftAdd ? sources[1]?.leaf : undefined;
  if (count && !(count.kind === 'constant' && count.value <= LONGEST_SHIFT_IN_ADD)) return undefined;
  if (!placeSources(opcode, operands, sources, cursor)) return undefined;
  for (const { source, variable } of form.slots)
    if (typeof source !== 'number' && !setImplicit(source, bindings.get(variable) as Expression, selector))
      return undefined;
  if (traits.writesScc && !selector.scc.mayClobber()) return undefined;

  for (let position = 0; position < opcode.defs; position++) {
    const shape = opcode.operands[position] as OperandShape;
    const expected = cursor.target.classOf(shape);
    const chosen = expected && classWithin(expected, expected.bank === 'sgpr' ? 'sgpr' : 'vgpr', cursor);
    if (!chosen) return undefined;
    operands[position] = definition(cursor.editor.fn.newValue(chosen.name), shape.earlyClobber ? EARLY_CLOBBER : 0);
  }
  // Generic code has opcodes of its own for operations whose exceptions count, and none of them has a meaning.
  const quiet = opcode.is.raises && cursor.editor.analysis.isGeneric ? flagBits('nofpexcept') : 0;
  const instruction = cursor.emitOperands(opcode, operands, opcode.defs, traits.readsMode ? cursor.flags | quiet : 0);
  let wanted: Slice | undefined;
  for (let position = 0; position < form.outputs.length; position++) {
    const output = form.outputs[position]?.expression;
    if (!output) continue;
    const result = whole(instruction.result(position) ?? conditionOf(instruction), output.bits);
    if (!isClamped) selector.remember(output, bindings, result);
    if (output === pattern) wanted = result;
  }
  return wanted;
}

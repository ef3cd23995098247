/** Emits the mixed-precision multiply-adds, each source of which is an f32 or an f16 in either half of a register. */

import type { Leaf } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import { UNDEF } from '../../core/ir/flags.js';
import { type Instruction, type Operand, Value } from '../../core/ir/graph.js';
import { definition, use } from '../../core/ir/operand.js';
import { decode } from '../../core/isa/decode.js';
import { operandsFor } from '../../core/isa/encode.js';
import { PLAIN, PLAIN_SOURCE, type SourceModifiers } from '../../core/isa/encodings/modifiers.js';
import { fabs, floatConstant, fneg } from '../../core/semantics/float.js';
import { toF32 } from '../../core/semantics/float-functions.js';
import {
  constant,
  type Expression,
  isA,
  isConstant,
  type Node,
  type Slice,
  slice,
} from '../../core/semantics/operation.js';
import { named, opcodeNamed } from '../../core/target/opcodes.js';
import { classNamed } from '../../core/target/registers.js';
import { asPart } from './peel.js';
import type { Plan } from './plan.js';
import { emitTuple, operandIn, whole } from './registers.js';
import { placeSources } from './sources.js';

/** The inline constants that are exact in both widths, from their f32 to their f16. */
const INLINE_HALVES = new Map(
  [0.5, 1, 2, 4, -0.5, -1, -2, -4].map((number) => [floatConstant(number, 32).value, floatConstant(number, 16)]),
);

const isInlineHalf = (leaf: Leaf): boolean =>
  [...INLINE_HALVES.values()].some(({ value }) => isConstant(leaf, Number(value)));

const half = (offset: number) => ({ offset, bits: 16, isSigned: false });

const isHalfRegister = ({ value }: Slice): boolean => value.className === 'vgpr_16';

/** The word that an f16 is a half of, and which half. */
function placeOf(source: Expression, viewer: Viewer): { word: Expression; offset: number } | undefined {
  if (source.kind === 'constant') return { word: constant(source.value, 32), offset: 0 };
  const isInWord = source.kind === 'slice' && source.value.bits >= 32;
  const offset = isInWord ? source.offset % 32 : 0;
  const word = isInWord ? slice(source.value, source.offset - offset, 32) : source;
  const picked = offset === 0 ? asPart((isInWord && viewer.expand(word as Slice)) || word) : undefined;
  if (picked?.part.bits === 16) return { word: picked.whole, offset: picked.part.offset };
  return isInWord || (source.kind === 'slice' && isHalfRegister(source)) ? { word, offset } : undefined;
}

/** A mix names only whole registers. The allocator puts a 16-bit one in the lower half, as for llc's own mixes. */
function inWord(leaf: Leaf, plan: Plan): Leaf {
  if (leaf.kind === 'constant' || !isHalfRegister(leaf)) return leaf;
  const [nothing, word] = [Value.fresh('vgpr_16'), Value.fresh('vgpr_32')];
  plan.emit('IMPLICIT_DEF', [nothing], []);
  emitTuple(word, [use(leaf.value), use(nothing)], plan);
  return whole(word);
}

function sourceFor(term: Expression, viewer: Viewer): { leaf: Leaf; modifiers: SourceModifiers } | undefined {
  let [rest, modifiers] = [term, PLAIN_SOURCE];
  for (;;) {
    const asHalf = rest.kind === 'constant' && rest.bits === 32 ? INLINE_HALVES.get(rest.value) : undefined;
    if (asHalf) rest = toF32(asHalf);
    const widening = !modifiers.isWidened && viewer.as(rest, toF32.at(16));
    if (isA(rest, fabs)) modifiers = { ...modifiers, absolute: true };
    else if (isA(rest, fneg))
      modifiers = { ...modifiers, negate: modifiers.absolute ? modifiers.negate : !modifiers.negate };
    else if (widening && placeOf(bare(widening.args[0] as Expression), viewer))
      modifiers = { ...modifiers, isWidened: true };
    else break;
    rest = (widening || (rest as Node)).args[0] as Expression;
  }
  const { word, offset } = modifiers.isWidened ? (placeOf(rest, viewer) ?? {}) : { word: rest, offset: undefined };
  if (word?.kind !== 'slice' && word?.kind !== 'constant') return undefined;
  return { leaf: word, modifiers: { ...modifiers, part: offset === undefined ? undefined : half(offset) } };
}

const bare = (term: Expression): Expression =>
  isA(term, fneg) || isA(term, fabs) ? bare(term.args[0] as Expression) : term;

/** `terms` are two factors and an addend. `rest` holds the half of the result's register that the opcode keeps. */
function emit(name: string, terms: readonly Expression[], plan: Plan, rest?: Operand): Slice | undefined {
  const opcode = opcodeNamed(name);
  const sources = terms.flatMap((term) => sourceFor(term, plan.viewer) ?? []);
  const destination = rest && { ...half(name.includes('HI') ? 16 : 0), keepsRest: true };
  const operands =
    sources.length === terms.length && plan.target.has('fma-mix-insts')
      ? operandsFor(opcode, { ...PLAIN, sources: sources.map(({ modifiers }) => modifiers), destination })
      : undefined;
  if (!operands) return undefined;
  const placed = sources.flatMap(({ leaf, modifiers }, index) => {
    const position = opcode.indexOf(`src${index}`);
    // An inline constant is an f16 in a source that is read as one, which is how MIR spells it. Only 0 is both.
    const isInPlace = isConstant(leaf, 0) || (modifiers.isWidened && isInlineHalf(leaf));
    if (isInPlace && leaf.kind === 'constant') operands[position] = immediate(Number(leaf.value));
    return isInPlace ? [] : { leaf: inWord(leaf, plan), position };
  });
  if (!placeSources(opcode, operands, placed, plan)) return undefined;
  if (rest) operands[opcode.indexOf('vdst_in')] = rest;
  const result = Value.fresh(name.endsWith('_t16') ? 'vgpr_16' : 'vgpr_32');
  plan.emitOperands(opcode, operands.with(0, definition(result)), 1, plan.flags);
  return whole(result);
}

export const emitMix = (terms: readonly Expression[], plan: Plan): Slice | undefined =>
  emit('V_FMA_MIX_F32', terms, plan);

/** The result is rounded to an f16, and put above `lowHalf`. */
export function emitHighMix(terms: readonly Expression[], lowHalf: Leaf, plan: Plan): Slice | undefined {
  const kept = operandIn(lowHalf, classNamed('vgpr_32'), plan);
  return kept && emit('V_FMA_MIXHI_F16', terms, plan, kept);
}

/** The result is rounded to an f16. */
export function emitHalfMix(terms: readonly Expression[], plan: Plan): Slice | undefined {
  if (plan.target.isTrue16)
    return plan.analysis.fn.mayWrite(opcodeNamed('V_FMA_MIX_F16_t16'))
      ? emit('V_FMA_MIX_F16_t16', terms, plan)
      : undefined;
  const nothing = Value.fresh('vgpr_32');
  plan.emit('IMPLICIT_DEF', [nothing], []);
  const word = emit('V_FMA_MIXLO_F16', terms, plan, use(nothing));
  return word && whole(word.value, 16);
}

export const roundsMixToHalf = named(/^V_FMA_MIX(LO_F16|HI_F16|_F16_t16)$/);

/** Such an instruction again, now reading the f16s that have been widened for it. */
export function emitHalfMixAgain(old: Instruction, plan: Plan): Slice | undefined {
  const terms = decode(old).modifiers?.clamp ? undefined : plan.viewer.sourcesOf(old);
  const rest = old.register(old.opcode.indexOf('vdst_in'));
  return terms && emit(old.opcode.name, terms, plan, rest?.clone(rest.flags & UNDEF));
}

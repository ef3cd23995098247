/** Emits the mixed-precision multiply-adds, each source of which is an f32 or an f16 in either half of a register. */
import type { Leaf } from '../analysis/resolve.js';
import type { Viewer } from '../analysis/view.js';
import { definition } from '../ir/operand.js';
import { Value } from '../ir/value.js';
import { operandsFor } from '../isa/encode.js';
import { PLAIN, PLAIN_SOURCE, type SourceModifiers } from '../isa/encodings/modifiers.js';
import { fabs, fneg } from '../semantics/float.js';
import { toF32 } from '../semantics/float-functions.js';
import { constant, type Expression, isA, isConstant, type Node, type Slice, slice } from '../semantics/operation.js';
import { opcodeNamed } from '../target/opcodes.js';
import { classNamed } from '../target/registers.js';
import { asPart } from './peel.js';
import type { Plan } from './plan.js';
import { operandIn, whole } from './registers.js';
import { placeSources } from './sources.js';

const half = (offset: number) => ({ offset, bits: 16, isSigned: false });

/** The word that an f16 is a half of, and which half. */
function placeOf(source: Expression, viewer: Viewer): { word: Expression; offset: number } | undefined {
  if (source.kind === 'constant') return { word: constant(source.value, 32), offset: 0 };
  const isInWord = source.kind === 'slice' && source.value.bits >= 32;
  const offset = isInWord ? source.offset % 32 : 0;
  const word = isInWord ? slice(source.value, source.offset - offset, 32) : source;
  const picked = offset === 0 ? asPart((isInWord && viewer.expand(word as Slice)) || word) : undefined;
  if (picked?.part.bits === 16) return { word: picked.whole, offset: picked.part.offset };
  return isInWord ? { word, offset } : undefined;
}

function sourceFor(term: Expression, viewer: Viewer): { leaf: Leaf; modifiers: SourceModifiers } | undefined {
  let [rest, modifiers] = [term, PLAIN_SOURCE];
  for (;;) {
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

/** `terms` are two factors and an addend. With `lowHalf`, the result is rounded to an f16 and put above that. */
export function emitMix(terms: readonly Expression[], plan: Plan, lowHalf?: Leaf): Slice | undefined {
  const opcode = opcodeNamed(lowHalf ? 'V_FMA_MIXHI_F16' : 'V_FMA_MIX_F32');
  const sources = terms.flatMap((term) => sourceFor(term, plan.viewer) ?? []);
  const destination = lowHalf && { ...half(16), keepsRest: true };
  const operands =
    sources.length === terms.length && plan.target.encodes(opcode)
      ? operandsFor(opcode, { ...PLAIN, sources: sources.map(({ modifiers }) => modifiers), destination })
      : undefined;
  // Of the inline constants, only 0 is the same as an f16 and as an f32. The operands start as that.
  const placed = sources.flatMap(({ leaf }, index) =>
    isConstant(leaf, 0) ? [] : { leaf, position: opcode.indexOf(`src${index}`) },
  );
  if (!operands || !placeSources(opcode, operands, placed, plan)) return undefined;
  const kept = lowHalf && operandIn(lowHalf, classNamed('vgpr_32'), plan);
  if (lowHalf && !kept) return undefined;
  if (kept) operands[opcode.indexOf('vdst_in')] = kept;
  const result = Value.fresh('vgpr_32');
  plan.emitOperands(opcode, operands.with(0, definition(result)), 1, plan.flags);
  return whole(result);
}

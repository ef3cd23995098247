/** Takes the operations off a source or a result that its instruction's modifiers can do for nothing. */

import type { Viewer } from '../../core/analysis/view.js';
import { encode } from '../../core/isa/encode.js';
import {
  type Modifiers,
  type Part,
  PLAIN,
  PLAIN_SOURCE,
  type SourceModifiers,
} from '../../core/isa/encodings/modifiers.js';
import type { Slot } from '../../core/isa/form.js';
import { clamp, fabs, fneg, outputScale } from '../../core/semantics/float.js';
import { toNumber } from '../../core/semantics/ieee.js';
import * as i from '../../core/semantics/integer.js';
import { type Expression, isA, type Node, slice } from '../../core/semantics/operation.js';
import type { Opcode } from '../../core/target/opcodes.js';
import type { Release } from '../../core/target/releases.js';

function takes(opcode: Opcode, index: number, modifiers: SourceModifiers): boolean {
  const sources = [0, 1, 2].map((each) => (each === index ? modifiers : PLAIN_SOURCE));
  return index >= 0 && encode(opcode, { ...PLAIN, sources }) !== undefined;
}

function fieldOf({ operation: { family }, args, bits }: Expression & { kind: 'node' }): Part | undefined {
  const [first, second] = args.slice(1).map((arg) => (arg.kind === 'constant' ? Number(arg.value) : Number.NaN)) as [
    number,
    number,
  ];
  if (family === i.ubfe || family === i.sbfe) return { offset: first, bits: second, isSigned: family === i.sbfe };
  if (family === i.lshr || family === i.ashr) return { offset: first, bits: bits - first, isSigned: family === i.ashr };
  return family === i.and ? { offset: 0, bits: Math.log2(first + 1), isSigned: false } : undefined;
}

/** The expression as a byte or a word of a 32-bit register. */
export function asPart(expression: Expression): { whole: Expression; part: Part } | undefined {
  const node = isA(expression, i.low16) ? expression.args[0] : expression;
  if (node?.kind !== 'node' || node.bits > 32) return undefined;
  const [source, mask] = node.args as [Expression, Expression];
  if (isA(node, i.and) && source.kind === 'constant')
    return mask.kind === 'constant' ? undefined : asPart(i.and(mask, source));
  const part = fieldOf(node);
  if (
    !part ||
    (part.bits !== 8 && part.bits !== 16) ||
    part.offset % part.bits !== 0 ||
    part.offset + part.bits > node.bits
  )
    return undefined;
  const isInWord = source.kind === 'slice' && source.offset % 32 === 0 && source.value.bits >= 32;
  const whole = source.bits === 32 ? source : isInWord ? slice(source.value, source.offset, 32) : undefined;
  // Sign and zero extension are the same where nothing above the part is read.
  return whole && { whole, part: part.bits === expression.bits ? { ...part, isSigned: false } : part };
}

/** Whether the expression is such a part, its sign aside. */
export const hasPart = (expression: Expression | undefined): boolean =>
  expression?.kind === 'node' &&
  (isA(expression, fneg) || isA(expression, fabs) ? hasPart(expression.args[0]) : asPart(expression) !== undefined);

export interface Peeled {
  readonly rest: Expression;
  readonly peeled: SourceModifiers;
}

export function peel(source: Expression, { index, isFloat }: Slot, opcode: Opcode, release?: Release): Peeled {
  let [rest, peeled] = [source, PLAIN_SOURCE];
  while (isFloat && (isA(rest, fneg) || isA(rest, fabs))) {
    const isAbsolute = rest.operation.family === fabs;
    const next = isAbsolute
      ? { ...peeled, absolute: true }
      : { ...peeled, negate: peeled.absolute ? peeled.negate : !peeled.negate };
    if (!takes(opcode, index, next)) break;
    [rest, peeled] = [rest.args[0] as Expression, next];
  }
  const { whole, part } = (rest.kind === 'node' && asPart(rest)) || {};
  const isTaken =
    whole && (release?.hasSignExtensionBit || !part?.isSigned) && takes(opcode, index, { ...peeled, part });
  return isTaken ? { rest: whole, peeled: { ...peeled, part } } : { rest, peeled };
}

const CLAMPED = { ...PLAIN, clamp: true };

/** The operation under a node's clamp or scale. To be scaled, a value that is already in a register is computed again. */
export function peelResult(node: Node, viewer: Viewer): { root: Node; modifiers: Modifiers } {
  const [inner, factor] = node.args;
  const { family } = node.operation;
  if (family === clamp && inner?.kind === 'node') return { root: inner, modifiers: CLAMPED };
  const scaled = family === outputScale && (inner?.kind === 'slice' ? viewer.expand(inner) : inner);
  return scaled && scaled.kind === 'node' && factor?.kind === 'constant'
    ? { root: scaled, modifiers: { ...PLAIN, scale: toNumber(factor.value, factor.bits) } }
    : { root: node, modifiers: PLAIN };
}

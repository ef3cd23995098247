/** A rule is data. The matcher, the proof, the counter, the switch and the reference entry all derive from it. */

import type { FloatMode } from '../../core/ir/function.js';
import {
  describe,
  type Expression,
  isSame,
  type Node,
  type Variable,
  variable,
} from '../../core/semantics/operation.js';
import type { Liberty, PromiseFlag } from '../../core/semantics/promises.js';

export const MODE_SETTINGS = {
  'IEEE mode is off': ({ ieee }: FloatMode): boolean => !ieee,
  'f32 denormals are kept': ({ f32Denormals }: FloatMode): boolean => f32Denormals.input && f32Denormals.output,
  'output modifiers work': ({ ieee, f32Denormals }: FloatMode): boolean =>
    !ieee && !f32Denormals.input && !f32Denormals.output,
  'f16 denormals are kept': ({ otherDenormals }: FloatMode): boolean => otherDenormals.input && otherDenormals.output,
  'clamp turns NaN into 0': ({ dx10Clamp }: FloatMode): boolean => dx10Clamp,
};

export type Guard =
  /** Constants and known bits show that the boolean expression is true. */
  | { readonly kind: 'provably'; readonly condition: Expression }
  | { readonly kind: 'flag'; readonly node: Node; readonly flag: PromiseFlag | Liberty }
  /** The value is no signaling NaN, and no denormal that the mode would flush. */
  | { readonly kind: 'canonical'; readonly value: Variable }
  /** The f32 is NaN, or not below the constant. */
  | { readonly kind: 'atLeast'; readonly value: Variable; readonly bound: Variable }
  /** As a signed number, the word fits so many bits. */
  | { readonly kind: 'fitsSigned'; readonly value: Expression; readonly bits: number }
  | { readonly kind: 'mode'; readonly setting: keyof typeof MODE_SETTINGS }
  | { readonly kind: 'anyOf'; readonly guards: readonly Guard[] }
  // These choose where a rule is worthwhile, or where its operations mean what the model says.
  | { readonly kind: 'oneUse'; readonly node: Node }
  | { readonly kind: 'result'; readonly bank: 'vector' | 'scalar' }
  | { readonly kind: 'level'; readonly level: 'generic' | 'selected' }
  | { readonly kind: 'generation'; readonly least: number };

export const provably = (condition: Expression): Guard => ({ kind: 'provably', condition });
export const flagged = (node: Node, flag: PromiseFlag | Liberty): Guard => ({ kind: 'flag', node, flag });
export const canonical = (value: Variable): Guard => ({ kind: 'canonical', value });
export const atLeast = (value: Variable, bound: Variable): Guard => ({ kind: 'atLeast', value, bound });
export const fitsSigned = (value: Expression, bits: number): Guard => ({ kind: 'fitsSigned', value, bits });
export const ieeeOff: Guard = { kind: 'mode', setting: 'IEEE mode is off' };
export const denormalsKept: Guard = { kind: 'mode', setting: 'f32 denormals are kept' };
export const halfDenormalsKept: Guard = { kind: 'mode', setting: 'f16 denormals are kept' };
export const outputModifiersWork: Guard = { kind: 'mode', setting: 'output modifiers work' };
export const dx10Clamp: Guard = { kind: 'mode', setting: 'clamp turns NaN into 0' };
export const anyOf = (...guards: Guard[]): Guard => ({ kind: 'anyOf', guards });
export const oneUse = (node: Node): Guard => ({ kind: 'oneUse', node });
export const vectorResult: Guard = { kind: 'result', bank: 'vector' };
export const scalarResult: Guard = { kind: 'result', bank: 'scalar' };
export const onGeneric: Guard = { kind: 'level', level: 'generic' };
export const onSelected: Guard = { kind: 'level', level: 'selected' };
export const fromGeneration = (least: number): Guard => ({ kind: 'generation', least });

/** A rewrite with a name of its own, whether a pattern or a function carries it out. */
export interface Rewrite {
  readonly name: string;
  readonly why: string;
  /** It may change a float result, as this flag in the code allows. */
  readonly liberty?: Liberty;
}

/** `from` may become `to` wherever all of `when` hold. The selector and the editor decide whether that is legal and worthwhile. */
export interface Rule extends Rewrite {
  readonly from: Node;
  readonly to: Expression;
  readonly when: readonly Guard[];
}

export type Identity = readonly [from: Node, to: Expression, ...when: Guard[]];

/** Rules that have one reason, by name. `guards` apply to each. Where several match, the first wins. */
export const rules = (why: string, identities: Record<string, Identity>, ...guards: Guard[]): Rule[] =>
  Object.entries(identities).map(([name, [from, to, ...when]]) => ({
    name,
    why,
    from,
    to,
    when: [...guards, ...when],
  }));

export const taking = (liberty: Liberty, some: readonly Rule[]): Rule[] => some.map((rule) => ({ ...rule, liberty }));

/** Its two sides are one term: it only asks the selector for better code, and there is nothing to prove. */
export const isReselection = ({ from, to }: Rule): boolean => isSame(from, to);

export const isRule = (rewrite: Rewrite): rewrite is Rule => 'from' in rewrite;

/** Pattern variables of one width. Upper-case ones match constants only. */
export function variables<const Names extends readonly string[]>(
  bits: number,
  ...names: Names
): { [Index in keyof Names]: Variable } {
  return names.map((name) => variable(name, bits, /^[A-Z]/.test(name))) as { [Index in keyof Names]: Variable };
}

export function describeGuard(guard: Guard): string {
  switch (guard.kind) {
    case 'provably':
      return `provably ${describe(guard.condition)}`;
    case 'flag':
      return `${describe(guard.node)} is ${guard.flag}`;
    case 'canonical':
      return `${guard.value.name} is canonical`;
    case 'atLeast':
      return `${guard.value.name} is never below ${guard.bound.name}`;
    case 'fitsSigned':
      return `${describe(guard.value)} fits ${guard.bits} signed bits`;
    case 'mode':
      return guard.setting;
    case 'anyOf':
      return guard.guards.map(describeGuard).join(' or ');
    case 'oneUse':
      return `${describe(guard.node)} has one use`;
    case 'result':
      return `the result is ${guard.bank}`;
    case 'level':
      return `the code is ${guard.level}`;
    case 'generation':
      return `gfx${guard.least} or later`;
  }
}

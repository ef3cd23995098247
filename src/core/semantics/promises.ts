/** What instruction flags promise. Proofs assume it; the interpreter sets aside inputs that break it. */
import { isNaNTerm } from './float.js';
import * as i from './integer.js';
import { type Context, type Node, termOf } from './operation.js';
import * as t from './term.js';

export const PROMISE_FLAGS = ['nuw', 'nsw', 'disjoint', 'nnan'] as const;
export type PromiseFlag = (typeof PROMISE_FLAGS)[number];

/** These flags promise nothing. They allow another result: one rounding fewer, the other zero, an approximation. */
export const LIBERTIES = ['contract', 'nsz', 'afn'] as const;
export type Liberty = (typeof LIBERTIES)[number];
export const isLiberty = (flag: string): flag is Liberty => LIBERTIES.some((each) => each === flag);

/** A flag promises nothing on an operation that it does not apply to. */
export function promiseOf(flag: PromiseFlag, node: Node, context: Context, leaf: Parameters<typeof termOf>[2]): t.Term {
  const { family, usesMode } = node.operation;
  const result = termOf(node, context, leaf);
  const sources = node.args.map((arg) => termOf(arg, context, leaf));
  const [a = result, b = result] = sources;
  if (flag === 'nnan')
    return t.all(
      ...(usesMode ? [...sources, result] : [])
        .filter(({ bits }) => bits === a.bits && bits > 1)
        .map((each) => t.not(isNaNTerm(each))),
    );
  if (flag === 'disjoint') return family === i.or ? t.eq(t.and(a, b), 0) : t.all();
  if (family === i.add)
    return flag === 'nuw' ? t.ule(a, result) : t.not(t.slt(t.and(t.xor(result, a), t.xor(result, b)), 0));
  if (family !== i.shl) return t.all();
  return t.eq((flag === 'nuw' ? t.lshr : t.ashr)(result, t.resize(t.and(b, a.bits - 1), a.bits)), a);
}

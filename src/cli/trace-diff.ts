/** What each pass did, as a unified diff with the rule at the end of each changed line. */
import { type Hunk, hunksOf, type Range } from '../diff/lines.js';
import { type Listing, type Step, stepsOf } from '../diff/steps.js';
import type { FunctionTrace } from '../optimizer/contract.js';
import { printable } from './failure.js';

const CONTEXT_LINES = 2;
const COLOURS = { heading: 1, rule: 33, range: 36, '-': 31, '+': 32, ' ': 0 };

type Paint = (role: keyof typeof COLOURS, text: string) => string;

/** Hunks whose context would touch are shown as one. */
function grouped(hunks: readonly Hunk[]): Hunk[][] {
  const groups: Hunk[][] = [];
  for (const [index, hunk] of hunks.entries()) {
    const gap = hunk.before.start - (hunks[index - 1]?.before.end ?? Number.NEGATIVE_INFINITY);
    if (gap <= 2 * CONTEXT_LINES) groups.at(-1)?.push(hunk);
    else groups.push([hunk]);
  }
  return groups;
}

function describeGroup({ before, after }: Step, group: readonly Hunk[], paint: Paint): string[] {
  const show = (sign: '-' | '+' | ' ', { lines, rules }: Listing, { start, end }: Range): string[] =>
    lines.slice(start, end).map((line, index) => {
      const rule = sign !== ' ' && rules.get(start + index);
      return paint(sign, sign + line) + (rule ? `  ${paint('rule', `; ${rule}`)}` : '');
    });
  const extent = (side: keyof Hunk, { lines }: Listing): Range => ({
    start: Math.max(0, (group[0]?.[side].start ?? 0) - CONTEXT_LINES),
    end: Math.min(lines.length, (group.at(-1)?.[side].end ?? 0) + CONTEXT_LINES),
  });
  const [old, current] = [extent('before', before), extent('after', after)];
  const span = ({ start, end }: Range): string => `${start + 1},${end - start}`;
  return [
    paint('range', `@@ -${span(old)} +${span(current)} @@`),
    ...group.flatMap((hunk, index) => [
      ...show(' ', before, { start: group[index - 1]?.before.end ?? old.start, end: hunk.before.start }),
      ...show('-', before, hunk.before),
      ...show('+', after, hunk.after),
    ]),
    ...show(' ', before, { start: group.at(-1)?.before.end ?? 0, end: old.end }),
  ];
}

export function describeTrace(traces: readonly FunctionTrace[], isColoured: boolean): string {
  const paint: Paint = (role, text) =>
    isColoured && COLOURS[role] ? `\u001b[${COLOURS[role]}m${printable(text)}\u001b[0m` : printable(text);
  const lines = traces.flatMap((trace) =>
    stepsOf(trace).flatMap((step) => [
      paint('heading', `--- ${trace.function} before ${step.pass}`),
      paint('heading', `+++ ${trace.function} after ${step.pass}`),
      ...grouped(hunksOf(step.before.lines, step.after.lines)).flatMap((group) => describeGroup(step, group, paint)),
    ]),
  );
  return lines.map((line) => `${line}\n`).join('');
}

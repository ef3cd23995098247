/** What each pass did, as a unified diff with the rule at the end of each changed line. */
import { type StructuredPatchHunk, structuredPatch } from 'diff';
import type { FunctionTrace } from '../optimizer/contract.js';
import { printable } from '../support/errors.js';
import { type Listing, type Step, stepsOf } from './diff/steps.js';

const CONTEXT_LINES = 2;
const COLOURS: Record<string, number> = { heading: 1, rule: 33, range: 36, '-': 31, '+': 32 };

type Paint = (role: string, text: string) => string;

function describeHunk({ before, after }: Step, hunk: StructuredPatchHunk, paint: Paint): string[] {
  let [old, current] = [hunk.oldStart - 1, hunk.newStart - 1];
  const lines = hunk.lines.map((line) => {
    const sign = line.charAt(0);
    const rule = sign === '-' ? before.rules.get(old) : sign === '+' && after.rules.get(current);
    if (sign !== '+') old++;
    if (sign !== '-') current++;
    return paint(sign, line) + (rule ? `  ${paint('rule', `; ${rule}`)}` : '');
  });
  return [paint('range', `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`), ...lines];
}

const textOf = ({ lines }: Listing): string => lines.map((line) => `${line}\n`).join('');

export function describeTrace(traces: readonly FunctionTrace[], isColoured: boolean): string {
  const paint: Paint = (role, text) =>
    isColoured && COLOURS[role] ? `\u001b[${COLOURS[role]}m${printable(text)}\u001b[0m` : printable(text);
  const lines = traces.flatMap((trace) =>
    stepsOf(trace).flatMap((step) => {
      const { hunks } = structuredPatch('', '', textOf(step.before), textOf(step.after), '', '', {
        context: CONTEXT_LINES,
      });
      return [
        paint('heading', `--- ${trace.function} before ${step.pass}`),
        paint('heading', `+++ ${trace.function} after ${step.pass}`),
        ...hunks.flatMap((hunk) => describeHunk(step, hunk, paint)),
      ];
    }),
  );
  return lines.map((line) => `${line}\n`).join('');
}

/** Decides, for each function, whether our code may stand in for plain llc's. */
import { type Figures, measureFunctions } from '../../formats/assembly/figures.js';
import { groupBy } from '../../support/groups.js';
import { interfaceChange } from './kernel-interface.js';
import { hasGain, type KnownFigures, lossOf } from './losses.js';
import { isStarved } from './splitting.js';

/** How a module can end, from the best to the worst. A function has one of the first three. */
export const OUTCOMES = ['optimized', 'unchanged', 'worse', 'interface-changed', 'failed'] as const;

export type FallbackOutcome = (typeof OUTCOMES)[number];

export interface Verdict {
  readonly outcome: FallbackOutcome;
  readonly reason?: string | undefined;
}

export interface FunctionVerdict extends Verdict {
  readonly name: string;
  readonly isKernel: boolean;
  readonly before: Figures;
  readonly after: Figures;
  /** It has more of a form that the hardware gets wrong than llc's code has, so not even `--no-fallback` keeps it. */
  readonly isUnsafe?: boolean;
  /** Our code has a long block in a loop, and spills or waits for many loads one by one. */
  readonly isStarved?: boolean;
}

export interface Judgement extends Verdict {
  /** None if the interface changed. */
  readonly functions: readonly FunctionVerdict[];
}

export function judgeFunction(before: KnownFigures, after: KnownFigures): Verdict {
  const loss = lossOf(before, after);
  if (loss) return { outcome: 'worse', reason: loss.reason };
  return { outcome: hasGain(before, after) ? 'optimized' : 'unchanged' };
}

function unsafety(before: readonly string[], after: readonly string[]) {
  const count = (errata: readonly string[], name: string): number => errata.filter((each) => each === name).length;
  const name = [...new Set(after)].find((each) => count(after, each) > count(before, each));
  const reason = name && `${count(before, name)} to ${count(after, name)} lines with the erratum ${name}`;
  return reason ? ({ outcome: 'worse', reason, isUnsafe: true } as const) : undefined;
}

/** The module is worse if one of its functions is. */
export function judge(plain: string, ours: string, plainFunctions = measureFunctions(plain)): Judgement {
  // Functions without a name all have the empty one, and come in the same order.
  const measured = plain === ours ? plainFunctions : measureFunctions(ours, plainFunctions);
  const ourFunctions = groupBy(measured, ({ name }) => name);
  const functions: FunctionVerdict[] = [];
  for (const { name, isKernel, figures: before, errata } of plainFunctions) {
    const our = ourFunctions.get(name)?.shift();
    if (!our) return { outcome: 'interface-changed', reason: `the function ${name} was lost`, functions: [] };
    const after = our.figures;
    functions.push({
      name,
      isKernel,
      ...(unsafety(errata, our.errata) ?? judgeFunction(before, after)),
      ...(isStarved(our) && { isStarved: true }),
      before,
      after,
    });
  }
  const change = interfaceChange(plain, ours);
  if (change) return { outcome: 'interface-changed', reason: change, functions: [] };
  const worse = functions.find(({ outcome }) => outcome === 'worse');
  if (worse) return { outcome: 'worse', reason: `${worse.name}: ${worse.reason}`, functions };
  if (functions.some(({ outcome }) => outcome === 'optimized')) return { outcome: 'optimized', functions };
  return {
    outcome: 'unchanged',
    reason: plain === ours ? 'no rule changed it' : 'the rewrites saved nothing',
    functions,
  };
}

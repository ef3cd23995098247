/** Decides, for each function, whether our code may stand in for plain llc's. */
import { type Figures, type MeasuredFunction, measureFunctions } from '../../formats/assembly/figures.js';
import { addToGroup } from '../../support/groups.js';
import { interfaceChange } from './kernel-interface.js';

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
}

export interface Judgement extends Verdict {
  /** None if the interface changed. */
  readonly functions: readonly FunctionVerdict[];
}

/** VGPRs are handed out in blocks, so more of them cost a caller nothing until the next block begins. */
const VGPR_BLOCK = 8;

/** In order of importance: the first that differs decides. */
const SIZES = { weighted: 'loop-weighted instructions', instructions: 'instructions', bytes: 'bytes' } as const;

/** What register allocation has cost the function, if anything. */
export function registerLoss(before: Figures, after: Figures): [figure: keyof Figures, unit: string] | undefined {
  const waves = (after.occupancy ?? Number.NaN) - (before.occupancy ?? Number.NaN);
  const blocks = Math.ceil(after.vgprs / VGPR_BLOCK) - Math.ceil(before.vgprs / VGPR_BLOCK);
  if (after.scratch > before.scratch) return ['scratch', 'scratch bytes'];
  if (waves < 0) return ['occupancy', 'waves'];
  return Number.isNaN(waves) && blocks > 0 ? ['vgprs', 'VGPRs'] : undefined;
}

function judgeFunction(before: Figures, after: Figures): Verdict {
  const worse = (figure: keyof Figures, unit: string): Verdict => ({
    outcome: 'worse',
    reason: `${before[figure]} to ${after[figure]} ${unit}`,
  });
  const loss = registerLoss(before, after);
  if (loss) return worse(...loss);
  const size = (Object.keys(SIZES) as (keyof typeof SIZES)[]).find((each) => after[each] !== before[each]);
  if (size && after[size] > before[size]) return worse(size, SIZES[size]);
  const hasMoreWaves = (after.occupancy ?? 0) > (before.occupancy ?? Number.NaN);
  return { outcome: size || hasMoreWaves || after.scratch < before.scratch ? 'optimized' : 'unchanged' };
}

function unsafety(before: readonly string[], after: readonly string[]) {
  const count = (errata: readonly string[], name: string): number => errata.filter((each) => each === name).length;
  const name = [...new Set(after)].find((each) => count(after, each) > count(before, each));
  const reason = name && `${count(before, name)} to ${count(after, name)} lines with the erratum ${name}`;
  return reason ? ({ outcome: 'worse', reason, isUnsafe: true } as const) : undefined;
}

/** The module is worse if one of its functions is. */
export function judge(plain: string, ours: string): Judgement {
  // Functions without a name all have the empty one, and come in the same order.
  const ourFunctions = new Map<string, MeasuredFunction[]>();
  for (const each of measureFunctions(ours)) addToGroup(ourFunctions, each.name, each);
  const functions: FunctionVerdict[] = [];
  for (const { name, isKernel, figures: before, errata } of measureFunctions(plain)) {
    const our = ourFunctions.get(name)?.shift();
    if (!our) return { outcome: 'interface-changed', reason: `the function ${name} was lost`, functions: [] };
    const after = our.figures;
    functions.push({
      name,
      isKernel,
      ...(unsafety(errata, our.errata) ?? judgeFunction(before, after)),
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

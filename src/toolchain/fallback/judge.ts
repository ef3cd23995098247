/** Decides, for each function, whether our code may stand in for plain llc's. */
import { type Figures, measureFunctions } from '../../formats/assembly/figures.js';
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

/** The module is worse if one of its functions is. */
export function judge(plain: string, ours: string): Judgement {
  // Functions without a name all have the empty one, and come in the same order.
  const ourFigures = new Map<string, Figures[]>();
  for (const { name, figures } of measureFunctions(ours))
    ourFigures.set(name, [...(ourFigures.get(name) ?? []), figures]);
  const functions: FunctionVerdict[] = [];
  for (const { name, isKernel, figures: before } of measureFunctions(plain)) {
    const after = ourFigures.get(name)?.shift();
    if (!after) return { outcome: 'interface-changed', reason: `the function ${name} was lost`, functions: [] };
    functions.push({ name, isKernel, ...judgeFunction(before, after), before, after });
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

/** Decides whether our code may stand in for plain llc's. */
import { type FunctionFigures, figuresOfModule, measureFunctions } from './assembly.js';
import { interfaceChange } from './kernel-interface.js';

/** How a round trip can end, from the best to the worst. */
export const OUTCOMES = ['optimized', 'unchanged', 'worse', 'interface-changed', 'failed'] as const;

export type Outcome = (typeof OUTCOMES)[number];

export interface Verdict {
  readonly outcome: Outcome;
  readonly reason?: string | undefined;
}

/** VGPRs are handed out in blocks, so more of them cost a caller nothing until the next block begins. */
const VGPR_BLOCK = 8;

function resourceLoss(before: FunctionFigures, after: FunctionFigures): string | undefined {
  const change = (what: string, from: number, to: number): string => `the ${what} of ${before.name}: ${from} to ${to}`;
  if (after.scratch > before.scratch) return change('scratch bytes', before.scratch, after.scratch);
  if (before.occupancy !== undefined && after.occupancy !== undefined)
    return after.occupancy < before.occupancy ? change('occupancy', before.occupancy, after.occupancy) : undefined;
  const needsMoreBlocks = Math.ceil(after.vgprs / VGPR_BLOCK) > Math.ceil(before.vgprs / VGPR_BLOCK);
  return needsMoreBlocks ? change('VGPRs', before.vgprs, after.vgprs) : undefined;
}

export function judge(plain: string, ours: string): Verdict {
  const change = interfaceChange(plain, ours);
  if (change) return { outcome: 'interface-changed', reason: change };
  const [plainFunctions, ourFunctions] = [measureFunctions(plain), measureFunctions(ours)];
  const oursByName = new Map(ourFunctions.map((each) => [each.name, each]));
  for (const before of plainFunctions) {
    const after = oursByName.get(before.name);
    if (!after) return { outcome: 'interface-changed', reason: `the function ${before.name} was lost` };
    const loss = resourceLoss(before, after);
    if (loss) return { outcome: 'worse', reason: loss };
  }
  const [before, after] = [figuresOfModule(plainFunctions), figuresOfModule(ourFunctions)];
  const grown = (['instructions', 'bytes'] as const).find((size) => after[size] > before[size]);
  if (grown) return { outcome: 'worse', reason: `${before[grown]} to ${after[grown]} ${grown}` };
  const isBetter =
    after.instructions < before.instructions ||
    after.bytes < before.bytes ||
    after.scratch < before.scratch ||
    (after.occupancy ?? 0) > (before.occupancy ?? 0);
  return isBetter ? { outcome: 'optimized' } : { outcome: 'unchanged', reason: 'the rewrites saved nothing' };
}

/** The ways in which our code for a function can be worse than the compiler's own, and in which it can be better. */
import type { Figures } from '../../formats/assembly/figures.js';

/** A saved run may lack some. */
export type KnownFigures = Pick<Figures, 'vgprs'> & { readonly [Field in keyof Figures]?: number | undefined };

/** Where to look for the cause: in register allocation, the order of loads and waits, shorter stalls, or the work itself. */
export type Symptom = 'registers' | 'trips' | 'stalls' | 'work';

export interface Loss {
  readonly symptom: Symptom;
  readonly reason: string;
}

/** VGPRs are handed out in blocks, so more of them cost a caller nothing until the next block begins. */
const VGPR_BLOCK = 8;

/** The model cannot tell a smaller change of time from none. */
const NOISE = 0.01;
/** What a wave alone may lose for a gain at full occupancy. A launch that does not fill the GPU pays it. */
const WAVE_TRADE = 0.08;
/**
 * The time at full occupancy is a bound, which assumes that waves fill all of each other's stalls. With far fewer stalls
 * a function comes closer to it, so the bound may rise by this much where a wave alone gains ten times as much.
 */
const BOUND_TRADE = 0.025;
const CLEARLY_MORE_TRIPS = 0.2;
/** For the figures that only hint at a loss. A retry costs a build one more run of its back end. */
const HINTED_LOSS = 0.05;

/** In order of importance: the first that differs decides. */
const SIZES = ['weighted', 'instructions', 'bytes'] as const;

const UNITS = {
  scratch: 'scratch bytes',
  vgprSpills: 'spilled VGPRs',
  sgprSpills: 'spilled SGPRs',
  occupancy: 'waves',
  vgprs: 'VGPRs',
  memoryTrips: 'serial trips to memory',
  cycles: 'cycles',
  llvmCycles: "cycles at LLVM's rates",
  cachedCycles: 'cycles if loads hit the cache',
  waveCycles: 'cycles for a wave alone',
  weighted: 'loop-weighted instructions',
  instructions: 'instructions',
  bytes: 'bytes',
} satisfies Partial<Record<keyof Figures, string>>;

type Figure = keyof typeof UNITS;

/** NaN, for which no comparison holds, if a side lacks the figure or both have 0. */
const growthOf =
  (before: KnownFigures, after: KnownFigures) =>
  (figure: Figure): number =>
    (after[figure] ?? Number.NaN) / (before[figure] ?? Number.NaN) - 1;

function lostFigure(before: KnownFigures, after: KnownFigures): [Symptom, Figure] | undefined {
  const growth = growthOf(before, after);
  const spill = (['scratch', 'vgprSpills', 'sgprSpills'] as const).find((figure) => growth(figure) > 0);
  // A scheduler that has given up batching loads may spill as well, and the batching is then the cause to look for.
  if (spill)
    return [growth('memoryTrips') > CLEARLY_MORE_TRIPS && spill === 'sgprSpills' ? 'trips' : 'registers', spill];
  if (growth('occupancy') < 0) return ['registers', 'occupancy'];
  const needsBlock = Math.ceil(after.vgprs / VGPR_BLOCK) > Math.ceil(before.vgprs / VGPR_BLOCK);
  if (Number.isNaN(growth('occupancy')) && needsBlock) return ['registers', 'vgprs'];

  const waiting = growth('memoryTrips') > 0 ? 'trips' : 'stalls';
  // A trip that other work covers costs nothing.
  if (growth('memoryTrips') > CLEARLY_MORE_TRIPS && growth('waveCycles') > HINTED_LOSS) return ['trips', 'memoryTrips'];
  const leeway = Math.max(NOISE, Math.min(BOUND_TRADE, -growth('waveCycles') / 10) || 0);
  const slower = (['cycles', 'llvmCycles'] as const).find((figure) => growth(figure) > leeway);
  if (slower) return [growth('waveCycles') > NOISE ? waiting : 'work', slower];
  // Whether loads hit is not known, so what is lost if they do must be won if they do not.
  if (growth('cachedCycles') > Math.max(HINTED_LOSS, -growth('cycles'))) return ['work', 'cachedCycles'];
  if (growth('waveCycles') > (growth('cycles') < -NOISE ? WAVE_TRADE : 2 * NOISE)) return [waiting, 'waveCycles'];

  if (growth('cycles') < 0 || growth('waveCycles') < 0) return undefined;
  const size = SIZES.find((figure) => after[figure] !== before[figure]);
  return size && growth(size) > 0 ? ['work', size] : undefined;
}

export function lossOf(before: KnownFigures, after: KnownFigures): Loss | undefined {
  const [symptom, figure] = lostFigure(before, after) ?? [];
  return symptom && figure && { symptom, reason: `${before[figure]} to ${after[figure]} ${UNITS[figure]}` };
}

const GAINS = ['cycles', 'waveCycles', 'scratch', 'vgprSpills', 'sgprSpills', ...SIZES] as const;

export function hasGain(before: KnownFigures, after: KnownFigures): boolean {
  const growth = growthOf(before, after);
  return growth('occupancy') > 0 || GAINS.some((figure) => growth(figure) < 0);
}

/** Whether splitting a long block pays depends on llc's scheduler, so it is tried where the final code shows the need. */
import type { MeasuredFunction } from '../../formats/assembly/figures.js';
import { LONG_BLOCK } from '../../opt/passes/split-blocks.js';
import { type KnownFigures, lossOf } from './losses.js';

/** As the model weighs a loop, these are four waits for memory in each round. */
const MANY_TRIPS = 32;
/** Any new order changes the modelled time a little. */
const CLEAR_GAIN = 0.95;

export const isStarved = ({ isKernel, figures, longestLoopBlock }: MeasuredFunction): boolean =>
  isKernel && longestLoopBlock >= LONG_BLOCK && (figures.vgprSpills > 0 || (figures.memoryTrips ?? 0) >= MANY_TRIPS);

export const isRelieved = (whole: KnownFigures, split: KnownFigures): boolean =>
  !lossOf(whole, split) &&
  (['vgprSpills', 'cycles', 'waveCycles'] as const).some(
    (figure) => (split[figure] ?? 0) < CLEAR_GAIN * (whole[figure] ?? 0),
  );

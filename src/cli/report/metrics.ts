/** What a report measures. */

import { EXECUTED } from '../../formats/assembly/figures.js';

export const METRICS = [
  ...EXECUTED,
  'instructions',
  'weighted',
  'bytes',
  'vgprs',
  'sgprs',
  'scratch',
  'occupancy',
  'cycles',
] as const;

export type Metric = (typeof METRICS)[number];

export const METRIC_LABELS: Record<Metric, string> = {
  executed: 'Executed',
  executedValu: 'Executed VALU',
  executedSalu: 'Executed SALU',
  executedMemory: 'Executed memory',
  issueCycles: 'Issue cycles',
  instructions: 'Instructions',
  weighted: 'Loop-weighted',
  bytes: 'Bytes',
  vgprs: 'VGPRs',
  sgprs: 'SGPRs',
  scratch: 'Scratch bytes',
  occupancy: 'Occupancy',
  cycles: 'Cycles',
};

/** Turns a change into a loss: above zero is worse, whichever way the metric runs. */
export const lossOf = (metric: Metric, change: number): number => (metric === 'occupancy' ? -change : change);

/** Growth from nothing counts as 100%, which keeps every figure finite. */
export const percentChange = (before: number, after: number): number =>
  before === 0 ? 100 * Math.sign(after) : (100 * (after - before)) / before;

export const formatPercent = (percent: number): string => `${percent > 0 ? '+' : ''}${percent.toFixed(2)}%`;

/** What a report measures. */

import { EXECUTED, TIMES } from '../../formats/assembly/figures.js';

/** Later ones come last, so that a program finds each earlier total and column in its place. */
export const LATER_METRICS = [...TIMES, 'vgprSpills', 'sgprSpills', 'agprs', 'lds'] as const;

export const METRICS = [
  ...EXECUTED,
  'instructions',
  'weighted',
  'bytes',
  'vgprs',
  'sgprs',
  'scratch',
  'occupancy',
  ...LATER_METRICS,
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
  loopCycles: 'Cycles in loops',
  waveCycles: 'Cycles of one wave',
  memoryTrips: 'Serial memory trips',
  vgprSpills: 'VGPR spills',
  sgprSpills: 'SGPR spills',
  agprs: 'AGPRs',
  lds: 'LDS bytes',
};

export const isAmong = (metrics: readonly Metric[], metric: Metric): boolean => metrics.includes(metric);

/** For people, time comes first. */
export const timeFirst = <Each extends { metric: Metric }>(all: readonly Each[]): Each[] => [
  ...all.filter(({ metric }) => isAmong(TIMES, metric)),
  ...all.filter(({ metric }) => !isAmong(TIMES, metric)),
];

/** Turns a change into a loss: above zero is worse, whichever way the metric runs. */
export const lossOf = (metric: Metric, change: number): number => (metric === 'occupancy' ? -change : change);

/** Growth from nothing counts as 100%, which keeps every figure finite. */
export const percentChange = (before: number, after: number): number =>
  before === 0 ? 100 * Math.sign(after) : (100 * (after - before)) / before;

export const formatPercent = (percent: number): string => `${percent > 0 ? '+' : ''}${percent.toFixed(2)}%`;

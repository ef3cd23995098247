import type { Target } from './target.js';

/** What the register allocator needs beyond the values that are live at once: alignment, VCC, copies. */
const SLACK = { sgpr: 12, vgpr: 3 };

/** How many live registers a wave may have before fewer waves fit on a SIMD, or SGPRs begin to spill. */
export function freeRegisters(target: Target): { sgpr: number; vgpr: number } {
  const { generation, waveSize } = target;
  const perWave32 = target.has('allocate1_5xvgprs') ? 96 : generation === 10 && !target.has('gfx10-3-insts') ? 48 : 64;
  const vgpr = generation >= 10 ? (perWave32 * 32) / waveSize : target.alignsTuples ? 64 : 24;
  const sgpr = generation >= 10 || target.alignsTuples ? 100 : generation >= 8 ? 80 : 48;
  return { sgpr: sgpr - SLACK.sgpr, vgpr: vgpr - SLACK.vgpr };
}

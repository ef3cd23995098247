import type { Target } from './target.js';

/** What the register allocator needs beyond the values that are live at once: alignment, VCC, copies. */
const SLACK = { sgpr: 12, vgpr: 3 };

/** A SIMD's VGPRs for each lane, the block in which a wave gets them, and the most waves that it holds. */
function vgprFileOf(target: Target): { size: number; granule: number; mostWaves: number } {
  if (target.generation < 10)
    return target.alignsTuples ? { size: 512, granule: 8, mostWaves: 8 } : { size: 256, granule: 4, mostWaves: 10 };
  const isFirstRdna = target.generation === 10 && !target.has('gfx10-3-insts');
  const [size, granule] = target.has('allocate1_5xvgprs') ? [1536, 24] : [1024, isFirstRdna ? 8 : 16];
  const share = 32 / target.waveSize;
  return { size: size * share, granule: granule * share, mostWaves: isFirstRdna ? 20 : 16 };
}

/** How many VGPRs a wave gets if it needs `used`. */
export function vgprsGranted(used: number, target: Target): number {
  const { granule } = vgprFileOf(target);
  return Math.min(256, granule * Math.ceil(used / granule));
}

/** How many live registers a wave may have before fewer waves fit on a SIMD, or SGPRs begin to spill. */
export function freeRegisters(target: Target): { sgpr: number; vgpr: number } {
  const { size, granule, mostWaves } = vgprFileOf(target);
  const sgpr = target.generation >= 10 || target.alignsTuples ? 100 : target.generation >= 8 ? 80 : 48;
  return { sgpr: sgpr - SLACK.sgpr, vgpr: granule * Math.floor(size / mostWaves / granule) - SLACK.vgpr };
}

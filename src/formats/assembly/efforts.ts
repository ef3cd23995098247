/** From a mnemonic to what it asks of the machine. It takes any mnemonic: one that is unknown counts as simple. */
import { aluRate, cyclesPerSlot, cyclesPerWord, isRdna, matrixCycles } from '../../core/target/rates.js';
import type { Target } from '../../core/target/target.js';
import type { Access, Counter, Effort } from '../../core/time/step.js';
import { stemOf } from './spelling.js';

/** Waits, and what only advises the hardware. They keep no unit busy, and on RDNA they take no issue slot. */
const NO_WORK =
  /^s_(wait|delay_alu|clause|(set_)?inst_pref|sendmsg$|endpgm|setprio|barrier|ttrace|set_vgpr_msb)|^(buffer|global)_(gl\d_inv|inv|wb)/;
const BRANCH = /^s_(c?branch|set_?pc|swap_?pc|call)/;
const RDNA_BRANCH_CYCLES = 3;

/** How many words an access moves for each lane. */
function wordsOf(mnemonic: string): number {
  const [, words, bits, channels] = /dwordx(\d+)|_[buif](\d+)(?:_|$)|format_(?:d16_)?([xyzw]+)$/.exec(mnemonic) ?? [];
  const each = Number(words ?? channels?.length ?? Math.max(1, Number(bits ?? 32) / 32));
  return /(read|write)2|2addr/.test(mnemonic) ? 2 * each : each;
}

function vectorCounter(mnemonic: string, returns: boolean, { generation }: Target): Counter {
  if (!returns) return generation >= 10 ? 'store' : 'load';
  if (generation < 12) return 'load';
  return /^image_(sample|gather|get_lod|msaa)/.test(mnemonic) ? 'sample' : mnemonic.includes('bvh') ? 'bvh' : 'load';
}

function accessOf(mnemonic: string, returns: boolean, target: Target): Access | undefined {
  if (/^s_((buffer_|scratch_)?(load|store|atomic)|mem(real)?time|sendmsg_rtn)/.test(mnemonic))
    return { kind: 'scalar', counters: [target.generation >= 12 ? 'km' : 'ds'] };
  // What loads a pixel's parameters has a counter of its own, and is quick.
  if (/^ds_(?!param|direct)/.test(mnemonic)) return { kind: 'lds', counters: ['ds'] };
  if (!/^(global|flat|scratch|t?buffer|image)_/.test(mnemonic)) return undefined;
  const counter = vectorCounter(mnemonic, returns, target);
  return { kind: 'vector', counters: mnemonic.startsWith('flat_') ? [counter, 'ds'] : [counter] };
}

export const idle = (hold: number): Effort => ({ hold, latency: 0, work: [], disputed: 0, access: undefined });

function accessEffort(mnemonic: string, access: Access, target: Target): Effort {
  const hold = cyclesPerSlot(target, 'scalar');
  if (access.kind === 'scalar') return { ...idle(hold), work: [{ resource: 'scalar', cycles: hold }], access };
  const path = /^image_(sample|gather)/.test(mnemonic) ? 'sampler' : access.kind;
  const cycles = wordsOf(mnemonic) * cyclesPerWord(target, path);
  return { ...idle(hold), work: [{ resource: path === 'lds' ? 'lds' : 'memory', cycles }], access };
}

function matrixEffort(mnemonic: string, target: Target): Effort {
  const [slot, cycles] = [cyclesPerSlot(target, 'vector'), matrixCycles(mnemonic, target)];
  if (isRdna(target)) return { ...idle(slot), latency: cycles + 4, work: [{ resource: 'vector', cycles }] };
  // The `s_nop` that the compiler puts before a reader stands for the latency.
  return {
    ...idle(slot),
    work: [
      { resource: 'vector', cycles: slot },
      { resource: 'matrix', cycles },
    ],
  };
}

function aluEffort(mnemonic: string, target: Target): Effort {
  const resource = mnemonic.startsWith('v_') ? 'vector' : 'scalar';
  const slot = cyclesPerSlot(target, resource);
  const { slots, llvmSlots, latency, isTranscendental } = aluRate(stemOf(mnemonic).toUpperCase(), target);
  const cycles = slots * slot;
  const work: Effort['work'] = isTranscendental
    ? [
        { resource, cycles: slot },
        { resource: 'transcendental', cycles },
      ]
    : [{ resource, cycles }];
  return {
    hold: isRdna(target) ? slot : cycles,
    latency,
    work,
    disputed: (llvmSlots - slots) * slot,
    access: undefined,
  };
}

/** `returns` tells whether an access gives a value. The two halves of a dual instruction issue as one. */
export function effortOf(mnemonic: string, returns: boolean, target: Target): Effort {
  const slot = cyclesPerSlot(target, 'scalar');
  if (NO_WORK.test(mnemonic)) return idle(isRdna(target) ? 0 : slot);
  if (BRANCH.test(mnemonic)) {
    const cycles = isRdna(target) ? RDNA_BRANCH_CYCLES : slot;
    return { ...idle(cycles), work: [{ resource: 'branch', cycles }] };
  }
  const access = accessOf(mnemonic, returns, target);
  if (access) return accessEffort(mnemonic, access, target);
  if (/^v_s?(mfma|wmma)/.test(mnemonic)) return matrixEffort(mnemonic, target);
  return /^[sv]_/.test(mnemonic) ? aluEffort(mnemonic, target) : idle(slot);
}

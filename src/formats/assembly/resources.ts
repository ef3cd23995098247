/** What a listed function needs, by the compiler's comments or, where it writes none, by its symbols and metadata. */
import type { ListedFunction, Listing } from './listing.js';

export interface Resources {
  /** With the AGPRs, where the two share a file. */
  vgprs: number;
  agprs: number;
  sgprs: number;
  /** Registers that are saved for want of room, once for each place that saves one. */
  vgprSpills: number;
  sgprSpills: number;
  /** Bytes of private memory for each lane. */
  scratch: number;
  /** Bytes for each workgroup, without those that a launch adds. */
  lds: number;
  /** Waves on each SIMD. llc states none for a callable function, or for a kernel with unknown callees. */
  occupancy?: number | undefined;
}

type Fields = ReadonlyMap<string, string>;

/** Each kernel's own fields, by its symbol. A YAML parser would take longer than all else that a judge does. */
export function metadataOf({ metadata }: Listing): Map<string, Fields> {
  const kernels = metadata.text.split(/^ {2}- /m).map((entry): [string, Fields] => {
    const fields = new Map(
      [...entry.matchAll(/^(?: {4})?\.(\w+): +(.*)/gm)].map(([, key = '', value = '']) => [key, value]),
    );
    return [fields.get('symbol')?.replace(/^['"]|\.kd['"]?$/g, '') ?? '', fields];
  });
  return new Map(kernels);
}

const numberIn = (text = ''): number | undefined =>
  /^\d+( bytes|$)/.test(text) ? Number.parseInt(text, 10) : undefined;

export function resourcesOf(listed: ListedFunction, { lines }: Listing, metadata: Fields | undefined): Resources {
  const stated = (label: string): number | undefined => numberIn(listed.stated.get(label));
  const described = (key: string): number | undefined => numberIn(metadata?.get(key));
  // With a callee that comes later or is external, the comment is a formula; the symbol holds the function's own share.
  const own = (symbol: string): number => Number(/^(?:max\()?(\d+)/.exec(listed.stated.get(symbol) ?? '')?.[1] ?? 0);
  const laneWrites = (): number =>
    lines.slice(listed.start, listed.end).filter(({ text }) => text.startsWith('v_writelane')).length;
  return {
    vgprs: stated('TotalNumVgprs') ?? stated('NumVgprs') ?? described('vgpr_count') ?? own('num_vgpr'),
    agprs: stated('NumAgprs') ?? described('agpr_count') ?? own('num_agpr'),
    sgprs: stated('TotalNumSgprs') ?? stated('NumSgprs') ?? described('sgpr_count') ?? own('numbered_sgpr'),
    vgprSpills: described('vgpr_spill_count') ?? Math.ceil(listed.spilledBytes / 4),
    sgprSpills: described('sgpr_spill_count') ?? laneWrites(),
    scratch: stated('ScratchSize') ?? described('private_segment_fixed_size') ?? own('private_seg_size'),
    lds: stated('LDSByteSize') ?? described('group_segment_fixed_size') ?? 0,
    occupancy: stated('Occupancy'),
  };
}

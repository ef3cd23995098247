/** The size and the resources of final code, read from llc's assembly and its comments. */

export interface Figures {
  instructions: number;
  /** Instructions, each counted 8 times for each loop around it, up to three loops. */
  weighted: number;
  bytes: number;
  vgprs: number;
  sgprs: number;
  /** Bytes of private memory for each lane. */
  scratch: number;
  /** Waves on each SIMD. llc states none for a callable function, or for a kernel with unknown callees. */
  occupancy?: number | undefined;
}

export interface MeasuredFunction {
  /** As in the IR. */
  readonly name: string;
  /** A kernel or a shader, which nothing calls. */
  readonly isKernel: boolean;
  readonly figures: Figures;
}

const LOOP_WEIGHT = 8;
const DEEPEST_LOOP = 3;

export const METADATA = /^[ \t]*\.amdgpu_(?:pal_)?metadata$[\s\S]*?^[ \t]*\.end_amdgpu_(?:pal_)?metadata$/m;

/** `s_code_end` only pads. */
export const instructionsOf = (assembly: string): string[] =>
  assembly.replace(METADATA, '').match(/(?<=^\t)(?!s_code_end)[a-z][^;\r\n]*/gm) ?? [];

function weightOf(block: string): number {
  const depth = Number(/(?:in Loop: Header=\w+|Loop Header:) Depth=(\d+)/.exec(block)?.[1] ?? 0);
  return LOOP_WEIGHT ** Math.min(depth, DEEPEST_LOOP);
}

function measureFunction(text: string): MeasuredFunction {
  const blocks = text
    .split(/^(?=\.LBB\d+_\d+:|; %bb\.)/m)
    .map((block) => ({ size: instructionsOf(block).length, weight: weightOf(block) }));
  const stated = (label: string): number | undefined => {
    const value = new RegExp(`^; ${label}(?::| =) (\\d+)$`, 'm').exec(text)?.[1];
    return value === undefined ? undefined : Number(value);
  };
  // With a callee that comes later or is external, the comment is a formula; the symbol holds the function's own share.
  const own = (symbol: string): number =>
    Number(new RegExp(`^\\t\\.set .*\\.${symbol}"?, (?:max\\()?(\\d+)`, 'm').exec(text)?.[1] ?? 0);
  const figures = {
    instructions: blocks.reduce((sum, { size }) => sum + size, 0),
    weighted: blocks.reduce((sum, { size, weight }) => sum + size * weight, 0),
    bytes: stated('codeLenInByte') ?? 0,
    vgprs: stated('TotalNumVgprs') ?? stated('NumVgprs') ?? own('num_vgpr'),
    sgprs: stated('(?:Total)?NumSgprs') ?? own('numbered_sgpr'),
    scratch: stated('ScratchSize') ?? own('private_seg_size'),
    occupancy: stated('Occupancy'),
  };
  return { name: /.*/.exec(text)?.[0] ?? '', isKernel: /^; Kernel info:/m.test(text), figures };
}

export const measureFunctions = (assembly: string): MeasuredFunction[] =>
  assembly.replace(METADATA, '').split('; -- Begin function ').slice(1).map(measureFunction);

/** A module's size is the sum of its functions'; its resources are those of its most demanding one. */
export function figuresOfModule(functions: readonly Figures[]): Figures {
  const sum = (field: 'instructions' | 'weighted' | 'bytes'): number =>
    functions.reduce((total, each) => total + each[field], 0);
  const most = (field: 'vgprs' | 'sgprs' | 'scratch'): number =>
    functions.reduce((greatest, each) => Math.max(greatest, each[field]), 0);
  const occupancies = functions.flatMap(({ occupancy }) => occupancy ?? []);
  return {
    instructions: sum('instructions'),
    weighted: sum('weighted'),
    bytes: sum('bytes'),
    vgprs: most('vgprs'),
    sgprs: most('sgprs'),
    scratch: most('scratch'),
    ...(occupancies.length > 0 && { occupancy: occupancies.reduce((least, each) => Math.min(least, each)) }),
  };
}

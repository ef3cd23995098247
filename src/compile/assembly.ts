/** The size and the resources of final code, read from llc's assembly and its comments. */

export interface Figures {
  instructions: number;
  bytes: number;
  vgprs: number;
  sgprs: number;
  /** Bytes of private memory for each lane. */
  scratch: number;
  /** Waves on each SIMD. llc states none for a callable function, or for a kernel with unknown callees. */
  occupancy?: number | undefined;
  cycles?: number | undefined;
}

export interface FunctionFigures extends Figures {
  name: string;
}

export const METADATA = /^\s*\.amdgpu_(?:pal_)?metadata$[\s\S]*?^\s*\.end_amdgpu_(?:pal_)?metadata$/m;

/** `s_code_end` only pads. */
export const instructionsOf = (assembly: string): string[] =>
  assembly.replace(METADATA, '').match(/(?<=^\t)(?!s_code_end)[a-z][^;\r\n]*/gm) ?? [];

function measureFunction(text: string): FunctionFigures {
  const stated = (label: string): number | undefined => {
    const value = new RegExp(`^; ${label}(?::| =) (\\d+)$`, 'm').exec(text)?.[1];
    return value === undefined ? undefined : Number(value);
  };
  // With a callee that comes later or is external, the comment is a formula; the symbol holds the function's own share.
  const own = (symbol: string): number =>
    Number(new RegExp(`^\\t\\.set .*\\.${symbol}"?, (?:max\\()?(\\d+)`, 'm').exec(text)?.[1] ?? 0);
  return {
    name: /.*/.exec(text)?.[0] ?? '',
    instructions: instructionsOf(text).length,
    bytes: stated('codeLenInByte') ?? 0,
    vgprs: stated('TotalNumVgprs') ?? stated('NumVgprs') ?? own('num_vgpr'),
    sgprs: stated('(?:Total)?NumSgprs') ?? own('numbered_sgpr'),
    scratch: stated('ScratchSize') ?? own('private_seg_size'),
    occupancy: stated('Occupancy'),
  };
}

export const measureFunctions = (assembly: string): FunctionFigures[] =>
  assembly.split('; -- Begin function ').slice(1).map(measureFunction);

/** A module's size is the sum of its functions'; its resources are those of its most demanding one. */
export function figuresOfModule(functions: readonly Figures[]): Figures {
  const sum = (field: 'instructions' | 'bytes'): number => functions.reduce((total, each) => total + each[field], 0);
  const most = (field: 'vgprs' | 'sgprs' | 'scratch'): number =>
    functions.reduce((greatest, each) => Math.max(greatest, each[field]), 0);
  const occupancies = functions.flatMap(({ occupancy }) => occupancy ?? []);
  return {
    instructions: sum('instructions'),
    bytes: sum('bytes'),
    vgprs: most('vgprs'),
    sgprs: most('sgprs'),
    scratch: most('scratch'),
    ...(occupancies.length > 0 && { occupancy: occupancies.reduce((least, each) => Math.min(least, each)) }),
  };
}

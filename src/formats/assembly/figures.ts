/** The size and the resources of final code, read from llc's assembly and its comments. */
import { errataFinderFor } from './errata.js';
import { isNote, type Line, type ListedFunction, readListing } from './listing.js';

/** What a run on synthetic inputs adds: executed instructions, in all and by unit, and their modelled issue cycles. */
export const EXECUTED = ['executed', 'executedValu', 'executedSalu', 'executedMemory', 'issueCycles'] as const;

export type Executed = { [Field in (typeof EXECUTED)[number]]?: number | undefined };

export interface Figures extends Executed {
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
  /** The name of an erratum, once for each line that has it. */
  readonly errata: readonly string[];
}

const LOOP_WEIGHT = 8;
const DEEPEST_LOOP = 3;

export const instructionsOf = (assembly: string): string[] =>
  readListing(assembly).lines.flatMap((line) => (isNote(line) ? [] : line.text));

function measureFunction(
  { name, start, end, stated: said }: ListedFunction,
  lines: readonly Line[],
): Omit<MeasuredFunction, 'errata'> {
  const instructions = lines.slice(start, end).filter((line) => !isNote(line));
  const stated = (label: string): number | undefined =>
    /^\d+$/.test(said.get(label) ?? '') ? Number(said.get(label)) : undefined;
  // With a callee that comes later or is external, the comment is a formula; the symbol holds the function's own share.
  const own = (symbol: string): number => Number(/^(?:max\()?(\d+)/.exec(said.get(symbol) ?? '')?.[1] ?? 0);
  const figures = {
    instructions: instructions.length,
    weighted: instructions.reduce((sum, { depth }) => sum + LOOP_WEIGHT ** Math.min(depth, DEEPEST_LOOP), 0),
    bytes: stated('codeLenInByte') ?? 0,
    vgprs: stated('TotalNumVgprs') ?? stated('NumVgprs') ?? own('num_vgpr'),
    sgprs: stated('TotalNumSgprs') ?? stated('NumSgprs') ?? own('numbered_sgpr'),
    scratch: stated('ScratchSize') ?? own('private_seg_size'),
    occupancy: stated('Occupancy'),
  };
  return { name, isKernel: said.has('Kernel info'), figures };
}

export function measureFunctions(assembly: string): MeasuredFunction[] {
  const listing = readListing(assembly);
  const errataIn = errataFinderFor(listing);
  return listing.functions.map((each) => ({
    ...measureFunction(each, listing.lines),
    errata: errataIn(each).map(({ erratum }) => erratum.name),
  }));
}

/** A module's size is the sum of its functions'; its resources are those of its most demanding one. */
export function figuresOfModule(functions: readonly Figures[]): Figures {
  const sum = (field: keyof Figures): number => functions.reduce((total, each) => total + (each[field] ?? 0), 0);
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
    ...(functions.some(({ executed }) => executed) && Object.fromEntries(EXECUTED.map((field) => [field, sum(field)]))),
    ...(occupancies.length > 0 && { occupancy: occupancies.reduce((least, each) => Math.min(least, each)) }),
  };
}

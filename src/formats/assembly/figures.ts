/** The size, the resources and the modelled time of final code, read from a compiler's assembly. */

import { weightAt } from '../../core/analysis/frequency.js';
import type { Target } from '../../core/target/target.js';
import { type Estimate, estimateTime } from '../../core/time/estimate.js';
import { isLoop, type Path } from '../../core/time/step.js';
import { errataFinderFor } from './errata.js';
import { cpuOf, targetOf } from './listed-target.js';
import { isNote, type ListedFunction, type Listing, readListing } from './listing.js';
import { pathOf } from './path.js';
import { metadataOf, type Resources, resourcesOf } from './resources.js';
import { stepsOf } from './steps.js';

/** What a run on synthetic inputs adds: executed instructions, in all and by unit, and their modelled issue cycles. */
export const EXECUTED = ['executed', 'executedValu', 'executedSalu', 'executedMemory', 'issueCycles'] as const;

export type Executed = { [Field in (typeof EXECUTED)[number]]?: number | undefined };

/** What the model of time says. */
export const TIMES = ['cycles', 'loopCycles', 'waveCycles', 'memoryTrips'] as const;

/** It has no times for a GPU that is not known. */
export interface Figures extends Resources, Partial<Estimate>, Executed {
  instructions: number;
  /** Instructions, each counted 8 times for each loop around it, up to three loops. */
  weighted: number;
  bytes: number;
}

export interface MeasuredFunction {
  /** As in the IR. */
  readonly name: string;
  /** A kernel or a shader, which nothing calls. */
  readonly isKernel: boolean;
  readonly target: Target | undefined;
  readonly figures: Figures;
  /** In lines. */
  readonly longestLoopBlock: number;
  /** The name of an erratum, once for each line that has it. */
  readonly errata: readonly string[];
}

/** For a function that states no occupancy. */
const USUAL_WAVES = 4;

export const instructionsOf = (assembly: string): string[] =>
  readListing(assembly).lines.flatMap((line) => (isNote(line) ? [] : line.text));

function sizeOf({ start, end, stated }: ListedFunction, { lines }: Listing) {
  const instructions = lines.slice(start, end).filter((line) => !isNote(line));
  return {
    instructions: instructions.length,
    weighted: instructions.reduce((sum, { depth }) => sum + weightAt(depth), 0),
    bytes: Number(stated.get('codeLenInByte')) || 0,
  };
}

const longestBlockIn = (path: Path): number =>
  path.reduce((most, part) => Math.max(most, isLoop(part) ? longestBlockIn(part.body) : part.end - part.start), 0);

/**
 * `earlier` measures another version of the same module. Its wave sizes hold here too, since a listing does not always
 * tell them.
 */
export function measureFunctions(assembly: string, earlier: readonly MeasuredFunction[] = []): MeasuredFunction[] {
  const listing = readListing(assembly);
  const [cpu, metadata, errataIn] = [cpuOf(listing), metadataOf(listing), errataFinderFor(listing)];
  const targets = new Map(earlier.map(({ name, target }) => [name, target]));
  return listing.functions.map((listed) => {
    const { name, symbol, stated } = listed;
    const target = cpu === undefined ? undefined : (targets.get(name) ?? targetOf(listing, listed, cpu));
    const resources = resourcesOf(listed, listing, metadata.get(symbol));
    const waves = resources.occupancy || USUAL_WAVES;
    const path = pathOf(listing, listed);
    const time = target && estimateTime(stepsOf(listing, listed, target), path, waves);
    const isKernel = stated.has('Kernel info') || listing.descriptors.has(symbol);
    const errata = errataIn(listed).map(({ erratum }) => erratum.name);
    const figures = { ...sizeOf(listed, listing), ...resources, ...time };
    return { name, isKernel, target, errata, figures, longestLoopBlock: longestBlockIn(path.filter(isLoop)) };
  });
}

const sumOf = <Field extends string>(
  functions: readonly { [Key in Field]?: number | undefined }[],
  field: Field,
): number => functions.reduce((total, each) => total + (each[field] ?? 0), 0);

export const executedInAll = (functions: readonly Executed[]): Executed =>
  functions.some(({ executed }) => executed)
    ? Object.fromEntries(EXECUTED.map((field) => [field, sumOf(functions, field)]))
    : {};

/** A module's size, time and spills are the sums of its functions'; it needs what its most demanding one needs. */
export function figuresOfModule(functions: readonly Figures[]): Figures {
  const sum = (field: keyof Figures): number => sumOf(functions, field);
  const most = (field: keyof Resources): number =>
    functions.reduce((greatest, each) => Math.max(greatest, each[field] ?? 0), 0);
  const occupancies = functions.flatMap(({ occupancy }) => occupancy ?? []);
  return {
    instructions: sum('instructions'),
    weighted: sum('weighted'),
    bytes: sum('bytes'),
    vgprs: most('vgprs'),
    agprs: most('agprs'),
    sgprs: most('sgprs'),
    vgprSpills: sum('vgprSpills'),
    sgprSpills: sum('sgprSpills'),
    scratch: most('scratch'),
    lds: most('lds'),
    ...(functions.every(({ cycles }) => cycles !== undefined) &&
      Object.fromEntries(TIMES.map((field) => [field, sum(field)]))),
    ...executedInAll(functions),
    ...(occupancies.length > 0 && { occupancy: occupancies.reduce((least, each) => Math.min(least, each)) }),
  };
}

/** The hottest loop of the kernel that `--kernel` names, before and after. */
import type { StallCause } from '../../core/time/wave-clock.js';
import { type HotCode, hotCodeOf } from '../../formats/assembly/hot-code.js';
import { readListing } from '../../formats/assembly/listing.js';
import { Failure, quote } from '../../support/errors.js';
import type { ModuleReport, SavedRun } from './report.js';
import { nameOf, type Row, rowsOf } from './rows.js';

type Side = 'before' | 'after';

const isMeant = (row: Pick<Row, 'module' | 'function'>, wanted: string): boolean =>
  row.function !== undefined && nameOf(row).includes(wanted);

/** Puts the hot code of each function that may be meant beside its figures. */
export function withHotCode(module: ModuleReport, wanted: string, texts: Record<Side, string>): ModuleReport {
  const isWanted = (name: string): boolean => isMeant({ module: module.name, function: name }, wanted);
  if (!module.functions?.some(({ name }) => isWanted(name))) return module;
  const listings = { before: readListing(texts.before), after: readListing(texts.after) };
  const functions = module.functions.map((each) => {
    const side = (name: Side) => {
      const listed = listings[name].functions.find((other) => other.name === each.name);
      return each[name] && { ...each[name], hotCode: listed && hotCodeOf(listings[name], listed) };
    };
    return isWanted(each.name) ? { ...each, before: side('before'), after: side('after') } : each;
  });
  return { ...module, functions };
}

const MOST_NAMED = 5;

/** A whole name wins over a part of one. */
export function kernelNamed(report: SavedRun, wanted: string): Row {
  const meant = rowsOf(report).filter((row) => isMeant(row, wanted));
  const exact = meant.filter((row) => row.function === wanted || nameOf(row) === wanted);
  const found = exact.length > 0 ? exact : meant;
  if (found.length === 1) return found[0] as Row;
  if (found.length === 0) throw new Failure(`no kernel has ${quote(wanted)} in its name.`);
  const names = found.slice(0, MOST_NAMED).map(nameOf).join('; ');
  throw new Failure(`${found.length} kernels have ${quote(wanted)} in their names. Give one, such as: ${names}`);
}

const CAUSE_LABELS: Record<StallCause, string> = {
  vector: 'memory',
  lds: 'LDS',
  scalar: 'scalar load',
  result: 'result',
  busy: 'busy unit',
};

export interface HotView {
  readonly title: string;
  readonly sides: readonly { readonly caption: string; readonly lines: HotCode['lines'] }[];
}

function describe(figures: Row[Side]): string {
  if (!figures) return 'this run has no such kernel';
  if (figures.loopCycles === undefined) return 'this run has no times';
  if (!figures.hotCode) return 'this run was saved without --kernel for it';
  const { isLoop, cycles, lines } = figures.hotCode;
  const stalled = lines.reduce((sum, { stall }) => sum + (stall?.cycles ?? 0), 0);
  return `${isLoop ? 'a trip has' : 'no loop; the kernel has'} ${lines.length} instructions and takes a wave alone ${cycles} cycles, ${stalled} of them in stalls`;
}

export const hotViewOf = (row: Row): HotView => ({
  title: `Hottest loop of ${nameOf(row)}`,
  sides: (['before', 'after'] as const).map((side) => ({
    caption: `${side === 'before' ? 'Before' : 'After'}: ${describe(row[side])}.`,
    lines: row[side]?.hotCode?.lines ?? [],
  })),
});

export const HOT_HEADER = ['Line', 'Stall', 'Waits for', 'Instruction'];

export const hotCells = ({ line, stall, text }: HotCode['lines'][number]): (string | number)[] => [
  line,
  stall?.cycles ?? '',
  stall ? CAUSE_LABELS[stall.cause] : '',
  text,
];

/** From the arguments of `report` to runs: IR is compiled, listings are measured, and saved runs are read. */
import { basename, join, sep } from 'node:path';
import pMap from 'p-map';
import { readText } from '../optimizer/file-request.js';
import { Failure } from '../support/errors.js';
import { listTree } from '../support/tree.js';
import { compileFile, isFolder, listModules, type ModuleFile } from './compile-files.js';
import { type CompileFlags, compileOptionsOf, jobsOf } from './compile-options.js';
import { aboutFile } from './failure.js';
import { compareReports, mergeReports } from './report/compare.js';
import { withHotCode } from './report/hot-code.js';
import { reportOfRun } from './report/labels.js';
import { isForGpu, moduleOfListing, withVerdicts } from './report/listings.js';
import { FORMAT_VERSION, type ModuleReport, moduleReport, parseReport, type SavedRun } from './report/report.js';

export interface RunFlags extends CompileFlags {
  listings?: boolean;
  kernel?: string;
}

/** What an argument stands for. */
export interface Input {
  readonly path: string;
  readonly kind: 'saved' | 'ir' | 'listings';
  readonly isFolder: boolean;
  readonly files: readonly ModuleFile[];
}

export interface Run {
  readonly saved: SavedRun;
  /** By module, if they were read from listings and are to be verified. */
  readonly listings?: ReadonlyMap<string, string>;
}

const LISTING_EXTENSIONS = ['.s', '.amdgcn'];

function filesUnder(folder: string, extensions: readonly string[]): ModuleFile[] {
  const { files, faults } = listTree(folder, extensions);
  // A gate must not pass because a part of the build could not be read.
  if (faults[0]) throw faults[0];
  return files
    .map(({ path }) => path)
    .sort()
    .map((name) => ({ name: name.replaceAll(sep, '/'), path: join(folder, name) }));
}

/** A folder stands for the runs that `gcnopt cc` has saved there, or else for its IR, or else for its listings. */
export async function inputAt(path: string, { listings }: RunFlags): Promise<Input> {
  if (!(await isFolder(path))) {
    const isListing = listings || LISTING_EXTENSIONS.some((extension) => path.toLowerCase().endsWith(extension));
    const kind = /\.json$/i.test(path) ? 'saved' : isListing ? 'listings' : 'ir';
    return { path, kind, isFolder: false, files: await listModules(path) };
  }
  const has = (...extensions: string[]): boolean => listTree(path, extensions).files.length > 0;
  if (!listings && has('.gcnopt.json'))
    return { path, kind: 'saved', isFolder: true, files: filesUnder(path, ['.gcnopt.json']) };
  if (listings || (!has('.ll', '.bc') && has(...LISTING_EXTENSIONS)))
    return { path, kind: 'listings', isFolder: true, files: filesUnder(path, LISTING_EXTENSIONS) };
  return { path, kind: 'ir', isFolder: true, files: await listModules(path) };
}

async function compiledRun({ files }: Input, flags: RunFlags): Promise<Run> {
  const options = await compileOptionsOf(flags, 'asm');
  const measureFile = async (file: ModuleFile): Promise<ModuleReport> => {
    const compiled = await compileFile(file, options);
    const module = moduleReport(file.name, compiled);
    if (flags.kernel === undefined || compiled.outcome === 'error') return module;
    const after = Buffer.from(compiled.kept?.output ?? []).toString();
    return withHotCode(module, flags.kernel, { before: compiled.plainListing, after });
  };
  const modules = await pMap(files, measureFile, { concurrency: jobsOf(flags) });
  // Behind the fallback, a plugin that fails its self-test would look like an optimizer that finds nothing.
  const attempted = modules.filter(({ before }) => before);
  const hasNoAnswer = ({ outcome, functions = [] }: ModuleReport): boolean =>
    outcome === 'failed' && !functions.some(({ verification }) => verification);
  if (attempted.length > 0 && attempted.every(hasNoAnswer))
    throw new Failure(`optimizing failed for every module, first with: ${attempted[0]?.reason}`);
  return { saved: reportOfRun(modules, options) };
}

async function listedRun(input: Input, { kernel, verify }: RunFlags, ownName?: string): Promise<Run> {
  const modules: ModuleReport[] = [];
  const listings = new Map<string, string>();
  for (const { name: fileName, path } of input.files) {
    const [name, text] = [ownName ?? fileName, await aboutFile(path, () => readText(path))];
    if (!isForGpu(text)) continue;
    const module = moduleOfListing(name, text);
    modules.push(kernel === undefined ? module : withHotCode(module, kernel, { before: text, after: text }));
    if (verify) listings.set(name, text);
  }
  if (!modules.some(({ functions }) => functions?.length))
    throw new Failure(
      `${input.isFolder ? 'no listing here has a' : 'this listing has no'} function for an AMD GPU.`,
      input.path,
    );
  return { saved: { formatVersion: FORMAT_VERSION, before: input.path, after: input.path, modules }, listings };
}

async function savedRun({ files }: Input, flags: RunFlags): Promise<Run> {
  const read = ({ path }: ModuleFile) => aboutFile(path, async () => parseReport(await readText(path)));
  const runs = await pMap(files, read, { concurrency: jobsOf(flags) });
  return { saved: (runs.length === 1 && runs[0]) || mergeReports(runs) };
}

export const runOf = (input: Input, flags: RunFlags): Promise<Run> =>
  ({ saved: savedRun, ir: compiledRun, listings: listedRun })[input.kind](input, flags);

/** Two single listings are one module, whatever their names. */
export function earlierRunOf(old: Input, current: Input, flags: RunFlags): Promise<Run> {
  const areListings = [old, current].every(({ kind, isFolder }) => kind === 'listings' && !isFolder);
  return areListings ? listedRun(old, flags, basename(current.path)) : runOf(old, flags);
}

export function compareRuns(old: Run, current: Run): SavedRun {
  const compared = compareReports(old.saved, current.saved);
  const modules = compared.modules.map((module) => {
    const [before, after] = [old, current].map(({ listings }) => listings?.get(module.name));
    return before && after ? withVerdicts(module, before, after) : module;
  });
  return { ...compared, modules };
}

/** From the arguments of `report` to runs: IR is compiled, and saved runs are read. */
import { basename, join } from 'node:path';
import pMap from 'p-map';
import { readText } from '../optimizer/file-request.js';
import { Failure } from '../support/errors.js';
import { listTree } from '../support/tree.js';
import { judgeUnit } from '../toolchain/fallback/fallback.js';
import { compileFile, isFolder, listModules, type ModuleFile } from './compile-files.js';
import { type CompileFlags, compileOptionsOf, jobsOf } from './compile-options.js';
import { aboutFile } from './failure.js';
import { mergeReports } from './report/compare.js';
import { reportOfRun } from './report/labels.js';
import { FORMAT_VERSION, type ModuleReport, moduleReport, parseReport, type SavedRun } from './report/report.js';

/** A folder in which `gcnopt cc` has saved runs stands for these, whatever bitcode the build has left there. */
export async function filesOfRun(input: string): Promise<ModuleFile[]> {
  const saved = (await isFolder(input)) ? listTree(input, ['.gcnopt.json']).files.map(({ path }) => path) : [];
  return saved.length > 0 ? saved.sort().map((name) => ({ name, path: join(input, name) })) : listModules(input);
}

async function measure(files: readonly ModuleFile[], flags: CompileFlags): Promise<SavedRun> {
  const options = await compileOptionsOf(flags, 'asm');
  const measureFile = async (file: ModuleFile) => moduleReport(file.name, await compileFile(file, options));
  const modules = await pMap(files, measureFile, { concurrency: jobsOf(flags) });
  // Behind the fallback, a plugin that fails its self-test would look like an optimizer that finds nothing.
  const attempted = modules.filter(({ before }) => before);
  const hasNoAnswer = ({ outcome, functions = [] }: ModuleReport): boolean =>
    outcome === 'failed' && !functions.some(({ verification }) => verification);
  if (attempted.length > 0 && attempted.every(hasNoAnswer))
    throw new Failure(`optimizing failed for every module, first with: ${attempted[0]?.reason}`);
  return reportOfRun(modules, options);
}

export async function runOf(files: readonly ModuleFile[], flags: CompileFlags): Promise<SavedRun> {
  if (!files.every(({ path }) => /\.json$/i.test(path))) return measure(files, flags);
  const read = ({ path }: ModuleFile) => aboutFile(path, async () => parseReport(await readText(path)));
  const runs = await pMap(files, read, { concurrency: jobsOf(flags) });
  return (runs.length === 1 && runs[0]) || mergeReports(runs);
}

export async function judgeListings(before: string, after: string, { verify }: CompileFlags): Promise<SavedRun> {
  const read = async (path: string): Promise<string> => {
    const listing = await aboutFile(path, () => readText(path));
    if (listing.includes('; -- Begin function ')) return listing.replaceAll('\r\n', '\n');
    throw new Failure("this listing has no function with llc's comments, which hold its figures.", path);
  };
  const [plain, ours] = [await read(before), await read(after)];
  const cpu = /\.amd(?:gcn_target|_amdgpu_isa) ".*?(gfx[^:"]*)/.exec(plain)?.[1] ?? '';
  const assemble = async (leftAlone: unknown) => (leftAlone === 'all' ? plain : ours);
  const { compiled } = await judgeUnit(
    { cpu, results: new Map(), failures: [], assemble },
    { fallback: false, verify },
  );
  return { formatVersion: FORMAT_VERSION, before, after, modules: [moduleReport(basename(after), compiled)] };
}

/** Folders of MIR, as the tools that study the optimizer's work read them. */
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { cpuNames } from '../dist/core/target/target.js';
import { MirModule } from '../dist/formats/mir-text/module.js';
import { Source } from '../dist/formats/source.js';
import type { OptimizeOptions } from '../dist/optimizer/contract.js';
import { ModuleParts } from '../dist/optimizer/module-parts.js';
import { type Settings, settingsOf } from '../dist/optimizer/settings.js';

export interface CorpusFile {
  readonly path: string;
  /** The nearest folder above it that is not named after a CPU. */
  readonly project: string;
  readonly options: OptimizeOptions;
}

/** Without --target, a folder on a file's path that is named after a CPU gives it. --every takes each Nth file. */
export const CORPUS_OPTIONS = {
  target: { type: 'string' },
  'before-machine-cse': { type: 'boolean' },
  every: { type: 'string', default: '1' },
} as const;

interface Chosen {
  readonly target?: string;
  readonly 'before-machine-cse'?: boolean;
  readonly every: string;
}

const isCpu = (name: string): boolean => cpuNames().includes(name);

/** Ends the process if there is no file. */
export function corpusOf(folders: readonly string[], chosen: Chosen): CorpusFile[] {
  const paths = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.mir'))
      .sort()
      .filter((_, index) => index % Number(chosen.every) === 0)
      .map((name) => join(folder, name)),
  );
  if (paths.length === 0) {
    console.error('Name at least one folder with .mir files, and give --every a whole number.');
    process.exit(2);
  }
  return paths.map((path) => {
    const above = resolve(path).split(sep).slice(0, -1);
    // As under the plugin. No code comes of it, so a stale flag does no harm.
    const flags = { beforeMachineCse: chosen['before-machine-cse'], floatFlagsHold: true, relaxFloats: true };
    const options = { target: chosen.target ?? above.findLast(isCpu), ...flags };
    return { path, project: above.findLast((each) => !isCpu(each)) ?? '', options };
  });
}

export type Observe = NonNullable<Settings['observe']>;

/** Runs the default passes. The pipeline would hide an observer's exception behind a warning. */
export function optimizeObserved(code: string, options: OptimizeOptions, observe: Observe): void {
  const settings = { ...settingsOf({ ...options, resume: false }), observe };
  const parts = new ModuleParts(new MirModule(new Source(code), settings), settings);
  for (let index = 0; index < parts.count; index++) {
    const failure = parts.optimize(index).findings.diagnostics.find(({ code }) => code === 'internal-error');
    if (failure) throw new Error(`${failure.function}: ${failure.message}`);
  }
}

export function optimizeFile({ path, options }: CorpusFile, observe: Observe): void {
  try {
    optimizeObserved(readFileSync(path, 'utf8'), options, observe);
  } catch (cause) {
    throw new Error(`${path} could not be optimized`, { cause });
  }
}

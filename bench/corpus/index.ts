/** Builds the corpus of real kernels from Debian's packages. It is other people's code: never commit it. */
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import pMap from 'p-map';
import { CompileError } from '../../src/compile/program.js';
import { unpackInto } from './packages.js';
import { type Program, SUITES, type SuiteName } from './suites.js';
import { moduleOf } from './toolchain.js';

export const CORPUS_FOLDER = fileURLToPath(new URL('../../.cache/corpus', import.meta.url));
export const SUITE_NAMES = Object.keys(SUITES) as SuiteName[];

export interface CorpusOptions {
  readonly folder?: string | undefined;
  readonly suites?: readonly SuiteName[] | undefined;
  readonly jobs?: number | undefined;
}

/** What became of a program. It is written last, so an interrupted build picks up where it stopped. */
interface Manifest {
  readonly files: string[];
  /** The reason for each function that is left out. */
  readonly skipped: Record<string, string>;
}

async function buildProgram({ name, build }: Program, folder: string): Promise<string[]> {
  const manifestPath = join(folder, `${name}.json`);
  if (!existsSync(manifestPath)) {
    const manifest: Manifest = { files: [], skipped: {} };
    // A program that does not build stops the benchmark: figures from part of the corpus would mislead.
    const built = await build().catch((error: Error) => {
      throw new CompileError(`cannot build ${name}: ${error.message}`);
    });
    for (const each of built.functions) {
      try {
        await writeFile(join(folder, `${name}-${each}.ll`), await moduleOf(built, each));
        manifest.files.push(`${name}-${each}.ll`);
      } catch (error) {
        if (!(error instanceof CompileError) || error.message.startsWith('cannot run')) throw error;
        manifest.skipped[each] = error.message;
      }
    }
    await writeFile(manifestPath, JSON.stringify(manifest, null, 2));
  }
  const { files }: Manifest = JSON.parse(await readFile(manifestPath, 'utf8'));
  return files.map((file) => join(folder, file));
}

/** The sorted paths of the corpus's .ll files, each `FOLDER/ir/SUITE/NAME.ll`. Only what is missing is built. */
export async function buildCorpus(options: CorpusOptions = {}): Promise<string[]> {
  const { folder = CORPUS_FOLDER, suites = SUITE_NAMES, jobs = availableParallelism() } = options;
  const unpack = unpackInto(join(folder, 'packages'));
  const paths: string[] = [];
  for (const suite of suites) {
    const irFolder = join(folder, 'ir', suite);
    await mkdir(irFolder, { recursive: true });
    const built = await pMap(await SUITES[suite](unpack), (each) => buildProgram(each, irFolder), {
      concurrency: jobs,
    });
    paths.push(...built.flat());
  }
  return paths.sort();
}

/** Builds the corpus from packages. Most of it is other people's code: never commit it. */
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { hipSuite } from './hip.js';
import { OPENCL } from './opencl.js';
import { packagesIn } from './packages.js';
import { SHADER_CPU } from './radv.js';
import { SHADERS } from './shaders.js';
import type { Suite } from './toolchain.js';
import { torchCompileSuite, tritonSuite } from './triton.js';

export const CORPUS_FOLDER = fileURLToPath(new URL('../../.cache/corpus', import.meta.url));

interface Kind {
  readonly suites: Readonly<Record<string, Suite>>;
  /** The one IR serves every CPU. */
  readonly isPortable?: boolean;
  readonly onlyCpu?: string;
}

const kinds = {
  'torch-compile': { suites: { training: torchCompileSuite } },
  hip: { suites: { ml: hipSuite('ml.hip'), rocprim: hipSuite('rocprim.hip') } },
  'hip-unseen': { suites: { kernels: hipSuite('unseen/kernels.hip') } },
  triton: { suites: { ml: tritonSuite('ml.py') } },
  'triton-unseen': { suites: { kernels: tritonSuite('unseen/kernels.py') } },
  opencl: { suites: OPENCL, isPortable: true },
  shaders: { suites: SHADERS, onlyCpu: SHADER_CPU },
};

export type KindName = keyof typeof kinds;
export const KINDS: Record<KindName, Kind> = kinds;

export interface CorpusOptions {
  readonly folder?: string;
  readonly kind?: KindName;
  readonly cpu?: string;
  readonly suites?: readonly string[];
}

/** A suite's folder appears only when it is whole: figures from a part of it would mislead. */
async function buildSuite(suite: Suite, target: string, folder: string, cpu: string): Promise<void> {
  console.error(`Building ${target}`);
  const [partial, scratch] = [join(folder, 'partial'), join(folder, 'scratch')];
  for (const each of [partial, scratch]) {
    await rm(each, { recursive: true, force: true });
    await mkdir(each);
  }
  for await (const [name, text] of suite({ packages: packagesIn(join(folder, 'packages')), cpu, scratch }))
    await writeFile(join(partial, name), text);
  await rename(partial, target);
  await rm(scratch, { recursive: true });
}

/** The sorted paths of one kind's modules, each `FOLDER/ir/KIND[/CPU]/SUITE/NAME.ll`. Only what is missing is built. */
export async function buildCorpus(options: CorpusOptions = {}): Promise<string[]> {
  const { folder = CORPUS_FOLDER, kind = 'opencl', cpu = '', suites } = options;
  const root = join(folder, 'ir', kind, KINDS[kind].isPortable ? '' : cpu);
  await mkdir(root, { recursive: true });
  const paths: string[] = [];
  for (const [name, suite] of Object.entries(KINDS[kind].suites)) {
    if (suites && !suites.includes(name)) continue;
    const target = join(root, name);
    if (!existsSync(target)) await buildSuite(suite, target, folder, cpu);
    paths.push(...(await readdir(target)).filter((file) => file.endsWith('.ll')).map((file) => join(target, file)));
  }
  return paths.sort();
}

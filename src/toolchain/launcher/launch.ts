/** `gcnopt cc`: chooses the way into a compiler. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import type { Judged } from '../fallback/fallback.js';
import { findLlc } from '../llvm/find-llc.js';
import { PluginError, pluginFor } from '../plugin/build.js';
import type { Build } from './build.js';
import { compilesForDevice, linksForDevice, outputOf, planOf, wrapsDeviceLink } from './jobs.js';
import { type Ending, runInPlace } from './run.js';
import { runWithPlugin } from './with-plugin.js';

export interface Launched {
  readonly ending: Ending;
  readonly modules: readonly Judged[];
  /** The file that the command writes last, from the current folder. */
  readonly output: string;
}

async function run(build: Build): Promise<Ending> {
  const { jobs } = build.plan;
  const [tool] = jobs.find(compilesForDevice) ?? jobs.find(linksForDevice) ?? jobs.find(wrapsDeviceLink) ?? [];
  if (!tool) return runInPlace(build.command);
  // Whether lld can load the plugin shows only in a real link, so the clang beside it is asked.
  const plugin = await pluginFor(jobs.some(compilesForDevice) ? tool : join(tool, '../clang')).catch((error) =>
    error instanceof PluginError ? error : Promise.reject(error),
  );
  if (typeof plugin === 'string') return runWithPlugin(build, plugin);
  const llc = await findLlc(join(tool, '../llc')).catch((error) =>
    build.giveUp(new Error(`${plugin.message}; ${error.message}`)),
  );
  return llc ? (await import('./with-llc.js')).runWithLlc(build, llc) : runInPlace(build.command);
}

export async function launch(settings: Omit<Build, 'plan' | 'scratch' | 'modules'>): Promise<Launched> {
  const scratch = await mkdtemp(join(tmpdir(), 'gcnopt-cc-'));
  try {
    const build: Build = { ...settings, scratch, plan: await planOf(settings.command, scratch), modules: [] };
    const output = outputOf(build.plan.jobs.at(-1) ?? settings.command) ?? '-';
    return { ending: await run(build), modules: build.modules, output: relative('.', output) };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

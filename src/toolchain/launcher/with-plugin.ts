/** Runs the user's command with the plugin in it. */
import type { Command, Ending } from '../llvm/program.js';
import { notOptimized } from '../module-record.js';
import { runWithPlugin } from '../plugin/ledger.js';
import type { Build } from './build.js';
import { isStream, runInPlace } from './invisible.js';
import {
  compilesForDevice,
  generatorsIn,
  isLld,
  linksForDevice,
  outputOf,
  withFlags,
  wrapsDeviceLink,
} from './jobs.js';

function loadingFlags({ command, plan: { jobs } }: Build, plugin: string): string[] {
  const forLld = `--load-pass-plugin=${plugin}`;
  if (isLld(command)) return [forLld];
  const isOffloaded = (job: Command) => wrapsDeviceLink(job) || (linksForDevice(job) && job.includes('-flavor'));
  const forClang = jobs.some(compilesForDevice) ? [`-fpass-plugin=${plugin}`] : [];
  // The same link may serve another vendor's GPUs, whose linker does not know the flag.
  if (jobs.some(isOffloaded)) return [...forClang, '-Xoffload-linker-amdgcn-amd-amdhsa', forLld];
  return jobs.some(linksForDevice) ? [...forClang, '-Xlinker', forLld] : forClang;
}

export async function launchWithPlugin(build: Build, plugin: () => Promise<string>): Promise<Ending> {
  const { command, plan, settings } = build;
  const ledger = await runWithPlugin({
    plugin,
    settings,
    run: (path, env) => runInPlace(withFlags(command, loadingFlags(build, path)), env),
    // A second run would find a pipe empty, or write into it twice.
    isRepeatable: !plan.jobs.some((job) => [job.at(-1), outputOf(job)].some((file) => file && isStream(file))),
  });
  if (ledger.hasCrashed) {
    build.fallShort(notOptimized('the compiler crashed twice on the optimized code. Please report this'));
    return (await runInPlace(command)).ending;
  }
  if (ledger.ending !== 0) return ledger.ending;
  build.records.push(...ledger.records);
  if (build.isCached && !ledger.wasLoaded) build.isHit = true;
  else if (ledger.calls < generatorsIn(plan))
    build.fallShort(notOptimized('the compiler made device code without calling the plugin'));
  return 0;
}

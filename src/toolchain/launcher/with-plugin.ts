/** Runs the user's command once, with the plugin in it. */
import { judgeUnit } from '../fallback/fallback.js';
import { listenForPlugin } from '../plugin/relay.js';
import { type Build, faultOf } from './build.js';
import { type Command, compilesForDevice, isLld, linksForDevice, withFlags, wrapsDeviceLink } from './jobs.js';
import { type Ending, runInPlace, wasStopped } from './run.js';

function loadingFlags({ command, plan: { jobs } }: Build, plugin: string): string[] {
  const forLld = `--load-pass-plugin=${plugin}`;
  if (isLld(command)) return [forLld];
  const isOffloaded = (job: Command) => wrapsDeviceLink(job) || (linksForDevice(job) && job.includes('-flavor'));
  const forClang = jobs.some(compilesForDevice) ? [`-fpass-plugin=${plugin}`] : [];
  // The same link may serve another vendor's GPUs, whose linker does not know the flag.
  if (jobs.some(isOffloaded)) return [...forClang, '-Xoffload-linker-amdgcn-amd-amdhsa', forLld];
  return jobs.some(linksForDevice) ? [...forClang, '-Xlinker', forLld] : forClang;
}

export async function runWithPlugin(build: Build, plugin: string): Promise<Ending> {
  const { command, options, modules } = build;
  const relay = await listenForPlugin({
    ...options,
    async decide(unit) {
      const { leftAlone, compiled } = await judgeUnit(unit, options.optimize);
      modules.push(compiled);
      const fault = faultOf(compiled);
      if (fault && unit.failures.length === 0) throw fault;
      return leftAlone;
    },
  });
  const ending = await runInPlace(withFlags(command, loadingFlags(build, plugin)), relay.env).finally(relay.close);
  if (wasStopped(ending) || !relay.units.some(({ isInterrupted }) => isInterrupted)) return ending;
  modules.length = 0;
  build.giveUp(new Error('the compiler crashed on the optimized code. Please report this'));
  return runInPlace(command);
}

/** What `compile` and `report` share: the flags that say how to run llc around the optimizer. */
import { availableParallelism } from 'node:os';
import { type Command, Option } from 'commander';
import type { CompileOptions } from '../toolchain/compile/compile.js';
import { type BuildSettings, rewriteSettingsOf, settingsFrom } from '../toolchain/settings.js';
import { withBuildOptions } from './build-options.js';
import { aboutFile } from './failure.js';
import { integerBetween, withTargetOptions } from './options.js';

export interface CompileFlags extends BuildSettings {
  target?: string | undefined;
  features?: string | undefined;
  llc?: string;
  llcFlag?: string[];
  globalIsel?: boolean;
  resume?: 'in-place';
  saveMir?: boolean;
  jobs?: number;
}

export const withCompileOptions = (command: Command): Command =>
  withBuildOptions(withTargetOptions(command))
    .option('--global-isel', 'select instructions with GlobalISel')
    .addOption(
      new Option('--llc <program>', 'the llc or clang to run; by default it is searched for').env('GCNOPT_LLC'),
    )
    .option('-X, --llc-flag <flag>', 'pass a flag to every run of llc; repeatable', (flag, flags: string[] = []) => [
      ...flags,
      flag,
    ])
    .addOption(new Option('--resume <point>', 'stop llc and resume it, in place of the plugin').choices(['in-place']))
    .option('-j, --jobs <count>', 'modules at a time; by default one for each core', integerBetween(1, 1024));

export const jobsOf = ({ jobs }: CompileFlags): number => jobs ?? availableParallelism();

/** Runs work whose faults concern the command as a whole, not one module. */
export const aboutCommand = <Result>(work: () => Promise<Result>): Promise<Result> => aboutFile('gcnopt', work);

/** A mistyped flag is an error here. Found later, it would be told for every module. */
export async function compileOptionsOf(flags: CompileFlags, filetype: 'asm' | 'obj'): Promise<CompileOptions> {
  const [{ findBackEnd }, { requirePassable }, { settingsOf }, { canUsePlugin }] = await Promise.all([
    import('../toolchain/llvm/back-end.js'),
    import('../toolchain/llvm/ir-module.js'),
    import('../optimizer/settings.js'),
    import('../toolchain/compile/with-plugin.js'),
  ]);
  const { llcFlag: llcFlags = [], target, features } = flags;
  const settings = settingsFrom(process.env, flags);
  requirePassable(llcFlags);
  if (settings.server) (await import('../service/client.js')).endpointOf(settings.server);
  settingsOf({ ...rewriteSettingsOf(settings), target });
  const llc = await findBackEnd(flags.llc);
  const usesPlugin = await canUsePlugin(llc, Boolean(flags.resume || flags.saveMir));
  // The late stage lies behind stack colouring and the register bank combiner, which can crash on resumed MIR.
  const stage = flags.globalIsel ? 'gisel-late' : 'late';
  return { llc, usesPlugin, llcFlags, target, features, stage, filetype, settings };
}

/** What `compile` and `report` share: the flags that say how to run llc around the optimizer. */
import { availableParallelism } from 'node:os';
import { type Command, Option } from 'commander';
import type { OptimizeOptions } from '../optimizer/contract.js';
import type { CompileOptions, Optimizer } from '../toolchain/compile/compile.js';
import { aboutFile, isAboutOptions } from './failure.js';
import { integerBetween, optimizeOptionsOf, withOptimizeOptions } from './options.js';

export interface CompileFlags extends Omit<OptimizeOptions, 'resume'> {
  llc?: string;
  llcFlag?: string[];
  globalIsel?: boolean;
  resume?: 'in-place';
  saveMir?: boolean;
  fallback: boolean;
  server?: string;
  jobs?: number;
}

export const withCompileOptions = (command: Command): Command =>
  withOptimizeOptions(command)
    .option('--global-isel', 'select instructions with GlobalISel')
    .addOption(new Option('--llc <program>', 'the llc to run; by default it is searched for').env('GCNOPT_LLC'))
    .option('-X, --llc-flag <flag>', 'pass a flag to every run of llc; repeatable', (flag, flags: string[] = []) => [
      ...flags,
      flag,
    ])
    .addOption(new Option('--resume <point>', 'stop llc and resume it, in place of the plugin').choices(['in-place']))
    .option('--no-fallback', "keep our code even where plain llc's is better")
    .addOption(
      new Option('--server <url>', 'optimize on this server; GCNOPT_TOKEN holds its token').env('GCNOPT_SERVER'),
    )
    .option('-j, --jobs <count>', 'modules at a time; by default one for each core', integerBetween(1, 1024));

export const jobsOf = ({ jobs }: CompileFlags): number => jobs ?? availableParallelism();

async function remoteOptimizer(server: string): Promise<Optimizer> {
  const { optimizeRemotely, ServerUnusable } = await import('./remote.js');
  let unusable: Error | undefined;
  return async (request) => {
    // Each attempt on a dead server takes seconds, which a tree must not pay for every module.
    if (unusable) throw unusable;
    try {
      return await optimizeRemotely(server, request);
    } catch (error) {
      if (error instanceof ServerUnusable) unusable = error;
      throw error;
    }
  };
}

/** Runs work whose faults concern the command as a whole, not one module. */
export const aboutCommand = <Result>(work: () => Promise<Result>): Promise<Result> => aboutFile('gcnopt', work);

async function pluginIfAny(llc: string): Promise<string | undefined> {
  const { PluginError, pluginFor } = await import('../toolchain/plugin/build.js');
  return pluginFor(llc).catch((error) => {
    if (!(error instanceof PluginError)) throw error;
    return undefined;
  });
}

/** A mistyped flag is an error here. Found later, it would only make every module fall back to plain llc. */
export async function compileOptionsOf(flags: CompileFlags, filetype: 'asm' | 'obj'): Promise<CompileOptions> {
  const [{ findLlc }, { requirePassable }, { settingsOf }] = await Promise.all([
    import('../toolchain/llvm/find-llc.js'),
    import('../toolchain/llvm/llc-flags.js'),
    import('../optimizer/settings.js'),
  ]);
  const { server, llcFlag: llcFlags = [], resume, fallback } = flags;
  const optimize = optimizeOptionsOf({ ...flags, resume: true });
  requirePassable(llcFlags);
  const optimizer = server ? await remoteOptimizer(server) : (await import('../optimizer/optimize.js')).runOptimizer;
  settingsOf(server ? { target: optimize.target } : optimize);
  // A server of another release may have other passes and rules, so it is asked. If it is down, each module says so.
  if (server && (optimize.passes || optimize.disable))
    await Promise.resolve(optimizer({ ...optimize, format: 'mir-text', code: '' })).catch((error) => {
      if (isAboutOptions(error)) throw error;
    });
  const llc = await findLlc(flags.llc);
  return {
    llc,
    plugin: resume || flags.saveMir ? undefined : await pluginIfAny(llc.program),
    llcFlags,
    // The late stage lies behind stack colouring and the register bank combiner, which can crash on resumed MIR.
    stage: flags.globalIsel ? 'gisel-late' : 'late',
    filetype,
    fallback,
    optimizer,
    optimize,
  };
}

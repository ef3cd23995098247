/** The settings that `gcnopt cc` and the plugin share. The plugin has no command line, so each has a variable too. */
import type { Command } from 'commander';
import { InputError } from '../errors.js';
import type { OptimizeOptions, OptimizeRequest, OptimizeResult } from '../optimizer/contract.js';
import { daemonSocket, ensureDaemon } from '../plugin/daemon.js';
import type { Complaint } from '../plugin/messages.js';
import type { RelayOptions } from '../plugin/relay.js';
import { Failure, isAboutOptions, printable } from './failure.js';
import { commaList, integerBetween, optimizeOptionsOf } from './options.js';
import { optimizeRemotely, ServerMisnamed, ServerUnusable } from './remote.js';
import { setting } from './service-options.js';

export interface BuildFlags extends OptimizeOptions {
  server?: string;
  strict?: boolean;
  timeout: number;
}

export const withBuildOptions = (command: Command): Command =>
  command
    .addOption(setting('--server <url>', "a gcnopt service; by default this user's builds share a local one"))
    .addOption(setting('--strict', 'fail where a function would be left unoptimized with a warning'))
    .addOption(
      setting('--timeout <seconds>', 'the longest wait for one function')
        .default(30)
        .argParser(integerBetween(1, 86_400)),
    )
    .addOption(setting('--passes <list>', 'the passes to run, separated by commas').argParser(commaList))
    .addOption(setting('--disable <list>', 'rules that must not fire, separated by commas').argParser(commaList))
    .addOption(
      setting('--max-rewrites <count>', 'stop after this many rewrites in a module, to bisect').argParser(
        integerBetween(0, Number.MAX_SAFE_INTEGER),
      ),
    )
    .addOption(setting('--verify', 'run each changed function before and after in the interpreter'))
    .hook('preAction', () => {
      // commander takes any value of a switch's variable for "on", even "0".
      for (const name of ['strict', 'verify'])
        if (command.getOptionValueSource(name) === 'env')
          command.setOptionValue(name, /^(1|true|yes)$/i.test(process.env[`GCNOPT_${name.toUpperCase()}`] ?? ''));
    });

async function askDaemon(request: OptimizeRequest, signal: AbortSignal): Promise<OptimizeResult> {
  const socketPath = daemonSocket();
  const ask = () => optimizeRemotely('http://localhost', request, { token: '', socketPath, signal, mostDrops: 0 });
  // It may never have run, or have gone idle and ended.
  return ask().catch(async (error) => {
    if (!(error instanceof Failure)) throw error;
    await ensureDaemon(socketPath, signal);
    return ask();
  });
}

/** A server that is down or slow is waited for once, not once for each function. */
function optimizerFor({ server, strict, timeout }: BuildFlags): RelayOptions['optimizer'] {
  let outage: unknown;
  return async (request) => {
    if (outage) throw outage;
    const signal = AbortSignal.timeout(1000 * timeout);
    const answer = server
      ? optimizeRemotely(server, request, { signal, ...(!strict && { mostDrops: 2 }) })
      : askDaemon(request, signal);
    return answer.catch((error) => {
      if (signal.aborted) outage = new ServerUnusable(`the optimizer gave no answer within ${timeout} s`);
      else if (error instanceof ServerUnusable || !(error instanceof InputError || error instanceof Failure))
        outage = error;
      throw outage ?? error;
    });
  };
}

/** What a build makes of a failure: one warning, or one error where the settings are at fault or the build is strict. */
export function complainer({ strict }: BuildFlags): (error: Error, functionName?: string) => Complaint | undefined {
  const said = new Set<boolean>();
  return (error, functionName) => {
    const isMisset = error instanceof ServerMisnamed || isAboutOptions(error);
    const isFatal = Boolean(strict) || (isMisset && !(error instanceof InputError && error.code === 'unknown-target'));
    if (said.has(isFatal)) return undefined;
    said.add(isFatal);
    const cause = printable(error.message.replace(/^gcnopt: error: /, ''));
    const subject = functionName && !(error instanceof ServerUnusable) ? printable(functionName) : 'the code';
    return isFatal
      ? { error: `cannot optimize ${subject}: ${cause}` }
      : { warning: `${subject} is not optimized: ${cause}` };
  };
}

export const relayOptionsOf = (flags: BuildFlags): RelayOptions => ({
  optimizer: optimizerFor(flags),
  optimize: optimizeOptionsOf(flags),
  onFailure: complainer(flags),
});

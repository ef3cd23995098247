/** How a build reaches the optimizer, and what it makes of a failure. */

import type { OptimizeRequest, OptimizeResult } from '../optimizer/contract.js';
import { Failure, InputError } from '../support/errors.js';
import { daemonSocket, ensureDaemon } from '../toolchain/plugin/daemon.js';
import type { Complaint } from '../toolchain/plugin/messages.js';
import type { RelayOptions } from '../toolchain/plugin/relay.js';
import type { BuildFlags } from './build-options.js';
import { isAboutOptions, printable } from './failure.js';
import { optimizeOptionsOf } from './options.js';
import { optimizeRemotely, ServerMisnamed, ServerUnusable } from './remote.js';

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
    const cause = printable(error.message);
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

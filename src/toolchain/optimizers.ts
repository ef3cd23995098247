/** Where a module's functions are optimized. A server only saves work: whatever it does, the code is the same. */
import type { OptimizeRequest } from '../optimizer/contract.js';
import { runOptimizer } from '../optimizer/optimize.js';
import { optimizeRemotely, ServerMisnamed } from '../service/client.js';
import { InputError } from '../support/errors.js';
import { buildId } from '../support/version.js';
import { faultOf, type ModuleRecord, type TextResult } from './module-record.js';
import type { BuildSettings } from './settings.js';

/** From MIR text to MIR text. */
export type Optimizer = (request: OptimizeRequest) => TextResult | Promise<TextResult>;

export const optimizeHere = (request: OptimizeRequest): TextResult => runOptimizer(request) as TextResult;

const DEFAULT_TIMEOUT = 30;
/** A silent server is left alone for this long, so that a build does not wait for it in every module. */
const REST_MS = 60_000;
const silentUntil = new Map<string, number>();

async function askServer(server: string, request: OptimizeRequest, settings: BuildSettings): Promise<TextResult> {
  const { token = '', timeout = DEFAULT_TIMEOUT } = settings;
  const [key, silence] = [`${server} ${timeout}`, new Error(`it gave no answer within ${timeout} s`)];
  if (Date.now() < (silentUntil.get(key) ?? 0)) throw silence;
  const signal = AbortSignal.timeout(1000 * timeout);
  const result = await optimizeRemotely(server, request, { token, signal, build: buildId(), isHurried: true }).catch(
    (error) => {
      if (signal.aborted) silentUntil.set(key, Date.now() + REST_MS);
      throw signal.aborted ? silence : error;
    },
  );
  if (
    result.format === 'mir-text' &&
    typeof result.code === 'string' &&
    [result.stats.passes, result.diagnostics].every(Array.isArray)
  )
    return result;
  throw new Error('its answer is not the MIR text that was asked for');
}

/** Runs `optimizeModule` with the server if one is named, and with `local` for all that the server does not do well. */
export async function withOptimizer<Attempt extends { readonly record: ModuleRecord }>(
  settings: BuildSettings,
  local: Optimizer,
  optimizeModule: (optimizer: Optimizer) => Promise<Attempt>,
): Promise<Attempt> {
  const { server } = settings;
  if (!server) return optimizeModule(local);
  let outage: Error | undefined;
  let hasServed = false;
  let attempt = await optimizeModule(async (request) => {
    if (outage) return local(request);
    try {
      const result = await askServer(server, request, settings);
      hasServed = true;
      return result;
    } catch (error) {
      if (!(error instanceof InputError)) outage = error as Error;
      // If the code is at fault, this throws the same. Otherwise it has met a limit of that server.
      const result = await local(request);
      outage = error as Error;
      return result;
    }
  });
  if (outage instanceof ServerMisnamed) throw outage;
  let cause = outage?.message;
  const fault = faultOf(attempt.record);
  if (hasServed && fault) {
    attempt = await optimizeModule(local);
    if (faultOf(attempt.record) !== fault) cause = fault;
  }
  const warning = cause && `the server's work is done on this machine: ${cause}`;
  return { ...attempt, record: { ...attempt.record, outage: warning } };
}

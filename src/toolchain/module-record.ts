/** What has become of one module, by the plugin or by stop and resume, and what the user is told of it. */
import type { OptimizeResult } from '../optimizer/contract.js';
import type { Diagnostic } from '../support/errors.js';
import type { Judged } from './fallback/fallback.js';
import type { Output } from './llvm/program.js';
import type { BuildSettings } from './settings.js';

export type TextResult = Extract<OptimizeResult, { format: 'mir-text' }>;

/** The MIR that went to the optimizer, and what came back if anything did. */
export interface Exchange {
  readonly mir: string;
  result?: TextResult;
}

export interface ModuleRecord extends Judged {
  readonly diagnostics: readonly Diagnostic[];
  /** With the plugin, only on request. */
  readonly exchanges: readonly Exchange[];
  /** Why the server's work was done here. The code is the same, so this never fails a command. */
  readonly outage?: string | undefined;
}

export const withoutRewrites = (judged: Judged): ModuleRecord => ({ ...judged, diagnostics: [], exchanges: [] });

export interface GenerateOptions {
  readonly settings: BuildSettings;
  readonly filetype: 'asm' | 'obj';
  /** Keeps the MIR too, which the remarks point into. */
  readonly remarks?: boolean | undefined;
}

/** What a back end has made of a module of IR. With no `output`, it has yet to write its own code. */
export interface Generated {
  readonly record: ModuleRecord;
  readonly output?: () => Promise<Output>;
}

/** Why code is not optimized, if that is for a fault and not for being no better. */
export function faultOf({ outcome, reason, faults }: Judged): string | undefined {
  return outcome === 'failed' || outcome === 'interface-changed' ? reason : faults[0];
}

/** Says so if `--verify` has given no verdict on code of ours that is kept. */
export function gapInVerification({ kept, functions }: Judged): string | undefined {
  const [first, ...others] = functions.filter(({ verification }) => verification?.verdict === 'inconclusive');
  if (!first || !kept?.isOurs) return undefined;
  const subject = `${first.name}${others.length > 0 ? ` and ${others.length} more` : ''}`;
  return `--verify could not check ${subject}: ${first.verification?.reason}`;
}

export const notOptimized = (cause: string): string => `code is not optimized: ${cause}`;

/** Each is a warning, or in a strict build an error. */
export function shortfallsOf(judged: Judged): string[] {
  const fault = faultOf(judged);
  return [fault && notOptimized(fault), gapInVerification(judged)].flatMap((each) => each ?? []);
}

export const warningsOf = (record: ModuleRecord): string[] => shortfallsOf(record).concat(record.outage ?? []);

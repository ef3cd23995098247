/** One run of `gcnopt cc`: what its two ways into the compiler share. */
import type { Judged } from '../fallback/fallback.js';
import type { RelayOptions } from '../plugin/relay.js';
import type { Command, Plan } from './jobs.js';

export interface Build {
  readonly command: Command;
  readonly plan: Plan;
  /** A private folder that lasts as long as the run. */
  readonly scratch: string;
  readonly options: RelayOptions;
  /** Says that the compiler's own code stays, for this reason. Throws where that must fail the build. */
  readonly giveUp: (reason: Error) => void;
  /** This launcher with its flags, ready for another command. */
  readonly self: Command;
  /** Each module that device code was made of. */
  readonly modules: Judged[];
}

/** Why a module keeps the compiler's code, if that is for a fault and not for being better. */
export const faultOf = ({ outcome, reason }: Judged): Error | undefined =>
  outcome === 'failed' || outcome === 'interface-changed' ? new Error(reason) : undefined;

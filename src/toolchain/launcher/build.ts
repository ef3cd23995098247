/** One run of `gcnopt cc`: what its two ways into the compiler share. */
import type { Command } from '../llvm/program.js';
import type { ModuleRecord } from '../module-record.js';
import type { BuildSettings } from '../settings.js';
import type { Plan } from './jobs.js';

export interface Build {
  readonly command: Command;
  readonly plan: Plan;
  readonly settings: BuildSettings;
  /** A private folder that lasts as long as the run. */
  readonly scratch: () => string;
  /** This launcher with its flags, ready for another command. */
  readonly self: Command;
  /** Whether ccache or sccache stands in front of the compiler. */
  readonly isCached: boolean;
  /** That cache has given the object. */
  isHit?: boolean;
  /** Of each module that device code was made of. */
  readonly records: ModuleRecord[];
  /** Notes a warning. Throws in a strict build. */
  readonly fallShort: (shortfall: string) => void;
}

/** Where llc can be stopped and resumed; docs/llc.md describes each place. */

export interface Stage {
  /** For every run of llc, the plain one too. */
  readonly flags: readonly string[];
  readonly stop: string;
  readonly resume: string;
}

const LATE = { stop: '-stop-after=si-shrink-instructions', resume: '-start-before=si-shrink-instructions' };

export const STAGES = {
  late: { flags: [], ...LATE },
  'gisel-late': { flags: ['-global-isel'], ...LATE },
  selected: { flags: [], stop: '-stop-after=finalize-isel', resume: '-start-after=finalize-isel' },
  regbank: { flags: ['-global-isel'], stop: '-stop-after=regbankselect', resume: '-start-after=regbankselect' },
} satisfies Record<string, Stage>;

export type StageName = keyof typeof STAGES;

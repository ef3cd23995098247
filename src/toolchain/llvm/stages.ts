/** Where llc can be stopped and resumed; docs/llc.md describes each place. */

export interface Stage {
  /** For every run of llc, the plain one too. */
  readonly flags: readonly string[];
  readonly stop: string;
  readonly resume: string;
}

const LATE = { stop: '-stop-after=si-shrink-instructions', resume: '-start-before=si-shrink-instructions' };

/** Resuming here runs LLVM's machine optimizations again, behind the rewrites. */
export const EARLY_RESUME = '-start-after=finalize-isel';

export const STAGES = {
  late: { flags: [], ...LATE },
  'gisel-late': { flags: ['-global-isel'], ...LATE },
  selected: { flags: [], stop: '-stop-after=finalize-isel', resume: EARLY_RESUME },
  regbank: { flags: ['-global-isel'], stop: '-stop-after=regbankselect', resume: '-start-after=regbankselect' },
} satisfies Record<string, Stage>;

export type StageName = keyof typeof STAGES;

export const RESUME_CHOICES = ['in-place', 'early', 'best'] as const;

export type ResumeChoice = (typeof RESUME_CHOICES)[number];

export function resumePoints(stage: Stage, choice: ResumeChoice): string[] {
  if (stage.stop !== LATE.stop || choice === 'in-place') return [stage.resume];
  return choice === 'early' ? [EARLY_RESUME] : [stage.resume, EARLY_RESUME];
}

/** A report as it is saved: the final code of each module and function, before and after. All else derives from it. */
import { z } from 'zod';
import { STALL_CAUSES } from '../../core/time/wave-clock.js';
import { figuresOfModule } from '../../formats/assembly/figures.js';
import { parseJson, validate } from '../../optimizer/validate.js';
import { InputError } from '../../support/errors.js';
import type { Refused } from '../../toolchain/compile/compile.js';
import { type Judged, sumOfRules } from '../../toolchain/fallback/fallback.js';
import { OUTCOMES } from '../../toolchain/fallback/judge.js';

/** Rises when a field changes its meaning or goes away; new fields leave it alone. */
export const FORMAT_VERSION = 1;

export const VERDICTS = ['equal', 'different', 'inconclusive'] as const;

const count = z.int().nonnegative();

const hotCodeSchema = z.object({
  isLoop: z.boolean(),
  cycles: count,
  lines: z.array(
    z.object({
      line: count,
      text: z.string(),
      stall: z.object({ cycles: count, cause: z.enum(STALL_CAUSES) }).optional(),
    }),
  ),
});

const figuresSchema = z.object({
  instructions: count,
  /** Runs that 0.1.0 saved have neither this nor a module's `functions`. */
  weighted: count.optional(),
  bytes: count,
  vgprs: count,
  sgprs: count,
  scratch: count,
  occupancy: count.optional(),
  /** Older runs have none of these, except that the benchmark of 0.1.0 saved llvm-mca's `cycles`. */
  agprs: count.optional(),
  vgprSpills: count.optional(),
  sgprSpills: count.optional(),
  lds: count.optional(),
  cycles: count.optional(),
  loopCycles: count.optional(),
  waveCycles: count.optional(),
  memoryTrips: count.optional(),
  /** Of a function, for the judge. */
  llvmCycles: count.optional(),
  cachedCycles: count.optional(),
  /** Of a function that `--kernel` names. */
  hotCode: hotCodeSchema.optional(),
  /** With `--verify`, on its synthetic inputs. */
  executed: count.optional(),
  executedValu: count.optional(),
  executedSalu: count.optional(),
  executedMemory: count.optional(),
  issueCycles: count.optional(),
});

const comparedSchema = z.object({
  name: z.string(),
  /**
   * `error`: llc alone cannot compile it. `added` and `removed`: only one of two compared runs has its code. `listed`: it
   * was read from a listing, and compared with nothing.
   */
  outcome: z.enum([...OUTCOMES, 'error', 'added', 'removed', 'listed']),
  reason: z.string().optional(),
  before: figuresSchema.optional(),
  after: figuresSchema.optional(),
});

const functionSchema = comparedSchema.extend({
  /** A kernel or a shader, and no callable function. */
  isKernel: z.boolean(),
  rewrites: count,
  /** What `--verify` found. */
  verification: z.object({ verdict: z.enum(VERDICTS), reason: z.string().optional() }).optional(),
});

const moduleSchema = comparedSchema.extend({
  cpu: z.string().optional(),
  functions: z.array(functionSchema).optional(),
  /** In a comparison: the old run has this module, and no code for it. */
  failedBefore: z.boolean().optional(),
  /** How often each rule fired in the code that `after` measures. */
  rules: z.record(z.string(), count),
  rulesBefore: z.record(z.string(), count).optional(),
});

const reportSchema = z.object({
  formatVersion: z.literal(FORMAT_VERSION),
  before: z.string(),
  after: z.string(),
  modules: z.array(moduleSchema),
});

export type ModuleReport = z.infer<typeof moduleSchema>;
export type FunctionReport = z.infer<typeof functionSchema>;
export type SavedRun = z.infer<typeof reportSchema>;

export const rewritesIn = (rules: Readonly<Record<string, number>>): number =>
  Object.values(rules).reduce((sum, fired) => sum + fired, 0);

export function moduleReport(name: string, compiled: Judged | Refused): ModuleReport {
  const { outcome, reason } = compiled;
  if (compiled.outcome === 'error') return { name, outcome, reason, rules: {} };
  const { cpu, kept } = compiled;
  const whole = (side: 'before' | 'after') => figuresOfModule(compiled.functions.map((each) => each[side]));
  const functions = compiled.functions.map(({ rules, after, ...rest }) => ({
    ...rest,
    after: kept && after,
    rewrites: rewritesIn(rules),
  }));
  const rules = sumOfRules(compiled.functions.map((each) => each.rules));
  return { name, cpu, outcome, reason, before: whole('before'), after: kept && whole('after'), rules, functions };
}

export const textOfRun = (run: Omit<SavedRun, 'formatVersion'>): string =>
  `${JSON.stringify({ formatVersion: FORMAT_VERSION, ...run })}\n`;

export function parseReport(text: string): SavedRun {
  const json = parseJson(text);
  const version = (json as Partial<SavedRun> | null)?.formatVersion;
  if (version !== FORMAT_VERSION) {
    const message =
      typeof version === 'number'
        ? `This run is saved in format ${version}, and this gcnopt reads format ${FORMAT_VERSION}.`
        : 'This is no saved run: it has no formatVersion. Save one with gcnopt report --save.';
    throw new InputError('invalid-request', message, { line: 1 });
  }
  try {
    return validate(reportSchema, json);
  } catch (error) {
    // The message holds the JSON pointer, and a line makes the command name the file.
    throw error instanceof InputError ? new InputError(error.code, error.message, { line: 1 }) : error;
  }
}

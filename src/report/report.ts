/** A report as it is saved: the final code of each module, before and after. All else derives from it. */
import { z } from 'zod';
import type { Compiled, Refused } from '../compile/compile.js';
import { OUTCOMES } from '../compile/judge.js';
import { InputError } from '../errors.js';
import { parseJson, validate } from '../optimizer/validate.js';

/** Rises when a field changes its meaning or goes away; new fields leave it alone. */
export const FORMAT_VERSION = 1;

const count = z.int().nonnegative();

const figuresSchema = z.object({
  instructions: count,
  bytes: count,
  vgprs: count,
  sgprs: count,
  scratch: count,
  occupancy: count.optional(),
  cycles: count.optional(),
});

const moduleSchema = z.object({
  name: z.string(),
  cpu: z.string().optional(),
  /** `error`: llc alone cannot compile it. `added` and `removed`: only one of two compared runs has its code. */
  outcome: z.enum([...OUTCOMES, 'error', 'added', 'removed']),
  reason: z.string().optional(),
  before: figuresSchema.optional(),
  after: figuresSchema.optional(),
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
export type Report = z.infer<typeof reportSchema>;

export function moduleReport(name: string, compiled: Compiled | Refused): ModuleReport {
  const { outcome, reason } = compiled;
  if (compiled.outcome === 'error') return { name, outcome, reason, rules: {} };
  const { cpu, plain, kept, result } = compiled;
  const passes = kept?.isOurs ? (result?.stats.passes ?? []) : [];
  const rules: Record<string, number> = {};
  for (const [rule, fired] of passes.flatMap((pass) => Object.entries(pass.rules)))
    rules[rule] = (rules[rule] ?? 0) + fired;
  return { name, cpu, outcome, reason, before: plain.figures, after: kept?.figures, rules };
}

export function parseReport(text: string): Report {
  const json = parseJson(text);
  const version = (json as Partial<Report> | null)?.formatVersion;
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

/** The final code of one run against that of another, module by module. */
export function compareReports(old: Report, current: Report): Report {
  const olds = new Map(old.modules.map((module) => [module.name, module]));
  const names = new Set(current.modules.map(({ name }) => name));
  const compared = current.modules.map((module): ModuleReport => {
    const { after: before, rules: rulesBefore = {} } = olds.get(module.name) ?? {};
    const isAdded = module.after && !before;
    return { ...module, before, rulesBefore, ...(isAdded && { outcome: 'added', reason: undefined }) };
  });
  const removed = old.modules
    .filter(({ name }) => !names.has(name))
    .map(({ name, cpu }): ModuleReport => ({ name, cpu, outcome: 'removed', rules: {} }));
  return { formatVersion: FORMAT_VERSION, before: old.after, after: current.after, modules: [...compared, ...removed] };
}

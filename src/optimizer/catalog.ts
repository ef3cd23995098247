/** What the optimizer has: its targets, passes and rules. */

import { z } from 'zod';
import { describe } from '../core/semantics/operation.js';
import { LIBERTIES } from '../core/semantics/promises.js';
import { globalOffsets } from '../core/target/offsets.js';
import { cpuTable, lazyTable } from '../core/target/tables.js';
import { targetFor } from '../core/target/target.js';
import { describeGuard, isRule } from '../opt/match/rule.js';
import { PASS_NAMES, PASSES, REWRITES } from '../opt/passes/catalog.js';

export const targetsSchema = z
  .object({
    llvm: z.string().describe('The LLVM release that the tables come from.'),
    targets: z.array(
      z.object({
        name: z.string(),
        aliases: z.array(z.string()),
        generation: z.int(),
        waveSizes: z.array(z.int()).describe('The default comes first.'),
        globalOffsets: z.object({ min: z.int(), max: z.int() }),
        features: z.array(z.string()),
      }),
    ),
  })
  .meta({ id: 'Targets' });

export const passesSchema = z
  .object({ passes: z.array(z.object({ name: z.enum(PASS_NAMES), summary: z.string(), rules: z.array(z.string()) })) })
  .meta({ id: 'Passes', description: 'In the default order.' });

export const rulesSchema = z
  .object({
    rules: z.array(
      z.object({
        name: z.string(),
        pass: z.enum(PASS_NAMES),
        why: z.string(),
        kind: z.enum(['pattern', 'procedure']),
        proof: z.enum(['proved', 'tested only']).describe('Proved with an SMT solver, or only run in the interpreter.'),
        liberty: z
          .enum(LIBERTIES)
          .optional()
          .describe('The flag in the code under which it may change a float result.'),
        from: z.string().optional(),
        to: z.string().optional(),
        when: z.array(z.string()).optional(),
      }),
    ),
  })
  .meta({ id: 'Rules' });

/** Written by `npm run prove -- --write`, and checked by `npm run prove`. */
const proofTable = lazyTable<{ proved: string[] }>('proofs');

export function listTargets(): z.infer<typeof targetsSchema> {
  const { llvm, cpus } = cpuTable();
  const targets = Object.entries(cpus).map(([name, { aliases }]) => {
    const target = targetFor(name);
    const hasBothSizes = target.generation >= 10 && !target.has('gfx1250-insts');
    const waveSizes = hasBothSizes ? [32, 64] : [target.waveSize];
    return {
      name,
      aliases,
      generation: target.generation,
      waveSizes,
      globalOffsets: globalOffsets(target),
      features: [...target.features],
    };
  });
  return { llvm, targets };
}

export function listPasses(): z.infer<typeof passesSchema> {
  const rulesOf = (pass: string): string[] =>
    REWRITES.filter((rewrite) => rewrite.pass === pass).map(({ name }) => name);
  return { passes: PASS_NAMES.map((name) => ({ name, summary: PASSES[name].summary, rules: rulesOf(name) })) };
}

export function listRules(): z.infer<typeof rulesSchema> {
  const rules = REWRITES.map((rewrite) => {
    const { name, pass, why, liberty } = rewrite;
    const proof = proofTable().proved.includes(name) ? ('proved' as const) : ('tested only' as const);
    if (!isRule(rewrite)) return { name, pass, why, kind: 'procedure' as const, proof };
    const when = rewrite.when.map(describeGuard);
    return {
      name,
      pass,
      why,
      kind: 'pattern' as const,
      proof,
      ...(liberty && { liberty }),
      from: describe(rewrite.from),
      to: describe(rewrite.to),
      when,
    };
  });
  return { rules };
}

/** Runs generated programs through the whole pipeline, the interpreter and llc's verifier. */

import { spawnSync } from 'node:child_process';
import { compare, USUAL_EFFORT } from '../../dist/check/mir/compare.js';
import { targetFor } from '../../dist/core/target/target.js';
import { tookLiberty } from '../../dist/optimizer/fewer-rules.js';
import { runOptimizer } from '../../dist/optimizer/optimize.js';
import { readForComparison } from '../../dist/optimizer/verify.js';
import { randomProgram } from './programs.js';

export const TARGETS = [
  ['gfx900', ''],
  ['gfx1100', ''],
  ['gfx1030', ''],
  ['gfx942', ''],
  ['gfx1200', ''],
  ['gfx1010', '+wavefrontsize64'],
  ['gfx1250', ''],
  ['gfx803', ''],
  ['gfx1150', ''],
  ['gfx700', ''],
] as const;

export interface Findings {
  programs: number;
  changed: number;
  inconclusive: number;
  rewrites: number;
  faults: string[];
}

export const noFindings = (): Findings => ({ programs: 0, changed: 0, inconclusive: 0, rewrites: 0, faults: [] });

/** What llc's verifier says against a module, if anything. */
export function verifierComplaint(mir: string, cpu: string, features = ''): string | undefined {
  const flags = [
    '-mtriple=amdgcn-amd-amdpal',
    `-mcpu=${cpu}`,
    `-mattr=${features}`,
    '-x=mir',
    '-run-pass=none',
    '-verify-machineinstrs',
    '--disable-symbolication',
  ];
  const { status, stderr, error } = spawnSync('llc-22', [...flags, '-o', '/dev/null', '-'], {
    input: mir,
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
  return status === 0
    ? undefined
    : (error?.message ?? /.*(error|Bad machine)(.*\n){1,5}/.exec(stderr)?.[0] ?? stderr.slice(0, 500));
}

const EFFORT = { ...USUAL_EFFORT, leastTrials: 3, mostTrials: 6 };

/** Checks `count` programs from `firstSeed` on, all for the target that the batch's number picks. */
export function checkBatch(firstSeed: number, count: number, usesLlc: boolean, findings: Findings): void {
  const [target, features] = TARGETS[Math.floor(firstSeed / count) % TARGETS.length] ?? TARGETS[0];
  const code = Array.from({ length: count }, (_, index) =>
    randomProgram(firstSeed + index, targetFor(target, features)),
  ).join('');
  const request = { format: 'mir-text', target, features, beforeMachineCse: firstSeed % (3 * count) === 0 } as const;
  const result = runOptimizer({ ...request, code, relaxFloats: true });
  const optimized = String(result.code);
  const fault = (text: string): void => void findings.faults.push(`${target} ${text}`);
  for (const { function: name, message } of result.diagnostics) fault(`${name}: ${message}`);
  // These programs do anything with a float's last bit, so no tolerance would hold. The validator covers the liberties.
  const exact = tookLiberty(result.stats) ? String(runOptimizer({ ...request, code }).code) : optimized;
  const [before = [], after = []] = [code, exact].map((text) => readForComparison({ ...request, code: text }));
  for (const [index, fn] of before.entries()) {
    const { verdict, reason, rewritten } = compare(fn, after[index] ?? fn, { ...EFFORT, seed: firstSeed + index });
    findings.changed += Number(rewritten > 0);
    findings.inconclusive += Number(verdict === 'inconclusive');
    if (verdict === 'different') fault(`${fn.name}: ${reason}`);
  }
  const complaint = usesLlc ? verifierComplaint(optimized, target, features) : undefined;
  if (complaint)
    fault(`${verifierComplaint(code, target, features) ? 'generated' : 'optimized'} code is refused: ${complaint}`);
  findings.programs += count;
  findings.rewrites += result.stats.passes.reduce((sum, { rewrites }) => sum + rewrites, 0);
}

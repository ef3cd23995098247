/**
 * Proves the rules, the known-bits transfer functions and the operations' commutativity.
 *
 *   npm run prove                  checks, and fails if data/proofs.json claims a proof that does not go through
 *   npm run prove -- --write       also tries the rules that are only tested, and updates data/proofs.json
 *   npm run prove -- --unproved    only the rules that have no listed proof; for use with --write
 *   npm run prove -- --only NAME   only the claims whose names contain NAME
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { TRANSFERS } from '../../dist/core/analysis/facts.js';
import { isReselection } from '../../dist/opt/match/rule.js';
import { RULES as ALL_RULES } from '../../dist/opt/passes/catalog.js';
import '../../dist/core/isa/machine-table.js';
import { allFamilies, type Family } from '../../dist/core/semantics/operation.js';
import type { Primitive } from '../../dist/core/semantics/term.js';
import { type Claim, commutativityClaim, lawClaims, ruleClaim, transferClaim } from './claims.js';
import { LAWS } from './laws.js';
import { decide } from './prover.js';
import { startSolver } from './solver.js';

const { write, only, unproved } = parseArgs({
  options: { write: { type: 'boolean' }, unproved: { type: 'boolean' }, only: { type: 'string', default: '' } },
}).values;
const RULES = ALL_RULES.filter((rule) => !isReselection(rule));
const TABLE = new URL('../../data/proofs.json', import.meta.url);
const proved = new Set<string>(JSON.parse(readFileSync(TABLE, 'utf8')).proved);
// A proof is listed only if it is quick, and is then given ample time, so that a slow machine agrees.
const solver = await startSolver(write ? 30_000 : 600_000);
const faults: string[] = [];
const isChosen = (name: string): boolean =>
  name.includes(only) && (!unproved || (!proved.has(name) && RULES.some((rule) => rule.name === name)));

/** Returns the names of the claims that are only tested. */
async function check(kind: string, claims: Claim[], shouldSolve: (claim: Claim) => boolean): Promise<string[]> {
  const chosen = claims.filter(({ name }) => isChosen(name));
  const tested: string[] = [];
  let provedCount = 0;
  for (const claim of chosen) {
    const started = performance.now();
    const verdict = await decide(claim, shouldSolve(claim) ? solver : undefined);
    const seconds = (performance.now() - started) / 1000;
    if (verdict.status !== 'proved' || seconds > 5)
      console.log(`${claim.name}: ${'why' in verdict ? verdict.why : verdict.status} (${seconds.toFixed(0)} s)`);
    if (verdict.status === 'wrong') faults.push(`${claim.name} is wrong`);
    else if (verdict.status === 'tested only') tested.push(claim.name);
    else provedCount++;
  }
  console.log(`${kind}: ${provedCount} of ${chosen.length} proved, ${tested.length} tested only`);
  return tested;
}

const testedRules = await check('rules', RULES.map(ruleClaim), ({ name }) => write === true || proved.has(name));
if (!write)
  faults.push(
    ...testedRules.filter((name) => proved.has(name)).map((name) => `${name} is listed as proved but was not`),
  );
if (testedRules.length > RULES.length / 10) faults.push('more than one rule in ten is only tested');

// The functions are the same at every width. The solver cannot finish those that count or multiply bits at 32.
const WIDTHS: Partial<Record<Primitive, number[]>> = { mul: [8], popcount: [8, 16] };
const transfers = (Object.keys(TRANSFERS) as Primitive[]).flatMap((primitive) =>
  (WIDTHS[primitive] ?? [8, 32]).map((bits) => transferClaim(primitive, bits)),
);
faults.push(...(await check('transfer functions', transfers, () => true)).map((name) => `${name} was not proved`));

const laws = (Object.keys(LAWS) as Primitive[]).flatMap((primitive) =>
  [16, 32, 64].flatMap((bits) => lawClaims(primitive, bits)),
);
// The solver cannot finish these. IEEE 754 defines each result as the exact one, rounded once, and those are equal.
const BY_DEFINITION = /^law: fma\.((32|64) (commutes|is a product with -0)|\d+ is a sum with 1)$/;
const testedLaws = await check('laws', laws, ({ name }) => !BY_DEFINITION.test(name));
faults.push(...testedLaws.filter((name) => !BY_DEFINITION.test(name)).map((name) => `${name} was not proved`));

const widthsOf = (family: Family): number[] => (family.at(0).usesMode ? [16, 32, 64] : [1, 16, 32, 64]);
const commuting = allFamilies()
  .flatMap((family) => (family.at(0).sources.includes(0) ? widthsOf(family) : [0]).map(family.at))
  // No target has a 64-bit median.
  .filter(({ commutes, name }) => commutes && name !== 'fmed3.64');
const untried = await check('commutative operations', commuting.map(commutativityClaim), () => true);
faults.push(...untried.map((name) => `${name} was not proved`));

if (write && faults.length === 0) {
  const names = RULES.map(({ name }) => name).filter((name) =>
    isChosen(name) ? !testedRules.includes(name) : proved.has(name),
  );
  writeFileSync(TABLE, `${JSON.stringify({ proved: names }, null, 1)}\n`);
}
await solver.close();
for (const fault of faults) console.error(fault);
process.exit(faults.length ? 1 : 0);

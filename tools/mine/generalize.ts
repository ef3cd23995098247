/** Turns shorter code for one instance of a shape into the most general rule that the solver can prove. */

import * as i from '../../dist/core/semantics/integer.js';
import { constant, type Expression, type Node, type Variable } from '../../dist/core/semantics/operation.js';
import { provably, type Rule } from '../../dist/opt/match/rule.js';
import { type Case, ruleClaim } from '../prove/claims.js';
import { bySampling, bySolver, decide, QUICK_TESTS } from '../prove/prover.js';
import type { Solver } from '../prove/solver.js';
import type { Examples } from './examples.js';
import type { Instance, Shape } from './harvest.js';
import { derivedConstants, substituted, variablesOf } from './search.js';

const MOST_SPELLINGS = 3;
/** After the solver has given up this often, the rule stays as general as it has got. */
const MOST_UNDECIDED = 2;

const pairsOf = <Item>(items: readonly Item[]): [Item, Item][] =>
  items.flatMap((a) => items.flatMap((b): [Item, Item][] => (a === b ? [] : [[a, b]])));

const areDisjoint = (a: Expression, b: Expression): Node => i.eq(i.and(a, b), 0);

/** Conditions that a rule might need, those that it should rather do without first. */
function conditionsFor({ variables }: Shape, { zeros }: Instance): Node[] {
  const words = variables.filter(({ bits }) => bits === 32);
  const [constants, free] = [words.filter((each) => each.isConstant), words.filter((each) => !each.isConstant)];
  const ones = constant(-1, 32);
  return [
    ...[...zeros].flatMap(([each, mask]) => (mask ? areDisjoint(each, constant(mask, each.bits)) : [])),
    ...free.flatMap((a) => [1, 0xff, 0xffff, 0xffffff, 0x7fffffff].map((most) => i.ule(a, most))),
    ...free.flatMap((a) =>
      constants.flatMap((k) => [
        i.ule(a, k),
        i.eq(i.lshr(a, k), 0),
        i.ule(a, i.lshr(ones, k)),
        areDisjoint(a, i.not(i.shl(ones, k))),
        areDisjoint(a, i.not(k)),
        areDisjoint(a, k),
      ]),
    ),
    ...pairsOf(free).map(([a, b]) => areDisjoint(a, b)),
    ...pairsOf(constants).flatMap(([k, l]) => [
      i.eq(k, l),
      i.eq(i.add(k, l), 32),
      i.eq(i.not(k), l),
      i.eq(i.lshr(k, l), 0),
      i.ult(i.add(k, l), 32),
      areDisjoint(k, l),
      areDisjoint(k, i.not(l)),
      i.ule(k, l),
    ]),
    ...constants.flatMap((k) => [
      i.eq(i.popcount(k), 1),
      areDisjoint(k, i.add(k, 1)),
      i.ult(k, 32),
      i.ult(k, 0x80000000),
      i.ne(k, 0),
    ]),
  ];
}

/** The result with each other way to compute its constants from the matched ones. */
function spellingsOf(result: Expression, shape: Shape, examples: Examples): Expression[] {
  const derived = derivedConstants(shape).map((expression) => ({
    expression,
    value: examples.valuesOf(expression)[0],
  }));
  const spell = (part: Expression): Expression[] => {
    if (variablesOf(part).every(({ isConstant }) => isConstant)) {
      const [value] = examples.valuesOf(part);
      const equal = derived.filter((each) => each.value === value && each.expression.bits === part.bits);
      return [part, ...equal.map(({ expression }) => expression).slice(part.kind === 'constant' ? 0 : 1)];
    }
    if (part.kind !== 'node') return [part];
    const lists = part.args
      .map(spell)
      .reduce<Expression[][]>((all, ways) => ways.flatMap((way) => all.map((args) => [...args, way])), [[]]);
    return lists.slice(0, MOST_SPELLINGS).map((args) => ({ ...part, args }));
  };
  return spell(result).slice(0, MOST_SPELLINGS);
}

/** Drops all that `holds` can do without, the earlier first. Mostly that is whole stretches. */
async function leastOf(all: readonly Node[], holds: (kept: Node[]) => Promise<boolean>): Promise<Node[]> {
  let kept = [...all];
  const drop = async (stretch: readonly Node[]): Promise<void> => {
    const rest = kept.filter((each) => !stretch.includes(each));
    if (await holds(rest)) kept = rest;
    else if (stretch.length > 1) {
      await drop(stretch.slice(0, stretch.length >> 1));
      await drop(stretch.slice(stretch.length >> 1));
    }
  };
  await drop(all);
  return kept;
}

/** Undefined when the result is not proved right even for the instance. */
export async function generalize(
  shape: Shape,
  instance: Instance,
  examples: Examples,
  result: Expression,
  solver: Solver,
): Promise<Rule | undefined> {
  const pins = new Map([...instance.constants].map(([k, value]) => [i.eq(k, constant(value, 32)), k]));
  const conditions = conditionsFor(shape, instance).filter((each) => examples.valuesOf(each).every(Boolean));
  const ruleOf = (to: Expression, kept: readonly Node[]): Rule => {
    const pinned = kept.flatMap((each) => pins.get(each) ?? []);
    const fix = (expression: Expression): Expression =>
      substituted(expression, (part) =>
        pinned.includes(part as Variable) ? constant(instance.constants.get(part as Variable) ?? 0, 32) : undefined,
      );
    const when = kept
      .map(fix)
      .filter((each) => variablesOf(each).length > 0)
      .map(provably);
    return { name: 'mined', why: '', from: fix(shape.pattern) as Node, to: fix(to), when };
  };
  // One float mode guides the search, and the rule that it ends with is proved in all.
  let undecided = 0;
  const holds = async (rule: Rule): Promise<boolean> => {
    if (undecided === MOST_UNDECIDED) return false;
    const claim = ruleClaim(rule);
    const each = claim.cases[0] as Case;
    if (bySampling(claim, each, QUICK_TESTS).status === 'wrong') return false;
    for (const byLaws of [true, false]) {
      const { status } = await bySolver(claim, each, solver, byLaws);
      if (status !== 'tested only') return status === 'proved';
    }
    undecided++;
    return false;
  };
  const all = [...pins.keys(), ...conditions];
  if (!(await holds(ruleOf(result, all)))) return undefined;
  let best: { rule: Rule; narrowness: number } | undefined;
  for (const to of spellingsOf(result, shape, examples)) {
    const kept = await leastOf(all, (each) => holds(ruleOf(to, each)));
    const narrowness = kept.length + 3 * kept.filter((each) => pins.has(each)).length;
    if (!best || narrowness < best.narrowness) best = { rule: ruleOf(to, kept), narrowness };
    if (!kept.some((each) => pins.has(each))) break;
  }
  return best && (await decide(ruleClaim(best.rule), solver)).status === 'proved' ? best.rule : undefined;
}

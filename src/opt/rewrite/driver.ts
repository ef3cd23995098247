/** Applies a pass's rules to a function. */

import { CONDITION, type Viewer } from '../../core/analysis/view.js';
import { FAST_MATH_FLAGS } from '../../core/ir/flags.js';
import type { Instruction } from '../../core/ir/graph.js';
import { SCC } from '../../core/ir/physical.js';
import { type Decoded, decode, movedOperand } from '../../core/isa/decode.js';
import { clamp } from '../../core/semantics/float.js';
import * as i from '../../core/semantics/integer.js';
import { type Bindings, type Expression, isA, isSame, type Node, slice } from '../../core/semantics/operation.js';
import { holds } from '../match/guards.js';
import { type Expander, PatternIndex } from '../match/matcher.js';
import { describeGuard, type Rule } from '../match/rule.js';
import { planAddress, viewAddress } from '../select/addresses.js';
import { repetitionsOf } from '../select/plan.js';
import { planReplacement } from '../select/replace.js';
import type { Editor, Observer } from './editor.js';
import { forward } from './operands.js';
import type { Step } from './step.js';

/** The result position that stands for a memory instruction's address. */
const ADDRESS = -2;

/** Far more than any sound set of rules needs; reaching it is reported as a fault. */
const MOST_REWRITES_EACH = 32;

/** The instructions that a match covers, and the liberties that all of its float operations allow. */
function coveredBy({ pairs }: Bindings): { leaving: Instruction[]; flags: number; repeats: number } {
  const leaving: Instruction[] = [];
  let flags = -1;
  let repeats = 1;
  for (const each of pairs) {
    repeats = Math.max(repeats, repetitionsOf(each));
    if (each.kind !== 'node' || !each.instruction) continue;
    if (!leaving.includes(each.instruction)) leaving.push(each.instruction);
    if (each.operation.usesMode) flags &= each.flags;
  }
  return { leaving, repeats, flags: flags === -1 ? 0 : flags & FAST_MATH_FLAGS };
}

/** A rule's result. What it repeats of the pattern is read from the register that holds it, if that stays anyway. */
function resultOf(pattern: Expression, bindings: Bindings, viewer: Viewer, isRoot = true): Expression {
  if (pattern.kind !== 'node') return bindings.get(pattern) ?? pattern;
  const matched = isRoot || pattern.bits === 1 ? undefined : bindings.get(pattern);
  const held =
    matched?.kind === 'node' && matched.instruction && decode(matched.instruction).hasPlainResult
      ? matched.instruction.result()
      : undefined;
  if (held && held.bits === pattern.bits && held.users().length > 1) return slice(held, 0, held.bits);
  return viewer.apply(
    pattern.operation,
    pattern.args.map((arg) => resultOf(arg, bindings, viewer, false)),
  );
}

const isSameAt = (index: number, a: Node, b: Node): boolean => {
  const [first, second] = [a.args[index], b.args[index]];
  return !first || !second || isSame(first, second);
};

function guardsHold(rule: Rule, bindings: Bindings, viewer: Viewer, observer: Observer): boolean {
  for (const guard of rule.when) {
    if (holds(guard, bindings, viewer)) continue;
    observer.missed?.(rule, viewer.at, `not shown: ${describeGuard(guard)}`);
    return false;
  }
  return true;
}

/** The first rule that may fire on `root` and its result, for a pass that plans the replacement itself. */
export function firstRewrite(
  rules: PatternIndex<Rule>,
  root: Expression | undefined,
  viewer: Viewer,
  observer: Observer,
  expander: Expander = viewer,
): { rule: Rule; expression: Expression } | undefined {
  if (root?.kind !== 'node') return undefined;
  return rules.find(root, expander, (rule, bindings) =>
    observer.allows(rule) && guardsHold(rule, bindings, viewer, observer)
      ? { rule, expression: viewer.instantiate(rule.to, bindings) }
      : undefined,
  );
}

/** The step that applies rules. `borrowed` ones belong to another pass, and are tried first. */
export function applying(rules: readonly Rule[], borrowed: readonly Rule[] = []): Step {
  let driver: RuleDriver | undefined;
  return {
    rewrites: rules,
    copesWith: ['generic code'],
    run(editor) {
      driver ??= new RuleDriver([...borrowed, ...rules]);
      driver.run(editor);
    },
  };
}

class RuleDriver {
  private readonly index: PatternIndex<Rule>;
  private readonly hasAddressRules: boolean;
  private readonly hasPairRules: boolean;
  private readonly hasClampRules: boolean;

  constructor(rules: readonly Rule[]) {
    // Where the result is the pattern itself, the selector finds the order of the sources.
    this.index = new PatternIndex(
      rules,
      ({ from }) => from,
      ({ from, to }) => (from === to ? 'distinct' : 'all'),
    );
    this.hasAddressRules = this.index.has(i.globalAddress.at(0));
    this.hasPairRules = this.index.has(i.pair.at(0));
    this.hasClampRules = rules.some(({ from }) => isA(from, clamp));
  }

  /** Visits each instruction after those that it reads, the new ones among them. */
  run(editor: Editor): void {
    const { analysis } = editor;
    let budget = MOST_REWRITES_EACH * (editor.fn.values.length + 1);
    analysis.walk((instruction) => {
      // Between generic instructions, llc has selected only what it needs exactly as it is.
      if (
        instruction.isOpaque ||
        instruction.opcode.isGeneric !== analysis.isGeneric ||
        !this.mayMatch(decode(instruction))
      )
        return;
      const isRewritten = this.rewrite(analysis.at(instruction), editor);
      if (isRewritten && --budget < 0) throw new Error('the rules keep rewriting their own results');
      // An addition whose carry is no longer needed can now be rewritten like any other.
      for (let freed = editor.halfUsed.pop(); freed; freed = editor.halfUsed.pop())
        if (isRewritten && freed.block && --budget >= 0) this.rewrite(analysis.at(freed), editor);
    });
  }

  private wants(pattern: Expression | undefined): boolean {
    return pattern?.kind === 'node' && this.index.has(pattern.operation);
  }

  private mayMatch({ role, access, form, maskForm, hasPlainResult }: Decoded): boolean {
    if (form === undefined)
      return role === 'tuple'
        ? this.hasPairRules
        : this.hasAddressRules && (access !== undefined || role === 'genericBuffer');
    if (!hasPlainResult) return this.hasClampRules;
    return this.wants(form.results[0]) || this.wants(form.condition) || this.wants(maskForm?.results[0]);
  }

  /** Tries the rules on the views of the instruction's results. */
  private rewrite(viewer: Viewer, editor: Editor): boolean {
    const { at } = viewer;
    const { role, access, hasPlainResult } = decode(at);
    if (access || role === 'genericBuffer') return this.tryRules(viewAddress(at, viewer), ADDRESS, viewer, editor);
    const result = at.result();
    if (role === 'tuple')
      return result?.bits === 64 && this.tryRules(viewer.as(slice(result, 0, 64), i.pair.at(0)), 0, viewer, editor);
    const form = viewer.formOf(at, false);
    if (!form) return false;
    const maskForm = form.unit === 'scalar' ? viewer.formOf(at, true) : form;
    if (
      maskForm !== form &&
      this.wants(maskForm?.results[0]) &&
      this.tryRules(viewer.view(at, 0, true), 0, viewer, editor)
    )
      return true;
    const isWanted = hasPlainResult ? this.wants(form.results[0]) : this.hasClampRules;
    if (isWanted && this.tryRules(viewer.view(at, 0), 0, viewer, editor)) return true;
    const isTest = at.writes === SCC && !result?.useCount && this.wants(form.condition);
    return isTest && this.tryRules(viewer.view(at, CONDITION), CONDITION, viewer, editor);
  }

  private tryRules(root: Expression | undefined, position: number, viewer: Viewer, editor: Editor): boolean {
    if (root?.kind !== 'node') return false;
    const applies = (rule: Rule, bindings: Bindings): boolean =>
      guardsHold(rule, bindings, viewer, editor.observer) && this.apply(rule, bindings, root, position, viewer, editor);
    return this.index.find(root, viewer, applies) === true;
  }

  private apply(rule: Rule, bindings: Bindings, node: Node, position: number, viewer: Viewer, editor: Editor): boolean {
    const [{ at }, { analysis }] = [viewer, editor];
    const expression = resultOf(rule.to, bindings, viewer);
    if (position === ADDRESS) {
      // A folded offset shortens a chain even where the cost stays the same, as long as the offset or scale changes.
      const isProgress =
        expression.kind === 'node' && !(isSameAt(2, node, expression) && isSameAt(3, node, expression));
      return isProgress && editor.attempt(rule, at, 'no-dearer', () => planAddress(at, expression, analysis));
    }
    return editor.attempt(rule, at, 'cheaper', () => {
      const { leaving, flags, repeats } = coveredBy(bindings);
      const plan = planReplacement(
        at,
        position,
        { expression, flags, leaving, repeats, mustFuse: rule.to === rule.from },
        analysis,
      );
      const result = at.result(position);
      const maker = plan?.instructions.find((each) => each.result() === result);
      if (!plan || !result || !maker || !movedOperand(maker)) return plan;
      // A move may pay once its users read its source.
      editor.commit(plan);
      editor.tryStep(() => forward(result, editor));
      return true;
    });
  }
}

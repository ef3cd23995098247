/** Applies a pass's rules to a function. */

import { CONDITION, Viewer } from '../analysis/view.js';
import { FAST_MATH_FLAGS } from '../ir/instruction.js';
import { SCC } from '../ir/physical.js';
import { movedOperand } from '../isa/decode.js';
import { laneMaskForm, machineForm } from '../isa/machine.js';
import { holds } from '../match/guards.js';
import { PatternIndex } from '../match/matcher.js';
import { describeGuard, type Rule } from '../match/rule.js';
import { replaceAddress, viewAddress } from '../select/addresses.js';
import { replaceResult } from '../select/replace.js';
import { clamp } from '../semantics/float.js';
import * as i from '../semantics/integer.js';
import { type Bindings, type Expression, isA, isSame, type Node, slice } from '../semantics/operation.js';
import { type Opcode, perOpcode } from '../target/opcodes.js';
import type { Editor } from './editor.js';
import { forward } from './operands.js';

/** The result position that stands for a memory instruction's address. */
const ADDRESS = -2;

/** Far more than any sound set of rules needs; reaching it is reported as a fault. */
const MOST_REWRITES_EACH = 32;

/** The liberties that every matched float instruction allows. */
function sharedFlags({ pairs }: Bindings): number {
  let flags = -1;
  for (const each of pairs)
    if (each.kind === 'node' && each.instruction && each.operation.usesMode) flags &= each.flags;
  return flags === -1 ? 0 : flags & FAST_MATH_FLAGS;
}

const isSameAt = (index: number, a: Node, b: Node): boolean => {
  const [first, second] = [a.args[index], b.args[index]];
  return !first || !second || isSame(first, second);
};

function guardsHold(rule: Rule, bindings: Bindings, viewer: Viewer, { observer }: Editor): boolean {
  for (const guard of rule.when ?? []) {
    if (holds(guard, bindings, viewer)) continue;
    observer.missed?.(rule, viewer.at, `not shown: ${describeGuard(guard)}`);
    return false;
  }
  return true;
}

export class RuleSet {
  private readonly index: PatternIndex<Rule>;
  private readonly hasAddressRules: boolean;
  private readonly hasPairRules: boolean;
  private readonly hasClampRules: boolean;
  private readonly concerns = perOpcode((opcode) => this.mayMatch(opcode));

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
    if (analysis.hasHiddenExecChanges) return;
    let budget = MOST_REWRITES_EACH * (editor.fn.values.length + 1);
    analysis.walk((instruction) => {
      const { opcode } = instruction;
      // Between generic instructions, llc has selected only what it needs exactly as it is.
      if (!this.concerns(opcode) || instruction.isOpaque || opcode.isGeneric !== analysis.isGeneric) return;
      if (opcode.name === 'COPY' && !((instruction.reads | instruction.writes) & SCC)) return;
      const isRewritten = this.rewrite(new Viewer(analysis, instruction), editor);
      if (isRewritten && --budget < 0) throw new Error('the rules keep rewriting their own results');
    });
  }

  private wants(pattern: Expression | undefined): boolean {
    return pattern?.kind === 'node' && this.index.has(pattern.operation);
  }

  /** Whether some rule could match an instruction with the opcode. */
  private mayMatch(opcode: Opcode): boolean {
    if (opcode.is.loads || opcode.is.stores) return this.hasAddressRules;
    if (opcode.name === 'REG_SEQUENCE') return this.hasPairRules;
    if (opcode.isGeneric || opcode.name === 'COPY') return true;
    const form = machineForm(opcode);
    const outputs = [form?.results[0], form?.condition, laneMaskForm(opcode)?.results[0]];
    return outputs.some((output) => this.wants(output)) || (this.hasClampRules && form?.hasFloatResult === true);
  }

  /** Tries the rules on the views of the instruction's results. */
  private rewrite(viewer: Viewer, editor: Editor): boolean {
    const { at } = viewer;
    const { opcode } = at;
    if (opcode.is.loads || opcode.is.stores) return this.tryRules(viewAddress(at, viewer), ADDRESS, viewer, editor);
    const result = at.result();
    if (opcode.name === 'REG_SEQUENCE')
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
    const isWanted = at.fieldAt(form.clamp) === 0 ? this.wants(form.results[0]) : this.hasClampRules;
    if (isWanted && this.tryRules(viewer.view(at, 0), 0, viewer, editor)) return true;
    const isTest = at.writes === SCC && !result?.useCount && this.wants(form.condition);
    return isTest && this.tryRules(viewer.view(at, CONDITION), CONDITION, viewer, editor);
  }

  private tryRules(root: Expression | undefined, position: number, viewer: Viewer, editor: Editor): boolean {
    if (root?.kind !== 'node') return false;
    const applies = (rule: Rule, bindings: Bindings): boolean =>
      guardsHold(rule, bindings, viewer, editor) && this.apply(rule, bindings, root, position, viewer, editor);
    return this.index.find(root, viewer, applies) === true;
  }

  private apply(rule: Rule, bindings: Bindings, node: Node, position: number, viewer: Viewer, editor: Editor): boolean {
    const { at } = viewer;
    const expression = viewer.instantiate(rule.to, bindings);
    // Only a changed offset or scale is progress where the cost may stay the same.
    if (
      position === ADDRESS &&
      expression.kind === 'node' &&
      [2, 3].every((index) => isSameAt(index, node, expression))
    )
      return false;
    return editor.attempt(rule, at, rule.shortensChain ? 'no-dearer' : 'cheaper', () => {
      for (const each of bindings.pairs)
        if (each.kind === 'node' && each.instruction) editor.absorbed.push(each.instruction);
      if (position === ADDRESS) return expression.kind === 'node' && replaceAddress(at, expression, editor);
      if (
        !replaceResult(
          at,
          position,
          { expression, flags: sharedFlags(bindings), mustFuse: rule.to === rule.from },
          editor,
        )
      )
        return false;
      const result = at.result(position);
      if (result?.definition && movedOperand(result.definition)) editor.tryStep(() => forward(result, editor));
      return true;
    });
  }
}

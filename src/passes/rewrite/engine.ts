/** Applies a pass's rules to a function. */
import { CONDITION, Viewer } from '../../analysis/view.js';
import { FAST_MATH_FLAGS, type Instruction, SCC } from '../../ir/instruction.js';
import { clamp } from '../../meaning/float.js';
import { movedOperand } from '../../meaning/forms/decode.js';
import * as i from '../../meaning/integer.js';
import { type Expression, isSame, type Node, slice } from '../../meaning/operation.js';
import { describeGuard, type Rule } from '../../rules/rule.js';
import { replaceAddress, viewAddress } from './addresses.js';
import type { Editor } from './editor.js';
import { holds } from './guards.js';
import { type Bindings, match, PatternIndex } from './matcher.js';
import { forward } from './operands.js';
import { replaceResult } from './replace.js';

/** The result position that stands for a memory instruction's address. */
const ADDRESS = -2;

/** Far more than any sound set of rules needs; reaching it is reported as a fault. */
const MOST_REWRITES_EACH = 32;

interface Root {
  readonly node: Node;
  readonly position: number;
}

/** The liberties that every matched float instruction allows. */
function sharedFlags(bindings: Bindings): number {
  const floats = [...bindings.values()].filter(
    (each): each is Node => each.kind === 'node' && each.instruction !== undefined && each.operation.usesMode,
  );
  return floats.reduce((flags, node) => flags & node.flags, floats.length ? FAST_MATH_FLAGS : 0);
}

const isSameAt = (index: number, a: Node, b: Node): boolean => {
  const [first, second] = [a.args[index], b.args[index]];
  return !first || !second || isSame(first, second);
};

export class RuleSet {
  private readonly index = new PatternIndex<Rule>();
  private readonly hasAddressRules: boolean;

  constructor(rules: readonly Rule[]) {
    for (const rule of rules) this.index.add(rule.from, rule);
    this.hasAddressRules = this.index.has(i.globalAddress.at(0));
  }

  /** Visits each instruction after those that it reads, the new ones among them. */
  run(editor: Editor): void {
    if (editor.analysis.hasWholeWaveCode) return;
    let budget = MOST_REWRITES_EACH * (editor.fn.values.length + 1);
    editor.analysis.walk((instruction) => {
      const isRewritten = this.rewrite(instruction, editor);
      if (isRewritten && --budget < 0) throw new Error('the rules keep rewriting their own results');
    });
  }

  private rewrite(instruction: Instruction, editor: Editor): boolean {
    // Between generic instructions, llc has selected only what it needs exactly as it is.
    if (instruction.isOpaque || instruction.opcode.isGeneric !== editor.analysis.isGeneric) return false;
    const viewer = new Viewer(editor.analysis, instruction);
    for (const root of this.rootsOf(instruction, viewer))
      for (const { item: rule, variant } of this.index.candidates(root.node, viewer)) {
        const bindings = match(variant, root.node, viewer);
        if (bindings && this.apply(rule, bindings, root, viewer, editor)) return true;
      }
    return false;
  }

  /** The views of the instruction's results that some rule could match. */
  private rootsOf(instruction: Instruction, viewer: Viewer): Root[] {
    const roots: Root[] = [];
    const add = (node: Expression | undefined, position: number): void => {
      if (node?.kind === 'node') roots.push({ node, position });
    };
    const { opcode } = instruction;
    if (opcode.has('loads') || opcode.has('stores')) {
      if (this.hasAddressRules) add(viewAddress(instruction, viewer), ADDRESS);
      return roots;
    }
    const result = instruction.result();
    if (opcode.name === 'REG_SEQUENCE' && result?.bits === 64 && this.index.has(i.pair.at(0)))
      add(viewer.as(slice(result, 0, 64), i.pair.at(0)), 0);
    const form = viewer.formOf(instruction, false);
    if (!form) return roots;
    const isWanted = (pattern: Expression | undefined): boolean =>
      pattern?.kind === 'node' && this.index.has(pattern.operation);
    const maskForm = form.unit === 'scalar' ? viewer.formOf(instruction, true) : form;
    if (maskForm !== form && isWanted(maskForm?.results[0])) add(viewer.view(instruction, 0, true), 0);
    if (
      isWanted(form.results[0]) ||
      (instruction.field('clamp') === 1 && result && this.index.has(clamp.at(result.bits)))
    )
      add(viewer.view(instruction, 0), 0);
    if (instruction.writes === SCC && !result?.useCount && isWanted(form.condition))
      add(viewer.view(instruction, CONDITION), CONDITION);
    return roots;
  }

  private apply(rule: Rule, bindings: Bindings, { node, position }: Root, viewer: Viewer, editor: Editor): boolean {
    const { at } = viewer;
    const failed = rule.when?.find((guard) => !holds(guard, bindings, viewer));
    if (failed) {
      editor.observer.missed?.(rule, at, `not shown: ${describeGuard(failed)}`);
      return false;
    }
    const expression = viewer.instantiate(rule.to, bindings);
    // Only a changed offset or scale is progress where the cost may stay the same.
    if (
      position === ADDRESS &&
      expression.kind === 'node' &&
      [2, 3].every((index) => isSameAt(index, node, expression))
    )
      return false;
    return editor.attempt(rule, at, rule.shortensChain ? 'no-dearer' : 'cheaper', () => {
      if (position === ADDRESS) return expression.kind === 'node' && replaceAddress(at, expression, editor);
      if (!replaceResult(at, position, { expression, flags: sharedFlags(bindings) }, editor)) return false;
      const result = at.result(position);
      if (result?.definition && movedOperand(result.definition)) editor.tryStep(() => forward(result, editor));
      return true;
    });
  }
}

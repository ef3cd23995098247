/** llc folds the `or` that joins a word's halves into the logic that reads the word, so that no register holds it. */
import { factsOf } from '../../../core/analysis/known-bits.js';
import { UNDEF } from '../../../core/ir/flags.js';
import { type Instruction, Value, type VirtualOperand } from '../../../core/ir/graph.js';
import { use } from '../../../core/ir/operand.js';
import { purposeOf } from '../../../core/isa/roles.js';
import { slice } from '../../../core/semantics/operation.js';
import type { Editor } from '../../rewrite/editor.js';
import { Plan } from '../../select/plan.js';

/** By the results for `00`, `01`, `10` and `11`, from the lowest bit up. */
const LOGIC = new Map([
  [0b0110, 'V_XOR_B32_e64'],
  [0b1000, 'V_AND_B32_e64'],
]);
/** For each source, and then the two others, what each adds to the number of a table's row. */
const ROW_WEIGHTS = [
  [4, 2, 1],
  [2, 4, 1],
  [1, 4, 2],
] as const;

/** Gives the instructions that take its place, the join first. */
function split(old: Instruction, editor: Editor): Instruction[] | undefined {
  const [result, table] = [old.result(), old.fieldAt(4)];
  const sources = [1, 2, 3].map((position) => old.register(position));
  const isVector = (source: VirtualOperand | undefined): boolean =>
    source?.value.bank === 'vgpr' && !(source.flags & UNDEF);
  if (old.isOpaque || result?.bits !== 32 || !sources.every(isVector)) return undefined;
  const sourceOf = (weight: number): VirtualOperand => sources[2 - Math.log2(weight)] as VirtualOperand;
  const zerosOf = ({ value, offset }: VirtualOperand): number =>
    Number(factsOf(slice(value, offset, 32), editor.analysis).zeros);
  const rowsOf = (own: number, part: number): number =>
    [0, part, own, own + part].reduce((rows, row, bit) => rows | (((table >> row) & 1) << bit), 0);
  for (const [own, first, second] of ROW_WEIGHTS) {
    const logic = rowsOf(own, first) === rowsOf(own, second) ? LOGIC.get(rowsOf(own, first)) : undefined;
    if (!logic || (zerosOf(sourceOf(first)) | zerosOf(sourceOf(second))) !== -1) continue;
    const [other, ...parts] = [own, first, second]
      .map(sourceOf)
      .map(({ value, subregister }) => use(value, subregister));
    const [plan, word] = [Plan.replacing(old, editor.analysis), Value.fresh(result.className)];
    plan.emit('V_OR_B32_e64', [word], parts);
    plan.emit(logic, [result], [other as VirtualOperand, use(word)]);
    editor.commit(plan);
    editor.keep();
    return plan.instructions;
  }
  return undefined;
}

/** Runs `work` while each such word has a register. What it leaves alone becomes one instruction again. */
export function withJoinsApart(editor: Editor, work: () => void): void {
  const tables = editor.analysis.withOpcode((opcode) => purposeOf(opcode).traits.hasTruthTable);
  const splits = tables.map((old) => [old, ...(split(old, editor) ?? [])] as const);
  work();
  for (const [old, join, logic] of splits) {
    if (!join?.block || !logic?.block || join.result()?.useCount !== 1) continue;
    editor.replace(logic, old.withOperands(old.copyOperands()));
    editor.erase(join);
    editor.keep();
  }
}

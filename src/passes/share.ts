/** Computes once what is computed in several places: constants, constant tuples and pure instructions. */
import type { Analysis } from '../analysis/analysis.js';
import { commonDominator, dominates } from '../analysis/control-flow.js';
import { covers } from '../analysis/exec.js';
import { blockFrequencies } from '../analysis/frequency.js';
import { Pressure } from '../analysis/pressure.js';
import { ignoresInactiveLanes } from '../analysis/register-use.js';
import { resolveOperand } from '../analysis/resolve.js';
import { isSccLive } from '../analysis/scc.js';
import type { Block } from '../ir/block.js';
import { EXEC, type Instruction, MODE, SCC } from '../ir/instruction.js';
import { cloneOperand, IMPLICIT, type Operand, UNDEF, use, type Value } from '../ir/operand.js';
import { movedOperand } from '../meaning/forms/decode.js';
import { PROCEDURES } from '../rules/procedures.js';
import { footprintOf } from './cost.js';
import { isPure, writesLiveScc } from './rewrite/dead-code.js';
import type { Editor } from './rewrite/editor.js';
import { MOST_USERS, renameUses } from './rewrite/operands.js';
import { Cursor } from './select/cursor.js';

/** How many times more often than its copies together a hoisted instruction may run. */
const SPECULATION = { vector: 2, scalar: 8 };
const MOST_CANDIDATES = 4;
const DEEPEST_HOIST = 4;

function operandKey(operand: Operand, reader: Instruction): string | undefined {
  if (operand.kind === 'immediate') return `#${operand.value}`;
  if (operand.kind === 'symbol') return operand.text;
  if (operand.kind === 'physical') return operand.flags & IMPLICIT ? '' : undefined;
  if (operand.flags & UNDEF || operand.bits === 0) return undefined;
  const leaf = resolveOperand(operand, operand.bits, reader);
  return leaf.kind === 'constant' ? `=${leaf.value}` : `${leaf.value.name}+${leaf.offset}`;
}

/** A user that needs the value in a register of its own would bring the move back. */
const needsOwnRegister = (value: Value): boolean =>
  value.useCount <= MOST_USERS &&
  [...value.uses()].every(
    ({ instruction }) => instruction.opcode.unit === 'pseudo' || instruction.opcode.unit === 'control',
  );

/** Equal keys mean equal results, given the same active lanes. Undefined for what must not be shared. */
function keyOf(instruction: Instruction, analysis: Analysis): string | undefined {
  const { opcode, reads, defCount } = instruction;
  const result = instruction.result();
  if (
    !result?.registerClass ||
    reads & ~(EXEC | MODE) ||
    instruction.writes & ~SCC ||
    opcode.has('convergent') ||
    opcode.isPhi
  )
    return undefined;
  if (
    (reads & MODE && analysis.hasUnknownMode) ||
    !isPure(instruction) ||
    opcode.name.startsWith('S_GETPC') ||
    opcode.name.startsWith('SI_')
  )
    return undefined;
  if (opcode.has('loads') && !(opcode.has('smem') && instruction.memory.includes('invariant'))) return undefined;
  const isTuple = opcode.name === 'REG_SEQUENCE';
  if (
    (opcode.unit === 'pseudo' && !isTuple && footprintOf(instruction, analysis.target).instructions === 0) ||
    result.useCount === 0
  )
    return undefined;
  if ((isTuple || movedOperand(instruction)) && needsOwnRegister(result)) return undefined;
  let key = `${opcode.id} ${result.bits} ${result.bank}`;
  for (let position = defCount; position < instruction.operands.length; position++) {
    const operand = instruction.operands[position] as Operand;
    const part = operandKey(operand, instruction);
    if (part === undefined || (isTuple && operand.kind === 'virtual' && !part.startsWith('='))) return undefined;
    key += ` ${part}`;
  }
  return key;
}

class Sharing {
  private readonly seen = new Map<string, { result: Value; frequency: number }[]>();
  private readonly frequencies: number[];
  private lazyPressure: Pressure | undefined;

  constructor(private readonly editor: Editor) {
    this.frequencies = blockFrequencies(editor.analysis.order);
  }

  private get pressure(): Pressure {
    this.lazyPressure ??= new Pressure(this.editor.analysis);
    return this.lazyPressure;
  }

  visit(instruction: Instruction): void {
    const key = keyOf(instruction, this.editor.analysis);
    if (!key) return;
    const frequency = this.frequencies[(instruction.block as Block).order] as number;
    const earlier = this.seen.get(key) ?? [];
    // The walk comes back to an instruction that has been replaced by a revised one.
    if (earlier.some(({ result }) => result === instruction.result())) return;
    const shared = earlier.findLast(
      (each) => each.result.definition && this.share(each.result.definition, instruction, each.frequency + frequency),
    );
    if (shared) shared.frequency += frequency;
    else
      this.seen.set(key, [...earlier.slice(1 - MOST_CANDIDATES), { result: instruction.result() as Value, frequency }]);
  }

  /** Whether `later` would give what an instruction in the region gives, in every bit that its users read. */
  private isServedBy(region: Instruction['region'], later: Instruction): boolean {
    const isVector = later.reads & EXEC || later.result()?.bank !== 'sgpr';
    if (!isVector || region === later.region) return true;
    const masks = [later.result(0), later.result(1)].filter((value) => value?.bank === 'sgpr') as Value[];
    return (
      covers(region, later.region) &&
      masks.every((mask) => ignoresInactiveLanes(mask, later.region, this.editor.analysis))
    );
  }

  private share(first: Instruction, later: Instruction, frequency: number): boolean {
    const { editor } = this;
    const [from, to] = [first.block as Block, later.block as Block];
    const home = dominates(from, to) ? from : commonDominator(from, to);
    const anchor = home === from ? first : home.terminators()[0];
    if (!anchor || writesLiveScc(later, editor.analysis) || !this.isServedBy(anchor.region, later)) return false;
    // A value from inside a loop that has ended is that of the last round, which need not be this one.
    if (
      home.loopDepth > to.loopDepth ||
      (home.loop && !dominates(home.loop, to)) ||
      (home.loopDepth === to.loopDepth && home.loop !== to.loop)
    )
      return false;
    if (home !== from && !this.mayHoist(first, home, frequency)) return false;
    const [result, other] = [first.result() as Value, later.result() as Value];
    return editor.attempt(home === from ? PROCEDURES.reuse : PROCEDURES.hoist, later, 'cheaper', () => {
      if (!this.pressure.reserveToShare(result, home, other)) return false;
      if (home !== from && !this.hoist(first, home, 0)) return false;
      // What only one of the two was promised no longer holds for all users.
      if (first.flags & ~later.flags)
        editor.replace(
          first,
          first.withOperands(first.operands.map(cloneOperand), first.opcode, first.flags & later.flags),
        );
      const cursor = Cursor.replacing(later, editor);
      const results = Array.from({ length: later.defCount }, (_, position) => [
        later.result(position),
        first.result(position),
      ]);
      for (const [old, kept] of results) {
        if (!old || !kept || old.isPinned) return false;
        if (old.useCount > 0) cursor.emit('COPY', [old], [use(kept)]);
      }
      for (const [old] of results) if (old?.useCount) renameUses(old, editor);
      return true;
    });
  }

  private mayHoist(first: Instruction, home: Block, frequency: number): boolean {
    const { analysis } = this.editor;
    const isScalar = first.result()?.bank === 'sgpr' && !first.opcode.has('valu');
    if (first.opcode.has('loads') && !first.memory.includes('dereferenceable')) return false;
    const isRareEnough =
      (this.frequencies[home.order] as number) <= frequency * (isScalar ? SPECULATION.scalar : SPECULATION.vector);
    return isRareEnough && home.loopDepth <= (first.block as Block).loopDepth && !writesLiveScc(first, analysis);
  }

  /** Moves the instruction before the block's terminators, with the moves and copies that it reads. */
  private hoist(instruction: Instruction, home: Block, depth: number): boolean {
    const { editor } = this;
    const anchor = home.terminators()[0] as Instruction;
    if (!this.isServedBy(anchor.region, instruction)) return false;
    for (const operand of instruction.operands.slice(instruction.defCount)) {
      const maker = operand.kind === 'virtual' ? operand.value.definition : undefined;
      if (operand.kind !== 'virtual' || (maker?.block && dominates(maker.block, home) && !maker.opcode.isTerminator))
        continue;
      const isPlumbing =
        maker &&
        isPure(maker) &&
        !(maker.reads & ~EXEC) &&
        (movedOperand(maker) || maker.opcode.name === 'REG_SEQUENCE');
      if (
        !isPlumbing ||
        movedOperand(maker)?.kind === 'physical' ||
        depth >= DEEPEST_HOIST ||
        !this.hoist(maker, home, depth + 1)
      )
        return false;
    }
    // A compare for the block's branch may stand last; what writes SCC then goes before it, if it can.
    let before = anchor;
    if (instruction.writes & SCC && isSccLive(anchor, editor.analysis)) {
      const compare = anchor.previous;
      if (!compare || compare.defCount > 0 || !(compare.writes & SCC) || compare.reads & SCC) return false;
      if (
        depth > 0 ||
        instruction.operands.some(
          (operand) => operand.kind === 'virtual' && operand.value.definition?.previous === compare,
        )
      )
        return false;
      before = compare;
    }
    editor.move(instruction, home, before, anchor.region);
    return true;
  }
}

export function shareComputations(editor: Editor): void {
  if (editor.analysis.isGeneric || editor.analysis.hasWholeWaveCode) return;
  const sharing = new Sharing(editor);
  editor.analysis.walk((instruction) => sharing.visit(instruction));
}

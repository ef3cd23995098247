/** Finds the instructions that compute the same as an earlier one, given the same active lanes. */

import type { Analysis } from '../../core/analysis/analysis.js';
import { isPure } from '../../core/analysis/effects.js';
import { resolveOperand } from '../../core/analysis/resolve.js';
import { IMPLICIT, UNDEF } from '../../core/ir/flags.js';
import type { Instruction, Operand, Value } from '../../core/ir/graph.js';
import { EXEC, MODE, SCC } from '../../core/ir/physical.js';
import { decode } from '../../core/isa/decode.js';
import { hashOfBits } from '../../core/semantics/bits.js';
import { hashWith } from '../../support/intern.js';
import { MOST_USERS } from '../rewrite/operands.js';

/** Keys that differ but hash alike are rare, unless they were made to. */
const MOST_COLLISIONS = 8;

/** In a key, what tells a constant in a register and an immediate from a register's offset. */
const [IN_REGISTER, IMMEDIATE] = [-1, -2];

type KeyPart = number | bigint | string | Value;

interface Entry<Item> {
  readonly key: readonly KeyPart[];
  readonly items: Item[];
  readonly next: Entry<Item> | undefined;
}

/** A user that needs the value in a register of its own would bring the move back. */
function needsOwnRegister(value: Value): boolean {
  if (value.useCount > MOST_USERS) return false;
  for (let use = value.firstUse; use; use = use.nextUse) {
    const { unit } = use.instruction.opcode;
    if (unit !== 'pseudo' && unit !== 'control') return false;
  }
  return true;
}

function mayBeShared(instruction: Instruction, result: Value, analysis: Analysis): boolean {
  const { opcode, reads, writes } = instruction;
  const decoded = decode(instruction);
  const isTuple = decoded.role === 'tuple';
  if (opcode.unit === 'pseudo' && !isTuple && analysis.costs.of(instruction).instructions === 0) return false;
  if (
    !result.registerClass ||
    !(result.useCount || instruction.result(1)?.useCount) ||
    reads & ~(EXEC | MODE) ||
    writes & ~SCC
  )
    return false;
  if (opcode.is.convergent || opcode.isPhi || decoded.traits.isBoundToPlace) return false;
  if ((reads & MODE && analysis.hasUnknownMode) || !isPure(instruction, analysis)) return false;
  if (opcode.is.loads && !(opcode.is.smem && decoded.memory.isInvariant)) return false;
  return !((isTuple || decoded.moved > 0) && needsOwnRegister(result));
}

/** Keeps a list of items for each computation. */
export class ValueNumbers<Item> {
  private readonly byHash = new Map<number, Entry<Item>>();
  /** The key that is being built, up to `length`. */
  private readonly key: KeyPart[] = [];
  private length = 0;
  private hash = 0;

  constructor(private readonly analysis: Analysis) {}

  /** The list for what the instruction computes; undefined for what must not be shared. */
  itemsFor(instruction: Instruction): Item[] | undefined {
    const result = instruction.result();
    if (!result || !mayBeShared(instruction, result, this.analysis) || !this.buildKey(instruction, result))
      return undefined;
    const first = this.byHash.get(this.hash);
    let collisions = 0;
    for (let entry = first; entry; entry = entry.next, collisions++) if (this.isKey(entry.key)) return entry.items;
    const entry = {
      key: this.key.slice(0, this.length),
      items: [],
      next: collisions < MOST_COLLISIONS ? first : undefined,
    };
    this.byHash.set(this.hash, entry);
    return entry.items;
  }

  private isKey(other: readonly KeyPart[]): boolean {
    if (other.length !== this.length) return false;
    for (let index = 0; index < other.length; index++) if (other[index] !== this.key[index]) return false;
    return true;
  }

  private add(part: KeyPart, hash: number, detail: number): void {
    this.key[this.length++] = part;
    this.key[this.length++] = detail;
    this.hash = hashWith(Math.imul(this.hash, 0x9e3779b1) + detail, hash);
  }

  private buildKey(instruction: Instruction, result: Value): boolean {
    const { opcode, operands } = instruction;
    const site = this.analysis.at(instruction);
    this.length = this.hash = 0;
    this.add(result.bank, 0, opcode.id * 2048 + result.bits);
    for (let position = instruction.defCount; position < operands.length; position++) {
      const operand = operands[position] as Operand;
      if (operand.kind === 'immediate') this.add(operand.value, hashOfBits(operand.value), IMMEDIATE);
      else if (operand.kind === 'symbol') this.add(operand.text, operand.hash, 0);
      else if (operand.kind === 'physical') {
        if (!(operand.flags & IMPLICIT)) return false;
      } else {
        if (operand.flags & UNDEF || operand.bits === 0) return false;
        const leaf = resolveOperand(operand, operand.bits, site);
        if (leaf.kind === 'constant') this.add(leaf.value, hashOfBits(leaf.value), IN_REGISTER);
        else if (decode(instruction).role === 'tuple') return false;
        else this.add(leaf.value, leaf.value.index, leaf.offset);
      }
    }
    return true;
  }
}

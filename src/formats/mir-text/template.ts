/** An instruction with its register and block numbers left open, and the making of real ones from it. */

import { blockNumbered, symbol } from '../../core/ir/fixed-operands.js';
import type { MachineFunction } from '../../core/ir/function.js';
import { Instruction, type Operand, VirtualOperand } from '../../core/ir/graph.js';
import type { Home } from '../../core/ir/home.js';
import type { Opcode } from '../../core/target/opcodes.js';
import type { Subregister } from '../../core/target/registers.js';
import type { Scanner } from './scanner.js';

/** What the text says about a virtual register or a block, besides its number. */
export interface Mention {
  readonly kind: 'register' | 'block';
  readonly position: number;
  /** The name of a register that has one in place of a number. */
  readonly name: string | undefined;
  readonly flags: number;
  readonly subregister: Subregister | undefined;
  readonly home: Home | undefined;
  /** What stands in parentheses after a register, or after a block's number. */
  readonly suffix: string;
}

export interface Template {
  readonly opcode: Opcode;
  /** With stand-ins at the positions of the mentions. */
  readonly operands: readonly Operand[];
  readonly mentions: readonly Mention[];
  readonly defCount: number;
  readonly flags: number;
  /** It differs from the text, which llc could not have read. */
  readonly isRepaired: boolean;
}

/** For each mention in a line, its number and where it stands. */
export interface Numbers {
  readonly numbers: Int32Array;
  readonly offsets: Int32Array;
}

export class Instantiator {
  /** The first place that names each block. */
  readonly blockReferences = new Map<number, number>();

  constructor(
    private readonly scanner: Scanner,
    private readonly fn: MachineFunction,
  ) {}

  instantiate({ opcode, operands, mentions, defCount, flags }: Template, { numbers, offsets }: Numbers): Instruction {
    const filled = operands.slice();
    for (let index = 0; index < mentions.length; index++) {
      const mention = mentions[index] as Mention;
      const number = numbers[index] as number;
      const offset = offsets[index] as number;
      filled[mention.position] =
        mention.kind === 'register' ? this.register(mention, number, offset) : this.block(mention, number, offset);
    }
    return new Instruction(opcode, filled, defCount, flags);
  }

  referToBlock(number: number, offset: number): void {
    if (!this.blockReferences.has(number)) this.blockReferences.set(number, offset);
  }

  private block({ suffix }: Mention, number: number, offset: number): Operand {
    this.referToBlock(number, offset);
    return suffix === '' ? blockNumbered(number) : symbol('block', `%bb.${number}${suffix}`);
  }

  private register({ name, flags, subregister, home, suffix }: Mention, number: number, offset: number): Operand {
    const value = name === undefined ? this.fn.numbered(number) : this.fn.value(name);
    const operand = new VirtualOperand(value, subregister, flags);
    if (home !== undefined) {
      if (value.className !== home.className) this.changeClass(operand, home, offset);
      operand.showsClass = true;
    }
    if (suffix !== '') {
      operand.suffix = suffix;
      if (value.type === '' && !suffix.startsWith('tied-def')) value.setType(suffix);
    }
    return operand;
  }

  /** `_` leaves the bank open, so it agrees with any. */
  private changeClass({ value }: VirtualOperand, home: Home, offset: number): void {
    const [old, { className }] = [value.className, home];
    if (old && old !== '_' && className !== '_')
      throw this.scanner.error(`%${value.name} has the class ${old} elsewhere, not ${className}.`, offset);
    if (className !== '_' || !old) value.setHome(home);
  }
}

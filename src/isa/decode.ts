/** The form of an instruction, and the constants that instructions and operands hold. */

import type { MachineFunction } from '../ir/function.js';
import type { Instruction } from '../ir/instruction.js';
import type { Operand } from '../ir/operand.js';
import { SCC } from '../ir/physical.js';
import { type Bits, bitsOf } from '../semantics/bits.js';
import { fromNumber, toNumber } from '../semantics/ieee.js';
import { perOpcode } from '../target/opcodes.js';
import type { Form } from './form.js';
import { genericForm } from './generic.js';
import { FLOAT_EXTREMES } from './generic-table.js';
import { machineForm, sccCopyForms } from './machine.js';

export function formOf(instruction: Instruction, { traits }: MachineFunction): Form | undefined {
  const { opcode } = instruction;
  if (instruction.isOpaque) return undefined;
  if (opcode.isGeneric) {
    // Until the legalizer has quieted their sources, these ignore a signaling NaN that the hardware honours.
    const isUnquieted = opcode.name in FLOAT_EXTREMES && !opcode.name.endsWith('_IEEE') && traits.mode.ieee;
    return isUnquieted ? undefined : genericForm(instruction);
  }
  if (opcode.name !== 'COPY') return machineForm(opcode);
  if (instruction.reads === SCC && instruction.result()?.bits === 32) return sccCopyForms().from;
  return instruction.writes === SCC && instruction.register(1)?.bits === 32 ? sccCopyForms().to : undefined;
}

const FLOAT_WIDTHS: Record<string, number> = { half: 16, float: 32, double: 64 };

/** LLVM writes a float as a decimal, as the hex digits of the equal double, or as `0xH` and its own bits. */
function floatBits(type: string, text: string): Bits | undefined {
  const width = FLOAT_WIDTHS[type];
  if (/^0x[HR][\da-f]{4}$/i.test(text)) return Number.parseInt(text.slice(3), 16);
  if (!width) return undefined;
  if (!/^0x[\da-f]{1,16}$/i.test(text)) return Number.isNaN(Number(text)) ? undefined : fromNumber(Number(text), width);
  const double = BigInt(text);
  if (width === 64) return double;
  const value = toNumber(double, 64);
  if (!Number.isNaN(value)) return fromNumber(value, width);
  return width === 32
    ? Number(((double >> 32n) & 0x80000000n) | 0x7f800000n | ((double >> 29n) & 0x7fffffn))
    : undefined;
}

/** The bits of an immediate, or of a typed constant such as `i32 7` or `float 1.0`. */
export function constantOf(operand: Operand | undefined, bits: number): Bits | undefined {
  if (operand?.kind === 'immediate') return bitsOf(operand.value, bits);
  if (operand?.kind !== 'symbol' || (operand.symbol !== 'integer' && operand.symbol !== 'float')) return undefined;
  const [type = '', text = ''] = operand.text.split(/ +/);
  if (operand.symbol === 'float') return floatBits(type, text);
  if (text === 'true' || text === 'false') return Number(text === 'true');
  return /^-?\d{1,20}$/.test(text) ? bitsOf(BigInt(text), bits) : undefined;
}

/** The opcodes that give their one source unchanged, with its position. */
const MOVES = new Map([
  ...[
    'COPY',
    'S_MOV_B32',
    'S_MOV_B64',
    'S_MOV_B64_IMM_PSEUDO',
    'V_MOV_B32_e32',
    'V_MOV_B32_e64',
    'V_MOV_B64_e32',
    'V_MOV_B64_e64',
    'V_MOV_B64_PSEUDO',
    'AV_MOV_B32_IMM_PSEUDO',
    'AV_MOV_B64_IMM_PSEUDO',
    'V_ACCVGPR_WRITE_B32_e64',
    'G_CONSTANT',
    'G_FCONSTANT',
    'G_BITCAST',
    'G_INTTOPTR',
    'G_PTRTOINT',
  ].map((name) => [name, 1] as const),
  ['V_MOV_B16_t16_e64', 2],
]);

const movedPosition = perOpcode(({ name }) => MOVES.get(name) ?? 0);

/** The source of a move, a copy or a cast that keeps the bits. */
export function movedOperand(instruction: Instruction): Operand | undefined {
  const position = instruction.isOpaque ? 0 : movedPosition(instruction.opcode);
  return position === 0 || (position === 2 && instruction.field('src0_modifiers'))
    ? undefined
    : instruction.operandAt(position);
}

/** Registers and constants, from an assembler's spelling to MIR's. */

import { immediate, physical } from '../../core/ir/fixed-operands.js';
import type { Operand } from '../../core/ir/graph.js';
import { APERTURES } from '../../core/isa/memory.js';
import { fromNumber } from '../../core/semantics/ieee.js';
import { immediateOf } from '../../core/target/immediates.js';
import type { OperandType } from '../../core/target/opcodes.js';
import { quote } from '../../support/errors.js';
import { Unreadable } from './statement.js';

/** Where the expansions keep a value for a moment. No compiler allocates these. */
export const SPARE = { vector: 'vtemp', 32: 'ttmp14', 64: 'ttmp[14:15]' };

const FIRST_TTMP = 108;
const ALIASES: Record<string, string> = {
  flat_scratch: 's[102:103]',
  flat_scratch_lo: 's102',
  flat_scratch_hi: 's103',
  src_scc: 'scc',
};

export function readRegister(text: string): { file: string; first: number; count: number; half: string } | undefined {
  const [, file, single, from, to, half = ''] =
    /^([sva]|ttmp)(?:(\d{1,3})|\[(\d{1,3}):(\d{1,3})\])(?:\.([lh]))?$/.exec(text) ?? [];
  const first = Number(single ?? from);
  return file ? { file, first, count: Number(to ?? first) - first + 1, half } : undefined;
}

/** `count` registers that start `skip` after the first of a tuple. */
export function partOf(text: string, skip: number, count = 1): string {
  const { file, first } = readRegister(text) ?? {};
  if (first === undefined) throw new Unreadable(`${quote(text)} is no register`);
  return count === 1 ? `${file}${first + skip}` : `${file}[${first + skip}:${first + skip + count - 1}]`;
}

export function registerOperand(spelled: string, flags = 0): Operand | undefined {
  const text = Object.hasOwn(ALIASES, spelled) ? (ALIASES[spelled] as string) : spelled;
  if (/^((vcc|exec)(_lo|_hi)?|m0|scc|null|vtemp)$/.test(text)) return physical(text, flags);
  const register = readRegister(text);
  if (!register) return undefined;
  const { file, count, half } = register;
  const first = register.first + (file === 'ttmp' ? FIRST_TTMP : 0);
  if (count < 1 || first + count > (file === 'v' || file === 'a' ? 256 : 124))
    throw new Unreadable(`there is no register ${text}`);
  const names = Array.from({ length: count }, (_, index) => `${file === 'ttmp' ? 's' : file}gpr${first + index}`);
  return physical(names.join('_') + (half && (half === 'h' ? '_hi16' : '_lo16')), flags);
}

function floatBits(value: number, type: OperandType | undefined): number | bigint {
  if (type === 'bf16' || type === 'v2bf16') return Number(fromNumber(value, 32)) >>> 16;
  if (type === 'f16' || type === 'v2f16') return fromNumber(value, 16);
  return fromNumber(value, type === 'f64' || type === 'i64' ? 64 : 32);
}

export function constantOperand(text: string, type: OperandType | undefined): Operand {
  const aperture = /^src_(shared|private)_base$/.exec(text)?.[1];
  if (aperture) return immediate(immediateOf(BigInt(APERTURES[aperture === 'shared' ? 'lds' : 'scratch']) << 32n));
  if (/^-?\d+\.\d+(e[+-]?\d+)?$/.test(text)) return immediate(immediateOf(BigInt(floatBits(Number(text), type))));
  const [, sign, digits] = /^(?:lit(?:64)?\()?(-?)(0x[\da-f]{1,16}|\d{1,20})\)?$/i.exec(text) ?? [];
  if (!digits) throw new Unreadable(`${quote(text)} is no operand`);
  const value = sign ? -BigInt(digits) : BigInt(digits);
  // The literal of a double is its high word.
  return immediate(immediateOf(type === 'f64' && value > 64n && value < 1n << 32n ? value << 32n : value));
}

/** The bits that constant operands hold. */
import type { Operand } from '../ir/graph.js';
import { type Bits, bitsOf } from '../semantics/bits.js';
import { fromNumber, toNumber } from '../semantics/ieee.js';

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

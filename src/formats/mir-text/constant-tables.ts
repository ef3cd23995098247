/** The bytes of the constant tables that the embedded IR defines. */
import { symbol } from '../../core/ir/fixed-operands.js';
import { constantOf } from '../../core/isa/constants.js';

export interface ConstantTable {
  readonly bytes: Buffer;
  readonly align: number | undefined;
}

const LARGEST_TABLE = 1 << 24;
const ELEMENT_BYTES: Record<string, number> = { i8: 1, i16: 2, half: 2, i32: 4, float: 4, i64: 8, double: 8 };

// Vectors of three and structures have padding, so they are left out.
const TYPE = String.raw`((?:\[\d+ x ){0,8}(?:<(?:2|4|8|16) x )?)(i8|i16|i32|i64|half|float|double)>?\]*`;
const DEFINITION = new RegExp(String.raw`^(?:\w+ ){0,8}addrspace\(\d\) constant (?=${TYPE} )`);
const PIECE = new RegExp(String.raw`${TYPE} (?:c"([^"]*)"|splat \(\w+ ([\w.+-]+)\)|([\w.+-]+))`, 'g');

export const unescapeBytes = (text: string): Buffer =>
  Buffer.from(
    Buffer.from(text)
      .toString('latin1')
      .replace(/\\([0-9A-F]{2}|\\)/gi, (_, hex) =>
        hex === '\\' ? hex : String.fromCharCode(Number.parseInt(hex, 16)),
      ),
    'latin1',
  );

const sizeOf = (counts = '', element = ''): number =>
  (counts.match(/\d+/g) ?? []).reduce((size, count) => size * Number(count), ELEMENT_BYTES[element] ?? 0);

function elementBytes(element: string, text: string): Buffer | undefined {
  const size = sizeOf('', element);
  const kind = element.startsWith('i') ? 'integer' : 'float';
  const bits = /^(zeroinitializer|undef|poison)$/.test(text)
    ? 0
    : constantOf(symbol(kind, `${element} ${text}`), 8 * size);
  if (bits === undefined) return undefined;
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt(bits));
  return bytes.subarray(0, size);
}

/** `definition` is what follows `@name = `. Undefined unless it is a constant array of plain numbers. */
export function readConstantTable(definition: string): ConstantTable | undefined {
  const [head, counts, type] = DEFINITION.exec(definition) ?? [];
  const size = sizeOf(counts, type);
  if (!head || size > LARGEST_TABLE) return undefined;
  const bytes = Buffer.alloc(size);
  let filled = 0;
  for (const [, inner, element = '', text, splat, plain = ''] of definition.slice(head.length).matchAll(PIECE)) {
    const piece = text === undefined ? elementBytes(element, splat ?? plain) : unescapeBytes(text);
    const end = filled + sizeOf(inner, element);
    if (!piece || end > size) return undefined;
    if (piece.length) bytes.fill(piece, filled, end);
    filled = end;
  }
  return filled === size ? { bytes, align: Number(/, align (\d+)/.exec(definition)?.[1]) || undefined } : undefined;
}

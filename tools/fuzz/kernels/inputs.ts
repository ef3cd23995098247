/** The buffer that kernels read: a region for each kind of value, and in it columns with an element for each item. */
import { Dice } from '../dice.js';
import { ITEMS, type KernelWriter, literal, shapeOf, type Type, type Value } from './ir.js';

export const COLUMNS = 5;
const REGION_BYTES = 8 * ITEMS * COLUMNS;

/** `small` holds 0 to 63, and `negative` -64 to -1, which a compiler cannot know. */
const REGIONS = ['i32', 'i64', 'f16', 'f32', 'f64', 'small', 'negative'];

function draw(region: string, dice: Dice): bigint {
  const integer = (): number => (dice.oneIn(2) ? dice.next() : dice.word('bound'));
  const join = (high: number, low: number): bigint => (BigInt(high) << 32n) | BigInt(low);
  // The host and the GPU may treat a signaling NaN differently, so every NaN is quiet.
  const quiet = (bits: number, infinity: number): number =>
    ((bits & infinity) === infinity && (bits & ((infinity & -infinity) - 1)) !== 0 ? bits | (infinity >>> 1) : bits) >>>
    0;
  const half = (): number => quiet(dice.word('half') & 0xffff, 0x7c00);
  const sign = dice.oneIn(4) ? 0x80000000 : 0;
  switch (region) {
    case 'i32':
      return BigInt(integer());
    case 'i64':
      return join(integer(), integer());
    case 'f16':
      return BigInt((half() ^ (half() << 16) ^ sign ^ (dice.oneIn(4) ? 0x8000 : 0)) >>> 0);
    case 'f32':
      return BigInt(quiet(dice.word('float') ^ sign, 0x7f800000));
    case 'f64': {
      const high = quiet(dice.word('double') ^ sign, 0x7ff00000);
      return join(high, dice.oneIn(2) || (high & 0x7ff00000) === 0x7ff00000 ? 0 : dice.next());
    }
    default:
      return BigInt(dice.below(ITEMS) - (region === 'small' ? 0 : ITEMS));
  }
}

export function inputBytes(seed: number): Buffer {
  const dice = new Dice(seed);
  const bytes = Buffer.alloc(REGIONS.length * REGION_BYTES);
  for (const [index, region] of REGIONS.entries()) {
    const size = region.endsWith('64') ? 8 : 4;
    const values: bigint[] = [];
    for (let at = 0; at < REGION_BYTES / size; at++) {
      // Equal neighbours in a row tell < from <=.
      const value = (dice.oneIn(10) ? values[at - ITEMS] : undefined) ?? BigInt.asUintN(8 * size, draw(region, dice));
      values.push(value);
      if (size === 8) bytes.writeBigUInt64LE(value, index * REGION_BYTES + 8 * at);
      else bytes.writeUInt32LE(Number(value), index * REGION_BYTES + 4 * at);
    }
  }
  return bytes;
}

function regionOf(type: Type): string {
  const { element, isFloat } = shapeOf(type);
  return isFloat || element === 'i64' ? element : 'i32';
}

/** Loads element `index` of a column. */
export function loadInput(
  writer: KernelWriter,
  type: Type,
  column: number,
  index: Value,
  region = regionOf(type),
): Value {
  const { count, bits } = shapeOf(type);
  const start = REGIONS.indexOf(region) * REGION_BYTES + (column * ITEMS * count * bits) / 8;
  const base = writer.element('ptr addrspace(1) %in', 'i8', literal(`${start}`, 'i64'));
  return writer.load(type, writer.element(base, type, index));
}

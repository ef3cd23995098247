/** Finds the SPIR-V modules that a program has built in. */
import { inflateSync } from 'node:zlib';

const HEADER_BYTES = 20;
const OP_FUNCTION = 54;
const OP_FUNCTION_END = 56;

const offsetsOf = (binary: Buffer, pattern: RegExp): number[] =>
  [...binary.toString('latin1').matchAll(pattern)].map(({ index }) => index);

/** A module states no length: it ends with its last function. */
function moduleAt(binary: Buffer, start: number): Buffer[] {
  let end = start + HEADER_BYTES;
  let previous: number | undefined;
  while (end + 4 <= binary.length) {
    const [opcode, words] = [binary.readUInt16LE(end), binary.readUInt16LE(end + 2)];
    if (words === 0 || (previous === OP_FUNCTION_END && opcode !== OP_FUNCTION)) break;
    end += 4 * words;
    previous = opcode;
  }
  return previous === OP_FUNCTION_END ? [binary.subarray(start, end)] : [];
}

/** The magic number and a version 1.x. */
const MAGIC = new RegExp(`${Buffer.of(3, 2, 0x23, 7, 0)}.${Buffer.of(1, 0)}`, 'gs');

export const modulesIn = (binary: Buffer): Buffer[] =>
  offsetsOf(binary, MAGIC).flatMap((start) => moduleAt(binary, start));

/** Qt keeps its shaders in zlib streams. */
export const compressedModulesIn = (binary: Buffer): Buffer[] =>
  offsetsOf(binary, /\x78[\x9c\xda]/g).flatMap((start) => {
    try {
      return modulesIn(inflateSync(binary.subarray(start)));
    } catch {
      return [];
    }
  });

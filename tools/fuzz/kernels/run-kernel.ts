/** Launches one kernel of a listing on given arguments, as a runtime would. */

import { KernelMemory } from '../../../dist/check/final/kernel-memory.js';
import {
  argumentWord,
  bufferHigh,
  dispatchWord,
  itemsOf,
  REGIONS,
  runtimeArgument,
} from '../../../dist/check/final/launch.js';
import { type Counts, Runner } from '../../../dist/check/final/runner.js';
import { InitialMemory } from '../../../dist/check/machine/memory.js';
import { joinHalves } from '../../../dist/core/semantics/bits.js';
import type { Opcode } from '../../../dist/core/target/opcodes.js';
import { kernelsOf, type Sizes } from '../../../dist/formats/assembly/kernel.js';
import type { Listing } from '../../../dist/formats/assembly/listing.js';
import { InputError, quote } from '../../../dist/support/errors.js';

export interface Launch {
  /** The explicit arguments: bytes for a buffer or a struct, and bits for a scalar. */
  readonly args: readonly (Uint8Array | number | bigint)[];
  readonly groupSize: Sizes;
  readonly groups?: Sizes;
  readonly garbage?: number;
  readonly mostSteps?: number;
}

export interface LaunchResult {
  /** Each argument's buffer after the run; empty for a scalar. */
  readonly buffers: Uint8Array[];
  readonly counts: Counts;
  /** The opcodes of the lines that ran, and the names of those among them that have no meaning. */
  readonly opcodes: Set<Opcode>;
  readonly opaque: Set<string>;
}

/** Buffers straddle a multiple of 2^32, so that an address that loses its carry goes astray. */
const BUFFER_LOW = 2 ** 32 - 256;

export function runKernel(listing: Listing, symbol: string, launch: Launch): LaunchResult {
  const { args, groupSize, groups: groupCounts = [1, 1, 1], garbage = 0, mostSteps = 1e6 } = launch;
  const kernel = kernelsOf(listing).get(symbol);
  if (!kernel) throw new InputError('invalid-request', `The listing has no kernel ${quote(symbol)}.`);
  const [width, height] = groupCounts;
  const groups = Array.from(
    { length: itemsOf(groupCounts) },
    (_, at): Sizes => [at % width, Math.floor(at / width) % height, Math.floor(at / (width * height))],
  );
  const grid = { groupSize, groupCounts, groups };
  const buffers = args.map((given, index) =>
    given instanceof Uint8Array && kernel.arguments[index]?.kind === 'global_buffer'
      ? Uint8Array.from(given)
      : undefined,
  );
  const bitsAt = (index: number): bigint | undefined => {
    const given = args[index] ?? 0;
    if (buffers[index]) return joinHalves(BUFFER_LOW, bufferHigh(index));
    return (
      runtimeArgument(kernel, index, grid) ??
      (given instanceof Uint8Array ? given.reduceRight((bits, byte) => (bits << 8n) | BigInt(byte), 0n) : BigInt(given))
    );
  };
  const placeOf = (high: number, low: number): [Uint8Array | undefined, number] => {
    const index = (high - bufferHigh(0)) >> 5;
    return [buffers[index], (high - bufferHigh(index)) * 2 ** 32 + low - BUFFER_LOW];
  };
  const contents = new InitialMemory(({ high, low }) => {
    if (high === REGIONS.dispatch) return dispatchWord(grid, low);
    if (high === REGIONS.arguments) return argumentWord(kernel, low, bitsAt, 0);
    const [bytes, start] = placeOf(high, low);
    return (
      [0, 1, 2, 3].reduce((word, byte) => word | ((bytes?.[start + byte] ?? garbage & 255) << (8 * byte)), 0) >>> 0
    );
  });
  const runner = new Runner(kernel);
  const { memory, hits } = runner.run(grid, new KernelMemory(kernel, contents, garbage), { mostSteps, garbage });
  for (const { address, word } of memory.written.values()) {
    const [bytes, start] = placeOf(address.high, address.low);
    // A typed array drops what is written outside it.
    for (let byte = 0; bytes && byte < 4; byte++) bytes[start + byte] = word >>> (8 * byte);
  }
  const actions = [...hits.keys()].filter((index) => hits[index]).map((index) => runner.code.actionAt(index));
  return {
    buffers: buffers.map((bytes) => bytes ?? new Uint8Array()),
    counts: runner.count([hits]),
    opcodes: new Set(
      actions.flatMap((action) =>
        action.kind === 'instructions' ? action.instructions.map(({ opcode }) => opcode) : [],
      ),
    ),
    opaque: runner.code.opaque,
  };
}

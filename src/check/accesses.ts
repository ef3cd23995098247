/** Runs loads, stores and atomics. */

import type { Instruction } from '../ir/instruction.js';
import { decode } from '../isa/decode.js';
import { type Access, ADDRESS_SPACES } from '../isa/memory.js';
import { type Bits, bitsOf, extractBits, joinHalves, signedValue } from '../semantics/bits.js';
import * as i from '../semantics/integer.js';
import { compile, type Family } from '../semantics/operation.js';
import { hasSignedVectorOffset, SCALE_OFFSET, scalarOffsetUnit } from '../target/offsets.js';
import { hintFor } from './hints.js';
import { type Address, addressAfter } from './memory.js';
import type { Hint } from './random.js';
import { mix, mixText } from './random.js';
import type { Reader, Step, Wave } from './wave.js';

const global = (address: Bits): Address => ({
  space: 'global',
  high: extractBits(address, 32, 32) as number,
  low: extractBits(address, 0, 32) as number,
});

function addressReader(instruction: Instruction, access: Access, space: number, wave: Wave): (lane: number) => Address {
  const { operands } = instruction;
  const { at } = access;
  const { target, traits } = wave.fn;
  const read = (position: number, bits: number, offset = 0): Reader => wave.reader(operands[position], bits, offset);
  const offset = instruction.fieldAt(at.offset) || 0;
  const within =
    (kind: Address['space'], owner: Reader, ...parts: Reader[]) =>
    (lane: number): Address => ({
      space: kind,
      high: Number(owner(lane)),
      low: parts.reduce((sum, part) => sum + Number(part(lane)), offset) >>> 0,
    });
  const descriptorWords =
    access.family === 'buffer' || access.family === 'scalarBuffer'
      ? [0, 32, 64, 96].map((start) => read(at.base, 32, start))
      : [];
  const descriptor: Reader = (lane) => descriptorWords.reduce((state, word) => mix(state, Number(word(lane))), 0);
  const [ownLane, none] = [(lane: number) => lane, () => 0];
  const wide = (base: Reader, extra: Reader, bytes: number) => (lane: number) =>
    global(bitsOf(BigInt(base(lane)) + BigInt(extra(lane)) + BigInt(bytes), 64));
  switch (access.family) {
    case 'generic': {
      const pointer = operands[at.base];
      if (space === ADDRESS_SPACES.lds) return within('lds', none, wave.reader(pointer, 32));
      return space === ADDRESS_SPACES.scratch
        ? within('scratch', ownLane, wave.reader(pointer, 32))
        : wide(wave.reader(pointer, Math.min(wave.locate(pointer)?.bits ?? 64, 64)), none, 0);
    }
    case 'lds':
      return within('lds', none, read(at.vector, 32));
    case 'scratch':
      return within('scratch', ownLane, read(at.vector, 32), read(at.base, 32));
    case 'scalar':
      return wide(read(at.base, 64), read(at.scalar, 32), offset * scalarOffsetUnit(target));
    case 'scalarBuffer': {
      // The scalar unit adds its fields in 64 bits.
      const [owner, sum] = [descriptor, wide(none, read(at.scalar, 32), offset * scalarOffsetUnit(target))];
      return (lane) => ({ space: 'buffer', high: mix(Number(owner(lane)), sum(lane).high), low: sum(lane).low });
    }
    case 'buffer': {
      const mode = access.addressing;
      if (mode === 'address') {
        const [base, address] = [read(at.base, 64), read(at.vector, 64)];
        return wide(
          (lane) => BigInt.asUintN(48, BigInt(base(lane))) + BigInt(address(lane)),
          read(at.scalar, 32),
          offset,
        );
      }
      const parts = [
        read(at.scalar, 32),
        mode === 'offset' || mode === 'both' ? read(at.vector, 32, mode === 'offset' ? 0 : 32) : none,
      ];
      const [owner, index] = [descriptor, mode === 'index' || mode === 'both' ? read(at.vector, 32) : none];
      return space === ADDRESS_SPACES.scratch
        ? within('scratch', ownLane, ...parts)
        : within('buffer', (lane) => mix(Number(owner(lane)), Number(index(lane))), ...parts);
    }
    default: {
      if (at.base < 0) return wide(read(at.vector, 64), none, offset);
      const { program } = compile(
        (hasSignedVectorOffset(target) ? i.signedGlobalAddress : i.globalAddress).at(0),
        traits.mode,
      );
      const [base, index, scale] = [
        read(at.base, 64),
        read(at.vector, 32),
        instruction.fieldAt(at.policy) & SCALE_OFFSET ? Math.floor(Math.log2(access.bytes)) : 0,
      ];
      return (lane) => global(program.runOn([base(lane), index(lane), bitsOf(offset, 64), scale]));
    }
  }
}

const ATOMICS: Record<string, Family> = {
  ADD: i.add,
  SUB: i.sub,
  AND: i.and,
  OR: i.or,
  XOR: i.xor,
  UMIN: i.umin,
  UMAX: i.umax,
  SMIN: i.smin,
  SMAX: i.smax,
  MIN: i.smin,
  MAX: i.smax,
};

function atomicUpdate(
  { operation, bytes }: Access,
  data: Reader,
  expected: Reader,
  wave: Wave,
): (old: Bits, lane: number) => Bits {
  const family = ATOMICS[operation];
  const program = family && compile(family.at(8 * bytes), wave.fn.traits.mode).program;
  if (program) return (old, lane) => program.runOn([old, data(lane)]);
  if (operation.startsWith('CMP')) return (old, lane) => (old === expected(lane) ? data(lane) : old);
  if (operation === 'SWAP' || operation === 'XCHG') return (_, lane) => data(lane);
  return (old, lane) => bitsOf(mixText(0, `${operation} ${old} ${data(lane)}`), 8 * bytes);
}

export function accessStep(instruction: Instruction, wave: Wave): Step | undefined {
  const { access, memory } = decode(instruction);
  const { operands } = instruction;
  const { kind, bytes = 0, extension, half = 0 } = access ?? {};
  if (!access || (kind === 'atomic' && bytes !== 4 && bytes !== 8)) return undefined;
  const { space = -1, isInvariant } = memory;
  const addressOf = addressReader(instruction, access, space, wave);
  const result = instruction.defCount ? wave.locate(operands[0]) : undefined;
  const lanesOf = wave.lanesFor(result);
  const chunks = Array.from({ length: Math.ceil(bytes / 4) }, (_, word) => ({
    word,
    size: Math.min(4, bytes - 4 * word),
  }));
  const data = operands[access.at.data];

  if (kind === 'store') {
    const readers = chunks.map(({ word, size }) => wave.reader(data, 8 * size, 32 * word + half));
    return () => {
      for (const lane of lanesOf()) {
        const address = addressOf(lane);
        for (const { word, size } of chunks)
          wave.memory.write(addressAfter(address, 4 * word), size, Number(readers[word]?.(lane)));
      }
    };
  }
  if (kind === 'atomic') {
    const hasPair = (wave.locate(data)?.bits ?? 0) > 8 * bytes;
    const update = atomicUpdate(
      access,
      wave.reader(data, 8 * bytes),
      wave.reader(data, 8 * bytes, hasPair ? 8 * bytes : 0),
      wave,
    );
    const write = result && wave.writerAt(result, 8 * bytes);
    return () => {
      for (const lane of wave.activeLanes) {
        const addresses = chunks.map(({ word }) => addressAfter(addressOf(lane), 4 * word));
        const [low = 0, high] = addresses.map((address) => wave.memory.read(address, 4, 'integer'));
        const old = high === undefined ? low : joinHalves(low, high);
        const updated = update(old, lane);
        for (const [word, address] of addresses.entries())
          wave.memory.write(address, 4, Number(extractBits(updated, 32 * word, 32)));
        write?.(lane, old);
      }
    };
  }
  const value = instruction.result();
  if (!result) return undefined;
  const isUnchanging = access.family.startsWith('scalar') || space === ADDRESS_SPACES.constant || isInvariant;
  const hints = chunks.map(({ word }): Hint => {
    const hint = value ? hintFor(value, word) : 'integer';
    return access.bytes === 2 && hint !== 'half' && isInvariant ? 'sizes' : hint;
  });
  const isPartial = access.half !== undefined && result.bits === 32;
  const keep = isPartial
    ? ([wave.reader(operands[access.at.kept], 32), wave.writerAt(result, 32)] as const)
    : undefined;
  const width = isPartial ? 16 : Math.min(result.bits, 32);
  const writers = Array.from({ length: Math.ceil(result.bits / 32) }, (_, word) =>
    wave.writerAt(result, width, 32 * word + half),
  );
  const isSigned = extension === 'sign';
  return () => {
    for (const lane of lanesOf()) {
      const address = addressOf(lane);
      keep?.[1](lane, keep[0](lane));
      let last = 0;
      for (const [word, write] of writers.entries()) {
        const size = chunks[word]?.size ?? 0;
        const loaded = size
          ? wave.memory.read(addressAfter(address, 4 * word), size, hints[word] ?? 'integer', isUnchanging)
          : isSigned
            ? last >> 31
            : 0;
        last = isSigned && size ? Number(signedValue(loaded, 8 * size)) : loaded;
        write(lane, bitsOf(last, width));
      }
    }
  };
}

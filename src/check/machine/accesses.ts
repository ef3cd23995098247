/** Runs loads, stores and atomics. */

import type { Instruction } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import { type Access, ADDRESS_SPACES, APERTURES } from '../../core/isa/memory.js';
import { type Bits, bitsOf, extractBits, joinHalves, signedValue } from '../../core/semantics/bits.js';
import { fadd, fmax, fmin } from '../../core/semantics/float.js';
import * as i from '../../core/semantics/integer.js';
import { compile, type Family } from '../../core/semantics/operation.js';
import { hasSignedVectorOffset, SCALE_OFFSET, scalarOffsetUnit } from '../../core/target/offsets.js';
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

/** The bit of a descriptor's last word that gives each lane memory of its own, as scratch memory needs. */
export const ADD_LANE_ID = 1 << 23;

/** Where a buffer access goes that its descriptor's size rules out: a load gives 0, and a store does nothing. */
const NOWHERE: Address = { space: 'buffer', high: 0, low: 0 };

/** A buffer access by the fields of its descriptor. */
function describedReader(
  instruction: Instruction,
  { at, addressing, family }: Access,
  wave: Wave,
): (lane: number) => Address {
  const read = (position: number, word = 0) =>
    wave.reader(instruction.operands[position], 32, 32 * word) as (lane: number) => number;
  const none = () => 0;
  const [low, high, records, format, scalar] = [
    read(at.base),
    read(at.base, 1),
    read(at.base, 2),
    read(at.base, 3),
    read(at.scalar),
  ];
  const hasIndex = addressing === 'index' || addressing === 'both';
  const index = hasIndex ? read(at.vector) : none;
  const vector = addressing === 'offset' || addressing === 'both' ? read(at.vector, Number(hasIndex)) : none;
  const immediate = instruction.fieldAt(at.offset);
  return (lane) => {
    const offset = (vector(lane) + immediate) >>> 0;
    // The base and the scalar offset count the bytes of all lanes.
    if (format(0) & ADD_LANE_ID && family === 'buffer')
      return { space: 'scratch', high: wave.firstItem + lane, low: ((low(0) + scalar(0)) / wave.size + offset) >>> 0 };
    const stride = (high(0) >>> 16) & 0x3fff;
    if ((stride && hasIndex ? index(lane) : offset) >= records(0)) return NOWHERE;
    const sum = low(0) + scalar(0) + stride * index(lane) + offset;
    return { space: 'global', high: (high(0) & 0xffff) + Math.floor(sum / 2 ** 32), low: sum >>> 0 };
  };
}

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
  const [ownLane, none] = [(lane: number) => wave.firstItem + lane, () => 0];
  const wide = (base: Reader, extra: Reader, bytes: number) => (lane: number) =>
    global(bitsOf(BigInt(base(lane)) + BigInt(extra(lane)) + BigInt(bytes), 64));
  /** The same for a base in a register pair, without the cost of big integers. */
  const paired = (position: number, extra: Reader, bytes: number) => {
    const [low, high] = [read(position, 32), read(position, 32, 32)];
    return (lane: number): Address => {
      const sum = (low(lane) as number) + (extra(lane) as number) + bytes;
      return { space: 'global', high: ((high(lane) as number) + Math.floor(sum / 2 ** 32)) >>> 0, low: sum >>> 0 };
    };
  };
  if (wave.isFinal && descriptorWords.length > 0 && access.addressing !== 'address')
    return describedReader(instruction, access, wave);
  if (wave.isFinal && access.family === 'flat' && at.base < 0) {
    const flat = paired(at.vector, none, offset);
    return (lane) => {
      const address = flat(lane);
      if (address.high === APERTURES.lds) return { space: 'lds', high: 0, low: address.low };
      return address.high === APERTURES.scratch ? { space: 'scratch', high: ownLane(lane), low: address.low } : address;
    };
  }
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
      return paired(at.base, read(at.scalar, 32), offset * scalarOffsetUnit(target));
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
      if (at.base < 0) return paired(at.vector, none, offset);
      if (!hasSignedVectorOffset(target)) return paired(at.base, read(at.vector, 32), offset);
      const { program } = compile(i.signedGlobalAddress.at(0), traits.mode);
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
  FADD: fadd,
  ADD_F32: fadd,
  ADD_F64: fadd,
  FMIN: fmin,
  MIN_F64: fmin,
  FMAX: fmax,
  MAX_F64: fmax,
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
  if (operation === 'SWAP' || operation.endsWith('XCHG')) return (_, lane) => data(lane);
  const stepped = (old: Bits, step: bigint): Bits => bitsOf(BigInt(old) + step, 8 * bytes);
  if (operation === 'INC') return (old, lane) => (old >= data(lane) ? bitsOf(0, 8 * bytes) : stepped(old, 1n));
  if (operation === 'DEC') return (old, lane) => (!old || old > data(lane) ? data(lane) : stepped(old, -1n));
  return (old, lane) => bitsOf(mixText(0, `${operation} ${old} ${data(lane)}`), 8 * bytes);
}

export function accessStep(instruction: Instruction, wave: Wave, hintOf?: (word: number) => Hint): Step | undefined {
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
        if (address === NOWHERE) continue;
        wave.memory.lane = lane;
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
      wave.reader(operands[access.at.expected] ?? data, 8 * bytes, hasPair ? 8 * bytes : 0),
      wave,
    );
    const write = result && wave.writerAt(result, 8 * bytes);
    return () => {
      wave.memory.lane = -1;
      for (const lane of wave.activeLanes) {
        if (addressOf(lane) === NOWHERE) {
          write?.(lane, bitsOf(0, 8 * bytes));
          continue;
        }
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
    const hint = hintOf?.(word) ?? (value ? hintFor(value, word) : 'integer');
    return access.bytes === 2 && hint !== 'half' && isInvariant ? 'sizes' : hint;
  });
  const isPartial = access.half !== undefined && result.bits === 32;
  const keep = isPartial
    ? ([wave.reader(operands[access.at.kept], 32), wave.writerAt(result, 32)] as const)
    : undefined;
  const width = isPartial ? 16 : Math.min(result.bits, 32);
  const writers = Array.from({ length: Math.ceil(result.bits / 32) }, (_, word) =>
    wave.writerAt(result, width, 32 * word + (result.bits === 16 ? 0 : half)),
  );
  const isSigned = extension === 'sign';
  return () => {
    for (const lane of lanesOf()) {
      const address = addressOf(lane);
      keep?.[1](lane, keep[0](lane));
      wave.memory.lane = lane;
      let last = 0;
      for (const [word, write] of writers.entries()) {
        const size = address === NOWHERE ? 0 : (chunks[word]?.size ?? 0);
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

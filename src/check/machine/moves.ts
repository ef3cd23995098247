/** Runs the instructions that only move bits: within a lane, or between lanes. */
import { indexedPart } from '../../core/analysis/resolve.js';
import type { Instruction, Operand } from '../../core/ir/graph.js';
import { movedOperand, roleOf } from '../../core/isa/decode.js';
import type { Role } from '../../core/isa/roles.js';
import { shuffleStep } from './shuffles.js';
import type { Location, Step, Wave } from './wave.js';

const isBoolean = (operand: Operand | undefined): boolean =>
  operand?.kind === 'virtual' && (operand.value.type === 's1' || operand.value.bits === 1);

interface Move {
  readonly from: Operand | Location | undefined;
  readonly fromOffset?: number;
  readonly toOffset?: number;
  readonly bits: number;
}

/** Without a source, the bits become undefined. */
export function moveStep(to: Location, moves: readonly Move[], wave: Wave): Step {
  const pieces = moves.flatMap(({ from, fromOffset = 0, toOffset = 0, bits }) => {
    const size = bits % 32 === 0 && (fromOffset | toOffset) % 32 === 0 ? 32 : bits % 16 === 0 ? 16 : Math.min(bits, 8);
    return Array.from({ length: Math.ceil(bits / size) }, (_, index) => {
      const offset = fromOffset + index * size;
      const read = !from
        ? () => wave.garbage & (2 ** size - 1)
        : 'start' in from
          ? wave.readerAt(from, size, offset)
          : wave.reader(from, size, offset);
      return { read, write: wave.writerAt(to, size, toOffset + index * size) };
    });
  });
  const isBooleanMask = to.isMask && moves[0]?.bits === 1;
  const lanesOf = wave.lanesFor(to, moves[0]?.bits);
  return () => {
    const lanes = lanesOf();
    if (isBooleanMask) wave.clearMask(to);
    for (const { read, write } of pieces) for (const lane of lanes) write(lane, read(lane));
  };
}

/** A copy between a boolean and a lane mask converts; any other keeps the bits that both sides have. */
export function copyMoves(to: Location, toOperand: Operand | undefined, from: Operand | undefined, wave: Wave): Move[] {
  const source = wave.locate(from);
  if ((isBoolean(toOperand) || isBoolean(from)) && !(to.isMask && source?.isMask)) {
    const isWidened = !isBoolean(toOperand) && !to.isMask && to.bits > 1;
    return [
      { from, bits: 1 },
      ...(isWidened && to.bits >= 16 ? [{ from: undefined, toOffset: 8, bits: to.bits - 8 }] : []),
    ];
  }
  const bits = Math.min(to.bits, source?.bits ?? to.bits);
  return [{ from, bits }, ...(bits < to.bits ? [{ from: undefined, toOffset: bits, bits: to.bits - bits }] : [])];
}

const SAME_VALUE: readonly Role[] = ['copy', 'marker', 'assertZeroExtended'];

function movesOf(instruction: Instruction, to: Location, wave: Wave): Move[] | undefined {
  const { operands, explicitCount } = instruction;
  const role = roleOf(instruction);
  const [destination, first, second] = operands;
  const givesSource = role === 'resize' ? !instruction.result()?.hasVectorType : SAME_VALUE.includes(role);
  const moved = movedOperand(instruction) ?? (givesSource ? first : undefined);
  if (moved) return copyMoves(to, destination, moved, wave);
  const blank = { from: undefined, bits: to.bits };
  const sources = operands.slice(1, explicitCount);
  const placed = (from: Operand | undefined, indexPosition: number): Move => {
    const { offset, bits } = indexedPart(instruction, indexPosition);
    return { from, toOffset: offset, bits: offset + bits <= to.bits ? bits : 0 };
  };
  switch (role) {
    case 'undefined':
      return [blank];
    case 'tuple':
      return sources.flatMap((from, index) => (index % 2 ? [] : placed(from, index + 2)));
    case 'insert':
      return [{ from: first, bits: to.bits }, placed(second, 3)];
    case 'merge':
      return sources.map((from, index) => ({
        from,
        toOffset: (index * to.bits) / sources.length,
        bits: to.bits / sources.length,
      }));
    default:
      return undefined;
  }
}

const CROSS_LANE: readonly Role[] = ['readFirstLane', 'readLane', 'writeLane', 'ballot', 'inverseBallot'];

function crossLaneStep(instruction: Instruction, kind: Role, to: Location, wave: Wave): Step {
  const [source, laneOperand, old] = instruction.operands.slice(instruction.opcode.isGeneric ? 2 : 1);
  const write = wave.writerAt(to, kind === 'inverseBallot' ? 1 : to.bits);
  const [read, chosenLane] = [
    wave.reader(source, kind === 'ballot' ? 1 : Math.min(kind === 'inverseBallot' ? wave.size : to.bits, 64)),
    wave.reader(laneOperand, 32),
  ];
  const lane = (): number => Number(chosenLane(wave.activeLanes[0] ?? 0)) % wave.size;
  const readOld = wave.reader(old, 32);
  switch (kind) {
    case 'readFirstLane':
      return () => write(0, read(wave.activeLanes[0] ?? 0));
    case 'readLane':
      return () => write(0, read(lane()));
    case 'writeLane':
      return () => {
        for (let each = 0; each < wave.size; each++)
          write(each, each === lane() ? read(wave.activeLanes[0] ?? 0) : readOld(each));
      };
    case 'ballot':
      return () => {
        const mask = wave.activeLanes.reduce((bits, each) => bits | (BigInt(read(each)) << BigInt(each)), 0n);
        write(0, to.bits > 32 ? mask : Number(BigInt.asUintN(32, mask)));
      };
    default:
      return () => {
        for (const each of wave.activeLanes) write(each, Number((BigInt(read(each)) >> BigInt(each)) & 1n));
      };
  }
}

export function plumbingStep(instruction: Instruction, wave: Wave): Step | undefined {
  const { operands, defCount } = instruction;
  const role = roleOf(instruction);
  const to = defCount ? wave.locate(operands[0]) : undefined;
  if (!to) return undefined;
  if (role === 'split') {
    const steps = operands
      .slice(0, defCount)
      .map((part, index) =>
        moveStep(
          wave.locate(part) ?? to,
          [{ from: operands[defCount], fromOffset: index * to.bits, bits: to.bits }],
          wave,
        ),
      );
    return () => {
      for (const step of steps) step();
    };
  }
  if (CROSS_LANE.includes(role)) return to.bits <= 64 ? crossLaneStep(instruction, role, to, wave) : undefined;
  const moves = movesOf(instruction, to, wave)?.filter(({ bits }) => bits >= 1);
  const step = moves ? moveStep(to, moves, wave) : shuffleStep(instruction, to, wave);
  const width = operands[2];
  if (!step || role !== 'assertZeroExtended' || width?.kind !== 'immediate') return step;
  const read = wave.readerAt(to, Math.min(to.bits, 64));
  return () => {
    step();
    wave.brokePromise ||= wave.activeLanes.some((lane) => read(lane) >= 2 ** Number(width.value));
  };
}

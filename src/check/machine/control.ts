/** Runs branches, and the pseudos with which llc narrows and restores EXEC. */

import { restoredMask } from '../../core/analysis/exec.js';
import type { Instruction, Operand } from '../../core/ir/graph.js';
import { blockNumber } from '../../core/ir/operand.js';
import { decode, roleOf } from '../../core/isa/decode.js';
import type { Test } from '../../core/isa/roles.js';
import { bitsOf } from '../../core/semantics/bits.js';
import { type Location, type Step, Stopped, type Wave } from './wave.js';

/** Reads a lane mask, or a generic boolean as one. */
function maskReader(operand: Operand | Location | undefined, wave: Wave): () => bigint {
  const location = operand && 'start' in operand ? operand : wave.locate(operand);
  if (location && location.bits < wave.size) {
    const read = wave.readerAt(location, 1);
    return () => wave.activeLanes.reduce((mask, lane) => mask | (BigInt(read(lane)) << BigInt(lane)), 0n);
  }
  const read = location ? wave.readerAt(location, wave.size) : wave.reader(operand as Operand, wave.size);
  return () => BigInt(read(wave.activeLanes[0] ?? 0));
}

function maskWriter(operand: Operand | undefined, wave: Wave): (mask: bigint) => void {
  const location = wave.locate(operand);
  if (!location || location.laneStep) throw new Stopped('a saved lane mask is not in an SGPR');
  const write = wave.writerAt(location, wave.size);
  return (mask) => write(0, bitsOf(mask, wave.size));
}

/** The part of an instruction that llc lifts to the top of its block: giving lanes back. */
export function restoreStep(instruction: Instruction, wave: Wave): Step | undefined {
  const { operands } = instruction;
  const role = roleOf(instruction);
  if (role !== 'else' && role !== 'endIf') return undefined;
  const saved = maskReader(restoredMask(instruction), wave);
  const remember = role === 'else' ? maskWriter(operands[0], wave) : undefined;
  return () => {
    const lanes = saved();
    remember?.(wave.exec);
    wave.exec |= lanes;
  };
}

export function controlStep(instruction: Instruction, wave: Wave): Step | undefined {
  const { opcode, operands } = instruction;
  const { role, test } = decode(instruction);
  const [first, second, third, fourth] = operands;
  const target = Math.max(-1, ...operands.map(blockNumber));
  const branchIf =
    (isTaken: () => boolean): Step =>
    () =>
      isTaken() ? target : undefined;
  const scc = wave.physical('scc') as Location;
  switch (role) {
    case 'jump':
      return () => target;
    case 'branch': {
      const { register, isInverted } = test as Test;
      const bit = register === 'operand' ? wave.reader(first, 1) : wave.readerAt(scc, 1);
      const isMask = register === 'vcc' || register === 'exec';
      const read = isMask ? maskReader(wave.physical(register), wave) : () => bit(wave.activeLanes[0] ?? 0);
      return branchIf(() => Boolean(read()) !== isInverted);
    }
    case 'if': {
      const [condition, save] = [maskReader(second, wave), maskWriter(first, wave)];
      return branchIf(() => {
        const taken = wave.exec & condition();
        save(wave.exec ^ taken);
        wave.exec = taken;
        return taken === 0n;
      });
    }
    case 'else': {
      const done = maskReader(first, wave);
      return branchIf(() => {
        wave.exec &= ~done();
        return wave.exec === 0n;
      });
    }
    case 'break': {
      const [condition, broken] = (opcode.isGeneric ? [third, fourth] : [second, third]).map((each) =>
        maskReader(each, wave),
      ) as [() => bigint, () => bigint];
      const save = maskWriter(first, wave);
      return () => save((wave.exec & condition()) | broken());
    }
    case 'loop': {
      const broken = maskReader(first, wave);
      return branchIf(() => {
        wave.exec &= ~broken();
        return wave.exec !== 0n;
      });
    }
    case 'narrowExec':
    case 'widenExec': {
      const [read, save, setScc] = [maskReader(second, wave), maskWriter(first, wave), wave.writerAt(scc, 1)];
      return () => {
        const lanes = role === 'narrowExec' ? wave.exec & read() : wave.exec | read();
        save(wave.exec);
        wave.exec = lanes;
        setScc(0, Number(lanes !== 0n));
      };
    }
    case 'structure':
      throw new Stopped('its control flow has not been legalized');
    default:
      return undefined;
  }
}

/** Runs branches, and the pseudos with which llc narrows and restores EXEC. */
import { isEndOfControlFlow } from '../analysis/exec.js';
import type { Instruction } from '../ir/instruction.js';
import { blockNumber, type Operand } from '../ir/operand.js';
import { bitsOf } from '../semantics/bits.js';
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
  const { opcode, operands } = instruction;
  if (opcode.name !== 'SI_ELSE' && !isEndOfControlFlow(instruction)) return undefined;
  const saved = maskReader(operands[opcode.name === 'SI_END_CF' ? 0 : 1], wave);
  const remember = opcode.name === 'SI_ELSE' ? maskWriter(operands[0], wave) : undefined;
  return () => {
    const lanes = saved();
    remember?.(wave.exec);
    wave.exec |= lanes;
  };
}

export function controlStep(instruction: Instruction, wave: Wave): Step | undefined {
  const { opcode, operands, intrinsic } = instruction;
  const [first, second, third, fourth] = operands;
  const target = Math.max(-1, ...operands.map(blockNumber));
  const branchIf =
    (isTaken: () => boolean): Step =>
    () =>
      isTaken() ? target : undefined;
  const scc = wave.physical('scc') as Location;
  switch (intrinsic || opcode.name.replace(/_B(32|64)(_term)?$/, '')) {
    case 'S_BRANCH':
    case 'G_BR':
      return () => target;
    case 'G_BRCOND':
    case 'S_CBRANCH_SCC0':
    case 'S_CBRANCH_SCC1': {
      const read = opcode.isGeneric ? wave.reader(first, 1) : wave.readerAt(scc, 1);
      return branchIf(() => read(wave.activeLanes[0] ?? 0) === (opcode.name.endsWith('0') ? 0 : 1));
    }
    case 'S_CBRANCH_VCCZ':
    case 'S_CBRANCH_VCCNZ':
    case 'S_CBRANCH_EXECZ':
    case 'S_CBRANCH_EXECNZ':
    case 'SI_WATERFALL_LOOP': {
      const read = maskReader(wave.physical(opcode.name.includes('VCC') ? 'vcc' : 'exec'), wave);
      return branchIf(() => (read() === 0n) === /[^N]Z$/.test(opcode.name));
    }
    case 'SI_IF': {
      const [condition, save] = [maskReader(second, wave), maskWriter(first, wave)];
      return branchIf(() => {
        const taken = wave.exec & condition();
        save(wave.exec ^ taken);
        wave.exec = taken;
        return taken === 0n;
      });
    }
    case 'SI_ELSE': {
      const done = maskReader(first, wave);
      return branchIf(() => {
        wave.exec &= ~done();
        return wave.exec === 0n;
      });
    }
    case 'SI_IF_BREAK':
    case 'llvm.amdgcn.if.break': {
      const [condition, broken] = (intrinsic ? [third, fourth] : [second, third]).map((each) =>
        maskReader(each, wave),
      ) as [() => bigint, () => bigint];
      const save = maskWriter(first, wave);
      return () => save((wave.exec & condition()) | broken());
    }
    case 'SI_LOOP': {
      const broken = maskReader(first, wave);
      return branchIf(() => {
        wave.exec &= ~broken();
        return wave.exec !== 0n;
      });
    }
    case 'S_AND_SAVEEXEC':
    case 'S_OR_SAVEEXEC': {
      const [read, save, setScc] = [maskReader(second, wave), maskWriter(first, wave), wave.writerAt(scc, 1)];
      return () => {
        const lanes = opcode.name.includes('AND') ? wave.exec & read() : wave.exec | read();
        save(wave.exec);
        wave.exec = lanes;
        setScc(0, Number(lanes !== 0n));
      };
    }
    case 'llvm.amdgcn.if':
    case 'llvm.amdgcn.else':
    case 'llvm.amdgcn.loop':
      throw new Stopped('its control flow has not been legalized');
    default:
      return undefined;
  }
}

/** Runs the instructions of isa/shuffles.ts. */
import type { Instruction } from '../../core/ir/graph.js';
import { shuffleOf } from '../../core/isa/shuffles.js';
import type { Location, Step, Wave } from './wave.js';

export function shuffleStep({ opcode, operands }: Instruction, to: Location, wave: Wave): Step | undefined {
  const shuffle = shuffleOf(opcode);
  if (!shuffle) return undefined;
  const { data, partner, sends, fromInactive } = shuffle;
  const readers = new Map(opcode.operands.map(({ role }, position) => [role, wave.reader(operands[position], 32)]));
  const read = (role: string, lane: number): number => Number(readers.get(role)?.(lane) ?? 0);
  const write = wave.writerAt(to, 32);
  return () => {
    const lanes = wave.activeLanes;
    const results = new Uint32Array(wave.size);
    for (const lane of lanes) {
      const operand = (role: string): number => read(role, lane);
      const other = partner(lane, operand, wave.fn.target);
      const given = lanes.includes(other) ? 'value' : fromInactive?.(operand);
      if (sends) results[other] = operand(data);
      else results[lane] = given === 'value' ? read(data, other) : given === 'old' ? operand('vdst_in') : 0;
    }
    for (const lane of lanes) write(lane, results[lane] as number);
  };
}

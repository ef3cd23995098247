/** Runs image loads and stores. A texel lies at a hash of its descriptors and coordinates; nothing is filtered. */
import type { Instruction } from '../../core/ir/graph.js';
import type { Address } from '../machine/memory.js';
import { mix, mixText } from '../machine/random.js';
import type { Step, Wave } from '../machine/wave.js';

export function imageStep(instruction: Instruction, wave: Wave): Step | undefined {
  const { is, name } = instruction.opcode;
  const [dataOperand, , kind, ...places] = instruction.operands.slice(0, instruction.explicitCount);
  const data = wave.locate(dataOperand);
  if (!is.image || (is.loads && is.stores) || !data || kind?.kind !== 'symbol') return undefined;
  const wordsOf = (isVector: boolean) =>
    places.flatMap((operand) => {
      const place = wave.locate(operand);
      const count = place && (place.laneStep === 1) === isVector ? Math.ceil(place.bits / 32) : 0;
      return Array.from({ length: count }, (_, word) => wave.reader(operand, 32, 32 * word));
    });
  const [descriptors, coordinates] = [wordsOf(false), wordsOf(true)];
  const selected = [0, 1, 2, 3].filter((channel) => (instruction.fieldAt(1) >> channel) & 1);
  const words = Array.from({ length: data.bits / 32 }, (_, word) => ({
    // A gather reads one channel of four texels.
    offset: 4 * (selected[word] ?? 4 + word),
    read: wave.readerAt(data, 32, 32 * word),
    write: wave.writerAt(data, 32, 32 * word),
  }));
  const start = mixText(0, name + kind.text);
  return () => {
    const { memory } = wave;
    const image = descriptors.reduce((state, read) => mix(state, Number(read(0))), start);
    for (const lane of wave.activeLanes) {
      const texel = coordinates.reduce((state, read) => mix(state, Number(read(lane))), image);
      memory.lane = lane;
      for (const { offset, read, write } of words) {
        const address: Address = { space: 'image', high: image, low: ((texel << 5) | offset) >>> 0 };
        if (is.stores) memory.write(address, 4, Number(read(lane)));
        else write(lane, memory.read(address, 4, 'float', true));
      }
    }
  };
}

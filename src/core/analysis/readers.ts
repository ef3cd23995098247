/** The instructions that need a value itself. Copies and tuples leave no code, so their readers count in their place. */
import type { Instruction, Value } from '../ir/graph.js';
import { roleOf } from '../isa/decode.js';

const MOST_READERS = 64;

/** None, if there are too many to go through. */
export function readersOf(value: Value): Instruction[] {
  const [readers, holders] = [[] as Instruction[], [value]];
  for (const holder of holders) {
    if (readers.length + holders.length + holder.useCount > MOST_READERS) return [];
    for (const user of holder.users()) {
      const copy = roleOf(user) === 'copy' || roleOf(user) === 'tuple' ? user.result() : undefined;
      if (copy) holders.push(copy);
      else readers.push(user);
    }
  }
  return readers;
}

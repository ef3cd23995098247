/** Follows a word of an SSA value to the instructions that show what it stands for. */
import { indexedPart } from '../../core/analysis/resolve.js';
import type { Value } from '../../core/ir/graph.js';
import { roleOf } from '../../core/isa/decode.js';
import type { Hint } from './random.js';
import { classifyUses, hintOf, type Use } from './word-uses.js';

const MOST_VISITS = 128;

export function hintFor(start: Value, startWord: number): Hint {
  const pending = [{ value: start, word: startWord }];
  const uses = new Set<Use>();
  let visits = 0;
  for (const { value, word } of pending)
    for (let use = value.firstUse; use && visits++ < MOST_VISITS; use = use.nextUse) {
      const { instruction: user, position, offset, bits } = use;
      const inner = word - (offset >> 5);
      if (inner < 0 || 32 * inner >= bits) continue;
      const passed = classifyUses(user, (at, which, found) => at === position && which === inner && uses.add(found));
      const role = roleOf(user);
      const partWords = role === 'split' ? Math.ceil((user.result()?.bits ?? 32) / 32) : 0;
      const result = user.result(partWords && Math.floor(inner / partWords));
      const follow = (word: number): unknown => result && pending.push({ value: result, word });
      if (partWords) follow(inner % partWords);
      else if (role === 'tuple') follow(inner + (indexedPart(user, position + 1).offset >> 5));
      else if (role === 'merge') follow(inner + (position - 1) * (bits >> 5));
      else if (user.opcode.isPhi || passed.includes(position)) follow(inner);
    }
  return hintOf(uses);
}

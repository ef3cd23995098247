/** Finds the registers in which a callable function returns its value. A listing does not state them. */

import { DEF } from '../../core/ir/flags.js';
import type { Instruction } from '../../core/ir/graph.js';
import { blockNumber } from '../../core/ir/operand.js';
import { decode } from '../../core/isa/decode.js';
import { and, not, or, select, xor } from '../../core/semantics/integer.js';
import { nodesOf } from '../../core/semantics/operation.js';
import type { Action } from '../../formats/assembly/actions.js';
import { SGPRS, type Wave } from '../machine/wave.js';
import type { Code } from './code.js';

const RETURN_REGISTERS = 32;

/** The first 32 VGPRs that an instruction reads, or writes, as bits. */
function registersOf({ operands }: Instruction, isWritten: boolean, wave: Wave): number {
  let bits = 0;
  for (const operand of operands) {
    const place = 'flags' in operand && Boolean(operand.flags & DEF) === isWritten ? wave.locate(operand) : undefined;
    const first = place?.laneStep ? (place.start - SGPRS) / wave.size : RETURN_REGISTERS;
    for (let at = first; at < Math.min(first + (place?.bits ?? 0) / 32, RETURN_REGISTERS); at++) bits |= 1 << at;
  }
  return bits;
}

/** The written registers that the instruction is surely there for: llc often wants only the low word of a wide one. */
function wantedOf(instruction: Instruction, wave: Wave): number {
  const { access, form } = decode(instruction);
  const written = registersOf(instruction, true, wave);
  if (access?.family === 'scratch' || access?.family === 'buffer') return 0;
  return form && !form.hasFloatResult && form.slots.length > 2 ? written & -written : written;
}

/** What a register holds: 16 bits that matter, surely all 32, or 32 as far as the code shows. */
type Content = 'half' | 'float' | 'word';

const BITWISE = [select, and, or, xor, not];

/** llc moves, selects and flips the sign of an f16 with 32-bit instructions. This follows the order of the lines. */
function contentsWritten(instructions: readonly Instruction[], wave: Wave): Map<Instruction, Content> {
  let [halves, written] = [0, 0];
  for (const each of instructions) {
    if (decode(each).form?.slots[0]?.variable.bits === 16) halves |= registersOf(each, false, wave) & ~written;
    written |= registersOf(each, true, wave);
  }
  return new Map(
    instructions.map((each): [Instruction, Content] => {
      const { form, moved } = decode(each);
      const [result, read, defined] = [form?.results[0], registersOf(each, false, wave), registersOf(each, true, wave)];
      const isBitwise =
        moved > 0 || (result && nodesOf(result).every(({ operation }) => BITWISE.includes(operation.family)));
      const isHalf = result?.bits === 16 || (isBitwise && read !== 0 && (read & ~halves) === 0);
      halves = isHalf ? halves | defined : halves & ~defined;
      return [each, isHalf ? 'half' : form?.hasFloatResult ? 'float' : 'word'];
    }),
  );
}

/** A jump other than the return, which is through s[30:31]. */
const isCall = (action: Action): boolean =>
  action.kind === 'jump' &&
  (action.link !== undefined || action.to.kind !== 'physical' || action.to.name !== 'sgpr30_sgpr31');

/**
 * A compiler leaves no dead code, so what is written and cannot be read afterwards is for the caller. The result
 * starts at v0.
 */
function resultOf(code: Code): { registers: number; last: Content } {
  const { start, end } = code.kernel;
  const actions = Array.from({ length: end - start }, (_, at) => code.actionAt(start + at));
  const lines = actions.map((action) => (action.kind === 'instructions' ? action.instructions : []));
  const reads = actions.map((action, at) =>
    action.kind === 'indexed' || action.kind === 'unreadable' || isCall(action)
      ? -1
      : (lines[at] ?? []).reduce((bits, each) => bits | registersOf(each, false, code.wave), 0),
  );
  const readAfter = new Int32Array(lines.length + 1);
  const readFrom = (at: number): number => (reads[at] ?? 0) | (readAfter[at] ?? 0);
  for (let isGrowing = true; isGrowing; ) {
    isGrowing = false;
    for (let at = lines.length - 1; at >= 0; at--) {
      const [first] = lines[at] ?? [];
      const bits =
        (first && decode(first).role === 'jump' ? 0 : readFrom(at + 1)) |
        readFrom(blockNumber(first?.operands[0]) - start);
      isGrowing ||= bits !== readAfter[at];
      readAfter[at] = bits;
    }
  }
  const unread = lines.reduce(
    (bits, line, at) =>
      line.reduce((more, each) => more | (wantedOf(each, code.wave) & ~(readAfter[at] as number)), bits),
    0,
  );
  const count = unread === -1 ? RETURN_REGISTERS : 31 - Math.clz32(~unread & (unread + 1));
  const contents = contentsWritten(lines.flat(), code.wave);
  const lasts = lines.flatMap((line, at) =>
    line.filter((each) => registersOf(each, true, code.wave) & ~(readAfter[at] as number) & (1 << (count - 1))),
  );
  const last = (['float', 'half'] as const).find((kind) => lasts.some((each) => contents.get(each) === kind));
  return { registers: count, last: last ?? 'word' };
}

/** The bits that count in each register of the result. Above a 16-bit one lies whatever an earlier instruction left. */
export function comparedBits(before: Code, after: Code): number[] {
  const [first, second] = [resultOf(before), resultOf(after)];
  const registers = Math.min(first.registers, second.registers);
  const isHalf = [first, second].some((each) => each.registers === registers && each.last === 'half');
  const lastBits = isHalf && first.last !== 'float' ? 0xffff : -1;
  return Array.from({ length: registers }, (_, at) => (at === registers - 1 ? lastBits : -1));
}

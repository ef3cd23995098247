/** What may follow an instruction's `::`. */

const FLAGS = 'volatile non-temporal dereferenceable invariant'.split(' ');
const ORDERINGS = 'unordered monotonic acquire release acq_rel seq_cst'.split(' ');
const PLACES = 'unknown-address stack got jump-table constant-pool'.split(' ');
const SETTINGS = 'align basealign addrspace'.split(' ');
const OTHERS = 'load store from into on syncscope unknown-size call-entry custom vscale x'.split(' ');

export const MEMORY_WORDS = [...FLAGS, ...ORDERINGS, ...PLACES, ...SETTINGS, ...OTHERS];

const STRING = '"[^"]*"';
const SCALAR = String.raw`(?:[spif]|bf)\d+`;
const TYPE = String.raw`(?:${SCALAR}|< *(?:vscale +x +)?\d+ +x +${SCALAR} *>)`;
const NAME = String.raw`[%@&][\w.$-]*(?:<\w+>|${STRING})?`;
const POINTER = String.raw`(?:${NAME}|\x60[^\x60]*\x60|custom +${STRING}|call-entry +${NAME}|${PLACES.join('|')})`;
/** Metadata and the name of an alloca may hold anything, so the check ends at either. */
const REST = '.*$';

/** The parts of one operand in their order, each with what is expected where it does not match. */
const PARTS: readonly [pattern: string, expected: string][] = [
  [String.raw`\( *(?:(?:${FLAGS.join('|')}|${STRING}) +)*`, '"("'],
  [String.raw`(?:load +store|load|store)\b *`, '"load" or "store"'],
  [String.raw`(?:syncscope *\( *${STRING} *\) *)?(?:(?:${ORDERINGS.join('|')}) +){0,2}`, ''],
  [String.raw`(?:\( *${TYPE} *\)|unknown-size|\d+) *`, 'a size such as "(s32)"'],
  [
    String.raw`(?:(?:from|into|on) +(?:%stack\.\d+\.${REST}|${POINTER} *(?:[+-] *\d+ *)?)|(?=[,)]))`,
    '"from", "into" or "on" with an address, or ")"',
  ],
  [String.raw`(?:, *(?:(?:${SETTINGS.join('|')}) +\d+ *|!${REST}))*`, ''],
  [String.raw`(?:\) *|$)`, '")", or a setting such as ", align 4"'],
  [String.raw`(?:, *(?=\()|$)`, 'the end of the line, or ", ("'],
];

/** The usual line, in one search. Repeating it for several operands could backtrack without bound. */
const ONE_OPERAND = new RegExp(`^${PARTS.map(([pattern]) => pattern).join('')}$`);
const STEPS = PARTS.map(([pattern, expected]) => ({ pattern: new RegExp(pattern, 'y'), expected }));
/** The search takes memory for each word. */
const LONGEST_CHECKED = 4096;

/** Where the text first leaves the grammar. */
export function memoryFault(memory: string): { at: number; expected: string } | undefined {
  if (memory.length > LONGEST_CHECKED || ONE_OPERAND.test(memory)) return undefined;
  const text = memory.replaceAll('\t', ' ');
  for (let at = 0; at < text.length; )
    for (const { pattern, expected } of STEPS) {
      pattern.lastIndex = at;
      if (!pattern.test(text)) return { at, expected };
      at = pattern.lastIndex;
    }
  return undefined;
}

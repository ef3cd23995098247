/** What a line of a listing does, and what it costs. */

import { blockNumbered, physical } from '../../core/ir/fixed-operands.js';
import { DEF } from '../../core/ir/flags.js';
import { Instruction, type Operand } from '../../core/ir/graph.js';
import { opcodeNamed } from '../../core/target/opcodes.js';
import { aluRate } from '../../core/target/rates.js';
import type { Target } from '../../core/target/target.js';
import { expansionOf, halvesOf, indexedBy } from './expansions.js';
import { instructionOf } from './instruction.js';
import { isNote, type Line, type Listing } from './listing.js';
import { constantOperand, registerOperand } from './operands.js';
import { opcodeAmong, stemOf } from './spelling.js';
import { readStatement, type Statement, Unreadable } from './statement.js';
import { symbolicWord } from './symbols.js';

export type Action =
  /** A branch among the instructions names the index of a line as its block. */
  | { readonly kind: 'instructions'; readonly instructions: readonly Instruction[] }
  /** The instructions depend on M0. */
  | { readonly kind: 'indexed'; readonly at: (index: number) => readonly Instruction[] }
  /** llc's note that a register holds no value. The hardware does nothing here. */
  | { readonly kind: 'undefined'; readonly instruction: Instruction }
  | { readonly kind: 'jump'; readonly to: Operand; readonly link: Operand | undefined }
  | { readonly kind: 'mode'; readonly from: Operand; readonly offset: number; readonly bits: number }
  | { readonly kind: 'end' | 'trap' | 'barrier' | 'waveBarrier' }
  | { readonly kind: 'unreadable'; readonly reason: string };

export const ISSUE_UNITS = ['valu', 'salu', 'memory', 'control', 'wait'] as const;
export type IssueUnit = (typeof ISSUE_UNITS)[number];

/** Waits, hints and cache controls. A run is sequential, so nothing is ever outstanding. */
const WAIT =
  /^s_(wait|nop|delay_alu|clause|sleep|set_inst_pref|inst_pref|setprio|ttrace|(inc|dec)perf|sendmsg sendmsg\(MSG_DEALLOC)|^v_nop/;
const CACHE_CONTROL =
  /^((buffer|global)_(inv|wb|gl\d_inv)|s_([di]cache|gl1_inv|(buffer_)?prefetch)|s_barrier_signal -1|s_set_gpr_idx_off)/;

/** The unit that issues a line; undefined for a note. */
export function unitOf({ text }: Line): IssueUnit | undefined {
  if (isNote({ text })) return undefined;
  if (WAIT.test(text)) return 'wait';
  if (/^s_(c?branch|setpc|swappc|endpgm|barrier|trap)/.test(text)) return 'control';
  return text.startsWith('v_') ? 'valu' : /^s_(?!load|buffer|dcache)/.test(text) ? 'salu' : 'memory';
}

/** In units of one simple instruction. A dual instruction issues once, and the time spent waiting is not modelled. */
export function cyclesOf(line: Line, action: Action, target: Target): number {
  const [, idle] = /^s_nop (\d+)/.exec(line.text) ?? [];
  if (idle) return Number(idle) + 1;
  const instructions = action.kind === 'instructions' && unitOf(line) !== 'memory' ? action.instructions : [];
  return Math.max(1, ...instructions.map(({ opcode }) => aluRate(opcode.name, target).slots));
}

function instructionsOf(text: string, target: Target): Instruction[] {
  const statement = text.includes('::') ? undefined : readStatement(text);
  const stem = stemOf(statement?.mnemonic ?? '');
  const parts = statement ? expansionOf(stem, statement, target) : halvesOf(text);
  return (
    parts?.flatMap((part) => instructionsOf(part, target)) ?? [instructionOf(stem, statement as Statement, target)]
  );
}

const sourceOf = (text = ''): Operand => registerOperand(text) ?? constantOperand(text, undefined);

function modeAction({ mnemonic, operands: [first = '', second] }: Statement): Action {
  if (!mnemonic.startsWith('s_setreg'))
    return { kind: 'mode', from: sourceOf(first), offset: mnemonic === 's_denorm_mode' ? 4 : 0, bits: 4 };
  const [name = '', offset = 0, bits = 32] = first.slice('hwreg('.length, -1).split(',');
  // Scratch memory is found without its base register.
  if (name.includes('FLAT_SCR')) return { kind: 'instructions', instructions: [] };
  if (!name.endsWith('MODE')) throw new Unreadable('that hardware register is not modelled');
  return { kind: 'mode', from: sourceOf(second), offset: Number(offset), bits: Number(bits) };
}

function indexedPositions({ mnemonic }: Statement, { indexing }: Line): number[] {
  const moved = /^[sv]_movrel(sd|s|d)_/.exec(mnemonic)?.[1];
  if (moved) return [...moved].map((side) => (side === 'd' ? 0 : 1));
  return ['DST', 'SRC0', 'SRC1', 'SRC2'].flatMap((name, at) =>
    mnemonic.startsWith('v_') && indexing.includes(name) ? at : [],
  );
}

function noteAction(text: string): Action {
  const name = /\$(\w+)/.exec(text)?.[1];
  if (!name) return { kind: 'waveBarrier' };
  return { kind: 'undefined', instruction: new Instruction(opcodeNamed('IMPLICIT_DEF'), [physical(name, DEF)], 1) };
}

function readAction(line: Line, { labels }: Listing, target: Target): Action {
  if (isNote(line)) return noteAction(line.text);
  if (WAIT.test(line.text) || CACHE_CONTROL.test(line.text)) return { kind: 'instructions', instructions: [] };
  const text = /@|\(\.L/.test(line.text)
    ? line.text.replace(/(?<=, ?)(?:"(?:[^"\\]|\\.)*"|[^,\s])+/g, (operand) =>
        String(symbolicWord(operand, line.literalDistance) ?? operand),
      )
    : line.text;
  const statement = readStatement(text);
  const { mnemonic, operands } = statement;
  if (/^s_(branch|cbranch_(scc[01]|(vcc|exec)n?z))$/.test(mnemonic)) {
    const [opcode, index] = [opcodeAmong(mnemonic, ['']), labels.get(operands[0] ?? '')];
    if (!opcode || index === undefined) throw new Unreadable('its label is not in the listing');
    return { kind: 'instructions', instructions: [new Instruction(opcode, [blockNumbered(index)], 0)] };
  }
  if (mnemonic === 's_endpgm') return { kind: 'end' };
  if (mnemonic === 's_trap' || mnemonic === 's_sethalt') return { kind: 'trap' };
  if (mnemonic === 's_barrier' || text === 's_barrier_wait -1') return { kind: 'barrier' };
  if (/^s_(set|swap)_?pc_.64$/.test(mnemonic))
    return { kind: 'jump', to: sourceOf(operands.at(-1)), link: registerOperand(operands.at(-2) ?? '', DEF) };
  if (/^s_(setreg|denorm_mode|round_mode)/.test(mnemonic)) return modeAction(statement);
  const positions = indexedPositions(statement, line);
  if (positions.length > 0)
    return { kind: 'indexed', at: (index) => instructionsOf(indexedBy(statement, positions, index), target) };
  return { kind: 'instructions', instructions: instructionsOf(text, target) };
}

export function actionOf(line: Line, listing: Listing, target: Target): Action {
  try {
    return readAction(line, listing, target);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return { kind: 'unreadable', reason: error.message };
  }
}

/** DPP: a vector opcode whose first source comes from another lane of the row, or of the wave. */
import { findOpcode } from '../../target/opcodes.js';
import type { Encoding } from './encoding.js';
import type { LaneControl } from './modifiers.js';
import { plain } from './plain.js';

const ROW = 16;
const OWN_LANE: LaneControl = { pattern: 0b11100100, rows: 15, banks: 15, readsZero: false };

/** The lane that a lane reads: -1 where there is none, and undefined for a pattern that is not known. */
export function sourceLane(pattern: number, lane: number, waveSize: number): number | undefined {
  const [row, place, count] = [lane - (lane % ROW), lane % ROW, pattern % ROW];
  const inRow = (other: number): number => (other >= 0 && other < ROW ? row + other : -1);
  if (pattern < 0x100) return lane - (lane % 4) + ((pattern >> (2 * (lane % 4))) & 3);
  if (pattern === 0x130) return lane + 1 < waveSize ? lane + 1 : -1;
  if (pattern === 0x134) return (lane + 1) % waveSize;
  if (pattern === 0x138) return lane - 1;
  if (pattern === 0x13c) return (lane + waveSize - 1) % waveSize;
  if (pattern === 0x140) return inRow(ROW - 1 - place);
  if (pattern === 0x141) return lane ^ 7;
  if (pattern === 0x142) return row - 1;
  if (pattern === 0x143) return lane < 32 ? -1 : 31;
  const kind = pattern - count;
  if (kind === 0x100) return inRow(place + count);
  if (kind === 0x110) return inRow(place - count);
  if (kind === 0x120) return inRow((place + ROW - count) % ROW);
  if (kind === 0x150) return inRow(count);
  return kind === 0x160 ? inRow(place ^ count) : undefined;
}

/** Whether the row and bank masks let a lane's result through. */
export const isLaneWritten = ({ rows, banks }: LaneControl, lane: number): boolean =>
  ((rows >> (lane >> 4)) & (banks >> ((lane >> 2) & 3)) & 1) === 1;

export const dpp: Encoding = {
  serves: ({ is }) => is.dpp,
  suffixes: ['_dpp', '_e64_dpp'],
  roles: [...plain.roles, 'dpp_ctrl', 'row_mask', 'bank_mask', 'bound_ctrl'],

  read(fields, opcode) {
    const { dpp_ctrl: pattern = -1, row_mask: rows = 0, bank_mask: banks = 0, bound_ctrl } = fields;
    const modifiers =
      pattern >= 0 && !opcode.is.packed && sourceLane(pattern, 0, 64) !== undefined
        ? plain.read(fields, opcode)
        : undefined;
    return modifiers && { ...modifiers, lanes: { pattern, rows, banks, readsZero: Boolean(bound_ctrl) } };
  },

  write({ lanes = OWN_LANE, ...others }, opcode) {
    const fields = plain.write({ ...others, lanes: undefined }, opcode);
    return (
      fields && {
        ...fields,
        dpp_ctrl: lanes.pattern,
        row_mask: lanes.rows,
        bank_mask: lanes.banks,
        bound_ctrl: Number(lanes.readsZero),
      }
    );
  },

  isOn(target, { name, is }) {
    const without = findOpcode(is.vop3 ? name.replace('_dpp', '') : name.replace('_dpp', '_e32'));
    return (
      target.has('dpp') && (!is.vop3 || target.generation >= 11) && without !== undefined && target.encodes(without)
    );
  },
};

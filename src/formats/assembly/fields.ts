/** Modifiers, from an assembler's spelling to the immediates that MIR has for them. */
import { quote } from '../../support/errors.js';
import { Unreadable } from './statement.js';

type Modifiers = ReadonlyMap<string, string>;

/** `[1,0,1]` as numbers. */
export const listOf = (text: string | undefined): number[] => text?.match(/\d+/g)?.map(Number) ?? [];

const twoBitsEach = (lanes: readonly number[]): number =>
  lanes.reduce((bits, lane, at) => bits | (lane << (2 * at)), 0);

const COUNTED_PATTERNS = {
  row_shl: 0x100,
  row_shr: 0x110,
  row_ror: 0x120,
  row_share: 0x150,
  row_newbcast: 0x150,
  row_xmask: 0x160,
};
const FIXED_PATTERNS = {
  wave_shl: 0x130,
  wave_rol: 0x134,
  wave_shr: 0x138,
  wave_ror: 0x13c,
  row_mirror: 0x140,
  row_half_mirror: 0x141,
};

function lanePattern(modifiers: Modifiers): number {
  if (Number(modifiers.get('fi'))) throw new Unreadable('it fetches from inactive lanes');
  if (modifiers.has('quad_perm')) return twoBitsEach(listOf(modifiers.get('quad_perm')));
  if (modifiers.has('row_bcast')) return modifiers.get('row_bcast') === '15' ? 0x142 : 0x143;
  for (const [name, first] of Object.entries(COUNTED_PATTERNS))
    if (modifiers.has(name)) return first + Number(modifiers.get(name));
  for (const [name, pattern] of Object.entries(FIXED_PATTERNS)) if (modifiers.has(name)) return pattern;
  throw new Unreadable('its lane pattern is not known');
}

function swizzlePattern(text: string): number {
  const [mode, first = '', ...rest] = text.slice('swizzle('.length, -1).split(',');
  const masks = (and: number, or: number, xor: number): number => and | (or << 5) | (xor << 10);
  const bitsWhere = (letters: RegExp): number =>
    [...first.replaceAll('"', '')].reduce((bits, letter) => 2 * bits + Number(letters.test(letter)), 0);
  switch (mode) {
    case 'QUAD_PERM':
      return 0x8000 | twoBitsEach([first, ...rest].map(Number));
    case 'BITMASK_PERM':
      return masks(bitsWhere(/[pi]/), bitsWhere(/1/), bitsWhere(/i/));
    case 'BROADCAST':
      return masks(32 - Number(first), Number(rest[0]), 0);
    case 'SWAP':
      return masks(31, 0, Number(first));
    case 'REVERSE':
      return masks(31, 0, Number(first) - 1);
    default:
      return Number.NaN;
  }
}

const SELECTIONS = ['BYTE_0', 'BYTE_1', 'BYTE_2', 'BYTE_3', 'WORD_0', 'WORD_1', 'DWORD'];
/** For operands that the tables leave without a role, in the order in which opcodes have them. */
export const UNNAMED_FIELDS = { matrix: ['cbsz', 'abid', 'blgp'], other: ['bitop3', 'byte_sel'] };

/** `Number` takes no sign before `0x`. */
const signedNumber = (text: string): number => (text.startsWith('-') ? -Number(text.slice(1)) : Number(text));

function spelledField(role: string, modifiers: Modifiers): number {
  const text = modifiers.get(role);
  switch (role) {
    case 'clamp':
    case 'bound_ctrl':
      return Number(text !== undefined);
    case 'omod':
      return modifiers.has('div') ? 3 : Number(modifiers.get('mul') ?? 0) / 2;
    case 'dst_sel':
    case 'src0_sel':
    case 'src1_sel':
      return SELECTIONS.indexOf(text ?? 'DWORD');
    case 'dst_unused':
      return ['UNUSED_PAD', 'UNUSED_SEXT', 'UNUSED_PRESERVE'].indexOf(text ?? 'UNUSED_PAD');
    case 'dpp_ctrl':
      return lanePattern(modifiers);
    case 'row_mask':
    case 'bank_mask':
      return Number(text ?? 15);
    // These are bits of the sources' own fields.
    case 'op_sel':
    case 'op_sel_hi':
    case 'neg_lo':
    case 'neg_hi':
      return 0;
    default:
      return text?.startsWith('swizzle') ? swizzlePattern(text) : signedNumber(text || '0');
  }
}

export function fieldOf(role: string, modifiers: Modifiers): number {
  const value = spelledField(role, modifiers);
  if (!Number.isInteger(value)) throw new Unreadable(`${quote(modifiers.get(role) ?? '')} is no ${role}`);
  return value;
}

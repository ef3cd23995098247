/** The flags of instructions and of register operands. */

/** In the order in which llc prints them. */
export const INSTRUCTION_FLAGS = [
  'frame-setup',
  'frame-destroy',
  'nnan',
  'ninf',
  'nsz',
  'arcp',
  'contract',
  'afn',
  'reassoc',
  'nuw',
  'nsw',
  'exact',
  'nofpexcept',
  'nomerge',
  'unpredictable',
  'noconvergent',
  'nneg',
  'disjoint',
  'nusw',
  'samesign',
  'inbounds',
] as const;

export type InstructionFlag = (typeof INSTRUCTION_FLAGS)[number];

export const flagBits = (...flags: readonly InstructionFlag[]): number =>
  flags.reduce((bits, flag) => bits | (1 << INSTRUCTION_FLAGS.indexOf(flag)), 0);

export const flagNames = (bits: number): InstructionFlag[] =>
  INSTRUCTION_FLAGS.filter((_, index) => bits & (1 << index));

export const FAST_MATH_FLAGS = flagBits('nnan', 'ninf', 'nsz', 'arcp', 'contract', 'afn', 'reassoc', 'nofpexcept');

export const REGISTER_FLAGS = [
  'implicit',
  'def',
  'internal',
  'dead',
  'killed',
  'undef',
  'early-clobber',
  'renamable',
  'debug-use',
] as const;

export const IMPLICIT = 1 << REGISTER_FLAGS.indexOf('implicit');
export const DEF = 1 << REGISTER_FLAGS.indexOf('def');
export const DEAD = 1 << REGISTER_FLAGS.indexOf('dead');
export const KILLED = 1 << REGISTER_FLAGS.indexOf('killed');
export const UNDEF = 1 << REGISTER_FLAGS.indexOf('undef');
export const EARLY_CLOBBER = 1 << REGISTER_FLAGS.indexOf('early-clobber');

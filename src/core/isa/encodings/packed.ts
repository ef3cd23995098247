/** VOP3P: each source has two lanes, and each lane may come from either half. */

import { type Encoding, NEGATE, SOURCE_FIELDS } from './encoding.js';
import { PLAIN, PLAIN_SOURCE } from './modifiers.js';

const NEGATE_HIGH = 2;
const LOW_FROM_HIGH = 4;
const HIGH_FROM_HIGH = 8;

export const packed: Encoding = {
  serves: ({ is }) => is.packed,
  suffixes: [],
  // llc keeps these bits in the sources' fields, and leaves the operands that are named after them 0.
  roles: [...SOURCE_FIELDS, 'clamp', 'op_sel', 'neg_lo', 'neg_hi'],

  read(fields, opcode) {
    const roles = SOURCE_FIELDS.filter((role) => opcode.indexOf(role) >= 0);
    if (fields.op_sel || fields.neg_lo || fields.neg_hi || roles.some((role) => (fields[role] ?? 0) & ~15))
      return undefined;
    const sources = roles.map((role, index) => {
      const [bits = 0, type] = [fields[role], opcode.operands[opcode.indexOf(`src${index}`)]?.type];
      // A dot product's addend is one value. On bytes, the bit says that they are signed, and the meaning reads it.
      if (type === 'f32' || type === 'i32') return { ...PLAIN_SOURCE, negate: type === 'f32' && (bits & NEGATE) !== 0 };
      const [low, high] = [bits & LOW_FROM_HIGH ? 16 : 0, bits & HIGH_FROM_HIGH ? 16 : 0];
      const halves = low === 0 && high === 16 ? undefined : ([low, high] as const);
      const [negate, negateHigh] = [(bits & NEGATE) !== 0, (bits & NEGATE_HIGH) !== 0];
      return { ...PLAIN_SOURCE, isPair: true, halves, negate, negateHigh };
    });
    const isFloat = opcode.reads.includes('mode') || opcode.name.includes('F16');
    if (!isFloat && sources.some(({ negate, negateHigh }) => negate || negateHigh)) return undefined;
    return { ...PLAIN, sources, clamp: Boolean(fields.clamp) };
  },

  write({ sources, lanes, scale, clamp, destination }, opcode) {
    if (lanes || destination || scale !== 1 || sources.some(({ part, absolute }) => part || absolute)) return undefined;
    const fields = SOURCE_FIELDS.filter((role) => opcode.indexOf(role) >= 0).map((role, index) => {
      const { halves: [low, high] = [0, 16], negate, negateHigh } = sources[index] ?? PLAIN_SOURCE;
      return [
        role,
        (negate ? NEGATE : 0) | (negateHigh ? NEGATE_HIGH : 0) | (low && LOW_FROM_HIGH) | (high && HIGH_FROM_HIGH),
      ];
    });
    return { ...Object.fromEntries(fields), clamp: Number(clamp) };
  },

  isOn: (target, opcode) => target.encodes(opcode),
};

/** The mixed-precision multiply-adds: each source is an f32, or either half of its register as an f16. */
import { named, type Opcode } from '../../target/opcodes.js';
import { ABSOLUTE, type Encoding, NEGATE, SOURCE_FIELDS } from './encoding.js';
import { type Modifiers, PLAIN, PLAIN_SOURCE } from './modifiers.js';

const FROM_HIGH_HALF = 4;
const IS_F16 = 8;

const half = (isHigh: boolean) => ({ offset: isHigh ? 16 : 0, bits: 16, isSigned: false });

const destinationOf = ({ name }: Opcode): Modifiers['destination'] =>
  /MIX(LO|HI)/.test(name) ? { ...half(name.includes('MIXHI')), keepsRest: true } : undefined;

export const mix: Encoding = {
  serves: named(/^V_(FMA|MAD)_MIX(LO|HI)?_F(16|32)(_t16)?$/),
  suffixes: [],
  roles: [...SOURCE_FIELDS, 'clamp', 'op_sel'],

  read(fields, opcode) {
    const all = SOURCE_FIELDS.map((role) => fields[role] ?? 0);
    if (fields.op_sel || all.some((bits) => bits & ~15 || (bits & (IS_F16 | FROM_HIGH_HALF)) === FROM_HIGH_HALF))
      return undefined;
    const sources = all.map((bits) => ({
      ...PLAIN_SOURCE,
      part: bits & IS_F16 ? half((bits & FROM_HIGH_HALF) !== 0) : undefined,
      isWidened: (bits & IS_F16) !== 0,
      absolute: (bits & ABSOLUTE) !== 0,
      negate: (bits & NEGATE) !== 0,
    }));
    return { ...PLAIN, sources, clamp: Boolean(fields.clamp), destination: destinationOf(opcode) };
  },

  write({ sources, lanes, scale, clamp, destination }, opcode) {
    if (lanes || scale !== 1 || destination?.offset !== destinationOf(opcode)?.offset) return undefined;
    const fields: Record<string, number> = { clamp: Number(clamp) };
    for (const [index, role] of SOURCE_FIELDS.entries()) {
      const { part, isWidened, halves, negate, absolute } = sources[index] ?? PLAIN_SOURCE;
      if (halves || (isWidened ? part?.bits !== 16 : part)) return undefined;
      fields[role] =
        (negate ? NEGATE : 0) | (absolute ? ABSOLUTE : 0) | (part?.offset ? FROM_HIGH_HALF : 0) | (part ? IS_F16 : 0);
    }
    return fields;
  },

  isOn: (target, opcode) => target.encodes(opcode),
};

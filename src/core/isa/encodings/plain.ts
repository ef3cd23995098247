/** VOP3, and the scalar and short vector encodings, which are the same without any modifier fields. */
import { bitsOfType } from '../../target/immediates.js';
import type { Opcode } from '../../target/opcodes.js';
import { ABSOLUTE, type Encoding, NEGATE, SCALES, SOURCE_FIELDS } from './encoding.js';
import { type Part, PLAIN, PLAIN_SOURCE, type SourceModifiers } from './modifiers.js';

const FROM_HIGH_HALF = 4;
/** Among the first source's bits. */
const TO_HIGH_HALF = 8;
const HIGH_HALF = { offset: 16, bits: 16, isSigned: false };

const isHighHalf = ({ offset, bits, isSigned }: Part): boolean => offset === 16 && bits === 16 && !isSigned;

/** Whether op_sel chooses a half of the source's 32-bit register. A true16 opcode names the half itself. */
function selectsHalves(opcode: Opcode, index: number): boolean {
  const { type, classes } = opcode.operands[opcode.indexOf(`src${index}`)] ?? {};
  return opcode.indexOf('op_sel') >= 0 && type !== undefined && bitsOfType(type) === 16 && classes?.[0]?.bits === 32;
}

export const plain: Encoding = {
  serves: () => true,
  suffixes: [
    '_gfx11_e64',
    '_gfx9_t16_e64',
    '_gfx9_fake16_e64',
    '_gfx9_e64',
    '_t16_e64',
    '_fake16_e64',
    '_pseudo_e64',
    '_opsel_e64',
    '_e64',
    '_t16_e32',
    '_fake16_e32',
    '_pseudo_e32',
    '_e32',
    '_t16',
    '_fake16',
    '',
  ],
  roles: [...SOURCE_FIELDS, 'clamp', 'omod', 'op_sel'],

  read(fields, opcode) {
    const toHigh = opcode.operands[0]?.classes[0]?.bits === 32 && selectsHalves(opcode, 0) ? TO_HIGH_HALF : 0;
    const destination = (fields.src0_modifiers ?? 0) & toHigh ? { ...HIGH_HALF, keepsRest: true } : undefined;
    const sources = SOURCE_FIELDS.flatMap((role, index) => {
      const [bits = 0, type] = [fields[role], opcode.operands[opcode.indexOf(`src${index}`)]?.type];
      if (bits & ~(NEGATE | ABSOLUTE | (index ? 0 : toHigh) | (type && bitsOfType(type) === 16 ? FROM_HIGH_HALF : 0)))
        return [];
      const part = bits & FROM_HIGH_HALF ? HIGH_HALF : undefined;
      return { ...PLAIN_SOURCE, part, absolute: (bits & ABSOLUTE) !== 0, negate: (bits & NEGATE) !== 0 };
    });
    const scale = SCALES[fields.omod ?? 0];
    if (sources.length < SOURCE_FIELDS.length || !scale || fields.op_sel) return undefined;
    return { ...PLAIN, sources, scale, clamp: Boolean(fields.clamp), destination };
  },

  write({ sources, lanes, scale, clamp, destination }, opcode) {
    // v_div_scale has the bits of the absolute-value modifiers in use for its second result.
    const isBeyond = ({ part, isWidened, halves, absolute }: SourceModifiers, index: number): boolean =>
      isWidened ||
      halves !== undefined ||
      (absolute && opcode.defs > 1) ||
      (part !== undefined && !(isHighHalf(part) && selectsHalves(opcode, index)));
    const isToHigh = destination?.keepsRest && isHighHalf(destination) && selectsHalves(opcode, 0);
    if (lanes || (destination && !isToHigh) || sources.some(isBeyond)) return undefined;
    const signs = sources.map(({ part, negate, absolute }, index) => [
      SOURCE_FIELDS[index],
      (negate ? NEGATE : 0) |
        (absolute ? ABSOLUTE : 0) |
        (part ? FROM_HIGH_HALF : 0) |
        (isToHigh && !index ? TO_HIGH_HALF : 0),
    ]);
    return { ...Object.fromEntries(signs), omod: SCALES.indexOf(scale), clamp: Number(clamp) };
  },

  isOn: (target, opcode) => target.encodes(opcode),
};

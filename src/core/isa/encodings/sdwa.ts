/** SDWA, gfx8 to gfx10: a short vector opcode whose sources and result may each be a byte or a word of a register. */
import { findOpcode, type Opcode } from '../../target/opcodes.js';
import { ABSOLUTE, type Encoding, NEGATE, SCALES } from './encoding.js';
import { type Part, PLAIN, PLAIN_SOURCE } from './modifiers.js';

/** By the value of a `sel` field, as offset and size. */
const SELECTIONS = [
  [0, 8],
  [8, 8],
  [16, 8],
  [24, 8],
  [0, 16],
  [16, 16],
  [0, 32],
] as const;
const WHOLE = 6;
/** LLVM 19 has this in the place of `NEGATE`. */
const SIGN_EXTEND = 16;
const [PAD, EXTEND, PRESERVE] = [0, 1, 2];

function partFor(selection: number, isSigned: boolean): Part | undefined {
  const [offset, bits] = SELECTIONS[selection] ?? [0, 32];
  return bits < 32 ? { offset, bits, isSigned } : undefined;
}

const selectionOf = (part: Part | undefined): number =>
  part ? SELECTIONS.findIndex(([offset, bits]) => offset === part.offset && bits === part.bits) : WHOLE;

const sourcesOf = (opcode: Opcode): { name: string; isFloat: boolean }[] =>
  ['src0', 'src1'].flatMap((name) => {
    const shape = opcode.operands[opcode.indexOf(name)];
    return shape ? { name, isFloat: shape.type === 'f16' || shape.type === 'f32' } : [];
  });

export const sdwa: Encoding = {
  serves: ({ is }) => is.sdwa,
  suffixes: ['_sdwa'],
  roles: ['src0_modifiers', 'src1_modifiers', 'clamp', 'omod', 'dst_sel', 'dst_unused', 'src0_sel', 'src1_sel'],

  read(fields, opcode) {
    const { dst_sel = WHOLE, dst_unused = PAD, omod = 0, clamp } = fields;
    const scale = SCALES[omod];
    const sources = sourcesOf(opcode).map(({ name, isFloat }) => {
      const [bits = 0, selection = WHOLE] = [fields[`${name}_modifiers`], fields[`${name}_sel`]];
      if (!SELECTIONS[selection] || bits & ~(isFloat ? NEGATE | ABSOLUTE : NEGATE | SIGN_EXTEND)) return undefined;
      const part = partFor(selection, !isFloat && bits !== 0);
      return { ...PLAIN_SOURCE, part, negate: isFloat && (bits & NEGATE) !== 0, absolute: (bits & ABSOLUTE) !== 0 };
    });
    if (!scale || !SELECTIONS[dst_sel] || dst_unused < PAD || dst_unused > PRESERVE) return undefined;
    const part = partFor(dst_sel, dst_unused === EXTEND);
    const destination = part && dst_unused === PRESERVE ? { ...part, keepsRest: true } : part;
    return sources.every((source) => source !== undefined)
      ? { ...PLAIN, sources, scale, clamp: Boolean(clamp), destination }
      : undefined;
  },

  write({ sources, lanes, scale, clamp, destination }, opcode) {
    const fields: Record<string, number> = {
      omod: SCALES.indexOf(scale),
      clamp: Number(clamp),
      dst_unused: destination?.keepsRest ? PRESERVE : destination?.isSigned ? EXTEND : PAD,
    };
    if (destination || opcode.indexOf('dst_sel') >= 0) fields.dst_sel = selectionOf(destination);
    for (const [index, { name, isFloat }] of sourcesOf(opcode).entries()) {
      const { part, isWidened, halves, negate, absolute } = sources[index] ?? PLAIN_SOURCE;
      if (halves || isWidened || (isFloat ? part?.isSigned : negate || absolute)) return undefined;
      fields[`${name}_modifiers`] =
        (part?.isSigned ? SIGN_EXTEND : 0) | (negate ? NEGATE : 0) | (absolute ? ABSOLUTE : 0);
      fields[`${name}_sel`] = selectionOf(part);
    }
    return lanes || Object.values(fields).includes(-1) ? undefined : fields;
  },

  // gfx8 takes no SGPR here and compares only into VCC, and later generations have no tied SDWA opcodes.
  isOn(target, opcode) {
    const short = findOpcode(opcode.name.replace('_sdwa', '_e32'));
    const isTied = opcode.operands.some(({ tiedTo }) => tiedTo >= 0);
    return target.has('sdwa-scalar') && short !== undefined && target.encodes(short) && !isTied;
  },
};

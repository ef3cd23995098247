/** Binds the meanings of machine-table.ts to the operands of real opcodes. */

import { clamp } from '../semantics/float.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, variable } from '../semantics/operation.js';
import { findOpcode, type Opcode, opcodeNamed, perOpcode } from '../target/opcodes.js';
import { ENCODINGS } from './encode.js';
import {
  type Form,
  type Logic,
  type Meaning,
  makeForm,
  outputsOf,
  readSignature,
  type Signature,
  type Slot,
} from './form.js';
import { MACHINE_MEANINGS, SCALAR_LOGIC } from './machine-table.js';
import { MODELS, SATURATING } from './model-table.js';

const SUFFIXES = ENCODINGS.flatMap(({ suffixes }) => suffixes);

export const opcodesOf = (stem: string): Opcode[] =>
  SUFFIXES.flatMap((suffix) => findOpcode(stem + suffix) ?? []).filter(({ isKnown }) => isKnown);

const SOURCE_ROLES = new Set(['src0', 'src1', 'src2', 'imm', 'simm16', 'sdst']);

function bind(
  opcode: Opcode,
  signature: Signature,
  meaning: Meaning,
  { logic, isModel = false, saturating }: { logic?: Logic; isModel?: boolean; saturating?: Meaning | undefined },
): Form | undefined {
  const { sources, isFloat } = readSignature(signature);
  const places: Slot['source'][] = [
    ...opcode.operands.flatMap(({ role }, index) => (index >= opcode.defs && SOURCE_ROLES.has(role) ? [index] : [])),
    ...opcode.reads.filter((name) => name === 'scc' || name === 'vcc'),
    ...sources.flatMap(({ role }) => (role ? opcode.indexOf(role) : [])),
  ];
  if (places.length !== sources.length) return undefined;
  const slots = sources.map(({ bits, isFloat }, position): Slot => {
    const source = places[position] as Slot['source'];
    const index = opcode.sourceIndexes[source as number] ?? -1;
    return { variable: variable('abcde'.charAt(position), bits), source, index, isFloat };
  });
  const [value, flag] = outputsOf(meaning, slots);
  const pairBits = signature.endsWith('-> p32') ? 16 : signature.endsWith('-> p64') ? 32 : undefined;
  // LLVM says that the SDWA class tests write VCC, though they name their destination.
  const isFlagImplicit = opcode.writes.length > 0 && (value !== undefined || opcode.defs === 0);
  return makeForm({
    opcode,
    unit: opcode.is.salu ? 'scalar' : 'vector',
    slots,
    results: isFlagImplicit ? [value] : value ? [value, flag] : [flag],
    condition: isFlagImplicit ? flag : undefined,
    hasFloatResult: isFloat,
    saturated: pairBits && value ? i.packed(clamp, pairBits)(value) : saturating && outputsOf(saturating, slots)[0],
    isModel,
    logic,
  });
}

const cached = (build: (opcode: Opcode) => Form | undefined): ((opcode: Opcode) => Form | undefined) =>
  perOpcode((opcode) => (opcode.isKnown ? build(opcode) : undefined));

export const machineForm = cached((opcode) => {
  // A `_term` opcode is the plain one, allowed among a block's terminators.
  const [, stem = '', suffix = ''] = /^(.*?)(_[a-z].*)?$/.exec(opcode.name.replace(/_term$/, '')) ?? [];
  const entry = MACHINE_MEANINGS.get(stem) ?? MODELS.get(stem);
  const shape = findOpcode(stem + suffix);
  if (!entry || !shape || !SUFFIXES.includes(suffix)) return undefined;
  return bind(shape, entry.signature, entry.meaning, { isModel: MODELS.has(stem), saturating: SATURATING.get(stem) });
});

/** What a scalar opcode does to each lane's bit when its operands are lane masks. */
export const laneMaskForm = cached((opcode) => {
  const logic = /^S_([A-Z0-9]+)_B(32|64)$/.exec(opcode.name)?.[1] as Logic;
  if (logic === 'NOT') return bind(opcode, 'i1', i.not, { logic });
  if (logic === 'CSELECT') return bind(opcode, 'i1 i1 i1', (a, b, scc) => i.select(scc, a, b), { logic });
  const meaning = SCALAR_LOGIC[logic];
  return meaning && bind(opcode, 'i1 i1', meaning, { logic });
});

export const laneMaskOpcodes = (waveSize: number): Opcode[] =>
  [...Object.keys(SCALAR_LOGIC), 'CSELECT'].map((name) => opcodeNamed(`S_${name}_B${waveSize}`));

/** The long form of a dot product that adds to its own result. */
export const untiedDotFor = ({ name }: Opcode): Opcode | undefined =>
  /^V_DOT4C_I32_I8_e(32|64)$/.test(name) ? opcodeNamed('V_DOT4_I32_I8') : undefined;

const copyForm = (
  source: Slot['source'],
  bits: number,
  outputs: (a: Expression) => Pick<Form, 'results' | 'condition'>,
): Form => {
  const slot = { variable: variable('a', bits), source, index: -1, isFloat: false };
  return makeForm({
    opcode: opcodeNamed('COPY'),
    unit: 'scalar',
    slots: [slot],
    hasFloatResult: false,
    ...outputs(slot.variable),
  });
};

let sccCopies: { from: Form; to: Form } | undefined;

/** GlobalISel keeps scalar booleans in SGPRs, as 0 or 1, by copying from and to SCC. */
export function sccCopyForms(): { from: Form; to: Form } {
  sccCopies ??= {
    from: copyForm('scc', 1, (scc) => ({ results: [i.select(scc, constant(1, 32), 0)], condition: undefined })),
    to: copyForm(1, 32, (a) => ({ results: [], condition: i.ne(a, 0) })),
  };
  return sccCopies;
}

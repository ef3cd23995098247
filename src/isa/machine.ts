/** Binds the meanings of machine-table.ts to the operands of real opcodes. */

import * as i from '../semantics/integer.js';
import { constant, type Expression, variable } from '../semantics/operation.js';
import { findOpcode, type Opcode, opcodeNamed, perOpcode } from '../target/opcodes.js';
import { type Form, type Meaning, makeForm, outputsOf, readSignature, type Signature, type Slot } from './form.js';
import { MACHINE_MEANINGS, SCALAR_LOGIC } from './machine-table.js';

/** In the order in which the selector prefers them. */
const ENCODINGS = [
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
];

export function stemOf(opcode: Opcode): string {
  return opcode.name.replace(/_[a-z].*/, '');
}

export const encodingsOf = (stem: string): Opcode[] =>
  ENCODINGS.flatMap((suffix) => findOpcode(stem + suffix) ?? []).filter(({ isKnown }) => isKnown);

const SOURCE_ROLES = new Set(['src0', 'src1', 'src2', 'imm', 'simm16', 'sdst']);

function bind(opcode: Opcode, signature: Signature, meaning: Meaning): Form | undefined {
  const { sources, isFloat } = readSignature(signature);
  const places: Slot['source'][] = [
    ...opcode.operands.flatMap(({ role }, index) => (index >= opcode.defs && SOURCE_ROLES.has(role) ? [index] : [])),
    ...opcode.reads.filter((name) => name === 'scc' || name === 'vcc'),
  ];
  if (places.length !== sources.length) return undefined;
  const slots = sources.map(({ bits, isFloat }, position): Slot => {
    const source = places[position] as Slot['source'];
    const modifiers = typeof source === 'number' ? opcode.indexOf(`${opcode.operands[source]?.role}_modifiers`) : -1;
    return { variable: variable('abcd'.charAt(position), bits), source, modifiers, isFloat };
  });
  const [value, flag] = outputsOf(meaning, slots);
  const isFlagImplicit = opcode.writes.length > 0;
  return makeForm({
    opcode,
    unit: opcode.is.salu ? 'scalar' : 'vector',
    slots,
    results: isFlagImplicit ? [value] : value ? [value, flag] : [flag],
    condition: isFlagImplicit ? flag : undefined,
    hasFloatResult: isFloat,
  });
}

const cached = (build: (opcode: Opcode) => Form | undefined): ((opcode: Opcode) => Form | undefined) =>
  perOpcode((opcode) => (opcode.isKnown ? build(opcode) : undefined));

export const machineForm = cached((opcode) => {
  const stem = stemOf(opcode);
  const entry = MACHINE_MEANINGS.get(stem);
  return entry && ENCODINGS.includes(opcode.name.slice(stem.length))
    ? bind(opcode, entry.signature, entry.meaning)
    : undefined;
});

/** What a scalar opcode does to each lane's bit when its operands are lane masks. */
export const laneMaskForm = cached((opcode) => {
  const name = /^S_([A-Z0-9]+)_B(32|64)$/.exec(opcode.name)?.[1] ?? '';
  if (name === 'NOT') return bind(opcode, 'i1', i.not);
  if (name === 'CSELECT') return bind(opcode, 'i1 i1 i1', (a, b, scc) => i.select(scc, a, b));
  const logic = SCALAR_LOGIC[name];
  return logic && bind(opcode, 'i1 i1', logic);
});

export const laneMaskOpcodes = (waveSize: number): Opcode[] =>
  [...Object.keys(SCALAR_LOGIC), 'CSELECT'].map((name) => opcodeNamed(`S_${name}_B${waveSize}`));

const copyForm = (
  source: Slot['source'],
  bits: number,
  outputs: (a: Expression) => Pick<Form, 'results' | 'condition'>,
): Form => {
  const slot = { variable: variable('a', bits), source, modifiers: -1, isFloat: false };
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

/** Wrong versions of the rows of the opcode tables, which the comparison with the host must catch. */

import { DEFAULT_MODE } from '../../../dist/core/ir/function.js';
import { type Decoded, decode } from '../../../dist/core/isa/decode.js';
import { type Form, type Meaning, makeForm, outputsOf } from '../../../dist/core/isa/form.js';
import { MACHINE_MEANINGS } from '../../../dist/core/isa/machine-table.js';
import { MODELS } from '../../../dist/core/isa/model-table.js';
import { type Bits, bitsOf, joinHalves } from '../../../dist/core/semantics/bits.js';
import { Program } from '../../../dist/core/semantics/evaluate.js';
import * as i from '../../../dist/core/semantics/integer.js';
import { type Expression, termOf } from '../../../dist/core/semantics/operation.js';
import * as t from '../../../dist/core/semantics/term.js';
import { actionOf } from '../../../dist/formats/assembly/actions.js';
import { Dice } from '../dice.js';
import type { OpcodeKernel } from './opcode-kernels.js';

export const ROWS = new Map([...MACHINE_MEANINGS, ...MODELS]);

export const stemOf = ({ name }: { name: string }): string => name.replace(/_[a-z].*/, '');

/** The records of a kernel's lines that have this stem. */
export function recordsIn({ listing, kernel, target }: OpcodeKernel, stem: string): Decoded[] {
  const { start = 0, end = 0 } = listing.functions.find(({ symbol }) => symbol === kernel.name) ?? {};
  return listing.lines.slice(start, end).flatMap((line) => {
    const action = actionOf(line, listing, target);
    const instructions = action.kind === 'instructions' ? action.instructions : [];
    return instructions.filter(({ opcode }) => stemOf(opcode) === stem).map(decode);
  });
}

const dice = new Dice(1);

function draw(bits: number): Bits {
  const word = dice.word(dice.pick(['integer', bits === 64 ? 'double' : 'float', 'half'] as const));
  const quiet = (word | (word & 0x7c00 && 0x200) | ((word & 0x7c000000) === 0x7c000000 ? 0x2480000 : 0)) >>> 0;
  return bits === 64 ? joinHalves(dice.word('integer'), quiet) : bitsOf(quiet, bits);
}

const SAMPLES = 400;
/** By width. None is a signaling NaN. */
const POOLS = new Map([1, 16, 32, 64].map((bits) => [bits, Array.from({ length: 5 * SAMPLES }, () => draw(bits))]));

/** Forms that agree on the samples count as one. */
function differ(one: Form, other: Form): boolean {
  const { slots } = one;
  const context = { mode: DEFAULT_MODE, lane: t.input(slots.length, 32) };
  const leaf = (each: Expression): t.Term =>
    t.input(
      slots.findIndex(({ variable }) => variable === each),
      each.bits,
    );
  const [ours = [], theirs = []] = [one, other].map(({ results, condition }) =>
    [...results, condition].flatMap((each) => (each ? termOf(each, context, leaf) : [])),
  );
  const program = new Program(
    [t.any(...ours.map((each, index) => t.ne(each, theirs[index] as t.Term)))],
    slots.length + 1,
  );
  for (let sample = 0; sample < SAMPLES; sample++) {
    const sources = slots.map(({ variable }, index) => POOLS.get(variable.bits)?.[index * SAMPLES + sample] ?? 0);
    if (program.runOn([...sources, sample % 64])) return true;
  }
  return false;
}

function withMeaning(form: Form, own: Meaning, meaning: Meaning): Form | undefined {
  const [value, flag] = outputsOf(meaning, form.slots);
  const [ownValue, ownFlag] = outputsOf(own, form.slots);
  if (value?.bits !== ownValue?.bits || flag?.bits !== ownFlag?.bits) return undefined;
  const results = form.opcode.writes.length ? [value] : value ? [value, flag] : [flag];
  return makeForm({ ...form, results, condition: form.condition && flag });
}

/** Each swap of two sources, and the operations of the nearest rows with the same types, where these change anything. */
export function mutantsOf(form: Form, stem: string, rows: typeof ROWS): Map<string, Form> {
  const { meaning, signature } = rows.get(stem) as { meaning: Meaning; signature: string };
  const mutants = new Map<string, Form>();
  const add = (name: string, changed: Meaning): boolean => {
    const mutant = withMeaning(form, meaning, changed);
    return mutant !== undefined && differ(form, mutant) && Boolean(mutants.set(name, mutant));
  };
  for (const [first, { variable: one }] of form.slots.entries())
    for (const [second, { variable: other }] of form.slots.entries())
      if (first < second && one.bits === other.bits)
        add(`sources ${first} and ${second} swapped`, (...sources) =>
          meaning(...(sources.with(first, other).with(second, one) as Parameters<Meaning>)),
        );
  const kin = [...rows].filter(([, row]) => row.signature === signature);
  const place = kin.findIndex(([name]) => name === stem);
  for (const side of [kin.slice(place + 1), kin.slice(0, place).reverse()])
    side.some(([name, row]) => add(`the operation of ${name}`, row.meaning));
  // A row without kin still gets a wrong operation.
  const flipped = (each: Expression | undefined) => each && i.xor(each, 1);
  if (mutants.size === 0)
    add('its lowest bit inverted', (...sources) => {
      const outputs = meaning(...sources);
      return 'kind' in outputs ? i.xor(outputs, 1) : [flipped(outputs[0]), i.not(outputs[1])];
    });
  return mutants;
}

/** Every row of the opcode tables runs in final code and gives what the host gives, and a changed row does not. */
import t from 'tap';
import { opcodesOf } from '../../../dist/core/isa/machine.js';
import { SHUFFLES } from '../../../dist/core/isa/shuffles.js';
import { inputBytes } from '../../../tools/fuzz/kernels/inputs.js';
import { differenceOf, runOnGpu } from '../../../tools/fuzz/kernels/machines.js';
import { mutantsOf, ROWS, recordsIn, stemOf } from '../../../tools/fuzz/kernels/mutants.js';
import { opcodeKernels } from '../../../tools/fuzz/kernels/opcode-kernels.js';
import { needs } from '../../helpers/programs.js';

const NOT_IN_LISTINGS = {
  V_MIN_NUM_F64: 'read as V_MIN_F64',
  V_MAX_NUM_F64: 'read as V_MAX_F64',
  V_PK_MIN3_NUM_F16: 'only gfx1250 has it, and its listings are not read',
  V_PK_MAX3_NUM_F16: 'the same',
  V_MOV_B64_DPP_PSEUDO: 'printed as V_MOV_B64_dpp, or as two moves',
  V_FMA_MIX_F16: 'printed as V_FMA_MIXLO_F16 or V_FMA_MIXHI_F16',
};

const INPUTS = [1, 2].map(inputBytes);

function firstDifference({ kernel, listing, expected }, ran = new Set()) {
  for (const [index, input] of INPUTS.entries()) {
    const outcome = runOnGpu(listing, kernel, input);
    for (const opcode of outcome.opcodes) ran.add(stemOf(opcode));
    const difference = differenceOf(kernel, expected[index], outcome);
    if (difference) return difference;
  }
  return undefined;
}

function isCaught(mutant, stem, cases) {
  const records = cases.flatMap((each) => recordsIn(each, stem)).filter(({ form }) => form?.opcode === mutant.opcode);
  const { form } = records[0];
  for (const record of records) record.form = mutant;
  const verdict = cases.some((each) => firstDifference(each));
  for (const record of records) record.form = form;
  return verdict;
}

t.setTimeout(300_000);
t.test('the opcode tables', needs('llc-22', 'lli-22', 'llvm-mc-22'), async (t) => {
  const cases = (await opcodeKernels(INPUTS)).filter(({ stems }) => !NOT_IN_LISTINGS[stems[0]]);
  const checked = new Map();
  const differences = cases.flatMap((each) => {
    const ran = new Set();
    const difference = firstDifference(each, ran);
    for (const stem of each.stems) if (ran.has(stem)) checked.set(stem, [...(checked.get(stem) ?? []), each]);
    return difference ? `${each.title}: ${difference}` : [];
  });
  t.same(differences, [], `${cases.length} kernels agree with the host`);

  const stems = [...ROWS.keys(), ...Object.keys(SHUFFLES).map((name) => stemOf({ name }))];
  t.same(
    stems.filter((stem) => opcodesOf(stem).length > 0 && !checked.has(stem)).sort(),
    Object.keys(NOT_IN_LISTINGS).sort(),
    `${checked.size} opcodes ran, which is all but the listed ones`,
  );

  let count = 0;
  const survivors = [...checked].flatMap(([stem, own]) => {
    const form = ROWS.has(stem) && recordsIn(own[0], stem).find((record) => record.form).form;
    const mutants = form ? [...mutantsOf(form, stem, ROWS)] : [];
    count += mutants.length;
    return mutants.filter(([, mutant]) => !isCaught(mutant, stem, own)).map(([change]) => `${stem} with ${change}`);
  });
  t.same(survivors, [], `${count} mutants are caught`);
});

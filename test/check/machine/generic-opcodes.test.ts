/**
 * Generic opcodes never reach final code. Each must give what the instructions give that llc selects for it, whose
 * meanings are checked against the host; and a changed row must not.
 */
import t from 'tap';
import { decode } from '../../../dist/core/isa/decode.js';
import { GENERIC_MEANINGS } from '../../../dist/core/isa/generic-table.js';
import { optimize } from '../../../dist/index.js';
import { readForComparison } from '../../../dist/optimizer/verify.js';
import { argumentsFor, distance, runOnWave } from '../../../tools/fuzz/host.js';
import { mutantsOf } from '../../../tools/fuzz/kernels/mutants.js';
import { llc } from '../../helpers/llc.js';
import { needs } from '../../helpers/programs.js';

/** llc makes the first two only after it has chosen banks, and the third has no defined upper half. */
const LEFT_OUT = /^G_(AMDGPU_UMED3|AMDGPU_CLAMP|ANYEXT) /;

const ROWS = new Map(
  GENERIC_MEANINGS.filter(({ name }) => !LEFT_OUT.test(`${name} `)).map((row) => [`${row.name} ${row.signature}`, row]),
);
const IMMEDIATES = { k1: -1, k16: 0x296, k32: 9 };

const bitsOf = (type) => Number(type.slice(1));
const hostType = (type) => ({ f16: 'half', f32: 'float', f64: 'double', v32: 'i32' })[type] ?? `i${bitsOf(type)}`;
const lowLevel = (type) => (type === 'v32' ? '<2 x s16>' : `s${bitsOf(type)}`);

/** A function that returns one result of the row's instruction. */
function caseOf(title, { name, signature }, position) {
  const [sources, results] = signature.split(' -> ').map((list) => list.split(' '));
  const lines = [];
  let registers = 0;
  const emit = (type, text) => `%v${lines.push(`%v${lines.length}:_(${type}) = ${text}`) - 1}`;
  const word = () => emit('s32', `COPY $vgpr${registers++}`);
  const operands = sources.map((type, index) => {
    const whole = () => (bitsOf(type) === 64 ? emit('s64', `G_MERGE_VALUES ${word()}, ${word()}`) : word());
    if (name === 'G_PTR_ADD' && index === 0) return emit(bitsOf(type) === 64 ? 'p1' : 'p3', `G_INTTOPTR ${whole()}`);
    if (type === 'v32') return emit(lowLevel(type), `G_BITCAST ${word()}`);
    return IMMEDIATES[type] ?? (bitsOf(type) < 32 ? emit(lowLevel(type), `G_TRUNC ${word()}`) : whole());
  });
  const type = results[position];
  const typeOf = (each) => (name === 'G_PTR_ADD' ? (bitsOf(each) === 64 ? 'p1' : 'p3') : lowLevel(each));
  lines.push(
    `${results.map((each, index) => `%r${index}:_(${typeOf(each)})`).join(', ')} = ${name}${name.includes(' ') ? ',' : ''} ${operands.join(', ')}`,
  );
  const returned = bitsOf(type) === 64 ? '$vgpr0_vgpr1' : '$vgpr0';
  const [one, zero] = [1, 0].map((value) => emit('s32', `G_CONSTANT i32 ${value}`));
  const widen = { 1: `G_SELECT %r${position}, ${one}, ${zero}`, 16: `G_ANYEXT %r${position}` }[bitsOf(type)];
  lines.push(`${returned} = COPY ${widen ? emit('s32', widen) : `%r${position}`}`, `SI_RETURN implicit ${returned}`);
  // A multiply-add stays whole only where denormals are flushed, and G_FMINNUM only outside IEEE mode.
  const denormals = ['fp32', 'fp64-fp16'].flatMap((kind) =>
    ['input', 'output'].map((way) => `${kind}-${way}-denormals: ${!/fmad/i.test(name)}`),
  );
  const mode = `machineFunctionInfo:\n  mode:\n${[`ieee: ${!/NUM$/.test(name)}`, ...denormals].map((each) => `    ${each}\n`).join('')}`;
  const body = ['liveins: $vgpr0, $vgpr1, $vgpr2, $vgpr3, $vgpr4, $vgpr5, $vgpr6', ...lines].join('\n    ');
  return {
    title,
    types: { parameters: sources.filter((each) => !IMMEDIATES[each]).map(hostType), result: hostType(type) },
    text: (index) => `---\nname: f${index}\ntracksRegLiveness: true\n${mode}body: |\n  bb.0:\n    ${body}\n...\n`,
  };
}

const cases = [...ROWS].flatMap(([title, row]) =>
  row.signature
    .split(' -> ')[1]
    .split(' ')
    .map((_, position) => caseOf(title, row, position)),
);

/** In some lanes the sources are equal. */
const inputsFor = (types, seed) =>
  argumentsFor(types, seed).map((values, lane) =>
    values.map((value, index) =>
      lane % 8 === 0 && types.parameters[index] === types.parameters[0] ? values[0] : value,
    ),
  );

t.setTimeout(300_000);
t.test('the table of generic opcodes', needs('llc-22'), async (t) => {
  const code = cases.map(({ text }, index) => text(index)).join('');
  const flags = [
    '-mcpu=gfx900',
    '-O1',
    '-x=mir',
    '-global-isel',
    '-global-isel-abort=0',
    '-start-before=legalizer',
    '-stop-after=finalize-isel',
  ];
  const [generic, selected] = [code, llc(flags, code)].map((text) =>
    readForComparison({ format: 'mir-text', target: 'gfx900', code: text }),
  );
  const runs = cases.flatMap(({ title, types }, index) =>
    [1, 2, 3].map((seed) => {
      const inputs = inputsFor(types, seed);
      const expected = runOnWave(selected[index], types, inputs);
      const differs = () =>
        runOnWave(generic[index], types, inputs).some(
          (value, lane) => distance(value, expected[lane], types.result) > 0n,
        );
      return { title, differs, fn: generic[index] };
    }),
  );
  t.same(
    [...new Set(runs.filter(({ differs }) => differs()).map(({ title }) => title))],
    [],
    `${cases.length} results agree`,
  );

  let count = 0;
  const survivors = [...ROWS].flatMap(([title, { name }]) => {
    const own = runs.filter((each) => each.title === title);
    const records = own.map(({ fn }) =>
      decode(
        fn
          .instructions()
          .find(({ opcode, operands: [first] }) => first?.value?.name === 'r0' && name.startsWith(opcode.name)),
      ),
    );
    const form = records[0]?.form;
    if (!form) return `${title} is never decoded`;
    return [...mutantsOf(form, title, ROWS)].flatMap(([change, mutant]) => {
      count++;
      for (const record of records) record.form = mutant;
      const isCaught = own.some(({ differs }) => differs());
      for (const record of records) record.form = form;
      return isCaught ? [] : `${title} with ${change}`;
    });
  });
  t.same(survivors, [], `${count} mutants are caught`);
});

t.test('each can be written as a DAG', async (t) => {
  // A DAG has no arithmetic on vectors, and the signed multiply-add's carry has no meaning in the table.
  const writable = cases.filter(({ title }) => !/v32|MAD_I64_I32/.test(title));
  const refused = writable.flatMap(({ title, text }, index) => {
    try {
      optimize({ format: 'mir-text', target: 'gfx900', code: text(index), emit: 'dag', passes: [] });
      return [];
    } catch (error) {
      return `${title}: ${error.message}`;
    }
  });
  t.same(refused, []);
});

/** Whatever is done to a valid input, each reader gives a result or an error that says where. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { targetFor } from '../../dist/core/target/target.js';
import { InputError, optimize } from '../../dist/index.js';
import { randomDag } from '../../tools/fuzz/dags.js';
import { Dice } from '../../tools/fuzz/dice.js';
import { randomProgram } from '../../tools/fuzz/programs.js';
import { ROOT } from '../helpers/programs.js';

const RUNS = Number(process.env.FUZZ_RUNS ?? 150);
const SCRAPS = [
  '',
  ' ',
  '\n',
  ',',
  '(',
  ')',
  '<',
  '"',
  '{',
  '}',
  '%',
  '%0',
  '%bb.9',
  '$',
  '::',
  ':',
  '=',
  '-',
  '\0',
  '9'.repeat(30),
  'undef ',
  '.sub9',
  '---\n',
  '#',
  ';',
];

function mangleText(text, dice) {
  const tokens = text.split(/\b/);
  for (let count = 1 + dice.below(3); count > 0; count--)
    tokens.splice(dice.below(tokens.length), dice.below(3), dice.pick(dice.oneIn(2) ? SCRAPS : tokens));
  return tokens.join('');
}

function mangleJson(original, dice) {
  const root = structuredClone(original);
  const places = [];
  for (const pending = [root]; pending.length; ) {
    const holder = pending.pop();
    for (const [key, value] of Object.entries(holder)) {
      places.push({ holder, key, value });
      if (value && typeof value === 'object') pending.push(value);
    }
  }
  const { holder, key, value } = dice.pick(places);
  const alike = places
    .filter((place) => typeof place.value === typeof value && typeof value !== 'object')
    .map((place) => place.value);
  holder[key] = dice.pick(alike.length && !dice.oneIn(4) ? alike : [null, [], {}, -1, 1e300, ...SCRAPS]);
  return root;
}

const dumpOf = ({ nodes }) => {
  const id = (reference) => reference.replace('entry', 't0').replace('n', 't');
  const detail = ({ value, reg, cc }) => [
    value === undefined ? '' : `<${value}>`,
    [reg && `Register:i32 ${reg}`, cc && `${cc}:ch`].filter(Boolean),
  ];
  return nodes
    .map(
      (node) =>
        `${id(node.id)}: ${node.types} = ${node.op}${detail(node)[0]} ${[...(node.operands ?? []).map(id), ...detail(node)[1]].join(', ')}`,
    )
    .join('\n');
};
const program = (seed) => randomProgram(seed % 20, targetFor('gfx900'));
const kernel = readFileSync(join(ROOT, 'examples/brightest.mir'), 'utf8');

const MAKERS = {
  'mir-text': (seed, dice) => mangleText(seed % 4 ? program(seed) : kernel, dice),
  mir: (seed, dice) =>
    mangleJson(
      optimize({ format: 'mir-text', code: program(seed), target: 'gfx900', passes: [], emit: 'mir' }).code,
      dice,
    ),
  dag: (seed, dice) => mangleJson(randomDag(seed), dice),
  'dag-text': (seed, dice) => mangleText(dumpOf(randomDag(seed)), dice),
};

for (const [format, make] of Object.entries(MAKERS)) {
  const [faults, outcomes] = [[], new Set()];
  for (let seed = 0; seed < RUNS; seed++) {
    const dice = new Dice(seed);
    const emit = dice.pick(format.startsWith('dag') ? ['dag', 'mir'] : ['mir-text', 'mir']);
    try {
      optimize({ format, code: make(seed, dice), target: 'gfx900', emit, verify: dice.oneIn(8) });
      outcomes.add('result');
    } catch (error) {
      if (error instanceof InputError && (error.place.line || error.place.pointer !== undefined)) outcomes.add('error');
      else faults.push(`${seed}: ${error.stack.split('\n', 3)}`);
    }
  }
  t.same({ faults, outcomes: outcomes.size }, { faults: [], outcomes: 2 }, format);
}

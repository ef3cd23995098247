/** Random well-typed DAGs over every node that computes a value. */
import { NODE_KINDS } from '../../dist/formats/dag/node-table.js';
import type { DagJson, NodeJson } from '../../dist/formats/dag/schema.js';
import { Dice } from './dice.js';

const [INTEGERS, FLOATS] = [
  ['i16', 'i32', 'i32', 'i64'],
  ['f16', 'f32', 'f32', 'f64'],
];
const TYPES: Record<string, string[]> = {
  I: INTEGERS,
  J: INTEGERS,
  F: FLOATS,
  G: FLOATS,
  L: ['i1', ...INTEGERS],
  K: ['i1', ...INTEGERS],
  T: [...INTEGERS, ...FLOATS],
  U: [...INTEGERS, ...FLOATS],
};
const CODES = {
  i: ['eq', 'ne', 'lt', 'ge', 'ult', 'ugt', 'ule'],
  f: ['oeq', 'olt', 'oge', 'one', 'o', 'uo', 'ult', 'une', 'ueq'],
};

export function randomDag(seed: number): DagJson {
  const dice = new Dice(seed);
  const nodes: NodeJson[] = [{ id: 'entry', op: 'EntryToken', types: ['ch'] }];
  const values: { id: string; type: string }[] = [];
  const next = { vgpr: 0, sgpr: 0 };
  let chain = 'entry';
  const add = (node: Omit<NodeJson, 'id'>): string => `n${nodes.push({ id: `n${nodes.length}`, ...node }) - 1}`;
  const registerFor = (file: 'vgpr' | 'sgpr', first: number, type: string): string =>
    `$${file}${first}${type.endsWith('64') ? `_${file}${first + 1}` : ''}`;
  const uniformOdds = dice.pick([1, 2, 4]);

  const operandOf = (type: string): string => {
    const known = values.filter((each) => each.type === type);
    if (known.length && dice.oneIn(2)) return dice.pick(known).id;
    if (type === 'i1')
      return add({ op: 'setcc', types: [type], operands: [operandOf('i32'), operandOf('i32')], cc: 'setult' });
    if (dice.oneIn(5))
      return type.startsWith('f')
        ? add({ op: 'ConstantFP', types: [type], value: dice.pick([0, 1, -2, 0.1, 1000]) })
        : add({ op: 'Constant', types: [type], value: dice.pick([0, 1, 5, -1, 100, 4096, -30000]) });
    const file = dice.oneIn(uniformOdds) ? 'sgpr' : 'vgpr';
    next[file] += 2;
    return add({
      op: 'CopyFromReg',
      types: [type, 'ch'],
      operands: ['entry'],
      reg: registerFor(file, next[file] - 2, type),
    });
  };

  const addressFor = (addressSpace: number): string => {
    const offset = (type: string): string =>
      add({ op: 'Constant', types: [type], value: dice.pick([0, 16, 64, 4080, 70000, -16]) });
    // Lanes' accesses are equal or apart, since the outcome of a partial overlap depends on how an access is split.
    const index = add({
      op: 'and',
      types: ['i32'],
      operands: [operandOf('i32'), add({ op: 'Constant', types: ['i32'], value: dice.pick([0xfe0, -32]) })],
    });
    if (addressSpace === 3) return add({ op: 'add', types: ['i32'], operands: [index, offset('i32')] });
    const wide = add({ op: dice.pick(['zero_extend', 'sign_extend']), types: ['i64'], operands: [index] });
    const base = add({ op: 'CopyFromReg', types: ['i64', 'ch'], operands: ['entry'], reg: '$sgpr60_sgpr61' });
    return add({
      op: 'add',
      types: ['i64'],
      operands: [add({ op: 'add', types: ['i64'], operands: [base, wide] }), offset('i64')],
    });
  };

  for (let count = 1 + dice.below(4); count > 0; count--) {
    if (dice.oneIn(5)) {
      const [type, addressSpace] = [
        dice.pick(['i32', 'i64', 'f16', 'v3i32', 'v4f32', 'v8i32']),
        dice.pick([1, 1, 3, 4]),
      ];
      const memory = () => ({ addressSpace, align: dice.pick([1, 4, 4, 16]) });
      const load = add({
        op: 'load',
        types: [type, 'ch'],
        operands: [chain, addressFor(addressSpace)],
        memory: memory(),
      });
      const destination = addressSpace === 4 ? 1 : addressSpace;
      chain = add({
        op: 'store',
        types: ['ch'],
        operands: [`${load}:1`, load, addressFor(destination)],
        memory: { ...memory(), addressSpace: destination },
      });
      continue;
    }
    const [op, { signature }] = dice.pick([...NODE_KINDS]);
    const chosen = new Map(Object.entries(TYPES).map(([letter, types]) => [letter, dice.pick(types)]));
    const [sources = [], types = []] = signature
      .split(' -> ')
      .map((side) => side.split(' ').map((letter) => chosen.get(letter) ?? letter));
    const cc = `set${dice.pick(CODES[sources[0]?.startsWith('f') ? 'f' : 'i'])}`;
    const id = add({
      op,
      types,
      operands: sources.map(operandOf),
      ...(op.endsWith('cc') && { cc }),
      ...(op.endsWith('inreg') && { from: 'i8' }),
    });
    values.push(...types.map((type, result) => ({ id: `${id}:${result}`, type })));
  }
  for (const [index, { id, type }] of values.entries())
    chain = add({ op: 'CopyToReg', types: ['ch'], operands: [chain, id], reg: registerFor('vgpr', 2 * index, type) });
  return { name: `dag${seed}`, root: add({ op: 'return', types: ['ch'], operands: [chain] }), nodes };
}

/**
 * Instructions that are a fixed sequence of others. Writing them out gives them the meanings that those have, and
 * spares the interpreter a step of its own for each.
 */
import type { Target } from '../../core/target/target.js';
import { partOf, readRegister, SPARE } from './operands.js';
import { readStatement, type Statement, writeStatement } from './statement.js';

interface Context extends Statement {
  /** The stem, then the pattern's groups. */
  readonly parts: readonly string[];
  readonly target: Target;
}

const execOf = (bits: number | string | undefined): string => (Number(bits) === 32 ? 'exec_lo' : 'exec');
const shortConstant = (text = ''): number => (Number(text) << 16) >> 16;

/** Sets EXEC to a function of itself and a mask. The `n1` forms invert the mask, and the `n2` forms EXEC. */
function execUpdate(logic = '', bits = '', mask = ''): string {
  const sources = logic.endsWith('n1') ? [execOf(bits), mask] : [mask, execOf(bits)];
  return `s_${logic.replace('n1', 'n2')}_b${bits} ${execOf(bits)}, ${sources}`;
}

function pairedAccess({ parts: [, verb, stride, bits], operands, modifiers }: Context): string[] {
  const words = Number(bits) / 32;
  const offset = (half: number): number => Number(modifiers.get(`offset${half}`) ?? 0) * 4 * words * (stride ? 64 : 1);
  const [first = '', second] = operands;
  if (verb === 'write')
    return [0, 1].map((half) => `ds_write_b${bits} ${first}, ${operands[1 + half]} offset:${offset(half)}`);
  const read = (half: number): string =>
    `ds_read_b${bits} ${partOf(first, half * words, words)}, ${SPARE.vector} offset:${offset(half)}`;
  return [`v_mov_b32 ${SPARE.vector}, ${second}`, read(0), read(1)];
}

const EXPANSIONS: [RegExp, (context: Context) => string[]][] = [
  [
    /^s_(\w+)_saveexec_b(32|64)$/,
    ({ parts: [, logic, bits], operands: [saved, mask] }) => {
      const spare = SPARE[Number(bits) as 32 | 64];
      return [
        `s_mov_b${bits} ${spare}, ${execOf(bits)}`,
        execUpdate(logic, bits, mask),
        `s_mov_b${bits} ${saved}, ${spare}`,
      ];
    },
  ],
  [
    /^s_(\w+)_wrexec_b(32|64)$/,
    ({ parts: [, logic, bits], operands: [copy, mask] }) => [
      execUpdate(logic, bits, mask),
      `s_mov_b${bits} ${copy}, ${execOf(bits)}`,
    ],
  ],
  [
    /^v_cmpx_/,
    ({ mnemonic, operands, modifiers, target: { waveSize } }) => {
      const [copy = SPARE[waveSize], sources] = [operands.at(-3), operands.slice(-2)];
      const compare = writeStatement({
        mnemonic: mnemonic.replace('cmpx', 'cmp'),
        operands: [copy, ...sources],
        modifiers,
      });
      return [compare, `s_mov_b${waveSize} ${execOf(waveSize)}, ${copy}`];
    },
  ],
  [/^s_cmov_(b\d\d)$/, ({ parts: [, type], operands: [to, from] }) => [`s_cselect_${type} ${to}, ${from}, ${to}`]],
  [/^s_cmovk_i32$/, ({ operands: [to, k] }) => [`s_cselect_b32 ${to}, ${shortConstant(k)}, ${to}`]],
  [/^s_movk_i32$/, ({ operands: [to, k] }) => [`s_mov_b32 ${to}, ${shortConstant(k)}`]],
  [
    /^s_(add|mul)k(?:_co)?_i32$/,
    ({ parts: [, name], operands: [to, k] }) => [`s_${name}_i32 ${to}, ${to}, ${shortConstant(k)}`],
  ],
  [
    /^s_bitset([01])_b(32|64)$/,
    ({ parts: [, value, bits], operands: [to, position] }) => {
      const spare = SPARE[Number(bits) as 32 | 64];
      // It leaves SCC alone, and the logic does not.
      return [
        's_cselect_b32 ttmp13, 1, 0',
        `s_lshl_b${bits} ${spare}, 1, ${position}`,
        `s_${value === '1' ? 'or' : 'andn2'}_b${bits} ${to}, ${to}, ${spare}`,
        's_cmp_lg_u32 ttmp13, 0',
      ];
    },
  ],
  // See symbols.ts.
  [/^s_getpc_b64$/, ({ operands: [to] }) => [`s_mov_b64 ${to}, 0`]],
  [/^s_set_gpr_idx_(on|idx)$/, ({ operands: [index] }) => [`s_mov_b32 m0, ${index}`]],
  [/^v_accvgpr_(read|write|mov)(_b32)?$/, ({ operands }) => [`v_mov_b32 ${operands}`]],
  [
    /^v_swap_b(16|32)$/,
    ({ parts: [, bits], operands: [a, b] }) =>
      [`${SPARE.vector}, ${a}`, `${a}, ${b}`, `${b}, ${SPARE.vector}`].map((pair) => `v_mov_b${bits} ${pair}`),
  ],
  [/^ds_(read|write)2(st64)?_b(32|64)$/, pairedAccess],
];

export function expansionOf(stem: string, statement: Statement, target: Target): string[] | undefined {
  for (const [pattern, expand] of EXPANSIONS) {
    const parts = pattern.exec(stem);
    if (parts) return expand({ ...statement, parts, target });
  }
  return undefined;
}

/** The two halves of a dual instruction. Both read their sources before either writes. */
export function halvesOf(text: string): string[] {
  const [first, second] = text.split('::').map((half): Statement => {
    const { mnemonic, operands, modifiers } = readStatement(half);
    const mask = mnemonic.includes('cndmask') && operands.length === 3 ? ['vcc_lo'] : [];
    return { mnemonic: mnemonic.replace('_dual', ''), operands: [...operands, ...mask], modifiers };
  }) as [Statement, Statement];
  const [written = ''] = first.operands;
  if (!second.operands.includes(written)) return [first, second].map(writeStatement);
  const operands = second.operands.map((operand) => (operand === written ? SPARE.vector : operand));
  return [`v_mov_b32 ${SPARE.vector}, ${written}`, writeStatement(first), writeStatement({ ...second, operands })];
}

/** An instruction whose registers at some positions are `index` further on. */
export function indexedBy(
  { mnemonic, operands, modifiers }: Statement,
  positions: readonly number[],
  index: number,
): string {
  const shifted = operands.map((operand, position) =>
    positions.includes(position) && readRegister(operand)
      ? partOf(operand, index, readRegister(operand)?.count)
      : operand,
  );
  return writeStatement({ mnemonic: mnemonic.replace(/movrel[sd]+/, 'mov'), operands: shifted, modifiers });
}

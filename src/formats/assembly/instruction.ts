/** Makes one statement an instruction with the tables' opcode and physical operands, as MIR has it after allocation. */

import { immediate, physical, symbol } from '../../core/ir/fixed-operands.js';
import { DEF, IMPLICIT } from '../../core/ir/flags.js';
import { Instruction, type Operand } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import { ABSOLUTE, NEGATE } from '../../core/isa/encodings/encoding.js';
import { clearsUpperHalf } from '../../core/isa/legality.js';
import { bitsOfType } from '../../core/target/immediates.js';
import type { Opcode, OperandShape } from '../../core/target/opcodes.js';
import type { Target } from '../../core/target/target.js';
import { fieldOf, listOf, UNNAMED_FIELDS } from './fields.js';
import { constantOperand, readRegister, registerOperand } from './operands.js';
import { opcodeAmong } from './spelling.js';
import { type Statement, Unreadable } from './statement.js';

const SELECT_LOW = 4;
const SELECT_HIGH = 8;
const SIGN_EXTEND = 16;

function found(opcode: Opcode | undefined): Opcode {
  if (!opcode) throw new Unreadable('its opcode is not known');
  return opcode;
}

const operandFor = (text: string, shape?: Pick<OperandShape, 'type'>, flags = 0): Operand =>
  registerOperand(text, flags) ?? constantOperand(text, shape?.type);

/** Adds the ties and the implicit registers to the operands that a line spells. */
function complete(opcode: Opcode, spelled: readonly (Operand | undefined)[]): Instruction {
  const operands = spelled.map((operand, position) => {
    const tied = spelled[Math.max(0, opcode.operands[position]?.tiedTo ?? 0)];
    return operand ?? (tied?.kind === 'physical' ? physical(tied.name) : immediate(0));
  });
  const implicit = [
    ...opcode.writes.map((name) => physical(name, IMPLICIT | DEF)),
    ...opcode.reads.map((name) => physical(name, IMPLICIT)),
  ];
  return new Instruction(opcode, [...operands, ...implicit], opcode.defs);
}

/** A short encoding is read as the long one, which has a place for each operand that the line names. */
function aluOpcode(stem: string, { mnemonic, modifiers }: Statement, { generation, waveSize }: Target): Opcode {
  const variants = ['', '_fake16', '_t16', '_pseudo', '_opsel'];
  if (generation >= 9 && !mnemonic.includes('legacy')) variants.unshift('_gfx9');
  if (stem === 'v_mov_b16') variants.unshift('_t16');
  const encodings = mnemonic.endsWith('_sdwa')
    ? ['_sdwa']
    : mnemonic.endsWith('_dpp') || modifiers.has('row_mask')
      ? [...(mnemonic.endsWith('_e64_dpp') ? ['_e64_dpp'] : []), '_dpp', '_e64_dpp']
      : ['_e64', '', '_e32'];
  const matrices = [`_twoaddr_w${waveSize}`, `_w${waveSize}_twoaddr`];
  if (generation >= 12) matrices.reverse();
  return found(opcodeAmong(stem, [...encodings.flatMap((last) => variants.map((first) => first + last)), ...matrices]));
}

/** Splits `-|v1|`, `neg(1.0)` or `sext(v1)` into the operand and the bits of its modifier field. */
function unwrap(text: string): { inner: string; bits: number } {
  const [, negated] = /^(?:-(?=\D)|neg\((?=.*\)$))(.*)/.exec(text) ?? [];
  const signless = negated === undefined ? text : text.startsWith('-') ? negated : negated.slice(0, -1);
  const [, magnitude, extended] = /^(?:\|(.*)\||sext\((.*)\))$/.exec(signless) ?? [];
  const bits = (negated ? NEGATE : 0) | (magnitude ? ABSOLUTE : 0) | (extended ? SIGN_EXTEND : 0);
  return { inner: magnitude ?? extended ?? signless, bits };
}

const halfOf = (text: string, half: string): string => (readRegister(text)?.half === '' ? `${text}.${half}` : text);

function aluInstruction(stem: string, statement: Statement, target: Target): Instruction {
  const opcode = aluOpcode(stem, statement, target);
  const { modifiers } = statement;
  const texts = [...statement.operands];
  // The short encodings name the VCC that the tables have as implicit.
  if (opcode.is.valu && opcode.writes.includes('vcc') && opcode.indexOf('sdst') < 0) texts.splice(opcode.defs, 1);
  const isMix = /_mix/.test(stem);
  const isMatrix = /^v_s?(mfma|wmma)/.test(stem);
  const lists = (name: string): number[] => listOf(modifiers.get(name));
  const selects = lists('op_sel');
  // The other opcodes with op_sel choose a half of a register with it, which a 16-bit register says as well.
  const selectsHalves = !opcode.is.packed && opcode.operands.some(({ type }) => type && bitsOfType(type) === 16);
  const unnamed = [...UNNAMED_FIELDS[isMatrix ? 'matrix' : 'other']];
  const sourceFields: Record<string, number> = {};
  const operands = opcode.operands.map((shape, position): Operand | undefined => {
    const { role, classes, tiedTo } = shape;
    if ((tiedTo >= 0 && !isMatrix) || role === 'old' || role === 'vdst_in') return undefined;
    if (classes.length === 0 && role !== 'imm' && role !== 'simm16' && !/^src\d$/.test(role))
      return immediate(fieldOf(role === '-' ? (unnamed.shift() ?? role) : role, modifiers));
    const text = texts.shift();
    if (text === undefined) throw new Unreadable('an operand is missing');
    const index = opcode.sourceIndexes[position] ?? -1;
    if (index < 0) {
      const isHigh = selectsHalves && position === 0 && selects[statement.operands.length - 1];
      return operandFor(isHigh ? halfOf(text, 'h') : text, shape, position < opcode.defs ? DEF : 0);
    }
    const { inner, bits } = unwrap(text);
    const takesHigh = opcode.is.packed && (lists('op_sel_hi')[index] ?? !isMix);
    sourceFields[`${role}_modifiers`] =
      bits |
      (selects[index] && !selectsHalves ? SELECT_LOW : 0) |
      (takesHigh ? SELECT_HIGH : 0) |
      (lists('neg_lo')[index] ? NEGATE : 0) |
      (lists('neg_hi')[index] ? ABSOLUTE : 0);
    const type = isMix && !takesHigh ? 'f32' : (shape.type ?? (/_f64/.test(stem) ? 'f64' : undefined));
    const operand = operandFor(selectsHalves && selects[index] ? halfOf(inner, 'h') : inner, { type });
    const isHighConstant = operand.kind === 'immediate' && selectsHalves && selects[index];
    return isHighConstant ? immediate(Number(operand.value) >>> 16) : operand;
  });
  for (const [role, bits] of Object.entries(sourceFields))
    if (opcode.indexOf(role) >= 0) operands[opcode.indexOf(role)] = immediate(bits);
  const instruction = complete(opcode, operands);
  const [result = ''] = statement.operands;
  const keepsUpperHalf =
    decode(instruction).form?.results[0]?.bits === 16 &&
    !opcode.is.sdwa &&
    !opcode.is.packed &&
    !clearsUpperHalf(opcode, target);
  if (!keepsUpperHalf || operands[0]?.kind !== 'physical' || operands[0].name.endsWith('i16')) return instruction;
  return complete(opcode, [operandFor(halfOf(result, 'l'), undefined, DEF), ...operands.slice(1)]);
}

/** The roles of a memory instruction's operands as the line has them, and the suffixes that its addressing gives. */
function memoryLayout(stem: string, { operands, modifiers }: Statement): { roles: string[]; suffix: string } {
  const family = stem.slice(0, stem.indexOf('_'));
  const isAtomic = stem.includes('_atomic_');
  const returns =
    isAtomic && (modifiers.has('glc') || modifiers.has('sc0') || /RETURN/.test(modifiers.get('th') ?? ''));
  const rtn = returns ? '_RTN' : '';
  if (family === 's') {
    const isRegister = registerOperand(operands[2] ?? '') !== undefined;
    return { roles: ['sdst', 'sbase', isRegister ? 'soffset' : 'offset'], suffix: isRegister ? '_SGPR_IMM' : '_IMM' };
  }
  if (family === 'ds') {
    const opcode = found(opcodeAmong(stem, ['']));
    return { roles: ['vdst', 'addr', 'data0', 'data1'].filter((role) => opcode.indexOf(role) >= 0), suffix: '' };
  }
  if (family.endsWith('buffer')) {
    const mode = ['OFFSET', 'OFFEN', 'IDXEN', 'BOTHEN'][
      Number(modifiers.has('offen')) + 2 * Number(modifiers.has('idxen'))
    ];
    return {
      roles: ['vdata', 'vaddr', 'srsrc', 'soffset'],
      suffix: `_${modifiers.has('addr64') ? 'ADDR64' : mode}${rtn}`,
    };
  }
  const isLoad = stem.includes('_load_');
  const roles = [...(isLoad || returns ? ['vdst'] : []), 'vaddr', ...(isLoad ? [] : ['vdata']), 'saddr'];
  const [hasVector, hasScalar] = ['vaddr', 'saddr'].map((role) => (operands[roles.indexOf(role)] ?? 'off') !== 'off');
  if (family !== 'scratch') return { roles, suffix: (hasScalar ? '_SADDR' : '') + rtn };
  return { roles, suffix: hasVector ? (hasScalar ? '_SVS' : '') : hasScalar ? '_SADDR' : '_ST' };
}

function memoryInstruction(stem: string, statement: Statement): Instruction {
  const { roles, suffix } = memoryLayout(stem, statement);
  const opcode = found(opcodeAmong(stem, [suffix]));
  const { modifiers } = statement;
  if (['lds', 'gds', 'tfe', 'scale_offset'].some((name) => modifiers.has(name)))
    throw new Unreadable('one of its modifiers is not modelled');
  const operands = opcode.operands.map(({ role, classes, tiedTo }, position) => {
    const text = statement.operands[roles.indexOf(role)];
    if (text !== undefined) return operandFor(text, undefined, position < opcode.defs ? DEF : 0);
    if (classes.length > 0 && tiedTo < 0) throw new Unreadable('an operand is missing');
    return tiedTo >= 0 ? undefined : immediate(fieldOf(role, modifiers));
  });
  return complete(opcode, operands);
}

/** The data, the channel mask, what else tells the access from another, and then the address and the descriptors. */
function imageInstruction(stem: string, { operands: [data = '', ...places], modifiers }: Statement): Instruction {
  const opcode = found(opcodeAmong(stem, ['']));
  return complete(opcode, [
    operandFor(data, undefined, opcode.defs ? DEF : 0),
    immediate(fieldOf('dmask', modifiers)),
    symbol('other', ['dim', 'a16', 'd16', 'da'].map((name) => modifiers.get(name)).join()),
    ...places.flatMap((text) => text.replace(/^\[(.*)\]$/, '$1').split(/, */)).map((text) => operandFor(text)),
  ]);
}

export function instructionOf(stem: string, statement: Statement, target: Target): Instruction {
  if (stem.startsWith('image_')) return imageInstruction(stem, statement);
  if (/^(global|flat|scratch|t?buffer|ds|s_load|s_buffer_load)_/.test(stem)) return memoryInstruction(stem, statement);
  // Before gfx9, every vector addition has a carry.
  const hasCarry = target.generation < 9 && /^v_(add|sub|subrev)_[ui]32$/.test(stem);
  const instruction = aluInstruction(hasCarry ? stem.replace(/_.32/, '_co_u32') : stem, statement, target);
  const { is, writes } = instruction.opcode;
  if (is.effects || is.terminator || is.call || writes.includes('mode'))
    throw new Unreadable('what it does to the machine is not modelled');
  return instruction;
}

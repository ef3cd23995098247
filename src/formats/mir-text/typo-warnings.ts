/**
 * Names and operand lists that neither LLVM 19 nor 22 accepts. Valid MIR from a newer release looks the same, so they
 * earn a warning, and the code passes through.
 */

import { DEF, IMPLICIT } from '../../core/ir/flags.js';
import type { MachineFunction } from '../../core/ir/function.js';
import type { Instruction, Operand } from '../../core/ir/graph.js';
import type { Opcode } from '../../core/target/opcodes.js';
import { findClass, type Subregister } from '../../core/target/registers.js';
import { opcodeTable, registerTable } from '../../core/target/tables.js';
import { quote, suggest } from '../../support/errors.js';
import type { Source } from '../source.js';
import type { FunctionDocument, Span } from './documents.js';
import type { EmbeddedIr } from './embedded-ir.js';
import { IrNames, missingIrNames } from './ir-names.js';
import { MEMORY_WORDS, memoryFault } from './memory-grammar.js';
import type { Mention, Template } from './template.js';
import { placesOf, YAML_KEYS } from './yaml-keys.js';

/** Each costs a search for its place and for the nearest name. */
const MOST_IN_A_FUNCTION = 20;

const withHalves = (name: string): string[] => [name, `${name}_lo`, `${name}_hi`];
const SPECIAL_REGISTERS = [
  ...'exec vcc flat_scr xnack_mask tba tma src_flat_scratch_base'.split(' ').flatMap(withHalves),
  ...'src_shared_base src_shared_limit src_private_base src_private_limit'.split(' ').flatMap(withHalves),
  ...'noreg scc mode m0 pc_reg fp_reg sp_reg private_rsrc_reg lds_direct asynccnt tensorcnt'.split(' '),
  ...'src_vccz src_execz src_scc src_pops_exiting_wave_id'.split(' '),
  ...['', '_hi', '64', '128', '256'].map((size) => `sgpr_null${size}`),
];
const FILE_SIZES = { vgpr: 1024, sgpr: 106, agpr: 256, ttmp: 16 };
const LONGEST_TUPLE = 32;
/** Banks, and the classes that only LLVM 19 has. */
const OTHER_HOMES = '_ sgpr vgpr agpr vcc sreg_1 sreg_1_xexec m0_class m0_class_lo16 lds_direct_class'.split(' ');

/** The real registers that have as many parts as the name, and begin at or just before its first number. */
function tuplesLike(name: string): string[] {
  const numbers = name.match(/\d+/g) ?? [];
  const { length } = numbers;
  if (length === 0 || (length > 12 && length !== 16 && length !== LONGEST_TUPLE)) return [];
  return Object.entries(FILE_SIZES).flatMap(([file, size]) => {
    const alignment = file !== 'sgpr' ? 1 : length > 2 ? 4 : length;
    const first = Number(numbers[0]) - (Number(numbers[0]) % alignment);
    return first + length <= size ? numbers.map((_, index) => `${file}${first + index}`).join('_') : [];
  });
}

const realRegisters = new Set(SPECIAL_REGISTERS);

function isRegister(name: string): boolean {
  if (realRegisters.has(name)) return true;
  const whole = name.replace(/_(lo|hi)16$/, '');
  const isReal = SPECIAL_REGISTERS.includes(whole) || tuplesLike(whole).includes(whole);
  if (isReal) realRegisters.add(name);
  return isReal;
}

/** LLVM derives classes by the hundred, and names each after one that the tables list. */
function isHome(name: string): boolean {
  const base = name.replace(/_(with|and)_.*/, '');
  return OTHER_HOMES.includes(base) || findClass(base) !== undefined;
}

const SHORT_OPCODE = 10;
let opcodeNames: readonly string[] | undefined;

/** One typo leaves the start or the end of a name intact. That spares measuring the distance to every opcode. */
function opcodesLike(name: string): string[] {
  opcodeNames ??= Object.keys(opcodeTable().opcodes);
  const [head, tail] = [name.slice(0, 5), name.slice(-6)];
  return opcodeNames.filter((each) => each.length <= SHORT_OPCODE || each.startsWith(head) || each.endsWith(tail));
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

const flagsOf = (operand: Operand): number =>
  operand.kind === 'virtual' || operand.kind === 'physical' ? operand.flags : 0;

function countFault({ opcode, operands }: Instruction): string | undefined {
  const explicit = operands.filter(
    (each) => !(flagsOf(each) & IMPLICIT) && !(each.kind === 'symbol' && each.symbol === 'registerMask'),
  );
  const results = explicit.filter((each) => flagsOf(each) & DEF).length;
  const wanted = opcode.operands.length;
  if (opcode.is.variadic ? explicit.length >= wanted : explicit.length === wanted && results === opcode.defs)
    return undefined;
  const roles = opcode.operands.slice(opcode.defs).map(({ role }) => role);
  const sources = counted(roles.length, 'operand') + (/^[^-]+$/.test(roles.join()) ? ` (${roles.join(', ')})` : '');
  const least = opcode.is.variadic ? 'at least ' : '';
  return `takes ${least}${counted(opcode.defs, 'result')} and ${sources}, not ${results} and ${explicit.length - results}`;
}

function implicitFault({ opcode, operands }: Instruction): string | undefined {
  // A call's implicit operands depend on its callee.
  if (opcode.is.call) return undefined;
  const lacks = (flag: number) => (name: string) =>
    !operands.some((each) => each.kind === 'physical' && each.name === name && (each.flags & DEF) === flag);
  const [written, read] = [opcode.writes.find(lacks(DEF)), opcode.reads.find(lacks(0))];
  return written ? `lacks "implicit-def $${written}"` : read && `lacks "implicit $${read}"`;
}

function widthFault({ opcode, firstRegister }: Instruction): string | undefined {
  for (let operand = firstRegister; operand; operand = operand.nextRegister) {
    const { bits, value, position } = operand;
    // A lane mask is as wide as the wave, and a 16-bit operand's register depends on the release.
    const widths = opcode.operands[position]?.classes.map((each) => each?.bits ?? 0) ?? [];
    if (value.registerClass && widths.length > 0 && !widths.includes(bits) && Math.min(bits, ...widths) >= 32)
      return `takes ${widths[0]} bits where %${value.name} has ${bits}`;
  }
  return undefined;
}

/** The role of the operand at this position, if an ALU opcode takes only a number there. */
function numberRole({ is, operands }: Opcode, position: number): string | undefined {
  const shape = operands[position];
  return shape?.classes.length === 0 && shape.role !== '-' && (is.valu || is.salu) ? shape.role : undefined;
}

export interface TypoWarning {
  readonly code: string;
  readonly message: string;
  readonly offset: number;
}

/** The first of each fault in one function. */
export class TypoWarnings {
  readonly found: TypoWarning[] = [];
  private readonly seen = new Set<string>();

  constructor(private readonly source: Source) {}

  /** Tells whether the line is clean. The reader remembers only clean lines, and those are never checked again. */
  checkLine({ opcode, operands, mentions }: Template, start: number): boolean {
    let isClean = true;
    for (let index = 0; index < operands.length; index++) {
      const operand = operands[index] as Operand;
      if (operand.kind === 'physical' && !this.checkRegister(operand.name, start)) isClean = false;
      if (operand.kind === 'symbol' && !this.checkSubregister(operand.part, start)) isClean = false;
    }
    for (let index = 0; index < mentions.length; index++) {
      const { kind, subregister, position, flags } = mentions[index] as Mention;
      if (subregister && !this.checkSubregister(subregister, start)) isClean = false;
      const role = kind === 'register' && opcode.is.stable && !(flags & IMPLICIT) && numberRole(opcode, position);
      if (!role) continue;
      this.addMisfit(opcode, `takes a number as its ${role}, not a register`, start);
      isClean = false;
    }
    return isClean;
  }

  checkRegister(name: string, from: number): boolean {
    if (isRegister(name)) return true;
    const known = (): string[] => [...tuplesLike(name), ...SPECIAL_REGISTERS].map((each) => `$${each}`);
    this.addName('unknown-register', 'physical register', `$${name}`, known, from);
    return false;
  }

  checkMemory(memory: string, start: number): void {
    const fault = memoryFault(memory);
    if (!fault) return;
    const rest = memory.slice(fault.at);
    const [before, word] = /^([, ]*)([a-z][\w-]*)/i.exec(rest)?.slice(1) ?? [];
    if (word && !MEMORY_WORDS.includes(word) && !/\d$/.test(word)) {
      const offset = start + fault.at + (before?.length ?? 0);
      if (this.isNew(word))
        this.found.push(nameFault('unknown-memory-word', 'word in a memory operand', word, MEMORY_WORDS, offset));
    } else if (this.isNew(fault.expected)) {
      const message = `Expected ${fault.expected} in this memory operand, found ${quote(rest)}.`;
      this.found.push({ code: 'malformed-memory', message, offset: start + fault.at });
    }
  }

  checkIrNames(fn: MachineFunction, { functions, isFromLlc }: EmbeddedIr): void {
    const definition = functions.get(fn.name);
    if (!definition) return;
    const names = new IrNames(definition.text, isFromLlc);
    for (const { text, offset } of missingIrNames(this.source, fn, names)) {
      if (!this.isNew(`%ir.${text}`)) continue;
      const message = `The function's IR has no value or block ${quote(text)}.${suggest(text, names.known())}`;
      this.found.push({ code: 'unknown-ir-name', message, offset });
    }
  }

  addOpcode(name: string, offset: number): void {
    if (this.isNew(name)) this.found.push(nameFault('unknown-opcode', 'opcode', name, opcodesLike(name), offset));
  }

  checkHeader({ start, sections, names }: FunctionDocument): void {
    for (const { text, offset } of names.unknownKeys) if (this.isNew(text)) this.found.push(keyFault(text, offset));
    for (const { text, offset } of names.registers) this.checkRegister(text, offset);
    if (!sections.has('body'))
      this.found.push({ code: 'no-body', message: 'This function has no "body:" key, and so no code.', offset: start });
  }

  /** For an instruction that does not fit its shape, as many valid ones do not. */
  checkMisfit(instruction: Instruction): void {
    // The tables have only LLVM 22's operands, which are LLVM 19's too if the opcode is stable.
    if (!instruction.opcode.is.stable) return;
    const fault = countFault(instruction) ?? implicitFault(instruction) ?? widthFault(instruction);
    if (fault) this.addMisfit(instruction.opcode, fault, instruction.origin);
  }

  /** A class may stand in the body or in the list of registers. */
  checkClasses({ values }: MachineFunction, { start, end }: Span): void {
    for (const { bank, className } of values) {
      if (bank !== 'none' || className === '' || className === '_' || isHome(className) || !this.isNew(className))
        continue;
      const place = new RegExp(`(?<=:[ '"]{0,4})${className.slice(0, 200).replace(/\W/g, '\\$&')}(?![\\w-])`);
      const offset = start + Math.max(0, this.source.text.slice(start, end).search(place));
      const known = Object.keys(registerTable().classes);
      this.found.push(nameFault('unknown-register-class', 'register class', className, known, offset));
    }
  }

  private checkSubregister(part: Subregister | undefined, from: number): boolean {
    if (part?.bits !== 0) return true;
    const known = (): string[] => Object.keys(registerTable().subregisters);
    this.addName('unknown-subregister', 'subregister index', part.name, known, from);
    return false;
  }

  private isNew(key: string): boolean {
    return this.seen.size < MOST_IN_A_FUNCTION && this.seen.size < this.seen.add(key).size;
  }

  private addName(code: string, kind: string, name: string, known: () => string[], from: number): void {
    if (!this.isNew(name)) return;
    const column = this.source.restOfLine(from).indexOf(name);
    this.found.push(nameFault(code, kind, name, known(), from + Math.max(0, column)));
  }

  private addMisfit({ name }: Opcode, fault: string, from: number): void {
    const message = `${name} ${fault}, so LLVM 19 and 22 refuse it.`;
    if (this.isNew(message))
      this.found.push({ code: 'operand-mismatch', message, offset: this.source.text.indexOf(name, from) });
  }
}

const lettersOf = (name: string): string => [...name.toLowerCase()].sort().join('');

function nameFault(code: string, kind: string, name: string, known: readonly string[], offset: number): TypoWarning {
  // The distance counts each letter of the wrong case, and two swapped ones twice.
  const letters = lettersOf(name);
  const anagram = known.find((each) => each.length === name.length && lettersOf(each) === letters);
  const hint = suggest(anagram ?? name, known) || suggest(name.toLowerCase(), known);
  return { code, message: `${quote(name)} is no ${kind} of LLVM 19 or 22.${hint}`, offset };
}

function keyFault(key: string, offset: number): TypoWarning {
  if (!YAML_KEYS.has(key)) return nameFault('unknown-key', 'key', key, [...YAML_KEYS.keys()], offset);
  const message = `${quote(key)} belongs ${placesOf(key)}. Check its indentation and the key above it.`;
  return { code: 'misplaced-key', message, offset };
}

/** An instruction as one typed record. Passes, analyses and the interpreter know it only by that. */
import type { Instruction, Operand } from '../ir/graph.js';
import { SCC } from '../ir/physical.js';
import { type Opcode, perOpcode } from '../target/opcodes.js';
import { encodingOf } from './encode.js';
import { isPlainSource, type Modifiers, PLAIN, PLAIN_SOURCE, type SourceModifiers } from './encodings/modifiers.js';
import type { Form } from './form.js';
import { genericForm } from './generic.js';
import { laneMaskForm, machineForm, sccCopyForms } from './machine.js';
import { type Access, genericAccess, selectedAccess } from './memory.js';
import { type MemoryFacts, readMemoryOperands } from './memory-operands.js';
import { type Purpose, purposeOf, type Role } from './roles.js';

function fits({ slots }: Form, { sources }: Modifiers): boolean {
  return slots.every(({ index, isFloat }) => {
    const { negate, isPair, absolute } = sources[index] ?? PLAIN_SOURCE;
    return isFloat || isPair || !(negate || absolute);
  });
}

/** Instructions that differ only in their registers and constants have the same record. */
export class Decoded {
  readonly role: Role;
  readonly traits: Purpose['traits'];
  readonly test: Purpose['test'];
  /** The operation, before its modifiers. */
  readonly form: Form | undefined;
  /** What it does to each lane's bit, if its operands are lane masks. */
  readonly maskForm: Form | undefined;
  /** The position of the source that it gives unchanged, or 0. */
  readonly moved: number;
  /** Whether form and modifiers tell each lane's result bit for bit, so that a rewrite may rely on them. */
  readonly isExact: boolean;
  /** No modifier changes the operation's result. */
  readonly hasPlainResult: boolean;
  private facts: MemoryFacts | undefined = undefined;

  /** `modifiers` is undefined for an instruction that is not understood. */
  constructor(
    private readonly opcode: Opcode,
    private readonly purpose: Purpose,
    form: Form | undefined,
    readonly modifiers: Modifiers | undefined,
    readonly access: Access | undefined = undefined,
    private readonly memoryOperands = '',
  ) {
    ({ role: this.role, traits: this.traits, test: this.test } = purpose);
    const { sources, lanes, scale, clamp, destination } = modifiers ?? PLAIN;
    this.hasPlainResult = scale === 1 && !clamp && !destination;
    this.form = form && modifiers && this.role !== 'move' && fits(form, modifiers) ? form : undefined;
    this.maskForm = modifiers && laneMaskForm(opcode);
    const isMove = (this.role === 'copy' || this.role === 'move') && modifiers && sources.every(isPlainSource);
    this.moved = isMove ? Math.max(opcode.indexOf('src0'), 1) : 0;
    // The mode can switch the scale off, and each generation fills the upper half of an inline constant in its own way.
    this.isExact =
      !form?.isModel &&
      !destination?.keepsRest &&
      !lanes &&
      scale === 1 &&
      (!clamp || form?.hasFloatResult === true) &&
      !sources.some(({ halves }) => halves) &&
      !opcode.isTerminator;
  }

  get memory(): MemoryFacts {
    this.facts ??= readMemoryOperands(this.memoryOperands);
    return this.facts;
  }

  /** The modifiers of the operand at a position. */
  sourceAt(position: number): SourceModifiers {
    return this.modifiers?.sources[this.opcode.sourceIndexes[position] ?? -1] ?? PLAIN_SOURCE;
  }

  withMemory(text: string): Decoded {
    const { opcode, modifiers } = this;
    const access = opcode.isGeneric && modifiers ? genericAccess(opcode, readMemoryOperands(text)) : this.access;
    return new Decoded(opcode, this.purpose, this.form, modifiers, access, text);
  }
}

const MOST_KEPT = 512;
const FIELD_VALUES = 512;

/** The records of one opcode, by what tells its instructions apart. */
const recordsOf = perOpcode((opcode) => {
  const roles = encodingOf(opcode).roles.filter((role) => opcode.indexOf(role) >= 0);
  const positions = Int32Array.from(roles, (role) => opcode.indexOf(role));
  return { roles, positions, known: new Map<unknown, Decoded>() };
});

/** A number for the values of the modifier fields; undefined if one is no small number. */
function keyOf(instruction: Instruction, positions: Int32Array): number | string | undefined {
  let key: number | string = 0;
  for (let index = 0; index < positions.length; index++) {
    const value = instruction.fieldAt(positions[index] as number);
    // llc writes a flag that is on as 1 or as -1.
    if (!(value >= -1 && value < FIELD_VALUES - 1)) return undefined;
    const digit = value < 0 ? FIELD_VALUES - 1 : value;
    key = typeof key === 'number' && key < 2 ** 40 ? key * FIELD_VALUES + digit : `${key} ${digit}`;
  }
  return key;
}

/** The form that depends on more than the opcode. */
function ownFormOf(instruction: Instruction): Form | undefined {
  const { opcode, reads, writes } = instruction;
  if (opcode.isGeneric) return genericForm(instruction);
  if (!((reads | writes) & SCC) || purposeOf(opcode).role !== 'copy') return undefined;
  if (reads === SCC && instruction.result()?.bits === 32) return sccCopyForms().from;
  return writes === SCC && instruction.register(1)?.bits === 32 ? sccCopyForms().to : undefined;
}

function recordFor(instruction: Instruction): Decoded {
  const { opcode, isOpaque } = instruction;
  const { roles, positions, known } = recordsOf(opcode);
  const intrinsic = opcode.isGeneric ? instruction.intrinsic : '';
  const ownForm = isOpaque ? undefined : ownFormOf(instruction);
  const fieldsKey = isOpaque ? undefined : keyOf(instruction, positions);
  const key = ownForm ?? (intrinsic ? `${intrinsic} ${isOpaque}` : fieldsKey);
  let record = known.get(key);
  if (record) return record;
  const fields = Object.fromEntries(roles.map((role) => [role, instruction.field(role)]));
  const modifiers = fieldsKey === undefined ? undefined : encodingOf(opcode).read(fields, opcode);
  const access = modifiers && selectedAccess(opcode);
  record = new Decoded(opcode, purposeOf(opcode, intrinsic), ownForm ?? machineForm(opcode), modifiers, access);
  if (known.size < MOST_KEPT) known.set(key, record);
  return record;
}

export function decode(instruction: Instruction): Decoded {
  if (instruction.decoded === undefined) {
    const record = recordFor(instruction);
    instruction.decoded = instruction.memory === '' ? record : record.withMemory(instruction.memory);
  }
  return instruction.decoded as Decoded;
}

export const roleOf = (instruction: Instruction | undefined): Role =>
  instruction ? decode(instruction).role : 'other';

export function onlyJumpsAfter(terminator: Instruction): boolean {
  for (let each = terminator.next; each; each = each.next)
    if (!each.opcode.isInert && roleOf(each) !== 'jump') return false;
  return true;
}

/** The source of a move, a copy or a cast that keeps the bits. */
export function movedOperand(instruction: Instruction): Operand | undefined {
  const { moved } = decode(instruction);
  return moved === 0 ? undefined : instruction.operandAt(moved);
}

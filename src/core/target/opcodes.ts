/** Opcodes and the shape of their operands, as LLVM describes them. */
import { IdMap } from '../../support/id-map.js';
import { intern } from '../../support/intern.js';
import { imageFamily } from './image-opcodes.js';
import { findClass, type RegisterClass } from './registers.js';
import { entryOf, opcodeTable, type StoredShape, splitShape } from './tables.js';

export type OperandType = 'i16' | 'i32' | 'i64' | 'f16' | 'f32' | 'f64' | 'bf16' | 'v2i16' | 'v2f16' | 'v2bf16';

export interface OperandShape {
  /** LLVM's name for the operand, such as `src0` or `offset`, or `-`. */
  readonly role: string;
  /** Empty for a plain immediate; otherwise one class, or one for each hardware mode. */
  readonly classes: readonly (RegisterClass | undefined)[];
  readonly type: OperandType | undefined;
  /** What may stand in place of a register; `constant` is the built-in literal of the mk and ak forms. */
  readonly immediates: 'none' | 'inline' | 'literal' | 'constant';
  readonly tiedTo: number;
  readonly earlyClobber: boolean;
}

/** Where an instruction runs. `pseudo` ones are bookkeeping that mostly leaves no code. */
export const UNITS = ['valu', 'salu', 'memory', 'control', 'generic', 'pseudo', 'unknown'] as const;
export type Unit = (typeof UNITS)[number];

class Traits {
  salu = false;
  valu = false;
  vop3 = false;
  packed = false;
  sdwa = false;
  dpp = false;
  trans = false;
  buffer = false;
  smem = false;
  flat = false;
  ds = false;
  image = false;
  loads = false;
  stores = false;
  effects = false;
  terminator = false;
  barrier = false;
  call = false;
  convergent = false;
  variadic = false;
  /** May raise a floating-point exception. */
  raises = false;
  /** Takes derivatives, and so needs its sources in all four lanes of a quad. */
  quad = false;
  /** Has the same operands from LLVM 19 to 22. */
  stable = false;
  /** Known to LLVM 19 only. */
  retired = false;
}

export type Trait = keyof Traits;

const NO_SHAPE: StoredShape = { defs: 0, bytes: 0, traits: 'variadic', operands: '', reads: '', writes: '' };

const words = (list: string): string[] => (list ? list.split(' ') : []);

function readOperandShape(packed: string): OperandShape {
  const [body = '', tiedTo = '-1'] = packed.replace('!', '').split('=');
  const [role = '-', classes, type, immediates = 'none'] = body.split(':').map(intern);
  return {
    role,
    classes: classes ? classes.split('/').map(findClass) : [],
    type: type as OperandType | undefined,
    immediates: immediates as OperandShape['immediates'],
    tiedTo: Number(tiedTo),
    earlyClobber: packed.endsWith('!'),
  };
}

/** Thousands of opcodes have the same few hundred operands. */
const operandShapes = new Map<string, OperandShape>();

const operandShapeOf = (packed: string): OperandShape =>
  operandShapes.get(packed) ?? (operandShapes.set(packed, readOperandShape(packed)).get(packed) as OperandShape);

let nextId = 0;

export class Opcode {
  /** Dense, for tables indexed by opcode. All unknown opcodes share one id. */
  readonly id: number;
  readonly isKnown: boolean;
  readonly defs: number;
  readonly bytes: number;
  readonly operands: readonly OperandShape[];
  /** For each operand, its number if it is `src0`, `src1` or `src2`, and else -1. */
  readonly sourceIndexes: readonly number[];
  /** The physical registers that every such instruction reads or writes, without their `$`. */
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  readonly unit: Unit;
  readonly isGeneric: boolean;
  readonly isPhi: boolean;
  readonly isTerminator: boolean;
  /** Debug instructions, comments and blank lines: they must never influence a rewrite. */
  readonly isInert: boolean;
  readonly is: Readonly<Traits>;
  private readonly roles: ReadonlyMap<string, number>;

  constructor(
    readonly name: string,
    stored?: StoredShape,
  ) {
    const shape = stored ?? NO_SHAPE;
    const traits = new Traits();
    for (const trait of words(shape.traits)) traits[trait as Trait] = true;
    this.is = traits;
    this.isKnown = stored !== undefined && !this.is.retired;
    this.id = stored ? ++nextId : 0;
    this.defs = shape.defs;
    this.bytes = shape.bytes;
    this.operands = words(shape.operands).map(operandShapeOf);
    this.roles = new Map(this.operands.map(({ role }, index) => [role, index]));
    this.sourceIndexes = this.operands.map(({ role }) => ['src0', 'src1', 'src2'].indexOf(role));
    this.reads = words(shape.reads).map(intern);
    this.writes = words(shape.writes).map(intern);
    this.isGeneric = name.startsWith('G_');
    this.isPhi = name === 'PHI' || name === 'G_PHI';
    this.isTerminator = this.is.terminator;
    this.isInert = name.startsWith('DBG_') || name === '';
    this.unit = this.findUnit();
  }

  /** The position of the operand with this role, or -1. */
  indexOf(role: string): number {
    return this.roles.get(role) ?? -1;
  }

  private findUnit(): Unit {
    if (this.isGeneric) return 'generic';
    if (!this.isKnown) return 'unknown';
    if (this.isTerminator || this.is.call || this.name === 'SI_END_CF') return 'control';
    if (this.is.loads || this.is.stores) return 'memory';
    return this.is.valu ? 'valu' : this.is.salu ? 'salu' : 'pseudo';
  }
}

/** Finds a fact about an opcode once. Unknown opcodes have no id of their own, so theirs are not kept. */
export function perOpcode<Fact>(find: (opcode: Opcode) => Fact): (opcode: Opcode) => Fact {
  const facts = new IdMap<{ readonly fact: Fact }>();
  const learn = (opcode: Opcode): Fact =>
    opcode.id ? facts.set(opcode.id, { fact: find(opcode) }).fact : find(opcode);
  return (opcode) => {
    const known = facts.get(opcode.id);
    return known === undefined ? learn(opcode) : known.fact;
  };
}

/** Whether an opcode's name matches, found once for each opcode. */
export const named = (pattern: RegExp): ((opcode: Opcode) => boolean) => perOpcode(({ name }) => pattern.test(name));

/** Stands for a comment or a blank line in a block. */
export const COMMENT = new Opcode('', NO_SHAPE);

const known = new Map<string, Opcode>();

export function findOpcode(name: string): Opcode | undefined {
  let opcode = known.get(name);
  if (opcode) return opcode;
  const { opcodes, shapes } = opcodeTable();
  const family = imageFamily(name);
  const index = entryOf(opcodes, family ?? name);
  if (index === undefined) return undefined;
  opcode = new Opcode(intern(name), splitShape(shapes[index] as string));
  // Anyone can invent suffixes for an image family; a cap keeps such names from filling memory.
  if (!family || known.size < 30_000) known.set(opcode.name, opcode);
  return opcode;
}

export function opcodeNamed(name: string): Opcode {
  const opcode = findOpcode(name);
  if (!opcode) throw new Error(`no opcode ${name}`);
  return opcode;
}

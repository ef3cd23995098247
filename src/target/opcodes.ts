/** Opcodes and the shape of their operands, as LLVM describes them. */
import { imageFamily } from './image-opcodes.js';
import { findClass, type RegisterClass } from './registers.js';
import { entryOf, opcodeTable, type StoredShape } from './tables.js';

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

const TRAIT_BITS = {
  salu: 1 << 0,
  valu: 1 << 1,
  vop3: 1 << 2,
  packed: 1 << 3,
  sdwa: 1 << 4,
  dpp: 1 << 5,
  trans: 1 << 6,
  buffer: 1 << 7,
  smem: 1 << 8,
  flat: 1 << 9,
  ds: 1 << 10,
  image: 1 << 11,
  loads: 1 << 12,
  stores: 1 << 13,
  effects: 1 << 14,
  terminator: 1 << 15,
  barrier: 1 << 16,
  call: 1 << 17,
  convergent: 1 << 18,
  variadic: 1 << 19,
  /** Has the same operands from LLVM 19 to 22. */
  stable: 1 << 20,
  /** Known to LLVM 19 only. */
  retired: 1 << 21,
};

export type Trait = keyof typeof TRAIT_BITS;

const NO_SHAPE: StoredShape = { defs: 0, bytes: 0, traits: 'variadic', operands: '', reads: '', writes: '' };

const words = (list: string): string[] => (list ? list.split(' ') : []);

function readOperandShape(packed: string): OperandShape {
  const [body = '', tiedTo = '-1'] = packed.replace('!', '').split('=');
  const [role = '-', classes, type, immediates = 'none'] = body.split(':');
  return {
    role,
    classes: classes ? classes.split('/').map(findClass) : [],
    type: type as OperandType | undefined,
    immediates: immediates as OperandShape['immediates'],
    tiedTo: Number(tiedTo),
    earlyClobber: packed.endsWith('!'),
  };
}

let nextId = 0;

export class Opcode {
  /** Dense, for tables indexed by opcode. All unknown opcodes share one id. */
  readonly id: number;
  readonly isKnown: boolean;
  readonly defs: number;
  readonly bytes: number;
  readonly operands: readonly OperandShape[];
  /** The physical registers that every such instruction reads or writes, without their `$`. */
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  readonly unit: Unit;
  readonly isGeneric: boolean;
  readonly isPhi: boolean;
  readonly isTerminator: boolean;
  /** Debug instructions, comments and blank lines: they must never influence a rewrite. */
  readonly isRemark: boolean;
  private readonly traits: number;
  private readonly roles: ReadonlyMap<string, number>;

  constructor(
    readonly name: string,
    stored?: StoredShape,
  ) {
    const shape = stored ?? NO_SHAPE;
    this.traits = words(shape.traits).reduce((bits, trait) => bits | TRAIT_BITS[trait as Trait], 0);
    this.isKnown = stored !== undefined && !this.has('retired');
    this.id = stored ? ++nextId : 0;
    this.defs = shape.defs;
    this.bytes = shape.bytes;
    this.operands = words(shape.operands).map(readOperandShape);
    this.roles = new Map(this.operands.map(({ role }, index) => [role, index]));
    this.reads = words(shape.reads);
    this.writes = words(shape.writes);
    this.isGeneric = name.startsWith('G_');
    this.isPhi = name === 'PHI' || name === 'G_PHI';
    this.isTerminator = this.has('terminator');
    this.isRemark = name.startsWith('DBG_') || name === '';
    this.unit = this.findUnit();
  }

  has(trait: Trait): boolean {
    return (this.traits & TRAIT_BITS[trait]) !== 0;
  }

  /** The position of the operand with this role, or -1. */
  indexOf(role: string): number {
    return this.roles.get(role) ?? -1;
  }

  private findUnit(): Unit {
    if (this.isGeneric) return 'generic';
    if (!this.isKnown) return 'unknown';
    if (this.isTerminator || this.has('call') || this.name === 'SI_END_CF') return 'control';
    if (this.has('loads') || this.has('stores')) return 'memory';
    return this.has('valu') ? 'valu' : this.has('salu') ? 'salu' : 'pseudo';
  }
}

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
  // The name may be a slice that would keep a whole module alive.
  opcode = new Opcode(structuredClone(name), shapes[index]);
  // Anyone can invent suffixes for an image family; a cap keeps such names from filling memory.
  if (!family || known.size < 30_000) known.set(opcode.name, opcode);
  return opcode;
}

export function opcodeNamed(name: string): Opcode {
  const opcode = findOpcode(name);
  if (!opcode) throw new Error(`no opcode ${name}`);
  return opcode;
}

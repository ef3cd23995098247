/** What loads, stores and atomics access. */

import type { Instruction } from '../ir/instruction.js';
import { type Opcode, perOpcode } from '../target/opcodes.js';
import { memoryFactsOf } from './memory-operands.js';

export const ADDRESS_SPACES = { flat: 0, global: 1, lds: 3, constant: 4, scratch: 5 } as const;

export interface Access {
  readonly kind: 'load' | 'store' | 'atomic';
  readonly family: 'global' | 'flat' | 'scratch' | 'scalar' | 'scalarBuffer' | 'lds' | 'buffer' | 'generic';
  /** The size of one access. */
  readonly bytes: number;
  /** How a load fills the rest of its register. `none` for D16 loads, which keep or leave undefined the other half. */
  readonly extension: 'zero' | 'sign' | 'none';
  /** An atomic's operation, such as `ADD` or `CMPSWAP`. */
  readonly operation: string;
}

const FAMILIES: Record<string, Access['family']> = {
  GLOBAL: 'global',
  FLAT: 'flat',
  SCRATCH: 'scratch',
  S: 'scalar',
  S_BUFFER: 'scalarBuffer',
  BUFFER: 'buffer',
  DS: 'lds',
};

const ADDRESSING = '(?:_(?:SADDR|SVS|ST|IMM|SGPR|OFFEN|OFFSET|IDXEN|BOTHEN|ADDR64|RTN|ec|exact|gfx9|t16|agpr|ci))*';
const TRANSFER = new RegExp(
  `^(GLOBAL|FLAT|SCRATCH|S|S_BUFFER|BUFFER|DS)_(LOAD|STORE|READ|WRITE)_([US]?BYTE|[US]?SHORT|DWORD(?:X\\d+)?|[BUI]\\d+)(_D16(?:_HI)?)?${ADDRESSING}$`,
);
const ATOMIC = new RegExp(`^(GLOBAL|FLAT|BUFFER)_ATOMIC_([A-Z0-9_]+?)(_X2)?${ADDRESSING}$`);
const LDS_ATOMIC = /^DS_(ADD|SUB|AND|OR|XOR|MIN|MAX)(?:_RTN)?_([BUI])(32|64)(?:_gfx9)?$/;

function bytesOf(size: string): number {
  if (size.startsWith('DWORD')) return 4 * Number(size.slice('DWORDX'.length) || 1);
  return size.endsWith('BYTE') ? 1 : size.endsWith('SHORT') ? 2 : Number(size.slice(1)) / 8;
}

function describe({ name }: Opcode): Access | undefined {
  const [, prefix = '', verb, size = '', half] = TRANSFER.exec(name) ?? [];
  if (verb) {
    const extension = half || name.endsWith('_t16') ? 'none' : /^(S[BS]|I)/.test(size) ? 'sign' : 'zero';
    const kind = verb === 'LOAD' || verb === 'READ' ? 'load' : 'store';
    return {
      kind,
      family: FAMILIES[prefix] as Access['family'],
      bytes: bytesOf(size),
      extension,
      operation: half ?? '',
    };
  }
  const [, atomicPrefix = '', operation, wide] = ATOMIC.exec(name) ?? [];
  if (operation) {
    const bytes = wide || /64$/.test(operation) ? 8 : 4;
    return { kind: 'atomic', family: FAMILIES[atomicPrefix] as Access['family'], bytes, extension: 'none', operation };
  }
  const [, ldsOperation, type, bits] = LDS_ATOMIC.exec(name) ?? [];
  if (!ldsOperation) return undefined;
  const signedness = ldsOperation.startsWith('M') ? (type === 'I' ? 'S' : 'U') : '';
  return {
    kind: 'atomic',
    family: 'lds',
    bytes: Number(bits) / 8,
    extension: 'none',
    operation: signedness + ldsOperation,
  };
}

const selectedAccess = perOpcode(describe);

function genericAccess(instruction: Instruction): Access | undefined {
  const { name } = instruction.opcode;
  const atomic = /^G_(?:ATOMICRMW_(\w+)|AMDGPU_ATOMIC_(CMPXCHG))$/.exec(name);
  if (!atomic && !/^G_([SZ]EXT)?(LOAD|STORE)$/.test(name)) return undefined;
  const { bytes } = memoryFactsOf(instruction);
  if (!Number.isInteger(bytes) || bytes === 0) return undefined;
  const kind = atomic ? 'atomic' : name === 'G_STORE' ? 'store' : 'load';
  const extension = name === 'G_ZEXTLOAD' ? 'zero' : name === 'G_SEXTLOAD' ? 'sign' : 'none';
  return { kind, family: 'generic', bytes, extension, operation: atomic?.[1] ?? atomic?.[2] ?? '' };
}

export function accessOf(instruction: Instruction): Access | undefined {
  const { opcode } = instruction;
  if (instruction.isOpaque || !(opcode.is.loads || opcode.is.stores)) return undefined;
  return opcode.isGeneric ? genericAccess(instruction) : selectedAccess(opcode);
}

/** Its operands are the data, the descriptor, an index, the vector and the scalar offset, and the immediate. */
export const isGenericBufferAccess = ({ name }: Opcode): boolean =>
  /^G_AMDGPU_BUFFER_(LOAD|STORE)(_[US]?(BYTE|SHORT))?$/.test(name);

/** What loads, stores and atomics access. */

import { type Opcode, perOpcode } from '../target/opcodes.js';
import type { MemoryFacts } from './memory-operands.js';

export const ADDRESS_SPACES = { flat: 0, global: 1, lds: 3, constant: 4, scratch: 5 } as const;

/** The high words of the flat addresses that lead to LDS and to scratch memory, in the interpreter. */
export const APERTURES = { lds: 0x7e570000, scratch: 0x7e580000 } as const;

export interface Access {
  readonly kind: 'load' | 'store' | 'atomic';
  readonly family: 'global' | 'flat' | 'scratch' | 'scalar' | 'scalarBuffer' | 'lds' | 'buffer' | 'generic';
  /** The size of one access. */
  readonly bytes: number;
  /** How a load widens what it reads. */
  readonly extension: 'zero' | 'sign' | 'none';
  /** The offset of the half of its register that a D16 access uses. A load keeps the other, or leaves it undefined. */
  readonly half: number | undefined;
  /** An atomic's operation, such as `ADD` or `CMPSWAP`. */
  readonly operation: string;
  /** What the vector operand of a buffer access holds. */
  readonly addressing: 'address' | 'offset' | 'index' | 'both' | 'none';
  /** The positions of its operands, or -1. `base` is a scalar base, a descriptor or a generic pointer. */
  readonly at: Readonly<
    Record<'data' | 'expected' | 'kept' | 'base' | 'vector' | 'scalar' | 'offset' | 'policy', number>
  >;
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
const LDS_ATOMIC = /^DS_(ADD|SUB|AND|OR|XOR|MIN|MAX|INC|DEC|WRXCHG|CMPST|CMPSTORE)(?:_RTN)?_([BUIF])(32|64)(?:_gfx9)?$/;

function bytesOf(size: string): number {
  if (size.startsWith('DWORD')) return 4 * Number(size.slice('DWORDX'.length) || 1);
  return size.endsWith('BYTE') ? 1 : size.endsWith('SHORT') ? 2 : Number(size.slice(1)) / 8;
}

const BUFFER_MODES = { ADDR64: 'address', OFFEN: 'offset', IDXEN: 'index', BOTHEN: 'both' } as const;

function accessBy(opcode: Opcode, own: Pick<Access, 'kind' | 'family' | 'bytes'> & Partial<Access>): Access {
  const find = (...roles: string[]): number => Math.max(...roles.map((role) => opcode.indexOf(role)));
  // ds_cmpst has the expected value first, and ds_cmpstore second.
  const [data, expected] = own.operation === 'CMPST' ? ['data1', 'data0'] : ['data0', 'data1'];
  const at = {
    data: opcode.isGeneric ? { load: -1, store: 0, atomic: 2 }[own.kind] : find('vdata', data),
    expected: find(expected),
    kept: find('vdst_in'),
    base: opcode.isGeneric ? 1 : find('sbase', 'saddr', 'srsrc'),
    vector: find('vaddr', 'addr'),
    scalar: find('soffset'),
    offset: find('offset'),
    policy: find('cpol'),
  };
  const addressing = Object.entries(BUFFER_MODES).find(([mode]) => opcode.name.includes(mode))?.[1] ?? 'none';
  const { kind, family, bytes, extension = 'none', half, operation = '' } = own;
  return { kind, family, bytes, extension, half, operation, addressing, at };
}

export const selectedAccess = perOpcode((opcode): Access | undefined => {
  const { name } = opcode;
  const [, prefix = '', verb, size = '', d16] = TRANSFER.exec(name) ?? [];
  const [, atomicPrefix = '', operation, wide] = ATOMIC.exec(name) ?? [];
  const family = FAMILIES[prefix || atomicPrefix] ?? 'lds';
  if (verb) {
    const kind = verb === 'LOAD' || verb === 'READ' ? 'load' : 'store';
    const half = d16 === undefined ? undefined : d16.endsWith('HI') ? 16 : 0;
    return accessBy(opcode, {
      kind,
      family,
      bytes: bytesOf(size),
      half,
      extension: /^(S[BS]|I)/.test(size) ? 'sign' : 'zero',
    });
  }
  if (operation)
    return accessBy(opcode, { kind: 'atomic', family, bytes: wide || /64$/.test(operation) ? 8 : 4, operation });
  const [, ldsOperation, type, bits] = LDS_ATOMIC.exec(name) ?? [];
  if (!ldsOperation) return undefined;
  const signedness =
    type === 'F' && !ldsOperation.startsWith('C')
      ? 'F'
      : ldsOperation.startsWith('M')
        ? type === 'I'
          ? 'S'
          : 'U'
        : '';
  return accessBy(opcode, { kind: 'atomic', family, bytes: Number(bits) / 8, operation: signedness + ldsOperation });
});

export function genericAccess(opcode: Opcode, { bytes }: MemoryFacts): Access | undefined {
  const { name } = opcode;
  const atomic = /^G_(?:ATOMICRMW_(\w+)|AMDGPU_ATOMIC_(CMPXCHG))$/.exec(name);
  if ((!atomic && !/^G_([SZ]EXT)?(LOAD|STORE)$/.test(name)) || !Number.isInteger(bytes) || bytes === 0)
    return undefined;
  const kind = atomic ? 'atomic' : name === 'G_STORE' ? 'store' : 'load';
  const extension = name === 'G_ZEXTLOAD' ? 'zero' : name === 'G_SEXTLOAD' ? 'sign' : 'none';
  return accessBy(opcode, { kind, family: 'generic', bytes, extension, operation: atomic?.[1] ?? atomic?.[2] ?? '' });
}

/** The value types of a DAG. */

/** `ccc` is an ordinary callable function. */
export const CALLING_CONVENTIONS = ['amdgpu_cs', 'amdgpu_ps', 'amdgpu_vs', 'amdgpu_kernel', 'ccc'] as const;
export type CallingConvention = (typeof CALLING_CONVENTIONS)[number];

export interface ValueType {
  /** `chain` stands for glue too: both only order nodes. */
  readonly kind: 'i' | 'f' | 'chain';
  /** Of one element. */
  readonly bits: number;
  readonly lanes: number;
}

export const CHAIN: ValueType = { kind: 'chain', bits: 0, lanes: 1 };

export const integer = (bits: number): ValueType => ({ kind: 'i', bits, lanes: 1 });
export const float = (bits: number): ValueType => ({ kind: 'f', bits, lanes: 1 });
export const totalBits = ({ bits, lanes }: ValueType): number => bits * lanes;

export const typeName = ({ kind, bits, lanes }: ValueType): string =>
  kind === 'chain' ? 'ch' : `${lanes > 1 ? `v${lanes}` : ''}${kind}${bits}`;

const LONGEST_VECTOR_BITS = 512;

/** Reads any type name, such as the `i8` of a memory access; `isRegisterType` tells if a value can have it. */
export function parseType(name: string): ValueType | undefined {
  if (/^(ch|glue|other)$/i.test(name)) return CHAIN;
  const [, lanes = '1', kind, bits] = /^(?:v([1-9]\d?))?([if])([1-9]\d?)$/.exec(name.toLowerCase()) ?? [];
  return kind ? { kind: kind as 'i' | 'f', bits: Number(bits), lanes: Number(lanes) } : undefined;
}

export function isRegisterType(type: ValueType): boolean {
  if (type.kind === 'chain' || (type.kind === 'i' && type.bits === 1)) return true;
  return (
    [16, 32, 64].includes(type.bits) &&
    (type.lanes === 1 || totalBits(type) % 32 === 0) &&
    totalBits(type) <= LONGEST_VECTOR_BITS
  );
}

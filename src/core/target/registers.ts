/** Register classes and subregister indices. */
import { intern } from '../../support/intern.js';
import { entryOf, type RegisterTable, registerTable } from './tables.js';

export interface RegisterClass {
  readonly name: string;
  readonly bits: number;
  /** `av` holds VGPRs or AGPRs; `vs` holds VGPRs or SGPRs and describes operands only. */
  readonly bank: RegisterTable['classes'][string]['bank'];
  /** The classes that hold every register of this one, itself included. */
  readonly within: ReadonlySet<string>;
}

export interface Subregister {
  readonly name: string;
  readonly offset: number;
  readonly bits: number;
}

const classes = new Map<string, RegisterClass>();

const MOST_CACHED_CLASSES = 4096;

const classOf = (
  name: string,
  { bits, bank }: Pick<RegisterClass, 'bits' | 'bank'>,
  within: string[],
): RegisterClass => ({
  name: intern(name),
  bits,
  bank,
  within: new Set([intern(name), ...within]),
});

/** LLVM names the common part of two classes `a_and_b`. There are too many to list, and each lies within both. */
function intersectionNamed(name: string): RegisterClass | undefined {
  const parts = name.includes('_with_') ? [] : name.split('_and_', 9);
  const [first, ...others] = parts.length > 1 ? parts.map(findClass) : [];
  if (!first || !others.every((other) => other?.bank === first.bank && other.bits === first.bits)) return undefined;
  return classOf(
    name,
    first,
    [first, ...others].flatMap((each) => [...(each?.within ?? [])]),
  );
}

export function findClass(name: string): RegisterClass | undefined {
  const known = classes.get(name);
  if (known) return known;
  const stored = entryOf(registerTable().classes, name);
  const found = stored ? classOf(name, stored, stored.within.split(' ')) : intersectionNamed(name);
  if (found && (stored || classes.size < MOST_CACHED_CLASSES)) classes.set(found.name, found);
  return found;
}

export function classNamed(name: string): RegisterClass {
  const found = findClass(name);
  if (!found) throw new Error(`no register class ${name}`);
  return found;
}

let subregisters: { byName: Map<string, Subregister>; byPlace: Map<number, Subregister> } | undefined;

const placeKey = (offset: number, bits: number): number => offset * 2048 + bits;

function subregisterIndex(): NonNullable<typeof subregisters> {
  if (!subregisters) {
    const all = Object.entries(registerTable().subregisters).map(([name, [offset, bits]]) => ({ name, offset, bits }));
    subregisters = {
      byName: new Map(all.map((each) => [each.name, each])),
      byPlace: new Map(all.map((each) => [placeKey(each.offset, each.bits), each])),
    };
  }
  return subregisters;
}

/** An index that the tables do not know keeps its name and covers no bits. */
export function subregisterNamed(name: string): Subregister {
  return subregisterIndex().byName.get(name) ?? { name: intern(name), offset: 0, bits: 0 };
}

export function subregisterAt(offset: number, bits: number): Subregister | undefined {
  return subregisterIndex().byPlace.get(placeKey(offset, bits));
}

/** Finds the class of each width once. */
function byWidth(nameOf: (bits: number) => string): (bits: number) => RegisterClass | undefined {
  const found = new Map<number, RegisterClass | undefined>();
  return (bits) => found.get(bits) ?? (bits <= 1024 ? found.set(bits, findClass(nameOf(bits))).get(bits) : undefined);
}

const plainVectorClass = byWidth((bits) => (bits <= 32 ? `vgpr_${bits}` : `vreg_${bits}`));
const alignedVectorClass = byWidth((bits) => (bits <= 32 ? `vgpr_${bits}` : `vreg_${bits}_align2`));
const scalarTupleClass = byWidth((bits) => `sgpr_${bits}`);

export const vectorClass = (bits: number, aligned: boolean): RegisterClass | undefined =>
  aligned ? alignedVectorClass(bits) : plainVectorClass(bits);

/** The class for a new scalar value. It leaves out EXEC and M0, so every scalar operand accepts it. */
export const scalarClass = byWidth((bits) =>
  bits <= 32 ? 'sreg_32_xm0_xexec' : bits === 64 ? 'sreg_64_xexec' : `sgpr_${bits}`,
);

/** A class that holds the given part of every register of `whole`. */
export function classOfPart(whole: RegisterClass, { offset, bits }: Subregister): RegisterClass | undefined {
  if (whole.bank === 'vgpr') return vectorClass(bits, whole.name.endsWith('_align2') && offset % 64 === 0);
  if (whole.bank !== 'sgpr' || bits < 32) return undefined;
  if (bits === 32) return classNamed(whole.name === 'sreg_64' ? 'sreg_32_xm0' : 'sreg_32_xm0_xexec');
  // Scalar pairs start at an even register, and longer tuples at a multiple of four.
  return whole.name.startsWith('sgpr_') && offset % Math.min(bits, 128) === 0 ? scalarTupleClass(bits) : undefined;
}

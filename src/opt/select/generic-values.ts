/** Gets constants and slices into generic registers of a given bank and type, and across to selected ones. */
import type { Leaf } from '../../core/analysis/resolve.js';
import { symbol } from '../../core/ir/fixed-operands.js';
import { Value } from '../../core/ir/graph.js';
import type { Bank } from '../../core/ir/home.js';
import { use } from '../../core/ir/operand.js';
import { signedValue } from '../../core/semantics/bits.js';
import { type Slice, slice } from '../../core/semantics/operation.js';
import { scalarClass } from '../../core/target/registers.js';
import type { Plan } from './plan.js';

export const newGeneric = (bank: Bank, type: string): Value => Value.fresh(bank === 'none' ? '_' : bank, type);

function derive(opcode: string, source: Value, bank: Bank, type: string, plan: Plan): Value {
  const result = newGeneric(bank, type);
  plan.emit(opcode, [result], [use(source)]);
  return result;
}

function cast(value: Value, type: string, plan: Plan): Value {
  if (value.type === type) return value;
  const scalarType = `s${value.bits}`;
  if (value.type !== scalarType && type !== scalarType) return cast(cast(value, scalarType, plan), type, plan);
  const opcode = type.startsWith('p') ? 'G_INTTOPTR' : value.type.startsWith('p') ? 'G_PTRTOINT' : 'G_BITCAST';
  return derive(opcode, value, value.bank, type, plan);
}

/** A generic value that is exactly the slice, on the slice's own bank. */
function extract({ value, offset, bits }: Slice, plan: Plan): Value | undefined {
  if (!value.isGeneric) {
    if (bits === 1 || (value.bank !== 'sgpr' && value.bank !== 'vgpr') || value.bits > 64) return undefined;
    // Generic code refers to a selected register by a type, which only a new value can be given.
    if (!value.type && value.index < 0) value.setType(`s${value.bits}`);
    if (!value.type) return undefined;
    return extract(slice(derive('COPY', value, value.bank, value.type, plan), offset, bits), plan);
  }
  if (offset === 0 && bits === value.bits) return value;
  const partBits = Math.max(bits, 32);
  if (value.type.includes('p') && value.bits > 64) return undefined;
  if (value.bits <= partBits)
    return offset ? undefined : derive('G_TRUNC', cast(value, `s${value.bits}`, plan), value.bank, `s${bits}`, plan);
  const isEvenSplit = value.bits % partBits === 0 && offset % partBits === 0;
  if (!isEvenSplit || (value.type.startsWith('<') && !value.type.endsWith(`s${partBits}>`))) return undefined;
  const parts = Array.from({ length: value.bits / partBits }, () => newGeneric(value.bank, `s${partBits}`));
  plan.emit('G_UNMERGE_VALUES', parts, [use(value)]);
  return extract(slice(parts[offset / partBits] as Value, 0, bits), plan);
}

/** A generic value of the bank and type that holds the leaf. */
export function asGeneric(leaf: Leaf, bank: Bank, type: string, plan: Plan): Value | undefined {
  for (const holder of plan.holdersOf(leaf))
    if (holder.offset === 0 && holder.value.isGeneric && holder.value.bank === bank && holder.value.type === type) {
      // The scalar bank's 32-bit booleans must be exactly 0 or 1.
      if (holder.bits === holder.value.bits) return holder.value;
    }
  if (leaf.kind === 'constant') {
    const bits = leaf.bits === 1 && type === 's32' ? 32 : leaf.bits;
    const text = bits === 1 ? String(leaf.value === 1) : signedValue(leaf.value, bits);
    // A 64-bit constant is made on the scalar bank, as llc's bank selection does.
    const home = bank === 'vgpr' && bits === 64 ? 'sgpr' : bank;
    const made = newGeneric(home, `s${bits}`);
    plan.emit('G_CONSTANT', [made], [symbol('integer', `i${bits} ${text}`)]);
    return asGeneric(slice(made, 0, bits), bank, type, plan);
  }
  let value = plan
    .holdersOf(leaf)
    .reduce<Value | undefined>((found, holder) => found ?? extract(holder, plan), undefined);
  if (!value) return undefined;
  if (value.bank !== bank) {
    if (bank !== 'vgpr' && bank !== 'vcc') return undefined;
    if (value.bank === 'vcc' || value.bank === 'none') return undefined;
    value = derive('COPY', value, bank, value.type, plan);
  }
  return leaf.bits === 1 && type === 's32' ? derive('G_ZEXT', value, bank, type, plan) : cast(value, type, plan);
}

/** Copies a slice of a generic value into a selected register, so that a selected instruction can read it. */
export function toSelectedValue(leaf: Slice, plan: Plan): Slice | undefined {
  const { bank } = leaf.value;
  if (leaf.bits === 1 || (bank !== 'sgpr' && bank !== 'vgpr')) return undefined;
  const bits = Math.max(leaf.bits, 32);
  const hasRoom = leaf.offset + bits <= leaf.value.bits;
  const exact = asGeneric(
    hasRoom ? slice(leaf.value, leaf.offset, bits) : leaf,
    bank,
    `s${hasRoom ? bits : leaf.bits}`,
    plan,
  );
  const registerClass = bank === 'sgpr' ? scalarClass(bits) : plan.target.vectorClass(bits);
  if (!exact || !registerClass) return undefined;
  const source = hasRoom ? exact : derive('G_ANYEXT', exact, bank, 's32', plan);
  const selected = Value.fresh(registerClass.name, source.type);
  plan.emit('COPY', [selected], [use(source)]);
  return slice(selected, 0, leaf.bits);
}

/** Selects a generic load or store, with its addressing mode. */

import { factsOf } from '../../core/analysis/known-bits.js';
import type { Leaf } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import { immediate, physical } from '../../core/ir/fixed-operands.js';
import { DEF, EARLY_CLOBBER } from '../../core/ir/flags.js';
import { type Instruction, type Operand, Value } from '../../core/ir/graph.js';
import { definition } from '../../core/ir/operand.js';
import { decode } from '../../core/isa/decode.js';
import { type Access, ADDRESS_SPACES } from '../../core/isa/memory.js';
import { signedValue } from '../../core/semantics/bits.js';
import * as i from '../../core/semantics/integer.js';
import { constant, constantLast, type Expression, isA, slice } from '../../core/semantics/operation.js';
import {
  BUFFER_OFFSETS,
  fitsOffset,
  globalOffsets,
  hasSignedVectorOffset,
  LDS_OFFSETS,
  type OffsetRange,
  SCALE_OFFSET,
  scalarOffsets,
  scalarOffsetUnit,
} from '../../core/target/offsets.js';
import { type Opcode, type OperandShape, opcodeNamed } from '../../core/target/opcodes.js';
import { classNamed } from '../../core/target/registers.js';
import type { Target } from '../../core/target/target.js';
import { splitPointer } from './addresses.js';
import type { Plan } from './plan.js';
import { classWithin, isScalarLeaf, joinWords, operandIn } from './registers.js';

/** A family of opcodes, with the address operands that all pieces of an access share. */
interface Mode {
  readonly opcode: (bytes: number) => string;
  readonly sizes: readonly number[];
  readonly address: Readonly<Record<string, Leaf>>;
  readonly offset: number;
  /** The bytes that one step of the offset field stands for. */
  readonly unit?: number;
  readonly policy?: number;
}

/** The last word of a buffer descriptor for plain 32-bit data. */
const RAW_BUFFER_FORMAT = 0xf000;

export class MemorySelector {
  private readonly space: number;
  private readonly align: number;
  private readonly pointer: Expression;

  /** `select` gives the selected leaf for an expression over generic values. */
  constructor(
    private readonly instruction: Instruction,
    private readonly access: Access,
    private readonly viewer: Viewer,
    private readonly plan: Plan,
    private readonly select: (expression: Expression) => Leaf,
  ) {
    const position = access.at.base;
    ({ space: this.space = ADDRESS_SPACES.flat, align: this.align } = decode(instruction).memory);
    this.pointer = viewer.operand(instruction, position, instruction.register(position)?.bits ?? 0) as Expression;
  }

  /** Emits the access. `data` holds a store's words; a load's come back. Undefined if the target cannot do it. */
  emit(data: readonly Leaf[]): Leaf[] | undefined {
    const { access } = this;
    const mode = this.space === ADDRESS_SPACES.lds ? this.ldsMode() : (this.scalarMode() ?? this.vectorMode());
    const words: Leaf[] = [];
    for (let done = 0; mode && done < access.bytes; ) {
      const bytes = mode.sizes.find((size) => size <= access.bytes - done) ?? access.bytes;
      words.push(...this.emitPiece(mode, done, bytes, data.slice(done / 4, done / 4 + Math.ceil(bytes / 4))));
      done += bytes;
    }
    return mode && words;
  }

  private fits(offset: number, range: OffsetRange): boolean {
    return fitsOffset(offset, range) && fitsOffset(offset + (this.access.bytes > 4 ? this.access.bytes - 4 : 0), range);
  }

  private splitOffset(
    range: OffsetRange,
    allows: (base: Expression, offset: number) => boolean = () => true,
  ): [Leaf, number] {
    const args = this.viewer.as(this.pointer, i.add.at(this.pointer.bits))?.args ?? [];
    const [base, addend] = constantLast(args);
    const offset = addend?.kind === 'constant' ? Number(signedValue(addend.value, addend.bits)) : Number.NaN;
    return base && this.fits(offset, range) && allows(base, offset)
      ? [this.select(base), offset]
      : [this.select(this.pointer), 0];
  }

  private sizeName(bytes: number): string {
    const { kind, extension } = this.access;
    const sign = kind === 'store' ? '' : extension === 'sign' ? 'S' : 'U';
    return `${kind.toUpperCase()}_${bytes < 4 ? sign + (bytes === 1 ? 'BYTE' : 'SHORT') : bytes === 4 ? 'DWORD' : `DWORDX${bytes / 4}`}`;
  }

  private isNonNegative(index: Expression): boolean {
    return factsOf(index, this.viewer.survey).max <= 0x7fffffff;
  }

  private ldsMode(): Mode {
    const { generation } = this.plan.target;
    const { kind, extension } = this.access;
    // gfx6 checks the base against the LDS size before it adds the offset.
    const [addr, offset] = this.splitOffset(LDS_OFFSETS, (base) => generation > 6 || this.isNonNegative(base));
    // Before gfx9, M0 limits what LDS instructions may reach.
    if (generation < 9) this.plan.emit('S_MOV_B32', [physical('m0', DEF)], [immediate(-1)]);
    const opcode = (bytes: number): string => {
      const type = bytes >= 4 || kind === 'store' ? 'B' : extension === 'sign' ? 'I' : 'U';
      return `DS_${kind === 'store' ? 'WRITE' : 'READ'}_${type}${8 * bytes}${generation < 9 ? '' : '_gfx9'}`;
    };
    return {
      opcode,
      sizes: [16, 8, 4].filter((size) => size <= this.align && (size < 16 || generation > 6)),
      address: { addr },
      offset,
    };
  }

  /** The scalar cache does not see this wave's stores, so it serves only memory that cannot change. */
  private scalarMode(): Mode | undefined {
    const { instruction, access, plan } = this;
    const { target } = plan;
    const isUnchanging =
      this.space === ADDRESS_SPACES.constant ||
      (this.space === ADDRESS_SPACES.global && decode(instruction).memory.isInvariant);
    if (
      !isUnchanging ||
      instruction.result()?.bank !== 'sgpr' ||
      access.bytes < 4 ||
      !decode(instruction).memory.isPlain
    )
      return undefined;
    const [sbase, offset] = this.splitOffset(scalarOffsets(target), (_, bytes) => bytes % 4 === 0);
    // A load that is replayed after a page fault must not have overwritten its own address.
    const suffix = (bytes: number): string =>
      bytes > 4 && this.align < bytes && target.has('xnack-support') ? '_ec' : '';
    const opcode = (bytes: number): string => `S_${this.sizeName(bytes)}_IMM${suffix(bytes)}`;
    return isScalarLeaf(sbase)
      ? { opcode, sizes: [64, 32, 16, 8, 4], address: { sbase }, offset, unit: scalarOffsetUnit(target) }
      : undefined;
  }

  private vectorMode(): Mode | undefined {
    const { target } = this.plan;
    const sizes = target.generation > 6 ? [16, 12, 8, 4] : [16, 8, 4];
    const named =
      (prefix: string, suffix = '') =>
      (bytes: number): string =>
        `${prefix}_${this.sizeName(bytes)}${suffix}`;
    if (target.generation === 6) {
      const [vaddr, offset] = this.splitOffset(BUFFER_OFFSETS);
      const srsrc = joinWords(
        [0, 0, 0, RAW_BUFFER_FORMAT].map((word) => constant(word, 32)),
        'sgpr',
        this.plan,
      );
      return srsrc && this.space !== ADDRESS_SPACES.flat
        ? { opcode: named('BUFFER', '_ADDR64'), sizes, address: { vaddr, srsrc }, offset }
        : undefined;
    }
    if (target.generation < 9 || this.space === ADDRESS_SPACES.flat)
      return { opcode: named('FLAT'), sizes, address: { vaddr: this.select(this.pointer) }, offset: 0, unit: 0 };
    const withBase = this.scalarBase();
    if (withBase) return { opcode: named('GLOBAL', '_SADDR'), sizes, ...withBase };
    const [vaddr, offset] = this.splitOffset(globalOffsets(target));
    const address = isScalarLeaf(vaddr) ? { saddr: vaddr, vaddr: constant(0, 32) } : { vaddr };
    return {
      opcode: named('GLOBAL', 'saddr' in address ? '_SADDR' : ''),
      sizes,
      address: address as Mode['address'],
      offset,
    };
  }

  private scalarBase(): Pick<Mode, 'address' | 'offset' | 'policy'> | undefined {
    const { target } = this.plan;
    const parts = splitPointer(this.pointer, this.viewer);
    const [base, index, displacement] = parts?.args ?? [];
    if (!base || !index || displacement?.kind !== 'constant') return undefined;
    const extendsAlike =
      isA(parts, i.signedGlobalAddress) === hasSignedVectorOffset(target) || this.isNonNegative(index);
    if (!extendsAlike || !isScalarLeaf(this.select(base))) return undefined;
    const offset = Number(signedValue(displacement.value, 64));
    const fits = this.fits(offset, globalOffsets(target));
    const unscaled = this.unscaled(index);
    const address = {
      saddr: this.select(fits ? base : i.add(base, displacement)),
      vaddr: this.select(unscaled ?? index),
    };
    return { address, offset: fits ? offset : 0, policy: unscaled ? SCALE_OFFSET : 0 };
  }

  /** The index before it was multiplied by the access size, where gfx1250 can do that and it cannot wrap. */
  private unscaled(index: Expression): Expression | undefined {
    const { bytes } = this.access;
    const [element, count] =
      (hasSignedVectorOffset(this.plan.target) && bytes <= 16 && this.viewer.as(index, i.shl.at(32))?.args) || [];
    const isSize = count?.kind === 'constant' && 2 ** Number(count.value) === bytes;
    return element && isSize && factsOf(element, this.viewer.survey).max <= 0x7fffffff / bytes ? element : undefined;
  }

  private emitPiece(mode: Mode, start: number, bytes: number, data: readonly Leaf[]): Leaf[] {
    const { plan } = this;
    const opcode = opcodeNamed(mode.opcode(bytes));
    const classFor = (shape: OperandShape) => {
      const expected = plan.target.classOf(shape);
      if (shape.role === 'saddr') return classNamed('sreg_64_xexec_xnull');
      return expected && classWithin(expected, expected.bank === 'sgpr' ? 'sgpr' : 'vgpr', plan);
    };
    // An opcode without an offset field takes each piece's whole address.
    const address = mode.unit === 0 && start > 0 ? { vaddr: this.select(i.add(this.pointer, start)) } : mode.address;
    const stored = data.length > 1 ? joinWords(data, 'vgpr', plan) : data[0];
    const sources = opcode.operands.slice(opcode.defs).map((shape): Operand => {
      const leaf = shape.role === 'vdata' || shape.role === 'data0' ? stored : (address as Mode['address'])[shape.role];
      const offset = mode.unit === 0 ? 0 : (mode.offset + start) / (mode.unit ?? 1);
      return (
        (leaf && operandIn(leaf, classFor(shape), plan)) ?? immediate({ offset, cpol: mode.policy }[shape.role] ?? 0)
      );
    });
    const results = opcode.operands
      .slice(0, opcode.defs)
      .map((shape) => definition(Value.fresh(classFor(shape)?.name ?? ''), shape.earlyClobber ? EARLY_CLOBBER : 0));
    const align = start ? Math.min(this.align, start & -start) : this.align;
    plan.emit(opcode, results, sources).memory = this.instruction.memory.replace(
      /(load|store) \([^)]*\)(, align \d+)?/,
      `$1 (s${8 * bytes}), align ${align}`,
    );
    return results.flatMap(({ value }) =>
      Array.from({ length: value.bits / 32 }, (_, index) => slice(value, 32 * index, 32)),
    );
  }
}

/** A scalar load of some words at an immediate offset, that may be replayed. */
export function wideScalarLoad(words: number, isBuffer: boolean, target: Target): Opcode {
  // A load that is replayed after a page fault must not have overwritten its own address.
  return opcodeNamed(
    `S_${isBuffer ? 'BUFFER_' : ''}LOAD_DWORDX${words}_IMM${target.has('xnack-support') ? '_ec' : ''}`,
  );
}

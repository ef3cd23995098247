/** Writes one block of generic instructions as a DAG. */

import { Analysis } from '../../core/analysis/analysis.js';
import { isReplaceable } from '../../core/analysis/effects.js';
import { resolve } from '../../core/analysis/resolve.js';
import { Viewer } from '../../core/analysis/view.js';
import type { Instruction, Value } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import type { Access } from '../../core/isa/memory.js';
import type { Expression, Slice } from '../../core/semantics/operation.js';
import { InputError, type Place, quote } from '../../support/errors.js';
import { memoryToJson } from '../mir-json/memory-operands.js';
import { ExpressionWriter } from './expression-writer.js';
import { globalAddressedBy } from './globals.js';
import { NodeList, type Written } from './node-list.js';
import type { DagFunction } from './reader.js';
import type { DagJson, NodeJson } from './schema.js';
import { CHAIN, integer, totalBits, type ValueType } from './types.js';

const ofWidth = (bits: number): ValueType => (bits <= 64 ? integer(bits) : { kind: 'i', bits: 32, lanes: bits / 32 });

class DagWriter {
  private readonly list = new NodeList();
  private readonly entry = this.list.add('EntryToken', [CHAIN], []);
  private readonly values = new Map<Value, Written>();
  /** The last effect, and the loads since then, which the next effect must follow. */
  private chain = this.entry;
  private loads: Written[] = [];
  private readonly analysis: Analysis;
  private viewer!: Viewer;
  private expressions!: ExpressionWriter;

  constructor(
    private readonly dag: Pick<DagFunction, 'fn' | 'origins'>,
    private readonly placeOf: (origin: number) => Place,
  ) {
    this.analysis = new Analysis(dag.fn);
  }

  write(): Pick<DagJson, 'root' | 'nodes'> {
    for (const instruction of this.analysis.instructions()) {
      this.viewer = new Viewer(this.analysis, instruction);
      this.expressions = new ExpressionWriter(
        this.list,
        this.viewer,
        (slice) => this.writeSlice(slice),
        (what) => this.refuse(instruction, what),
      );
      this.visit(instruction);
    }
    return this.list.finish(this.effect('return', []));
  }

  private refuse({ opcode, intrinsic, origin }: Instruction, what = quote(intrinsic || opcode.name)): never {
    throw new InputError('unsupported-node', `No DAG node stands for ${what}.`, this.placeOf(origin));
  }

  private effect(op: string, operands: Written[], fields: Partial<NodeJson> = {}, types = [CHAIN]): Written {
    const after =
      this.loads.length > 1 ? this.list.add('TokenFactor', [CHAIN], this.loads) : (this.loads[0] ?? this.chain);
    const node = this.list.add(op, types, [after, ...operands], fields);
    this.chain = types.length > 1 ? this.list.later(node, CHAIN) : node;
    this.loads = [];
    return node;
  }

  private define(value: Value, written: Written): void {
    this.values.set(value, written);
    const id = this.dag.origins.get(value)?.id;
    if (id && !written.reference.includes(':') && !this.list.names.has(written.reference))
      this.list.names.set(written.reference, id);
  }

  private typeFor(value: Value): ValueType {
    const type = this.dag.origins.get(value)?.type;
    return type && totalBits(type) === value.bits ? type : ofWidth(value.bits);
  }

  private operand(instruction: Instruction, position: number, type?: ValueType): Written {
    const { bits } = instruction.register(position) ?? this.refuse(instruction);
    return this.expressions.write(this.viewer.operand(instruction, position, bits) as Expression, type);
  }

  private visit(instruction: Instruction): void {
    const { opcode, operands, intrinsic } = instruction;
    const [destination, source] = operands;
    const result = instruction.result();
    const access = decode(instruction).access;
    const global = globalAddressedBy(instruction);
    if (global && result) {
      const { symbol, offset } = global;
      this.define(
        result,
        this.list.add('GlobalAddress', [integer(64)], [], { symbol, ...(offset !== 0 && { offset }) }),
      );
    } else if (opcode.name === 'COPY' && source?.kind === 'physical' && result)
      this.define(
        result,
        this.list.add('CopyFromReg', [this.typeFor(result), CHAIN], [this.entry], { reg: `$${source.name}` }),
      );
    else if (opcode.name === 'COPY' && destination?.kind === 'physical')
      this.effect('CopyToReg', [this.operand(instruction, 1)], { reg: `$${destination.name}` });
    else if (access?.family === 'generic' && access.kind !== 'atomic') this.visitAccess(instruction, access);
    else if (result && /^(G_)?IMPLICIT_DEF$/.test(opcode.name))
      this.define(result, this.list.add('undef', [ofWidth(result.bits)], []));
    else if (result && opcode.name === 'G_FREEZE') this.define(result, this.operand(instruction, 1));
    else if (result && opcode.name === 'G_ASSERT_ZEXT' && operands[2]?.kind === 'immediate')
      this.define(
        result,
        this.list.add('AssertZext', [ofWidth(result.bits)], [this.operand(instruction, 1, ofWidth(result.bits))], {
          from: `i${operands[2].value}`,
        }),
      );
    else if (result && intrinsic === 'llvm.amdgcn.readfirstlane')
      this.define(
        result,
        this.list.add(intrinsic, [ofWidth(result.bits)], [this.operand(instruction, 2, ofWidth(result.bits))]),
      );
    else if (!isReplaceable(instruction) && !/^(SI_RETURN|S_ENDPGM)/.test(opcode.name)) this.refuse(instruction);
    else
      for (const position of opcode.isGeneric ? [0, 1] : []) {
        const [value, expression] = [instruction.result(position), this.viewer.view(instruction, position)];
        if (value && expression) this.define(value, this.expressions.write(expression));
      }
  }

  private visitAccess(instruction: Instruction, { kind, bytes, extension, at }: Access): void {
    const described = memoryToJson(instruction.memory);
    if (typeof described === 'string' || described.orderings) this.refuse(instruction, 'this memory operand');
    const data = (instruction.register(0) ?? this.refuse(instruction)).value;
    const position = at.base;
    const address = this.operand(instruction, position, integer(instruction.register(position)?.bits ?? 0));
    const isNarrow = 8 * bytes < data.bits;
    const memory: NonNullable<NodeJson['memory']> = {
      addressSpace: described.addressSpace ?? 0,
      align: described.align ?? 2 ** Math.ceil(Math.log2(bytes)),
      ...(isNarrow && { type: `i${8 * bytes}` }),
      ...(isNarrow &&
        kind === 'load' && { extension: ({ zero: 'zext', sign: 'sext', none: 'anyext' } as const)[extension] }),
      ...(described.flags?.includes('volatile') && { volatile: true }),
      ...(described.flags?.includes('invariant') && { invariant: true }),
    };
    if (kind === 'store') {
      this.effect('store', [this.operand(instruction, 0, isNarrow ? integer(data.bits) : undefined), address], {
        memory,
      });
      return;
    }
    const types = [isNarrow ? integer(data.bits) : this.typeFor(data), CHAIN];
    const load = memory.volatile
      ? this.effect('load', [address], { memory }, types)
      : this.list.add('load', types, [this.chain, address], { memory });
    if (!memory.volatile) this.loads.push(this.list.later(load, CHAIN));
    this.define(data, load);
  }

  private writeSlice({ value, offset, bits }: Slice): Written {
    const { list } = this;
    const whole = this.values.get(value);
    if (!whole) return this.writeTuple(value, offset, bits);
    const wholeBits = totalBits(whole.type);
    if (wholeBits === bits) return whole;
    // The scalar bank keeps booleans in 32 bits.
    if (wholeBits === 1) return list.add('zero_extend', [integer(bits)], [whole]);
    if (offset === 0 && wholeBits <= 64)
      return list.add('truncate', [integer(bits)], [list.cast(whole, integer(wholeBits))]);
    if (bits === 1 || wholeBits % bits !== 0 || offset % bits !== 0) return this.writeParts(value, offset, bits);
    if (2 * bits === wholeBits && whole.type.lanes === 1)
      return list.add('extract_element', [integer(bits)], [list.cast(whole, integer(wholeBits)), list.index(1)]);
    const vector = whole.type.bits === bits ? whole : list.cast(whole, { kind: 'i', bits, lanes: wholeBits / bits });
    return list.add('extract_vector_elt', [{ ...vector.type, lanes: 1 }], [vector, list.index(offset / bits)]);
  }

  /** A value that merges or widens others, which the view of its user could not see through. */
  private writeTuple(value: Value, offset: number, bits: number): Written {
    const definition = value.definition as Instruction;
    if (definition.opcode.name === 'G_ANYEXT' && offset === 0)
      return this.list.add(
        'any_extend',
        [integer(bits)],
        [this.operand(definition, 1, integer(definition.register(1)?.bits ?? 0))],
      );
    if (definition.opcode.name === 'COPY' && offset === 0 && bits === value.bits) return this.operand(definition, 1);
    return /MERGE|BUILD_VECTOR|CONCAT/.test(definition.opcode.name) && bits > 16
      ? this.writeParts(value, offset, bits)
      : this.refuse(definition);
  }

  private writeParts(value: Value, offset: number, bits: number): Written {
    const partBits = bits > 32 ? 32 : 16;
    if (bits < 32) return this.refuse(value.definition as Instruction);
    const parts = Array.from({ length: bits / partBits }, (_, index) =>
      this.expressions.write(resolve(value, offset + index * partBits, partBits, this.viewer), integer(partBits)),
    );
    const [first, second] = parts as [Written, Written];
    const isExtension = bits === 64 && second.reference === this.list.index(0).reference;
    if (isExtension) return this.list.add('zero_extend', [integer(bits)], [first]);
    return this.list.add(parts.length === 2 ? 'build_pair' : 'BUILD_VECTOR', [ofWidth(bits)], parts);
  }
}

export function writeDag(dag: Omit<DagFunction, 'diagnostics'>, placeOf: (origin: number) => Place): DagJson {
  const { fn, callingConvention } = dag;
  const { ieee, dx10Clamp, f32Denormals, otherDenormals } = fn.traits.mode;
  const mode = { ieee, dx10Clamp, f32Denormals: f32Denormals.output, f16f64Denormals: otherDenormals.output };
  return { version: 1, name: fn.name, callingConvention, mode, ...new DagWriter(dag, placeOf).write() };
}

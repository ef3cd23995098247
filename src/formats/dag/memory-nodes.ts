/** Loads and stores. */
import type { Leaf } from '../../core/analysis/resolve.js';
import type { Value } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { ADDRESS_SPACES } from '../../core/isa/memory.js';
import * as i from '../../core/semantics/integer.js';
import { type Expression, slice } from '../../core/semantics/operation.js';
import { newGeneric } from '../../opt/select/generic-values.js';
import { memoryToText } from '../mir-json/memory-operands.js';
import { type Builder, type DagValue, wordsType } from './builder.js';
import type { Graph, GraphNode } from './graph.js';
import { resize } from './node-table.js';
import { parseType, totalBits, typeName, type ValueType } from './types.js';

const POINTER_BITS = new Map<number, number>([
  [ADDRESS_SPACES.flat, 64],
  [ADDRESS_SPACES.global, 64],
  [ADDRESS_SPACES.constant, 64],
  [ADDRESS_SPACES.lds, 32],
]);

export class MemoryNode {
  /** The size in memory, and the size of the pieces that the alignment allows. */
  private readonly bytes: number;
  private readonly pieceBytes: number;
  private readonly align: number;
  private readonly memory: NonNullable<GraphNode['json']['memory']>;

  constructor(
    node: GraphNode,
    private readonly type: ValueType,
    private readonly address: DagValue,
    private readonly builder: Builder,
    graph: Graph,
  ) {
    const { memory } = node.json;
    if (!memory) throw graph.error(node, 'needs "memory" with an addressSpace');
    const pointerBits = POINTER_BITS.get(memory.addressSpace);
    if (!pointerBits || (node.op === 'store' && memory.addressSpace === ADDRESS_SPACES.constant))
      throw graph.error(
        node,
        `cannot access address space ${memory.addressSpace}`,
        '/memory/addressSpace',
        'unsupported-node',
      );
    if (typeName(address.type) !== `i${pointerBits}`)
      throw graph.error(
        node,
        `needs an i${pointerBits} address in this address space, not ${typeName(address.type)}`,
        '/operands',
      );
    const stored = memory.type ? parseType(memory.type) : type;
    const isNarrowInteger =
      stored?.kind === 'i' && type.kind === 'i' && type.lanes === 1 && [1, 8, 16, 32].includes(totalBits(stored));
    if (
      !stored ||
      type.kind === 'chain' ||
      (type.bits === 1 && type.lanes > 1) ||
      (totalBits(stored) !== totalBits(type) && !(isNarrowInteger && stored.bits < type.bits))
    )
      throw graph.error(
        node,
        `cannot move ${typeName(type)} through ${memory.type ?? 'that type'} in memory`,
        '/memory',
        'unsupported-node',
      );
    this.memory = memory;
    this.bytes = Math.ceil(totalBits(stored) / 8);
    this.align = memory.align ?? Math.ceil(stored.bits / 8);
    if (this.align & (this.align - 1) || this.align > 2 ** 30)
      throw graph.error(node, 'needs an alignment that is a power of two', '/memory/align');
    this.pieceBytes = this.align < Math.min(this.bytes, 4) ? this.align : this.bytes;
  }

  private emit(opcode: string, offset: number, data: Value): void {
    const { builder, memory, pieceBytes } = this;
    const start = this.address.elements[0] as Leaf;
    const pointer = use(builder.register(offset ? i.add(start, offset) : start, `p${memory.addressSpace}`));
    const isStore = opcode === 'G_STORE';
    builder.plan.emit(opcode, isStore ? [] : [data], isStore ? [use(data), pointer] : [pointer]).memory = memoryToText({
      flags: [...(memory.volatile ? ['volatile'] : []), ...(memory.invariant ? ['invariant'] : [])],
      access: isStore ? 'store' : 'load',
      type: pieceBytes < 4 ? `s${8 * pieceBytes}` : data.type,
      align: pieceBytes < this.bytes ? pieceBytes : this.align,
      ...(memory.addressSpace !== ADDRESS_SPACES.flat && { addressSpace: memory.addressSpace }),
    });
  }

  load(): DagValue {
    const { builder, bytes, pieceBytes, type, memory } = this;
    // What a flat pointer reaches may be each lane's own scratch memory.
    const bank = memory.addressSpace === ADDRESS_SPACES.flat ? 'vgpr' : builder.bankOf(...this.address.elements);
    const isSigned = memory.extension === 'sext';
    let words: Expression[] = [];
    for (let offset = 0; offset < bytes; offset += pieceBytes) {
      const piece = newGeneric(bank, wordsType(Math.ceil(pieceBytes / 4)));
      this.emit(
        pieceBytes >= 4 ? 'G_LOAD' : isSigned && offset + pieceBytes === bytes ? 'G_SEXTLOAD' : 'G_ZEXTLOAD',
        offset,
        piece,
      );
      if (pieceBytes >= 4) words = builder.unmerge(piece);
      else if (offset % 4 === 0) words.push(slice(piece, 0, 32));
      else words.push(i.or(i.shl(slice(piece, 0, 32), 8 * (offset % 4)), words.pop() as Expression));
    }
    if (type.bits > 1 && totalBits(type) === 8 * bytes) return builder.fromWords(words, type);
    const word = builder.hold(words[0] as Expression);
    const value = isSigned && memory.type === 'i1' ? i.sbfe(word, 0, 1) : word;
    return { type, elements: [builder.hold(resize(value, type.bits, isSigned ? 'sign' : 'zero'))] };
  }

  store(value: DagValue): void {
    const { builder, bytes, pieceBytes, type } = this;
    const element = value.elements[0] as Leaf;
    const words =
      type.bits === 1 || this.memory.type === 'i1'
        ? [resize(resize(element, 1), 32)]
        : builder.toWords(value).slice(0, Math.ceil(bytes / 4));
    if (pieceBytes === bytes) this.emit('G_STORE', 0, builder.merge(words));
    else
      for (let offset = 0; offset < bytes; offset += pieceBytes) {
        const word = words[offset >> 2] as Expression;
        this.emit('G_STORE', offset, builder.merge([offset % 4 ? i.lshr(word, 8 * (offset % 4)) : word]));
      }
  }
}

/** CopyFromReg and CopyToReg: the DAG's inputs and results. */
import type { Leaf } from '../../core/analysis/resolve.js';
import { intrinsic, physical } from '../../core/ir/fixed-operands.js';
import { DEF } from '../../core/ir/flags.js';
import type { Value } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { slice } from '../../core/semantics/operation.js';
import { newGeneric } from '../../opt/select/generic-values.js';
import { type Diagnostic, quote } from '../../support/errors.js';
import { type Builder, type DagValue, isDivergent } from './builder.js';
import type { Graph, GraphNode } from './graph.js';
import { resize } from './node-table.js';
import { integer, totalBits, typeName, type ValueType } from './types.js';

const BALLOT = intrinsic('ballot');
const INVERSE_BALLOT = intrinsic('inverse.ballot');

type File = 'sgpr' | 'vgpr';

const FILE_SIZES = { sgpr: 96, vgpr: 256 };

export class Registers {
  readonly diagnostics: Diagnostic[] = [];
  private readonly inputs = new Map<string, Leaf>();
  private readonly outputs = new Map<string, Value>();
  private readonly written = new Map<string, DagValue>();
  /** The physical registers given to each virtual one, by direction. */
  private readonly assigned = new Map<string, string[]>();
  private readonly nextFree = { in: { sgpr: 0, vgpr: 0 }, out: { sgpr: 0, vgpr: 0 } };

  constructor(
    private readonly builder: Builder,
    private readonly graph: Graph,
  ) {
    for (const { op, json } of graph.order)
      for (const [, file, number] of json.reg?.matchAll(/([sv]gpr)(\d{1,3})/gi) ?? []) {
        const free = this.nextFree[op === 'copyfromreg' ? 'in' : 'out'];
        const key = file?.toLowerCase() as File;
        free[key] = Math.max(free[key], Number(number) + 1);
      }
  }

  /** A divergent boolean in SGPRs is a lane mask. Any other boolean is the lowest bit of one register. */
  private namesFor(
    node: GraphNode,
    type: ValueType,
    direction: 'in' | 'out',
    isDivergent: boolean,
  ): { names: string[]; isMask: boolean } {
    const { graph, builder } = this;
    const register = node.json.reg?.toLowerCase() ?? '%result';
    const isVirtual = /^%\w+$/.test(register);
    const isMask = type.bits === 1 && isDivergent && !register.startsWith('$vgpr');
    const count = isMask ? builder.fn.target.waveSize / 32 : Math.ceil(totalBits(type) / 32);
    if (type.kind === 'chain' || (type.bits === 1 && type.lanes > 1))
      throw graph.error(node, `cannot hold ${typeName(type)} in a register`, '/types');
    const [, named, first] = /^\$([sv]gpr)(\d{1,3})(?:_\1\d+)*$/.exec(register) ?? [];
    if (!isVirtual && !named)
      throw graph.error(node, `needs a register such as $vgpr0 or %3 in "reg", not ${quote(register)}`, '/reg');
    const earlier = this.assigned.get(`${direction} ${register}`);
    if (earlier?.length === count) return { names: earlier, isMask };
    const file = (named ?? (isDivergent && !isMask ? 'vgpr' : 'sgpr')) as File;
    const free = this.nextFree[direction];
    const start = named ? Number(first) : count > 1 ? free[file] + (free[file] % 2) : free[file];
    const names = Array.from({ length: count }, (_, index) => `${file}${start + index}`);
    if (start + count > FILE_SIZES[file])
      throw graph.error(
        node,
        `needs more than the ${FILE_SIZES[file]} ${file.toUpperCase()}s that can carry values`,
        '/reg',
      );
    if (named && register !== `$${names.join('_')}`)
      throw graph.error(node, `holds ${typeName(type)}, so its register must be $${names.join('_')}`, '/reg');
    if (named) return { names, isMask };
    free[file] = start + count;
    this.assigned.set(`${direction} ${register}`, names);
    const message = `The ${direction === 'in' ? 'input' : 'result'} ${register} is in $${names.join('_')}.`;
    this.diagnostics.push({
      severity: 'note',
      code: 'register-assigned',
      message,
      ...graph.located.placeOf(node.index),
    });
    return { names, isMask };
  }

  private input(name: string): Leaf {
    let leaf = this.inputs.get(name);
    if (!leaf) {
      leaf = slice(this.builder.input(physical(name)), 0, 32);
      this.inputs.set(name, leaf);
    }
    return leaf;
  }

  /** `followsWrite` says that the node's chain has passed a CopyToReg. */
  read(node: GraphNode, followsWrite: boolean): DagValue {
    const { builder } = this;
    const type = node.types[0] as ValueType;
    const written = followsWrite ? this.written.get(node.json.reg ?? '') : undefined;
    if (written && typeName(written.type) === typeName(type)) return written;
    const { names, isMask } = this.namesFor(node, type, 'in', builder.isForcedDivergent);
    const words = names.map((name) => this.input(name));
    if (isMask) {
      builder.isForcedDivergent = false;
      const [mask, bits] = [newGeneric('vcc', 's1'), 32 * words.length];
      const whole = builder.register(builder.fromWords(words, integer(bits)).elements[0] as Leaf, `s${bits}`);
      builder.plan.emit('G_INTRINSIC_CONVERGENT', [mask], [INVERSE_BALLOT, use(whole)]);
      return { type, elements: [slice(mask, 0, 1)] };
    }
    const placed = words.map((word) => slice(builder.register(word, 's32'), 0, 32));
    return type.bits === 1
      ? { type, elements: [builder.hold(resize(placed[0] as Leaf, 1))] }
      : builder.fromWords(placed, type);
  }

  write(node: GraphNode, value: DagValue): void {
    const { builder } = this;
    const { type, elements } = value;
    const differs = elements.some(isDivergent);
    const { names, isMask } = this.namesFor(node, type, 'out', differs || builder.isForcedDivergent);
    const isScalar = names[0]?.startsWith('s');
    if (differs && isScalar && !isMask)
      throw this.graph.error(
        node,
        'puts a divergent value in an SGPR; use a VGPR, or llvm.amdgcn.readfirstlane',
        '/reg',
      );
    builder.isForcedDivergent = false;
    let words: Leaf[];
    if (isMask) {
      const mask = newGeneric('sgpr', `s${32 * names.length}`);
      builder.plan.emit(
        'G_INTRINSIC_CONVERGENT',
        [mask],
        [BALLOT, use(builder.register(elements[0] as Leaf, 's1', 'vcc'))],
      );
      words = builder.unmerge(mask);
    } else words = type.bits === 1 ? [builder.hold(resize(elements[0] as Leaf, 32))] : builder.toWords(value);
    for (const [index, name] of names.entries()) this.outputs.set(name, builder.register(words[index] as Leaf, 's32'));
    this.written.set(node.json.reg ?? '', value);
  }

  /** Copies the results into their registers, all at the end, and returns those registers. */
  finish(): string[] {
    for (const [name, value] of this.outputs) this.builder.plan.emit('COPY', [physical(name, DEF)], [use(value)]);
    return [...this.outputs.keys()];
  }
}

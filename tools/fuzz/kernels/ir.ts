/**
 * Writes one kernel as LLVM IR, for the GPU or for the host, from expressions such as `(add (shl a 2) b)`.
 *
 * An operator is an LLVM instruction, with dots for spaces (`icmp.ult`, `add.nuw`, `zext.i32`), or `@` and an
 * intrinsic. A result has the type of the first operand, unless `>type` follows the intrinsic. A number takes the type
 * of the first named operand, unless `:type` follows it. `asm.MNEMONIC` is inline assembly.
 */
import { fromNumber, toNumber } from '../../../dist/core/semantics/ieee.js';

/** Work-items in a launch. */
export const ITEMS = 64;
export const SLOT_BYTES = 8 * ITEMS;

/** `i32`, `f16`, `v2i16` and so on. */
export type Type = string;

export interface Value {
  readonly type: Type;
  readonly name: string;
}

export function shapeOf(type: Type): { count: number; element: Type; bits: number; isFloat: boolean } {
  const [, count = 1, element = '', bits] = /^(?:v(\d+))?((?:i|b?f)(\d+))$/.exec(type) ?? [];
  return { count: Number(count), element, bits: Number(bits), isFloat: element.includes('f') };
}

export function spelled(type: Type): string {
  const { count, element } = shapeOf(type);
  const scalar = { bf16: 'bfloat', f16: 'half', f32: 'float', f64: 'double' }[element] ?? element;
  return count > 1 ? `<${count} x ${scalar}>` : scalar;
}

export const typed = ({ type, name }: Value): string => `${spelled(type)} ${name}`;

export function literal(text: string, type: Type): Value {
  const { count, element, bits, isFloat } = shapeOf(type);
  if (count > 1) return { type, name: `splat (${typed(literal(text, element))})` };
  if (!isFloat) return { type, name: String(BigInt.asIntN(bits, BigInt(text))) };
  const nearest = toNumber(fromNumber(Number(text), bits), bits);
  return { type, name: `0x${fromNumber(nearest, 64).toString(16).padStart(16, '0')}` };
}

type Tree = string | Tree[];

function parse(text: string): Tree {
  const open: Tree[][] = [[]];
  for (const token of text.match(/[()]|[^\s()]+/g) ?? []) {
    if (token === '(') open.push([]);
    else {
      const item = token === ')' ? (open.pop() as Tree) : token;
      open.at(-1)?.push(item);
    }
  }
  return open[0]?.[0] as Tree;
}

const isNumber = (tree: Tree): tree is string => typeof tree === 'string' && /^-?(\d[^:]*|Infinity|NaN)$/.test(tree);

export type Side = 'gpu' | 'host';

export interface Kernel {
  readonly name: string;
  readonly text: string;
  /** The type in each slot of the output. */
  readonly slots: readonly Type[];
  /** How many values pass between work-items. */
  readonly exchanges: number;
}

export class KernelWriter {
  readonly id: Value = { type: 'i32', name: '%id' };
  label = 'start';
  /** Where new lines go: the body, or the entry block, which comes before everything. */
  lines: string[] = [];
  private readonly entry: string[] = [];
  private readonly globals: string[] = [];
  private readonly slots: Type[] = [];
  private exchanges = 0;
  private count = 0;

  constructor(
    readonly name: string,
    readonly side: Side,
  ) {}

  fresh(prefix: string): string {
    return `${prefix}${this.count++}`;
  }

  emit(type: Type, text: string): Value {
    const name = this.fresh('%v');
    this.lines.push(`${name} = ${text}`);
    return { type, name };
  }

  begin(label: string): void {
    this.lines.push(`${label}:`);
    this.label = label;
  }

  atEntry<Result>(write: () => Result): Result {
    const body = this.lines;
    this.lines = this.entry;
    const result = write();
    this.lines = body;
    return result;
  }

  /** The pointer to an element, with its type. `base` has its type too. */
  element(base: string, type: Type, index: Value): string {
    const { name } = this.emit('', `getelementptr inbounds ${spelled(type)}, ${base}, ${typed(index)}`);
    return `${base.slice(0, base.lastIndexOf(' '))} ${name}`;
  }

  load(type: Type, pointer: string, flag = ''): Value {
    return this.emit(type, `load ${flag} ${spelled(type)}, ${pointer}`);
  }

  store(value: Value, pointer: string, flag = ''): void {
    this.lines.push(`store ${flag} ${typed(value)}, ${pointer}`);
  }

  newSlot(type: Type): string {
    return this.element('ptr addrspace(1) %out', 'i8', literal(`${SLOT_BYTES * (this.slots.push(type) - 1)}`, 'i64'));
  }

  output(value: Value): void {
    const stored = value.type === 'i1' ? this.compute('(zext.i8 a)', () => value) : value;
    this.store(stored, this.element(this.newSlot(stored.type), stored.type, this.id));
  }

  newLds(type: Type, length: number): string {
    const name = this.fresh(`@${this.name}.lds`);
    this.globals.push(`${name} = internal addrspace(3) global [${length} x ${spelled(type)}] undef, align 16`);
    return `ptr addrspace(3) ${name}`;
  }

  /**
   * What another work-item has for `value`, or 0 if it does not come here. The host runs the items one after
   * another, once more for each exchange, so that the last round finds every value in place.
   */
  private exchange(value: Value, item: Value): Value {
    const shared = this.newLds(value.type, ITEMS);
    this.exchanges++;
    if (this.side === 'host')
      this.atEntry(() => this.store(literal('0', value.type), this.element(shared, value.type, this.id)));
    this.store(value, this.element(shared, value.type, this.id));
    const fence = (order: string): string => `fence syncscope("workgroup") ${order}`;
    if (this.side === 'gpu') this.lines.push(fence('release'), 'call void @llvm.amdgcn.s.barrier()', fence('acquire'));
    return this.load(value.type, this.element(shared, value.type, item));
  }

  /** The input's word at `start + index`. The GPU reads it through a buffer descriptor for what lies from `start` on. */
  private loadFromWindow(start: Value, index: Value, format: Value): Value {
    const base = this.element('ptr addrspace(1) %in', 'i32', start);
    if (this.side === 'host') return this.load('i32', this.element(base, 'i32', index));
    const offset = this.emit('i32', `shl ${typed(index)}, 2`);
    const { name } = this.emit(
      '',
      `call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(${base}, i16 0, i64 4096, ${typed(format)})`,
    );
    const sources = `ptr addrspace(8) ${name}, ${typed(offset)}, i32 0, i32 0`;
    return this.emit('i32', `call i32 @llvm.amdgcn.raw.ptr.buffer.load(${sources})`);
  }

  /** Equal parts of the expression are computed once. */
  compute(expression: string, lookUp: (name: string) => Value): Value {
    const known = new Map<string, Value>();
    const visit = (tree: Tree): Value => {
      const key = JSON.stringify(tree);
      const value = known.get(key) ?? (typeof tree === 'string' ? leaf(tree) : apply(tree));
      known.set(key, value);
      return value;
    };
    const leaf = (word: string): Value => {
      const [text = '', type = 'i32'] = word.split(':');
      return isNumber(text) ? literal(text, type) : word === 'id' ? this.id : lookUp(word);
    };
    const apply = ([operator, ...operands]: Tree[]): Value => {
      const named = operands.map((each) => (isNumber(each) ? undefined : visit(each)));
      const type = named.slice(operator === 'select' ? 1 : 0).find(Boolean)?.type ?? 'i32';
      const args = named.map((each, index) => each ?? literal(operands[index] as string, type));
      return this.instruction(operator as string, args as [Value, Value, Value]);
    };
    return visit(parse(expression));
  }

  private instruction(operator: string, args: [Value, Value, Value]): Value {
    const [a, b, c] = args;
    const words = operator.split('.');
    const [opcode, last = ''] = [words[0], words.at(-1)];
    const list = args.map(typed).join(', ');
    if (operator.startsWith('@')) {
      const [name, type = a.type] = operator.slice(1).split('>');
      return this.emit(type, `call ${spelled(type)} @llvm.${name}(${list})`);
    }
    const { count, element } = shapeOf(a.type);
    switch (opcode) {
      case 'at':
        return this.exchange(a, b);
      case 'asm': {
        const places = args.map((_, index) => `, $${index + 1}`).join('');
        return this.emit(
          a.type,
          `call ${spelled(a.type)} asm "${last} $0${places}", "=v${',v'.repeat(args.length)}"(${list})`,
        );
      }
      case 'window':
        return this.loadFromWindow(a, b, c);
      case 'select':
        return this.emit(b.type, `select ${list}`);
      case 'extract':
        return this.emit(element, `extractelement ${typed(a)}, i32 ${last}`);
      case 'exponent': {
        const parts = `{${spelled(a.type)}, i32}`;
        return this.emit('i32', `extractvalue ${parts} ${this.emit('', `call ${parts} @llvm.frexp(${list})`).name}, 1`);
      }
      case 'vector':
        return args.reduce(
          (whole, each, index) => this.emit(whole.type, `insertelement ${typed(whole)}, ${typed(each)}, i32 ${index}`),
          { type: `v${args.length}${a.type}`, name: 'poison' },
        );
      case 'shuffle':
        return this.emit(a.type, `shufflevector ${list}, <${count} x i32> <i32 ${words.slice(1).join(', i32 ')}>`);
      case 'icmp':
      case 'fcmp':
        return this.emit(count > 1 ? `v${count}i1` : 'i1', `${words.join(' ')} ${typed(a)}, ${b.name}`);
    }
    if (c) throw new Error(`${operator} has too many operands`);
    if (shapeOf(last).element) return this.emit(last, `${words.slice(0, -1).join(' ')} ${list} to ${spelled(last)}`);
    return this.emit(a.type, `${words.join(' ')} ${typed(a)}${b ? `, ${b.name}` : ''}`);
  }

  /** With `workgroup` as the source of ids, each item is a workgroup of its own, and every value is uniform. */
  finish(idSource: 'workitem' | 'workgroup' = 'workitem'): Kernel {
    const { name, slots, exchanges, side } = this;
    const parameters = 'ptr addrspace(1) noalias readonly %in, ptr addrspace(1) noalias %out';
    const header =
      side === 'gpu'
        ? `define amdgpu_kernel void @${name}(${parameters}) "amdgpu-flat-work-group-size"="1,${ITEMS}" {
%id = call i32 @llvm.amdgcn.${idSource}.id.x()`
        : `define void @${name}(${parameters}, i32 %id) {`;
    const text = [
      ...this.globals,
      header,
      ...this.entry,
      'br label %start\nstart:',
      ...this.lines,
      'ret void\n}\n',
    ].join('\n');
    return { name, slots, exchanges, text: side === 'gpu' ? text : text.replace(/,? addrspace\(\d\)/g, '') };
  }
}

/** Reads the text that LLVM's SelectionDAG dump prints, and that of its "Cannot select" error. */

import { INSTRUCTION_FLAGS, type InstructionFlag } from '../../core/ir/flags.js';
import { fromNumber, toNumber } from '../../core/semantics/ieee.js';
import { type Diagnostic, InputError, quote } from '../../support/errors.js';
import { readGlobalReference } from '../dag/globals.js';
import type { LocatedDag } from '../dag/graph.js';
import type { NodeJson } from '../dag/schema.js';
import { splitList } from '../mir-json/lists.js';
import { memoryToJson } from '../mir-json/memory-operands.js';
import type { Source } from '../source.js';

const ID = String.raw`(?:t\d+|0x[\da-fA-F]+)`;
const NODE_LINE = new RegExp(String.raw`^(${ID}): ([\w,]+) = ((?:\w+::)?[\w.]+)(.*)$`);
const REFERENCE = new RegExp(String.raw`^${ID}(?::\d+)?$`);
const INLINE_NODE = /^((?:\w+::)?[\w.]+):([a-zA-Z]\w*(?:,\w+)*)(.*)$/;
const TITLE = /^([\w -]+) selection DAG: %bb\.\d+ '([^:]*):/;
const CANNOT_SELECT = /^(?:.{0,80}: )?Cannot select: /;
const VERBOSE = /^ (?:\[(?:ORD|ID|TF)=-?\d+\]|# D:([01])|\[NoOfDbgValues=\d+\]|DbgVal\([^)]*\)\S*)/;
const LOCATION = /^\S+:\d+(?::\d+)?(?: @\[.*)?$/;
const LONGEST_LINE = 1 << 20;

interface Dump {
  name: string;
  isSelected: boolean;
  /** A "Cannot select" error prints the root first, and leaves chains out. */
  isError: boolean;
  lines: { text: string; offset: number }[];
}

function splitDumps(source: Source): Dump[] {
  const dumps: Dump[] = [];
  let title: RegExpExecArray | null = null;
  const begin = (isError: boolean): void => {
    dumps.push({ name: title?.[2] ?? 'dag', isSelected: title?.[1] === 'Selected', isError, lines: [] });
    title = null;
  };
  for (let start = 0; start < source.text.length; start = source.nextLine(start)) {
    const line = source.restOfLine(start);
    const text = line.trimStart().replace(CANNOT_SELECT, '');
    const current = dumps.at(-1);
    if (text.length < line.trimStart().length) begin(true);
    if (TITLE.test(text)) title = TITLE.exec(text);
    else if (/^SelectionDAG has \d+ nodes:/.test(text)) begin(false);
    else if (current && text.startsWith('In function: ')) current.name = text.slice('In function: '.length);
    else if (/^(t\d+|0x[\da-fA-F]+):/.test(text)) {
      if (dumps.length === 0) begin(false);
      dumps.at(-1)?.lines.push({ text, offset: start + line.length - text.length });
    }
  }
  return dumps.filter(({ lines }) => lines.length > 0);
}

/** The dump rounds to 7 digits. A round figure that the type holds exactly is taken at its word. */
function mayHaveLostBits(text: string, bits: number): boolean {
  const value = Number(text);
  if (!Number.isFinite(value) || value === 0) return /nan/i.test(text);
  const nearest = BigInt(fromNumber(value, bits));
  const printed = (pattern: bigint): string => toNumber(bits === 64 ? pattern : Number(pattern), bits).toExponential(6);
  const isExact = Math.fround(value) === value && /0e/.test(text);
  return !isExact && [nearest - 1n, nearest + 1n].some((neighbour) => printed(neighbour) === value.toExponential(6));
}

class DumpReader {
  readonly nodes: NodeJson[] = [];
  readonly offsets: number[] = [];
  readonly diagnostics: Diagnostic[] = [];
  private readonly ids = new Set<string>();
  private offset = 0;

  constructor(private readonly source: Source) {}

  private fail(message: string): InputError {
    return this.source.error('invalid-dag', message, this.offset);
  }

  private add(node: NodeJson): string {
    this.nodes.push(node);
    this.offsets.push(this.offset);
    this.ids.add(node.id);
    return node.id;
  }

  readLine(text: string, offset: number, isError: boolean): string {
    this.offset = offset;
    if (text.length > LONGEST_LINE) throw this.source.error('too-large', 'This line is longer than 1 MiB.', offset);
    const [, id, types = '', op = '', rest = ''] = NODE_LINE.exec(text.replace(/ ; 0x\w+$/, '')) ?? [];
    if (!id) throw this.fail(`Expected a node such as "t5: i32 = add t1, t2", found ${quote(text)}.`);
    if (isError && this.ids.has(id)) return id;
    const node: NodeJson = { id, op, types: types.split(',') };
    const items = this.split(this.readDetails(node, rest).trim());
    const end = items.findIndex(
      (item) => LOCATION.test(item) && !REFERENCE.test(item) && !/^\w+:(ch|[vif]\d)/.test(item),
    );
    node.operands = items
      .slice(0, end < 0 ? undefined : end)
      .filter(Boolean)
      .map((item) => this.readOperand(item));
    return this.add(node);
  }

  /** An error message leaves out the nodes that chains come from. */
  supplyChains(): void {
    for (const { op, operands: [chain = ''] = [] } of [...this.nodes]) {
      const id = chain.replace(/:\d+$/, '');
      if (/^(CopyFromReg|CopyToReg|load|store)$/.test(op) && !this.ids.has(id))
        this.add({ id, op: 'EntryToken', types: ['ch', 'ch', 'ch'] });
    }
  }

  private split(text: string): string[] {
    try {
      return splitList(text);
    } catch (error) {
      throw error instanceof InputError ? this.fail(error.message) : error;
    }
  }

  private readOperand(text: string): string {
    if (REFERENCE.test(text)) return text;
    const [, op, types = '', rest = ''] = INLINE_NODE.exec(text) ?? [];
    if (!op) throw this.fail(`Expected an operand such as "t3" or "Constant:i32<1>", found ${quote(text)}.`);
    const node: NodeJson = { id: `${op}#${this.nodes.length}`, op, types: types.split(',') };
    this.readDetails(node, rest);
    return this.add(node);
  }

  /** Reads what stands between a node's name and its operands, and returns the rest. */
  private readDetails(node: NodeJson, text: string): string {
    let rest = text;
    const take = (pattern: RegExp): RegExpExecArray | null => {
      const found = pattern.exec(rest);
      if (found) rest = rest.slice(found[0].length);
      return found;
    };
    for (
      let word = /^ ([a-z]+)\b(?!:)/.exec(rest)?.[1];
      INSTRUCTION_FLAGS.includes(word as InstructionFlag);
      word = /^ ([a-z]+)\b(?!:)/.exec(rest)?.[1]
    ) {
      node.flags = [...new Set([...(node.flags ?? []), word as InstructionFlag])];
      take(/^ [a-z]+/);
    }
    const detail = take(/^<(\(.*\)(?:, \w+ (?:from|to) \w+)?|[^>]*)>/)?.[1];
    if (detail !== undefined) this.readAngled(node, detail);
    if (node.op === 'Register') node.reg = take(/^ ([%$]\w+)/)?.[1];
    if (node.op === 'ValueType') node.from = take(/^:(\w+)/)?.[1];
    const offset = /Address$/.test(node.op) ? take(/^ (?:\+ )?(-?\d{1,9})/)?.[1] : undefined;
    if (Number(offset)) node.offset = Number(offset);
    take(/^'[^']*'|^\[\d+ -> \d+\]/);
    for (let note = take(VERBOSE); note; note = take(VERBOSE)) if (note[1] === '1') node.divergent = true;
    return rest;
  }

  private readAngled(node: NodeJson, detail: string): void {
    if (node.op.endsWith('Constant')) node.value = detail;
    else if (node.op === 'GlobalAddress') node.symbol = readGlobalReference(detail)?.symbol;
    else if (node.op.endsWith('ConstantFP')) {
      const pattern = /^APFloat\((\d+)\)$/.exec(detail)?.[1];
      if (pattern) node.bits = pattern;
      else node.value = detail;
      if (pattern || !mayHaveLostBits(detail, node.types[0] === 'f64' ? 64 : 32)) return;
      const message = `The dump rounds floats to 7 digits, so ${quote(detail)} may not be the constant that LLVM had. DAG JSON can give its bits.`;
      this.diagnostics.push({
        severity: 'warning',
        code: 'rounded-constant',
        message,
        ...this.source.placeOf(this.offset),
      });
    } else if (node.op === 'load' || node.op === 'store') {
      const [operand = '', narrowing = ''] = this.split(detail);
      const memory = operand.startsWith('(') ? memoryToJson(operand) : '';
      if (typeof memory === 'string' || memory.orderings)
        throw this.source.error(
          'unsupported-node',
          `The memory operand ${quote(operand)} is atomic or not understood.`,
          this.offset,
        );
      const [, extension, type] = /^(\w+) (?:from|to) (\w+)$/.exec(narrowing) ?? [];
      const size = /^(?:<(\d+) x )?s(\d+)/.exec(memory.type);
      node.memory = {
        addressSpace: memory.addressSpace ?? 0,
        align:
          memory.align ??
          (size ? 2 ** Math.ceil(Math.log2(Math.ceil((Number(size[1] ?? 1) * Number(size[2])) / 8))) : undefined),
        type,
        extension: (['zext', 'sext', 'anyext'] as const).find((each) => each === extension),
        volatile: memory.flags?.includes('volatile'),
        invariant: memory.flags?.includes('invariant'),
      };
    }
  }
}

export function readDagText(source: Source): LocatedDag & { diagnostics: Diagnostic[] } {
  const dumps = splitDumps(source);
  const dump = dumps.findLast(({ isSelected }) => !isSelected) ?? dumps[0];
  if (!dump)
    throw source.error(
      'invalid-dag',
      'The text holds no SelectionDAG dump: no line reads like "t5: i32 = add t1, t2".',
      0,
    );
  const reader = new DumpReader(source);
  const ids = dump.lines.map(({ text, offset }) => reader.readLine(text, offset, dump.isError));
  if (dump.isError) reader.supplyChains();
  const { nodes, offsets, diagnostics } = reader;
  const rootLine = dump.isError ? 0 : ids.length - 1;
  const placeOf = (index: number) => source.placeOf(offsets[index] ?? dump.lines[rootLine]?.offset ?? 0);
  if (dumps.length > 1) {
    const message = `The text holds ${dumps.length} dumps. Only the last one before selection is read.`;
    diagnostics.push({ severity: 'warning', code: 'several-dumps', message, ...placeOf(0) });
  }
  return { dag: { name: dump.name, root: ids[rootLine] as string, nodes }, placeOf, diagnostics };
}

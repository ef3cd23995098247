/** Reads the assembly that llc and clang write: its functions, their lines, the data and the kernel descriptors. */
import { Data } from './data.js';
import { RELOCATION, SYMBOL, symbolHigh, tableEntryOf, unquoted } from './symbols.js';

export interface Line {
  /** In the file, from 1. */
  readonly number: number;
  /** An instruction without its comment, or one of llc's notes, which start with a semicolon. */
  readonly text: string;
  /** The loops around it, by llc's comments. */
  readonly depth: number;
  /** The bytes from the end of the last `s_getpc_b64` to its literal. */
  readonly literalDistance: number;
  /** The operands that `s_set_gpr_idx_on` has made relative. */
  readonly indexing: string;
  /** It is part of an inline assembly statement. */
  readonly isInline: boolean;
}

export interface ListedFunction {
  symbol: string;
  /** As in the IR. */
  readonly name: string;
  /** Its lines are those from `start` up to `end`. */
  readonly start: number;
  end: number;
  /** What llc says of it in comments and symbols, such as `NumVgprs`, `Kernel info` and `num_vgpr`. */
  readonly stated: Map<string, string>;
  /** For each lane, by the stores that llc marks as spills. */
  spilledBytes: number;
}

export interface Listing {
  /** The target id, or empty. */
  target: string;
  readonly lines: Line[];
  readonly functions: ListedFunction[];
  /** The index of the line that each label stands before. */
  readonly labels: Map<string, number>;
  /** By the high word of the symbol's address. */
  readonly data: Map<number, Data>;
  /** Each kernel's `.amdhsa_` fields, by its symbol. */
  readonly descriptors: Map<string, Map<string, string>>;
  /** YAML, and the number of the line before it. */
  readonly metadata: { text: string; line: number };
}

export const isNote = ({ text }: Pick<Line, 'text'>): boolean => text.startsWith(';');

const NOTE = /^; (implicit-def: \$\w+|wave barrier)/;
const LABEL = new RegExp(String.raw`^(${SYMBOL}|[\w.$@]+):(?!:)\s*`);
/** `s_code_end` only pads, and `a = b` defines a symbol. */
const NO_INSTRUCTION = new RegExp(String.raw`^(s_code_end|(${SYMBOL}|\S+) ?=)`);
const SETTING = new RegExp(`^(${SYMBOL}), (.*)`);
/** llc writes this name without quotes, whatever it holds. */
const DESCRIPTOR = /^\s*\.amdhsa_kernel\s+(?![\w.$]+\s+;)/;

function splitComment(raw: string): [code: string, comment: string] {
  const end = raw.includes('"') ? (/^(?:[^;"]|"(?:[^"\\]|\\.)*")*/.exec(raw)?.[0].length ?? 0) : raw.indexOf(';');
  return end < 0 ? [raw.trim(), ''] : [raw.slice(0, end).trim(), raw.slice(end).trimEnd()];
}

class Reader {
  readonly listing: Listing = {
    target: '',
    lines: [],
    functions: [],
    labels: new Map(),
    data: new Map(),
    descriptors: new Map(),
    metadata: { text: '', line: 0 },
  };
  private readonly functionSymbols = new Set<string>();
  /** A comment has begun the function, and its label has yet to come. */
  private isAnnounced = false;
  private current: ListedFunction | undefined;
  private descriptor: Map<string, string> | undefined;
  private data: Data | undefined;
  /** The directive that ends the block being passed over. */
  private blockEnd = '';
  private isCode = true;
  private isDebug = false;
  private depth = 0;
  private literalDistance = 0;
  private indexing = '';
  private isInline = false;

  read(raw: string, number: number): void {
    if (this.blockEnd) {
      const { metadata } = this.listing;
      if (raw.trim() === this.blockEnd) this.blockEnd = '';
      else if (this.blockEnd.endsWith('metadata')) {
        metadata.text += `${raw}\n`;
        metadata.line ||= number - 1;
      }
      return;
    }
    const [labelled, comment] = DESCRIPTOR.test(raw) ? [raw.trim(), ''] : splitComment(raw);
    const [prefix = '', label] = LABEL.exec(labelled) ?? [];
    const code = labelled.slice(prefix.length);
    if (label) this.readLabel(unquoted(label));
    if (comment) this.readComment(comment, number);
    if (code.startsWith('.')) this.readDirective(code);
    else if (code && this.isCode && !NO_INSTRUCTION.test(code)) this.addLine(code.replace('\t', ' '), number);
  }

  private addLine(text: string, number: number): void {
    const { lines, data } = this.listing;
    if (!isNote({ text })) this.literalDistance = text.startsWith('s_getpc') ? 0 : this.literalDistance + 4;
    if (text.startsWith('s_set_gpr_idx_'))
      this.indexing = /gpr_idx\(.*/.exec(text)?.[0] ?? (text.endsWith('off') ? '' : this.indexing);
    const { depth, literalDistance, indexing, isInline } = this;
    lines.push({ number, text, depth, literalDistance, indexing, isInline });
    if (this.current) this.current.end = lines.length;
    const [, symbol = '', kind] = (text.includes('@') && RELOCATION.exec(text)) || [];
    if (kind !== 'gotpcrel32') return;
    const entry = new Data();
    entry.add('quad', symbol);
    data.set(symbolHigh(tableEntryOf(symbol)), entry);
  }

  private readLabel(symbol: string): void {
    const { lines, labels, data } = this.listing;
    if (!this.isCode) {
      if (this.isDebug) return;
      this.data = new Data();
      data.set(symbolHigh(symbol), this.data);
      return;
    }
    labels.set(symbol, lines.length);
    if (/^\.?LBB/.test(symbol)) this.depth = 0;
    if (!this.functionSymbols.has(symbol) || symbol.endsWith('$local')) return;
    if (this.current && this.isAnnounced) this.current.symbol = symbol;
    else this.beginFunction(symbol);
    this.isAnnounced = false;
  }

  private beginFunction(name: string): void {
    const { lines, functions } = this.listing;
    this.current = { symbol: name, name, start: lines.length, end: lines.length, stated: new Map(), spilledBytes: 0 };
    functions.push(this.current);
    this.depth = 0;
  }

  private readComment(comment: string, number: number): void {
    const note = NOTE.exec(comment)?.[0];
    if (note) this.addLine(note, number);
    if (/^;+#ASM/.test(comment)) this.isInline = comment.includes('START');
    if (this.current && comment.endsWith('Spill')) this.current.spilledBytes += Number(/\d+/.exec(comment)?.[0] ?? 0);
    if (comment.startsWith('; %bb.')) this.depth = 0;
    this.depth = Number(/(?:in Loop: Header=\w+|Loop Header:) Depth=(\d+)/.exec(comment)?.[1] ?? this.depth);
    const name = /^; -- Begin function ?(.*)/.exec(comment)?.[1];
    if (name !== undefined) this.beginFunction(name);
    this.isAnnounced ||= name !== undefined;
    const [, label, value = ''] = /^; (\w+|Kernel info)(?::| =) ?(.*)/.exec(comment) ?? [];
    if (label) this.current?.stated.set(label, value);
  }

  private readDirective(code: string): void {
    const [, directive = '', text = ''] = /^\.(\w+)\s*(.*)/.exec(code) ?? [];
    if (/^(amdgpu_(pal_)?metadata|amd_kernel_code_t)$/.test(directive)) this.blockEnd = `.end_${directive}`;
    else if (/^(text|data|bss|rodata|section)$/.test(directive)) {
      this.isCode = directive === 'text' || /^"?\.text|,"ax/.test(text);
      this.isDebug = text.startsWith('.debug');
      this.data = undefined;
    } else if (directive === 'amdgcn_target' || directive === 'amd_amdgpu_isa') this.listing.target = unquoted(text);
    else if (directive === 'type' && text.endsWith('@function'))
      this.functionSymbols.add(unquoted(text.replace(/, ?@function$/, '')));
    else if (directive === 'amdhsa_kernel') {
      this.descriptor = new Map();
      this.listing.descriptors.set(unquoted(text), this.descriptor);
    } else if (directive.startsWith('amdhsa_')) this.descriptor?.set(directive.slice('amdhsa_'.length), text);
    else if (directive === 'set') {
      const [, symbol = '', value = ''] = SETTING.exec(text) ?? [];
      const name = /\.(\w+)"?$/.exec(symbol)?.[1];
      if (name && !this.current?.stated.has(name)) this.current?.stated.set(name, value);
    } else this.data?.add(directive, text);
  }
}

/** It takes any text. A line is understood only when a run comes to it. */
export function readListing(text: string): Listing {
  const reader = new Reader();
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) reader.read(raw, index + 1);
  return reader.listing;
}

export const isListing = (text: string): boolean =>
  /^\s*\.(amdgcn_target|type\s.*@function)\b/m.test(text) && !/^body:/m.test(text);

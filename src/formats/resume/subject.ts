/** What every repair works on: one function, as text. */
import { type InputError, quote } from '../../support/errors.js';
import type { Span, TextEdit } from '../mir-text/documents.js';
import { endOfDefinition, globalNamesIn, type IrFunction } from '../mir-text/embedded-ir.js';
import { fieldOf, type Header } from '../mir-text/header.js';
import type { MirModule } from '../mir-text/module.js';

export interface Repair {
  readonly code: string;
  readonly message: string;
  readonly edits: readonly TextEdit[];
}

export const COMPILE_DIRECTLY = 'Compile this module with llc alone, or with the gcnopt plugin in LLVM 22.';

export function refusal(module: MirModule, name: string, offset: number, cause: string, advice: string): InputError {
  return module.source.error('cannot-resume', `llc cannot resume ${quote(name)}: ${cause}. ${advice}`, offset);
}

/** A YAML mapping, in flow or block style, whose scalars can be read and replaced in the text. */
export class Mapping {
  constructor(
    readonly text: string,
    readonly start: number,
  ) {}

  get(key: string): string | undefined {
    return fieldOf(this.text, key);
  }

  number(key: string): number {
    return Number(this.get(key));
  }

  /** A key that the mapping lacks is put before `sibling`. */
  set(key: string, value: string | number, sibling: string, lineBreak: string): TextEdit {
    const entry = `${key}: ${value}`;
    const written = this.find(key, String.raw`[ \t]*[^\s,}]*`);
    if (written) return { ...written, text: entry };
    const { start } = this.find(sibling, '') ?? { start: this.start };
    const before = this.text.slice(0, start - this.start);
    const indent = before.slice(before.lastIndexOf('\n') + 1);
    return { start, end: start, text: entry + (/[{,]/.test(indent) ? ', ' : lineBreak + indent.replace('-', ' ')) };
  }

  /** Where a key stands, with the value that the pattern matches. */
  find(key: string, valuePattern: string): Span | undefined {
    const found = new RegExp(String.raw`(?<![\w-])${key}:${valuePattern}`).exec(this.text);
    return found ? { start: this.start + found.index, end: this.start + found.index + found[0].length } : undefined;
  }
}

const LIST_ITEM = /\{[^{}]*\}|- +\w.*(?:\r?\n[ \t]+\w.*)*/g;

export class Subject {
  readonly irFunction: IrFunction | undefined;

  constructor(
    readonly module: MirModule,
    readonly header: Header,
  ) {
    this.irFunction = module.ir.functions.get(header.name);
  }

  get isKernel(): boolean {
    return this.header.isEntryFunction && /\b(amdgpu|spir)_kernel\b/.test(this.irFunction?.prefix ?? '');
  }

  /** The value of a top-level key, which is empty if the key is missing. */
  section(key: string): Mapping {
    const { valueStart = 0, end = 0 } = this.header.document.sections.get(key) ?? {};
    return new Mapping(this.module.source.text.slice(valueStart, end), valueStart);
  }

  list(key: string): Mapping[] {
    const { text, start } = this.section(key);
    return Array.from(text.matchAll(LIST_ITEM), (item) => new Mapping(item[0], start + item.index));
  }

  /** The function's IR, from `irFunction.offset` on. */
  get definition(): string {
    const { irFunction, module } = this;
    if (!irFunction) return '';
    return module.source.text.slice(irFunction.offset, endOfDefinition(module.source, irFunction) ?? irFunction.limit);
  }

  /** Whether the function's IR names a global variable whose definition passes the test. */
  usesGlobal(test: (definition: string) => boolean): boolean {
    for (const name of globalNamesIn(this.definition)) {
      const definition = this.module.ir.globals.get(name);
      if (definition && test(definition)) return true;
    }
    return false;
  }

  refuse(cause: string, advice = COMPILE_DIRECTLY, offset = this.header.document.start): never {
    throw refusal(this.module, this.header.name, offset, cause, advice);
  }
}

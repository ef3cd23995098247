/** The values and blocks of a function's IR, to which its MIR refers by name or number. */

import type { MachineFunction } from '../../core/ir/function.js';
import type { Source } from '../source.js';
import type { Word } from './yaml-values.js';

const NAMED_VALUE = /%(?:[A-Za-z_.$-][\w.$-]*|"[^"\n]*")/g;
const LABEL = /\s(?:[A-Za-z_.$-][\w.$-]*|"[^"\n]*"):/g;
const NUMBERED_LINE = /\s*%?(\d+)(?: =|:)/y;
const PLAIN_NAME = /^[A-Za-z_.$-][\w.$-]*$/;
const REFERENCE = /%ir(?:-block)?\.([\w.$-]+)/g;

/** LLVM's printer numbers the arguments, the entry block and then the lines in their order. */
function highestNumber(text: string): number {
  for (let line = text.lastIndexOf('\n'); line > 0; line = text.lastIndexOf('\n', line - 1)) {
    NUMBERED_LINE.lastIndex = line + 1;
    const number = text[line + 1] !== '\n' && NUMBERED_LINE.exec(text)?.[1];
    if (number) return Number(number);
  }
  return text.slice(0, text.indexOf('\n')).match(/%\d/g)?.length ?? 0;
}

/** Each kind of name is gathered when the first is asked for. */
export class IrNames {
  private values: Set<string> | undefined;
  private labels: Set<string> | undefined;
  private highest: number | undefined;

  /** A person may leave numbers out, so only those of LLVM's printer are checked. */
  constructor(
    private readonly text: string,
    private readonly isPrinted: boolean,
  ) {}

  lacks(name: string): boolean {
    const number = Number(name);
    if (Number.isInteger(number)) {
      this.highest ??= this.isPrinted ? highestNumber(this.text) : Number.POSITIVE_INFINITY;
      return number > this.highest;
    }
    this.values ??= new Set(this.text.match(NAMED_VALUE));
    if (this.values.has(`%${name}`) || this.values.has(`%"${name}"`) || !PLAIN_NAME.test(name)) return false;
    return !this.labelled().has(name);
  }

  known(): string[] {
    return [...[...(this.values ?? [])].map((name) => name.slice(1)), ...this.labelled()];
  }

  private labelled(): Set<string> {
    this.labels ??= new Set(this.text.match(LABEL)?.map((label) => label.slice(1, -1).replaceAll('"', '')));
    return this.labels;
  }
}

/** The names in the function's block labels and memory operands that its IR lacks. */
export function missingIrNames(source: Source, { blocks }: MachineFunction, names: IrNames): Word[] {
  const missing: Word[] = [];
  const check = (text: string, line: number): void => {
    if (line >= 0 && names.lacks(text))
      missing.push({ text, offset: line + source.restOfLine(line).lastIndexOf(`.${text}`) + 1 });
  };
  const checkReferences = (text: string, line: number): void => {
    REFERENCE.lastIndex = 0;
    for (let found = REFERENCE.exec(text); found; found = REFERENCE.exec(text)) check(found[1] as string, line);
  };
  for (const block of blocks) {
    if (PLAIN_NAME.test(block.name)) check(block.name, block.start);
    checkReferences(block.attributes, block.start);
    for (let each = block.first; each; each = each.next) if (each.memory) checkReferences(each.memory, each.origin);
  }
  return missing;
}

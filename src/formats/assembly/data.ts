/** The bytes that a listing's data directives give its symbols. */
import { symbolAddress } from './symbols.js';

const WIDTHS: Record<string, number> = { byte: 1, short: 2, long: 4, quad: 8 };
const ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

function integerOf(text: string): bigint {
  const [, sign, digits] = /^(-?)(0x[\da-f]+|\d+)$/i.exec(text) ?? [];
  if (digits) return sign ? -BigInt(digits) : BigInt(digits);
  const [, name = '', addend = '0'] = /^(.*?)([+-]\d+)?$/.exec(text) ?? [];
  return symbolAddress(name) + BigInt(addend);
}

const unescaped = (text: string): string =>
  text.replace(/\\([0-7]{1,3}|.)/g, (_, code: string) =>
    /\d/.test(code) ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
  );

/** Large runs of one value take no room. */
interface Run {
  readonly start: number;
  readonly pattern: readonly number[];
}

export class Data {
  size = 0;
  private readonly runs: Run[] = [];

  private append(pattern: readonly number[], repeats = 1): void {
    if (!(repeats > 0) || pattern.length === 0) return;
    this.runs.push({ start: this.size, pattern });
    this.size += pattern.length * repeats;
  }

  private appendInteger(value: bigint, width: number, repeats = 1): void {
    this.append(
      Array.from({ length: Math.min(width, 8) }, (_, byte) => Number((value >> BigInt(8 * byte)) & 255n)),
      repeats,
    );
  }

  /** Directives that hold no data change nothing. */
  add(directive: string, text: string): void {
    const values = text.split(',').map((each) => each.trim());
    const [count = '0', second = '0', third = '0'] = values;
    if (Object.hasOwn(WIDTHS, directive))
      for (const value of values) this.appendInteger(integerOf(value), WIDTHS[directive] as number);
    else if (directive === 'zero' || directive === 'space') this.appendInteger(integerOf(second), 1, Number(count));
    else if (directive === 'fill') this.appendInteger(integerOf(third), Number(second), Number(count));
    else if (directive === 'ascii' || directive === 'asciz')
      this.append([...Buffer.from(unescaped(text.slice(1, -1)) + (directive === 'asciz' ? '\0' : ''), 'latin1')]);
  }

  /** 0 outside the symbol. */
  byteAt(offset: number): number {
    if (offset < 0 || offset >= this.size) return 0;
    let [low, high] = [0, this.runs.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.runs[middle] as Run).start <= offset) low = middle;
      else high = middle;
    }
    const { start, pattern } = this.runs[low] as Run;
    return pattern[(offset - start) % pattern.length] as number;
  }
}

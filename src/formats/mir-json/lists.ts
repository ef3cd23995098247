/** Helpers for the JSON form of MIR. */
import { Scanner } from '../mir-text/scanner.js';
import { Source } from '../source.js';

/** Splits text that the MIR reader has accepted at its top-level commas. */
export function splitList(text: string): string[] {
  const scanner = new Scanner(new Source(text));
  const items: string[] = [];
  while (scanner.at < text.length) {
    items.push(scanner.balanced(',').trim());
    scanner.at++;
  }
  return items;
}

export const jsonInteger = (digits: string | number | bigint): number | string =>
  Number.isSafeInteger(Number(digits)) ? Number(digits) : String(digits);

/** Drops the fields that say nothing: undefined, empty strings and empty lists. */
export function compact<Fields extends object>(fields: Fields): Fields {
  const kept = Object.entries(fields).filter(
    ([, value]) => value !== undefined && value !== '' && !(Array.isArray(value) && value.length === 0),
  );
  return Object.fromEntries(kept) as Fields;
}

export function printOffset(offset: number | string | undefined): string {
  const digits = String(offset ?? '');
  return digits && (digits.startsWith('-') ? ` - ${digits.slice(1)}` : ` + ${digits}`);
}

export const readOffset = (sign: string | undefined, digits: string | undefined): number | string | undefined =>
  digits === undefined ? undefined : jsonInteger(sign === '-' ? `-${digits}` : digits);

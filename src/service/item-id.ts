import { z } from 'zod';

const LONGEST_ID = 512;
/** Room for an id that is all \u escapes. */
const LONGEST_MEMBER = 6 * LONGEST_ID + 64;
const [QUOTE, BACKSLASH, COMMA, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = Buffer.from('"\\,{}[]');

export const itemIdSchema = z.union([z.string().max(LONGEST_ID), z.int()]).describe("The caller's name for the item.");

export type ItemId = z.infer<typeof itemIdSchema>;

/** The last byte before the next quote, or the end, that is no backslash. That at `from` is none. */
function lastBeforeQuote(bytes: Buffer, from: number): number {
  const quote = bytes.indexOf(QUOTE as number, from);
  let at = (quote < 0 ? bytes.length : quote) - 1;
  while (bytes[at] === BACKSLASH) at--;
  return at;
}

/**
 * Finds the `id` of a JSON object as its bytes pass. An item is then answered under its id even when it is never
 * parsed: when it is too large, broken further on, or the death of its worker.
 */
export class IdFinder {
  id: ItemId | null = null;
  private depth = 0;
  private isInString = false;
  private isEscaped = false;
  private member: number[] = [];

  scan(bytes: Buffer): void {
    for (let at = 0; at < bytes.length && this.id === null; at++) {
      const byte = bytes[at] as number;
      const isLong = this.member.length > LONGEST_MEMBER;
      if (this.depth > 0 && !isLong) this.member.push(byte);
      if (this.isEscaped) this.isEscaped = false;
      else if (byte === QUOTE) this.isInString = !this.isInString;
      else if (this.isInString) {
        this.isEscaped = byte === BACKSLASH;
        if (isLong && !this.isEscaped) at = lastBeforeQuote(bytes, at);
      } else {
        if (this.depth === 1 && (byte === COMMA || byte === CLOSE_BRACE)) this.endMember();
        if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.depth++;
        if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) this.depth--;
      }
    }
  }

  private endMember(): void {
    const value = /^\s*"id"\s*:(.*).$/s.exec(Buffer.from(this.member).toString())?.[1];
    this.member = [];
    try {
      if (value) this.id = itemIdSchema.parse(JSON.parse(value));
    } catch {
      // The thread that parses the whole item says what is wrong with it.
    }
  }
}

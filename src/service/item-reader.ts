/** Splits an NDJSON stream into items, without parsing them. */

import { IdFinder, type ItemId } from './item-id.js';
import { describeBytes } from './limits.js';
import { overloaded, type Problem, refusal, tooLarge } from './problem.js';
import type { Claim } from './threads/admission.js';
import { Overloaded } from './threads/errors.js';

/** What is known of an item apart from its bytes. */
export interface ItemLabel {
  readonly id: ItemId | null;
  readonly line: number;
  /** Set when the item was refused as it arrived; it has no bytes then. */
  readonly refused?: Problem | undefined;
}

export interface Item extends ItemLabel {
  /** They are charged to the request's claim, and the taker gives them back. */
  readonly bytes: Buffer;
}

/** How far past the limit on a line a stream is searched for its next item. A small body can unpack to terabytes. */
export const LONGEST_GAP = 64 * 2 ** 20;

const [TAB, NEWLINE, RETURN, SPACE] = [0x09, 0x0a, 0x0d, 0x20];
const UTF_16_MARKS = [0xff, 0xfe];
const LONGEST_BLANK = 1024;

class PartialItem {
  private readonly finder = new IdFinder();
  private pieces: Buffer[] = [];
  private length = 0;
  private refused: Problem | undefined;

  constructor(
    private readonly limit: number,
    private readonly claim: Claim,
  ) {}

  async add(piece: Buffer): Promise<void> {
    this.finder.scan(piece);
    if (this.refused) return;
    if (this.length + piece.length > this.limit) return this.drop(tooLarge('line', this.limit).problem);
    try {
      await this.claim.takeWhenFree(piece.length, this.length);
      this.pieces.push(piece);
      this.length += piece.length;
    } catch (error) {
      if (!(error instanceof Overloaded)) throw error;
      this.drop(overloaded(error));
    }
  }

  /** Gives no item for a blank line. */
  end(line: number): Item | undefined {
    const bytes = Buffer.concat(this.pieces);
    const isBlank = bytes.length <= LONGEST_BLANK && !bytes.toString().trim();
    if (this.refused || !isBlank) return { id: this.finder.id, line, refused: this.refused, bytes };
    this.drop();
    return undefined;
  }

  private drop(refused?: Problem): void {
    this.claim.adjust(-this.length);
    [this.refused, this.pieces, this.length] = [refused, [], 0];
  }
}

/** Where the first line from `start` on that is not wholly blank begins, and how many lines lie before it. */
function skipBlankLines(chunk: Buffer, start: number): [start: number, lines: number] {
  let [next, lines] = [start, 0];
  for (let at = start; at < chunk.length; at++) {
    const byte = chunk[at];
    if (byte === NEWLINE) {
      next = at + 1;
      lines++;
    } else if (byte !== SPACE && byte !== RETURN && byte !== TAB) break;
  }
  return [next, lines];
}

export async function* readItems(chunks: AsyncIterable<Buffer>, limit: number, claim: Claim): AsyncGenerator<Item> {
  let [line, sinceItem, isFirst] = [1, 0, true];
  let partial: PartialItem | undefined;
  for await (const chunk of chunks) {
    if (isFirst && UTF_16_MARKS.includes(chunk[0] ?? 0))
      throw refusal(400, 'invalid-encoding', 'The body is UTF-16. NDJSON must be UTF-8.');
    isFirst = false;
    sinceItem += chunk.length;
    if (sinceItem > limit + LONGEST_GAP)
      throw refusal(413, 'too-large', `No item ends within ${describeBytes(limit + LONGEST_GAP)}, at line ${line}.`);
    for (let start = 0; start < chunk.length; line++) {
      if (!partial) {
        const [next, lines] = skipBlankLines(chunk, start);
        [start, line] = [next, line + lines];
        if (start === chunk.length) break;
      }
      const end = chunk.indexOf(NEWLINE, start);
      partial ??= new PartialItem(limit, claim);
      await partial.add(chunk.subarray(start, end < 0 ? chunk.length : end));
      if (end < 0) break;
      const item = partial.end(line);
      [partial, start] = [undefined, end + 1];
      if (item && item.refused?.code !== 'too-large') sinceItem = 0;
      if (item) yield item;
    }
  }
  const last = partial?.end(line);
  if (last) yield last;
}

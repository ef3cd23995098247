/** Splits an NDJSON stream into items, without parsing them. */
import type { Share } from '../runtime/admission.js';
import { Collector } from './collector.js';
import { tooLarge } from './http/body.js';
import { IdFinder, type ItemId } from './item-id.js';
import { type Problem, Refusal, refusal } from './problem.js';

/** What is known of an item apart from its bytes. */
export interface ItemLabel {
  readonly id: ItemId | null;
  readonly line: number;
  /** Set when the item was refused as it arrived; it has no bytes then. */
  readonly refused?: Problem | undefined;
}

export interface Item extends ItemLabel {
  /** They are charged to the request's share, and the taker gives them back. */
  readonly bytes: Buffer;
}

const NEWLINE = 0x0a;
const UTF_16_MARKS = [0xff, 0xfe];
const LONGEST_BLANK = 1024;

const isBlank = (bytes: Buffer): boolean => bytes.length <= LONGEST_BLANK && !bytes.toString().trim();

class PartialItem {
  private readonly finder = new IdFinder();
  private collector = new Collector();
  private refused: Problem | undefined;

  constructor(
    private readonly limit: number,
    private readonly share: Share,
  ) {}

  async add(piece: Buffer): Promise<void> {
    this.finder.scan(piece);
    if (this.refused || piece.length === 0) return;
    try {
      if (this.collector.length + piece.length > this.limit) throw tooLarge('line', this.limit);
      await this.share.takeWhenFree(piece.length, this.collector.length);
      this.collector.add(piece);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.refused = error.problem;
      this.drop();
    }
  }

  /** Gives no item for a blank line. */
  end(line: number): Item[] {
    const { bytes } = this.collector;
    if (this.refused || !isBlank(bytes)) return [{ id: this.finder.id, line, refused: this.refused, bytes }];
    this.drop();
    return [];
  }

  private drop(): void {
    this.share.adjust(-this.collector.length);
    this.collector = new Collector();
  }
}

export async function* readItems(chunks: AsyncIterable<Buffer>, limit: number, share: Share): AsyncGenerator<Item> {
  let line = 1;
  let isFirst = true;
  let item: PartialItem | undefined;
  for await (const chunk of chunks) {
    if (isFirst && UTF_16_MARKS.includes(chunk[0] ?? 0))
      throw refusal(400, 'invalid-encoding', 'The body is UTF-16. NDJSON must be UTF-8.');
    isFirst = false;
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start);
      if (end !== start) {
        item ??= new PartialItem(limit, share);
        await item.add(chunk.subarray(start, end < 0 ? chunk.length : end));
      }
      if (end < 0) break;
      if (item) yield* item.end(line);
      item = undefined;
      line++;
      start = end + 1;
    }
  }
  if (item) yield* item.end(line);
}

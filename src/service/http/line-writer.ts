import { once } from 'node:events';
import type { OutgoingHttpHeaders } from 'node:http';
import type { FastifyReply } from 'fastify';
import { NDJSON_TYPE } from '../contract.js';
import { problemFor } from '../problem.js';
import { type ResultLine, summaryLine } from '../result-lines.js';
import type { Claim } from '../threads/admission.js';
import { Totals } from '../totals.js';

/** What a line that waits to be sent costs beyond its bytes, roughly. */
const LINE_OVERHEAD = 1024;

/** Streams result lines and their summary, no faster than the client reads them. */
export class LineWriter {
  readonly totals = new Totals();
  private unread = 0;

  /** `allowance` is how many bytes may wait for the client before `write` does. */
  constructor(
    private readonly reply: FastifyReply,
    private readonly claim: Claim,
    private readonly ended: AbortSignal,
    private readonly allowance: number,
  ) {
    reply.raw.setMaxListeners(0);
  }

  /** Until this is called, by the first line at the latest, a failure can still have its own status. */
  begin(): void {
    const { reply } = this;
    if (reply.raw.headersSent) return;
    // The second header asks nginx to pass each line on at once.
    const headers = { ...reply.getHeaders(), 'content-type': NDJSON_TYPE, 'x-accel-buffering': 'no' };
    reply.hijack();
    reply.raw.writeHead(200, headers as OutgoingHttpHeaders).flushHeaders();
  }

  async write(line: ResultLine): Promise<void> {
    const { raw } = this.reply;
    this.totals.add(line.stats);
    this.send(line);
    while (this.unread > this.allowance && raw.writableNeedDrain)
      await once(raw, 'drain', { signal: this.ended }).catch(() => this.ended.throwIfAborted());
  }

  /** Runs the work that writes the lines, which says whether they were all there; then sends the summary. */
  async summarize(work: () => Promise<boolean>): Promise<void> {
    const { raw, log } = this.reply;
    const summary = await work().then(
      (isComplete) => summaryLine(this.totals, isComplete),
      (error) => {
        if (!raw.headersSent) throw error;
        return summaryLine(this.totals, false, problemFor(error, log));
      },
    );
    if (this.ended.aborted) return;
    this.send(summary);
    raw.end();
  }

  private send({ pieces }: ResultLine): void {
    this.ended.throwIfAborted();
    this.begin();
    const charge = (bytes: number): void => {
      this.unread += bytes;
      this.claim.adjust(bytes);
    };
    const cost = pieces.reduce((sum, piece) => sum + piece.length, LINE_OVERHEAD);
    charge(cost);
    for (const piece of pieces) this.reply.raw.write(piece, piece === pieces.at(-1) ? () => charge(-cost) : undefined);
  }
}

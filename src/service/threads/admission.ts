/** Bounds the requests at work, and the bytes that the process holds. A client that stalls holds only what it has sent. */
import { EventEmitter, once } from 'node:events';
import { Overloaded } from './errors.js';

/** What one request holds. All of it is given back when the request ends. */
export interface Claim {
  /** Refuses when there is no room. */
  take(bytes: number): void;
  /** Waits for room. `unfinished` is what the caller holds and cannot give back before it has these too. */
  takeWhenFree(bytes: number, unfinished: number): Promise<void>;
  /** For an answer, which exists whether or not there is room. A negative number gives bytes back. */
  adjust(bytes: number): void;
  /** The request has one place in the queue for as long as any work of its own goes on. */
  during<Result>(work: Promise<Result>): Promise<Result>;
}

const NO_ROOM = 'The service holds as many bytes as it may.';

export class Admission {
  requests = 0;
  bytes = 0;
  private bytesOfWaiters = 0;
  private readonly events = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly mostRequests: number,
    private readonly mostBytes: number,
  ) {}

  requirePlace(): void {
    if (this.requests >= this.mostRequests) throw new Overloaded('The queue is full.');
  }

  requireRoom(bytes: number): void {
    if (!this.hasRoom(bytes)) throw new Overloaded(NO_ROOM);
  }

  claimUntil(ended: AbortSignal): Claim {
    let [held, works] = [0, 0];
    const change = (bytes: number): void => {
      held += bytes;
      this.bytes += bytes;
      if (bytes < 0) this.events.emit('freed');
    };
    ended.addEventListener('abort', () => change(-held));
    const adjust = (bytes: number): void => (ended.aborted ? undefined : change(bytes));
    return {
      adjust,
      take: (bytes) => {
        this.requireRoom(bytes);
        adjust(bytes);
      },
      takeWhenFree: async (bytes, unfinished) => {
        while (!this.hasRoom(bytes)) await this.waitForRoom(unfinished, ended);
        adjust(bytes);
      },
      during: (work) => {
        if (works++ === 0) this.requests++;
        return work.finally(() => {
          if (--works === 0) this.requests--;
        });
      },
    };
  }

  private hasRoom(bytes: number): boolean {
    return this.bytes === 0 || this.bytes + bytes <= this.mostBytes;
  }

  private async waitForRoom(unfinished: number, ended: AbortSignal): Promise<void> {
    // If every byte belongs to a caller that waits for more, none would ever be freed.
    if (this.bytesOfWaiters + unfinished >= this.bytes) throw new Overloaded(NO_ROOM);
    this.bytesOfWaiters += unfinished;
    try {
      await once(this.events, 'freed', { signal: ended }).catch(() => ended.throwIfAborted());
    } finally {
      this.bytesOfWaiters -= unfinished;
    }
  }
}

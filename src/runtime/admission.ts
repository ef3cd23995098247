/** Bounds the requests and the bytes that the process holds. A thread's memory grows with its input. */
import { EventEmitter, once } from 'node:events';
import { type Refusal, tryLater } from '../service/problem.js';

/** One request's part of the bytes in flight. All of it is given back when the request ends. */
export interface Share {
  /** Refuses when there is no room. */
  take(bytes: number): void;
  /** Waits for room. `unfinished` is what the caller holds and cannot give back before it has these too. */
  takeWhenFree(bytes: number, unfinished: number): Promise<void>;
  /** For an answer, which exists whether or not there is room. A negative number gives bytes back. */
  adjust(bytes: number): void;
}

const noRoom = (): Refusal => tryLater('overloaded', 'The service holds as many bytes as it may. Try again shortly.');

export class Admission {
  requests = 0;
  bytes = 0;
  private bytesOfWaiters = 0;
  private readonly events = new EventEmitter().setMaxListeners(0);

  constructor(
    private readonly mostRequests: number,
    private readonly mostBytes: number,
  ) {}

  /** Takes a place in the queue until `ended` fires. */
  admit(ended: AbortSignal): Share {
    ended.throwIfAborted();
    if (this.requests >= this.mostRequests) throw tryLater('overloaded', 'The queue is full. Try again shortly.');
    this.requests++;
    ended.addEventListener('abort', () => this.requests--);
    return this.shareUntil(ended);
  }

  /** For a request that needs no thread. */
  shareUntil(ended: AbortSignal): Share {
    let held = 0;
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
        if (!this.hasRoom(bytes)) throw noRoom();
        adjust(bytes);
      },
      takeWhenFree: async (bytes, unfinished) => {
        while (!this.hasRoom(bytes)) await this.waitForRoom(unfinished, ended);
        adjust(bytes);
      },
    };
  }

  private hasRoom(bytes: number): boolean {
    return this.bytes === 0 || this.bytes + bytes <= this.mostBytes;
  }

  private async waitForRoom(unfinished: number, ended: AbortSignal): Promise<void> {
    // If every byte belongs to a caller that waits for more, none would ever be freed.
    if (this.bytesOfWaiters + unfinished >= this.bytes) throw noRoom();
    this.bytesOfWaiters += unfinished;
    try {
      await once(this.events, 'freed', { signal: ended }).catch(() => ended.throwIfAborted());
    } finally {
      this.bytesOfWaiters -= unfinished;
    }
  }
}

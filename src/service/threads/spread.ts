/**
 * Spreads numbered pieces of work over the thread that has a request, which goes from the front, and helpers, which it
 * feeds from the back. Whatever a helper leaves undone the leader does, so it meets faults as it would alone.
 */
import { once } from 'node:events';
import { setImmediate as turn } from 'node:timers/promises';
import type { MessagePort } from 'node:worker_threads';

export interface Work<Piece, Result> {
  readonly count: number;
  do(index: number): Result;
  /** All that a helper needs for a piece, besides the `setting` that it gets once. */
  describe(index: number): Piece;
  readonly setting: unknown;
}

/** Enough to keep a helper at work while the leader is on a long piece. */
const PIECES_AHEAD = 8;

class Helper<Result> {
  /** The pieces that it has, in the order that it does them. */
  readonly pieces: number[] = [];
  private readonly gone: Promise<unknown>;

  constructor(
    private readonly port: MessagePort,
    onResult: (index: number, result: Result) => void,
  ) {
    this.gone = once(port, 'close');
    port.on('message', (result: Result) => onResult(this.pieces.shift() as number, result));
  }

  give(index: number, piece: unknown): void {
    this.pieces.push(index);
    this.port.postMessage({ index, piece });
  }

  async finishPiece(): Promise<void> {
    await Promise.race([once(this.port, 'message'), this.gone]);
  }
}

export async function lead<Result>(ports: readonly MessagePort[], work: Work<unknown, Result>): Promise<Result[]> {
  if (ports.length === 0) return Array.from({ length: work.count }, (_, index) => work.do(index));
  const results = Array<Result>(work.count);
  const front = new Int32Array(new SharedArrayBuffer(4));
  const helpers = ports.map((port) => {
    port.postMessage({ setting: work.setting, front });
    return new Helper<Result>(port, (index, result) => {
      results[index] = result;
    });
  });
  try {
    for (let index = 0, back = work.count - 1; index < work.count; index++) {
      for (let ahead = 0; ahead < PIECES_AHEAD; ahead++)
        for (const helper of helpers)
          if (helper.pieces.length <= ahead && back > index) helper.give(back, work.describe(back--));
      const owner = helpers.find(({ pieces }) => pieces[0] === index);
      if (owner) await owner.finishPiece();
      Atomics.store(front, 0, index);
      if (results[index]) continue;
      results[index] = work.do(index);
      await turn();
    }
    return results;
  } finally {
    Atomics.store(front, 0, work.count);
  }
}

/**
 * `waiting` counts the tasks that wait for a thread. They come first, so the helper leaves when there is one.
 * Gives the number of pieces that it did.
 */
export async function help<Setting, Piece>(
  leader: MessagePort,
  waiting: Int32Array,
  doPiece: (setting: Setting, piece: Piece) => { readonly code: Uint8Array },
): Promise<number> {
  let done = 0;
  let start: { setting: Setting; front: Int32Array } | undefined;
  const leave = (): void => {
    // A later result would be taken for that of the piece which is left out.
    leader.removeAllListeners('message');
    leader.close();
  };
  leader.on('message', (message) => {
    try {
      if (!start) start = message;
      else if (Atomics.load(waiting, 0) > 0 || message.index <= Atomics.load(start.front, 0)) leave();
      else {
        const result = doPiece(start.setting, message.piece);
        leader.postMessage(result, [result.code.buffer as ArrayBuffer]);
        done++;
      }
    } catch {
      leave();
    }
  });
  await once(leader, 'close');
  return done;
}

import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { Question, Reply } from './messages.js';

/** The daemon's end of the line to one plugin. */
export class Line {
  private readonly questions: AsyncIterator<string>;

  constructor(
    input: Readable,
    private readonly write: (text: string) => void,
  ) {
    this.questions = createInterface({ input })[Symbol.asyncIterator]();
  }

  /** Undefined once the compiler has ended, which may be in the middle of a line. */
  async next(): Promise<Question | undefined> {
    try {
      return JSON.parse((await this.questions.next()).value);
    } catch {
      return undefined;
    }
  }

  say(reply: Reply): void {
    this.write(`${JSON.stringify(reply)}\n`);
  }

  exchange(reply: Reply): Promise<Question | undefined> {
    this.say(reply);
    return this.next();
  }
}

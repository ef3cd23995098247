import { printable } from '../support/errors.js';

export interface Progress {
  advance(): void;
  /** Prints a line above the bar. */
  say(message: string): void;
  stop(): void;
}

/** A bar on a terminal; elsewhere only the messages. */
export async function showProgress(files: number): Promise<Progress> {
  if (!process.stderr.isTTY) return { advance() {}, say: (message) => console.error(printable(message)), stop() {} };
  const { default: bars } = await import('cli-progress');
  const display = new bars.MultiBar({
    format: '[{bar}] {value}/{total} files, {duration_formatted}',
    clearOnComplete: true,
    // Otherwise the bar switches line wrapping off, and an interrupted run would leave the terminal so.
    linewrap: true,
  });
  const bar = display.create(files, 0);
  return {
    advance: () => bar.increment(),
    say(message) {
      display.log(`${printable(message)}\n`);
      display.update();
    },
    stop: () => void display.stop(),
  };
}

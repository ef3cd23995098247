import { Piscina } from 'piscina';
import type { Answer, Task } from './worker.js';

/** The threads that optimize. */
export class Pool {
  private readonly piscina: Piscina;

  constructor(workers: number) {
    this.piscina = new Piscina({
      filename: new URL('./worker.js', import.meta.url).href,
      minThreads: workers,
      maxThreads: workers,
      // Loaders and heap flags meant for the main thread would slow every worker's start.
      execArgv: [],
      env: {},
    });
  }

  /** The body is handed over, not copied: the caller cannot read it afterwards. */
  run(task: Task): Promise<Answer> {
    // Node cuts small buffers from a shared slab, which must stay where it is.
    const isWhole = task.body.byteLength === task.body.buffer.byteLength;
    const body = isWhole ? task.body : Uint8Array.from(task.body);
    return this.piscina.run({ ...task, body }, { transferList: [body.buffer as ArrayBuffer] as never });
  }

  close(): Promise<void> {
    return this.piscina.destroy();
  }
}

/// <reference lib="es2024.arraybuffer" />
/** Gives memory back early. A large module passes through several copies, which V8 would keep well into later requests. */
import { measureMemory } from 'node:vm';
import { MessageChannel, type MessagePort } from 'node:worker_threads';

const LARGE = 4 * 2 ** 20;

/** What can be handed to another thread. A buffer that is only a part of its memory shares that with others. */
export const memoryOf = (buffers: readonly Uint8Array[]): ArrayBuffer[] =>
  buffers.flatMap(({ length, buffer }) => (length === buffer.byteLength ? (buffer as ArrayBuffer) : []));

let nowhere: MessagePort | undefined;

/** Frees buffers now, by handing them to a closed port. They must not be used again. */
export function release(buffers: readonly Uint8Array[]): void {
  nowhere ??= new MessageChannel().port1;
  nowhere.close();
  nowhere.postMessage(null, memoryOf(buffers));
}

/** Joins chunks as they come, in pages that go straight back to the system. malloc would keep them for its thread. */
export async function gather(chunks: AsyncIterable<Uint8Array>, most: number): Promise<Uint8Array> {
  const memory = new ArrayBuffer(0, { maxByteLength: most });
  for await (const chunk of chunks) {
    const start = memory.byteLength;
    memory.resize(start + chunk.length);
    new Uint8Array(memory).set(chunk, start);
    if (start > LARGE) release([chunk]);
  }
  return new Uint8Array(memory, 0, memory.byteLength);
}

/** Collects garbage. `gc()` would also drop the compiled code of every class that has no instance at the moment. */
export async function collectAfter(inputBytes: number): Promise<void> {
  if (inputBytes < 2 * LARGE) return;
  // V8 holds on to the subject of the last regular expression.
  /./.test('.');
  await measureMemory({ execution: 'eager' });
}

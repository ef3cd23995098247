/** The pool's thread. Bodies arrive and leave as bytes, so the main thread never parses, hashes or prints one. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { serialize } from 'node:v8';
import type { MessagePort } from 'node:worker_threads';
import { move, transferableSymbol, valueSymbol } from 'piscina';
import { InputError } from '../support/errors.js';
import { buildId } from '../support/version.js';
import { type Answer, answerTo, helpersFor, helpWith, type Question } from './answer.js';
import type { Limits } from './limits.js';
import { type Problem, problemOf } from './problem.js';
import type { Query } from './query.js';
import { type Envelope, readRequest } from './request-reader.js';
import { collectAfter } from './threads/memory.js';
import { help } from './threads/spread.js';
import { warmUp } from './threads/warm-up.js';

export interface RequestTask {
  readonly bytes: Uint8Array;
  readonly envelope: Envelope;
  readonly query: Query;
  readonly limits: Pick<Limits, 'maxInstructions' | 'maxJsonDepth'>;
  readonly usesCache: boolean;
  /** Takes one `Enquiry`, and gives its `Reply`. */
  readonly dispatcher: MessagePort;
}

export type Task = RequestTask | { readonly leader: MessagePort; readonly waiting: Int32Array };
export type Enquiry = { readonly key: string | undefined; readonly helpers: number };
export type Reply = { readonly isCached: boolean; readonly helpers: MessagePort[] };

/** `null` says that the cache holds the answer. */
export type ThreadResult = Answer | Problem | null;

/** Validation has put the fields in one order, so the key depends on neither the route nor the JSON's layout. */
function keyOf({ request: { code, target, ...options }, wantsCodeAlone }: Question): string {
  const hash = createHash('sha256').update(JSON.stringify([buildId(), target?.toLowerCase(), options, wantsCodeAlone]));
  // Unlike JSON and UTF-8, this tells -0 from 0, an infinity from null, and one unpaired surrogate from another.
  return hash.update(serialize(code)).digest('base64');
}

function read(task: RequestTask): [Question, Enquiry] {
  const { bytes, envelope, query, limits } = task;
  const question = {
    ...readRequest(bytes, envelope, query, limits.maxJsonDepth),
    mostInstructions: limits.maxInstructions,
  };
  return [question, { key: task.usesCache ? keyOf(question) : undefined, helpers: helpersFor(question) }];
}

async function enquire(dispatcher: MessagePort, enquiry: Enquiry): Promise<Reply> {
  if (!enquiry.key && enquiry.helpers === 0) return { isCached: false, helpers: [] };
  dispatcher.postMessage(enquiry);
  return (await once(dispatcher, 'message'))[0];
}

async function answer(task: RequestTask): Promise<ThreadResult> {
  const size = task.bytes.length;
  try {
    const [question, enquiry] = read(task);
    await collectAfter(size);
    const { isCached, helpers } = await enquire(task.dispatcher, enquiry);
    if (isCached) return null;
    const value = await answerTo(question, helpers).finally(() => {
      for (const helper of helpers) helper.close();
    });
    return move({
      [transferableSymbol]: value.pieces.map(({ buffer }) => buffer),
      [valueSymbol]: value,
    } as never) as never;
  } catch (error) {
    if (error instanceof InputError) return problemOf(error);
    throw error;
  } finally {
    setImmediate(collectAfter, size);
  }
}

warmUp();

export default (task: Task): Promise<ThreadResult | number> =>
  'leader' in task ? help(task.leader, task.waiting, helpWith) : answer(task);

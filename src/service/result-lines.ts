/** The lines that answer a batch or a job. */
import type { BaseLogger } from 'pino';
import type { Statistics } from '../opt/passes/statistics.js';
import type { Summary } from './contract.js';
import type { Dispatcher, Order } from './dispatcher.js';
import type { Item, ItemLabel } from './item-reader.js';
import { type Problem, problemFor } from './problem.js';
import type { Totals } from './totals.js';

export interface ResultLine {
  /** In pieces, so that a large result is neither parsed nor copied. */
  readonly pieces: readonly Uint8Array[];
  /** An error has none. */
  readonly stats?: Statistics | undefined;
}

const jsonLine = (value: object): Buffer => Buffer.from(`${JSON.stringify(value)}\n`);

export const errorLine = ({ id, line }: ItemLabel, error: Problem): ResultLine => ({
  pieces: [jsonLine({ type: 'error', id, line, error })],
});

export function summaryLine({ succeeded, failed, stats }: Totals, complete: boolean, error?: Problem): ResultLine {
  const summary: Summary = { type: 'summary', complete, error, succeeded, failed, stats };
  return { pieces: [jsonLine(summary)] };
}

/** Whatever goes wrong with the item becomes its line. Only the order's signal makes this throw. */
export async function optimizeItem(
  dispatcher: Dispatcher,
  item: Item,
  order: Order,
  log: Pick<BaseLogger, 'error'>,
): Promise<ResultLine> {
  if (item.refused) return errorLine(item, item.refused);
  try {
    const { answer, cache } = await dispatcher.optimize(item.bytes, { kind: 'item' }, order);
    const head = JSON.stringify({ type: 'result', id: item.id, line: item.line, cache }).slice(0, -1);
    return { pieces: [Buffer.from(`${head},"result":`), ...answer.pieces, Buffer.from('}\n')], stats: answer.stats };
  } catch (error) {
    order.signal.throwIfAborted();
    return errorLine(item, problemFor(error, log));
  }
}

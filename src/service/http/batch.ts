import type { FastifyInstance } from 'fastify';
import { forEachConcurrently } from '../concurrently.js';
import { readItems } from '../item-reader.js';
import { optimizeItem } from '../result-lines.js';
import { chunksOf } from './body.js';
import { type Context, endOf, orderOf } from './context.js';
import { LineWriter } from './line-writer.js';

export function batchRoute(scope: FastifyInstance, { limits, dispatcher, admission }: Context): void {
  scope.post('/v1/batch', async (request, reply) => {
    const ended = endOf(reply);
    const order = orderOf(request, ended);
    const share = admission.admit(ended);
    // Many HTTP clients read nothing until they have sent everything. The allowance lets their batches through.
    const writer = new LineWriter(reply, share, ended, limits.maxBody);
    const items = readItems(chunksOf(request.raw, ended), limits.maxBody, share);
    await writer.summarize(async () => {
      // One item more than there are threads is ready for the first that comes free.
      await forEachConcurrently(items, dispatcher.threads + 1, async (item) => {
        const received = item.bytes.length;
        const line = await optimizeItem(dispatcher, item, order, request.log);
        share.adjust(-received);
        await writer.write(line);
      });
      return true;
    });
  });
}

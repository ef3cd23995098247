import type { FastifyInstance } from 'fastify';
import pMap from 'p-map';
import { type Item, readItems } from '../item-reader.js';
import { optimizeItem } from '../result-lines.js';
import { chunksOf } from './body.js';
import { type Context, endOf, orderOf } from './context.js';
import { LineWriter } from './line-writer.js';

export function batchRoute(scope: FastifyInstance, { limits, dispatcher, admission }: Context): void {
  scope.post('/v1/batch', async (request, reply) => {
    const ended = endOf(reply);
    const order = orderOf(request, ended);
    admission.requirePlace();
    const claim = admission.claimUntil(ended);
    // Many HTTP clients read nothing until they have sent everything. The allowance lets their batches through.
    const writer = new LineWriter(reply, claim, ended, limits.maxBody);
    const answer = async (item: Item): Promise<void> => {
      const received = item.bytes.length;
      const line = await claim.during(optimizeItem(dispatcher, item, order, request.log));
      claim.adjust(-received);
      await writer.write(line);
    };
    // When the stream breaks, the items before the break still get their lines.
    let breakage: unknown;
    async function* items(): AsyncGenerator<Item> {
      try {
        yield* readItems(chunksOf(request.raw, ended), limits.maxBody, claim);
      } catch (error) {
        breakage = error;
      }
    }
    await writer.summarize(async () => {
      // One item more than there are threads is ready for the first that comes free.
      await pMap(items(), answer, { concurrency: dispatcher.threads + 1 });
      if (breakage) throw breakage;
      return true;
    });
  });
}

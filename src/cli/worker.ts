import { Command } from 'commander';
import { type Limits, limitsOf } from '../service/limits.js';
import {
  checkRedisUrl,
  logLevelOption,
  onStopSignal,
  redisUrlOption,
  withLimits,
  workersOption,
} from './service-options.js';

interface Flags extends Partial<Limits> {
  redisUrl?: string;
  workers: number;
  logLevel: string;
}

async function work({ redisUrl, workers, logLevel, ...given }: Flags): Promise<void> {
  checkRedisUrl(redisUrl);
  const [{ Consumer }, { pino, destination }] = await Promise.all([
    import('../service/jobs/consumer.js'),
    import('pino'),
  ]);
  const limits = limitsOf(given);
  // Written at once, the log of a worker that dies names the item that it had.
  const log = pino({ level: logLevel }, destination({ sync: true }));
  const consumer = new Consumer(redisUrl, workers, limits, log);
  onStopSignal(async () => {
    log.info('finishing the work in flight');
    // What is still unfinished then goes to another worker.
    setTimeout(() => process.exit(1), 1000 * limits.shutdownGrace).unref();
    await consumer.close();
  });
}

export const workerCommand = new Command('worker')
  .description('optimize the items of durable jobs, on any machine that reaches their Redis')
  .addOption(redisUrlOption())
  .addOption(workersOption())
  .addOption(logLevelOption())
  .action(work);

withLimits(workerCommand, [
  'maxInstructions',
  'maxJsonDepth',
  'deadline',
  'maxInFlight',
  'threadHeap',
  'cacheSize',
  'stallTimeout',
  'shutdownGrace',
]);

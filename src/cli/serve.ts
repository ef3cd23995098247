import { Command, Option } from 'commander';
import { integerBetween } from './options.js';

interface Flags {
  port: number;
  workers?: number;
  logLevel: string;
}

async function serve({ port, workers, logLevel }: Flags): Promise<void> {
  const [{ buildApp }, { pino }] = await Promise.all([import('../service/app.js'), import('pino')]);
  const app = await buildApp({ workers, logger: pino({ level: logLevel }) });
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => app.close());
  try {
    await app.listen({ host: '127.0.0.1', port });
  } catch (error) {
    await app.close();
    throw error;
  }
}

export const serveCommand = new Command('serve')
  .description('run the HTTP service on 127.0.0.1')
  .addOption(
    new Option('--port <number>', '0 picks a free one')
      .env('GCNOPT_PORT')
      .default(8080)
      .argParser(integerBetween(0, 65535)),
  )
  .addOption(
    new Option('--workers <number>', 'threads that optimize; by default one for each core')
      .env('GCNOPT_WORKERS')
      .argParser(integerBetween(1, 1024)),
  )
  .addOption(
    new Option('--log-level <level>')
      .env('GCNOPT_LOG_LEVEL')
      .default('info')
      .choices(['silent', 'error', 'warn', 'info', 'debug']),
  )
  .action(serve);

import { BlockList, isIPv6 } from 'node:net';
import { Command } from 'commander';
import { readText } from '../optimizer/file-request.js';
import { LIMIT_NAMES, type Limits } from '../service/limits.js';
import { Failure, quote } from '../support/errors.js';
import { aboutFile } from './failure.js';
import { integerBetween, setting } from './options.js';
import {
  checkRedisUrl,
  logLevelOption,
  onStopSignal,
  redisUrlOption,
  withLimits,
  workersOption,
} from './service-options.js';

interface Flags extends Limits {
  host: string;
  port: number;
  workers: number;
  tokens?: string;
  tokenFile?: string;
  allowAnonymous?: boolean;
  redisUrl?: string;
  logLevel: string;
}

function isLoopback(host: string): boolean {
  const loopback = new BlockList();
  loopback.addSubnet('127.0.0.0', 8);
  loopback.addAddress('::1', 'ipv6');
  return host === 'localhost' || loopback.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
}

/** A source of tokens that holds none is most likely an unset variable, and must not open the service. */
async function tokensOf({ tokens, tokenFile }: Flags): Promise<string[]> {
  if (tokenFile === '') throw new Failure('--token-file or GCNOPT_TOKEN_FILE is set, but empty.');
  const lines = tokenFile ? (await aboutFile(tokenFile, () => readText(tokenFile))).split('\n') : [];
  const listed = lines.map((line) => line.trim()).filter((line) => line && !line.startsWith('#'));
  if (tokenFile && listed.length === 0) throw new Failure('the file holds no token.', tokenFile);
  const all = [...listed, ...(tokens ?? '').split(',').map((token) => token.trim())].filter(Boolean);
  if (tokens !== undefined && all.length === 0)
    throw new Failure('--tokens or GCNOPT_TOKENS is set, but holds no token. Give one, or unset it.');
  if (all.some((token) => !/^[!-~]+$/.test(token)))
    throw new Failure('a token must be printable ASCII without spaces.');
  return all;
}

function checkFlags(flags: Flags, tokens: readonly string[], command: Command): void {
  // commander takes any value of a switch's variable for "on", even "false".
  const isSwitchedOff =
    command.getOptionValueSource('allowAnonymous') === 'env' &&
    !/^(1|true|yes)$/i.test(process.env.GCNOPT_ALLOW_ANONYMOUS ?? '');
  if (tokens.length === 0 && !isLoopback(flags.host) && (!flags.allowAnonymous || isSwitchedOff))
    throw new Failure(
      `other machines could reach ${quote(flags.host)}, and no token is set. ` +
        'Set GCNOPT_TOKENS or --token-file, or pass --allow-anonymous.',
    );
  if (flags.maxInFlight < flags.maxBody)
    throw new Failure('--max-in-flight must be at least --max-body, or the largest bodies never fit.');
  if (flags.redisUrl) checkRedisUrl(flags.redisUrl);
}

async function serve(flags: Flags, command: Command): Promise<void> {
  const tokens = await tokensOf(flags);
  checkFlags(flags, tokens, command);
  const [{ buildApp }, { pino }] = await Promise.all([import('../service/http/app.js'), import('pino')]);
  const app = await buildApp({ ...flags, tokens, logger: pino({ level: flags.logLevel }) });
  onStopSignal(() => {
    app.log.info('finishing the work in flight');
    return app.close();
  });
  try {
    await app.listen({ host: flags.host, port: flags.port });
  } catch (error) {
    await app.close();
    throw error;
  }
}

export const serveCommand = new Command('serve')
  .description('run the HTTP service')
  .addOption(setting('--host <address>', 'any but a loopback address needs a token').default('127.0.0.1'))
  .addOption(setting('--port <number>', '0 picks a free one').default(8080).argParser(integerBetween(0, 65535)))
  .addOption(workersOption())
  .addOption(setting('--tokens <list>', 'bearer tokens, separated by commas'))
  .addOption(setting('--token-file <file>', 'bearer tokens, one a line'))
  .addOption(setting('--allow-anonymous', 'listen beyond loopback without a token'))
  .addOption(redisUrlOption())
  .addOption(logLevelOption())
  .action(serve);

withLimits(
  serveCommand,
  LIMIT_NAMES.filter((name) => name !== 'stallTimeout'),
);

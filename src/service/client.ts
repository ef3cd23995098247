/** The client behind `--server`. */
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import type { OptimizeRequest, OptimizeResult } from '../optimizer/contract.js';
import { Failure, INPUT_ERROR_CODES, InputError, quote } from '../support/errors.js';
import type { Problem } from './problem.js';

export interface RemoteOptions {
  /** By default, GCNOPT_TOKEN. */
  readonly token?: string | undefined;
  readonly signal?: AbortSignal;
  /** An answer from any other build is refused. */
  readonly build?: string;
  /** For a caller that can do the work itself: it waits for no busy server, and for no restart. */
  readonly isHurried?: boolean;
}

/** The server cannot be used at all, so trying it with another file is pointless. */
export class ServerUnusable extends Failure {}

/** Its URL or its token is wrong, which no waiting mends. */
export class ServerMisnamed extends ServerUnusable {}

/** A busy server is asked for ten minutes. The jitter keeps a farm's clients from all coming back at once. */
const RETRIES = { retries: Infinity, minTimeout: 70, maxTimeout: 5000, randomize: true, maxRetryTime: 10 * 60_000 };
/** With those pauses, this rides out a restart of about six seconds. */
const MOST_DROPS = 6;
/** Well past the service's default deadline: a connection this quiet is dead. */
const LONGEST_SILENCE_MS = 15 * 60_000;
const DROPS = ['ECONNRESET', 'ECONNREFUSED', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN'];

interface Reply {
  readonly status: number;
  readonly retryAfterMs: number;
  readonly build: string | string[] | undefined;
  readonly body: string;
}

/** Messages show only the origin of a sound URL: any part of a broken one may be its password. */
export function endpointOf(serverUrl: string, route = 'v1/optimize'): URL {
  if (!/^https?:\/\/[^/?#\\]+([/?#][^@]*)?$/i.test(serverUrl) || !URL.canParse(serverUrl))
    throw new ServerMisnamed(
      'what names the server is no server URL, such as http://127.0.0.1:8080. Percent-encode a password in it.',
    );
  return new URL(route, serverUrl.replace(/\/?$/, '/'));
}

async function exchange(endpoint: URL, body: Buffer | undefined, { token, signal }: RemoteOptions): Promise<Reply> {
  const send = endpoint.protocol === 'https:' ? httpsRequest : httpRequest;
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = send(
      endpoint,
      { method: body ? 'POST' : 'GET', headers, timeout: LONGEST_SILENCE_MS, signal },
      resolve,
    );
    request.on('timeout', () => request.destroy(Object.assign(new Error('no answer'), { code: 'ETIMEDOUT' })));
    request.on('error', reject).end(body);
  });
  const retryAfterMs = 1000 * Number(response.headers['retry-after']) || 0;
  return {
    status: response.statusCode ?? 0,
    retryAfterMs,
    build: response.headers['gcnopt-build'],
    body: await text(response),
  };
}

class Busy extends Error {
  constructor(readonly reply: Reply) {
    super();
  }
}

async function exchangePatiently(endpoint: URL, body: Buffer | undefined, options: RemoteOptions): Promise<Reply> {
  const { signal, isHurried } = options;
  // Even a healthy server closes a connection that has lain idle.
  const mostDrops = isHurried ? 1 : MOST_DROPS;
  let drops = 0;
  const attempt = async (): Promise<Reply> => {
    const reply = await exchange(endpoint, body, options);
    if (isHurried || (reply.status !== 429 && reply.status !== 503) || reply.retryAfterMs > RETRIES.maxRetryTime)
      return reply;
    await sleep(reply.retryAfterMs, undefined, { signal });
    throw new Busy(reply);
  };
  const isPassing = (error: NodeJS.ErrnoException): boolean =>
    error instanceof Busy || (DROPS.includes(error.code ?? '') && drops++ < mostDrops);
  return pRetry(attempt, { ...RETRIES, signal, shouldRetry: ({ error }) => isPassing(error) }).catch((error) => {
    if (error instanceof Busy) return error.reply;
    // A connection that was made and then dropped may be this one request's doing.
    const Kind = error.code === 'ECONNRESET' || error.code === 'EPIPE' ? Failure : ServerUnusable;
    throw new Kind(`cannot reach ${endpoint.origin}: ${error.message || error.code}`);
  });
}

function parsed(body: string): Record<string, unknown> {
  try {
    return JSON.parse(body) ?? {};
  } catch {
    return {};
  }
}

/** As `runOptimizer`, on a server: bad input throws an `InputError`, and any other refusal a `Failure`. */
export async function optimizeRemotely(
  serverUrl: string,
  request: OptimizeRequest,
  { token = process.env.GCNOPT_TOKEN, ...options }: RemoteOptions = {},
): Promise<OptimizeResult> {
  const endpoint = endpointOf(serverUrl);
  const { status, body, build } = await exchangePatiently(endpoint, Buffer.from(JSON.stringify(request)), {
    ...options,
    token: token?.trim(),
  });
  const answer = parsed(body);
  if (status === 200 && answer.stats && options.build && build !== options.build)
    throw new ServerUnusable(`${endpoint.origin} runs another build of gcnopt than ${options.build}`);
  if (status === 200 && answer.stats) return answer as OptimizeResult;
  const { code, detail, line, column, pointer } = answer as Partial<Problem>;
  const inputCode = INPUT_ERROR_CODES.find((each) => each === code);
  if (inputCode && detail) throw new InputError(inputCode, detail, { line, column, pointer });
  const Kind = status === 401 || status === 403 ? ServerMisnamed : !detail || status === 404 ? ServerUnusable : Failure;
  const cause = detail ? `${detail} [${code}]` : `${quote(body)}, which is no gcnopt answer`;
  throw new Kind(`${endpoint.origin} answered ${status}: ${cause}`);
}

/** What stands for a server's code. One of 0.1.0 tells only its version. */
export async function buildOfServer(serverUrl: string): Promise<unknown> {
  const token = process.env.GCNOPT_TOKEN?.trim();
  const { build, version } = parsed(
    (await exchangePatiently(endpointOf(serverUrl, 'healthz'), undefined, { token })).body,
  );
  return build ?? version;
}

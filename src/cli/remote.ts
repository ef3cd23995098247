/** The client behind `--server`. */
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import type { OptimizeRequest, OptimizeResult } from '../optimizer/contract.js';
import type { Problem } from '../service/problem.js';
import { Failure, INPUT_ERROR_CODES, InputError, quote } from '../support/errors.js';

export interface RemoteOptions {
  /** By default, GCNOPT_TOKEN. */
  readonly token?: string | undefined;
  /** A Unix socket that takes the place of the URL's host. */
  readonly socketPath?: string;
  readonly signal?: AbortSignal;
  /** How often a lost connection is made again. */
  readonly mostDrops?: number;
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
  readonly body: string;
}

/** Messages show only the origin of a sound URL: any part of a broken one may be its password. */
function endpointOf(serverUrl: string): URL {
  if (!/^https?:\/\/[^/?#\\]+([/?#][^@]*)?$/i.test(serverUrl) || !URL.canParse(serverUrl))
    throw new ServerMisnamed(
      'what names the server is no server URL, such as http://127.0.0.1:8080. Percent-encode a password in it.',
    );
  return new URL('v1/optimize', serverUrl.replace(/\/?$/, '/'));
}

async function post(endpoint: URL, body: Buffer, { token, socketPath, signal }: RemoteOptions): Promise<Reply> {
  const send = endpoint.protocol === 'https:' ? httpsRequest : httpRequest;
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = send(
      endpoint,
      { method: 'POST', headers, timeout: LONGEST_SILENCE_MS, socketPath, signal },
      resolve,
    );
    request.on('timeout', () => request.destroy(Object.assign(new Error('no answer'), { code: 'ETIMEDOUT' })));
    request.on('error', reject).end(body);
  });
  const retryAfterMs = 1000 * Number(response.headers['retry-after']) || 0;
  return { status: response.statusCode ?? 0, retryAfterMs, body: await text(response) };
}

class Busy extends Error {
  constructor(readonly reply: Reply) {
    super();
  }
}

async function postPatiently(endpoint: URL, body: Buffer, options: RemoteOptions): Promise<Reply> {
  const { signal, mostDrops = MOST_DROPS } = options;
  let drops = 0;
  const attempt = async (): Promise<Reply> => {
    const reply = await post(endpoint, body, options);
    if ((reply.status !== 429 && reply.status !== 503) || reply.retryAfterMs > RETRIES.maxRetryTime) return reply;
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
  const { status, body } = await postPatiently(endpoint, Buffer.from(JSON.stringify(request)), {
    ...options,
    token: token?.trim(),
  });
  const answer = parsed(body);
  if (status === 200 && answer.stats) return answer as OptimizeResult;
  const { code, detail, line, column, pointer } = answer as Partial<Problem>;
  const inputCode = INPUT_ERROR_CODES.find((each) => each === code);
  if (inputCode && detail) throw new InputError(inputCode, detail, { line, column, pointer });
  const Kind = status === 401 || status === 403 ? ServerMisnamed : !detail || status === 404 ? ServerUnusable : Failure;
  const cause = detail ? `${detail} [${code}]` : `${quote(body)}, which is no gcnopt answer`;
  throw new Kind(`${endpoint.origin} answered ${status}: ${cause}`);
}

/** The client behind `--server`. */
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { INPUT_ERROR_CODES, InputError, quote } from '../errors.js';
import type { OptimizeRequest, OptimizeResult } from '../optimizer/contract.js';
import type { Problem } from '../service/problem.js';
import { Failure } from './failure.js';

export interface RemoteOptions {
  /** By default, GCNOPT_TOKEN. */
  readonly token?: string | undefined;
}

/** The server cannot be used at all, so trying it with another file is pointless. */
export class ServerUnusable extends Failure {}

/** With the pauses below, this rides out a restart of about six seconds. */
const MOST_DROPS = 6;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
/** How long to keep asking a server that says it is busy. */
const PATIENCE_MS = 10 * 60_000;
/** Well past the service's default deadline: a connection this quiet is dead. */
const LONGEST_SILENCE_MS = 15 * 60_000;
const DROPS = ['ECONNRESET', 'ECONNREFUSED', 'EPIPE', 'ETIMEDOUT', 'EAI_AGAIN'];

interface Reply {
  readonly status: number;
  readonly retryAfterMs: number;
  readonly body: string;
}

function endpointOf(serverUrl: string): URL {
  if (!/^https?:\/\//i.test(serverUrl) || !URL.canParse(serverUrl))
    throw new ServerUnusable(`gcnopt: error: ${quote(serverUrl)} is no server URL, such as http://127.0.0.1:8080.`);
  return new URL('v1/optimize', serverUrl.replace(/\/?$/, '/'));
}

async function post(endpoint: URL, body: Buffer, token: string | undefined): Promise<Reply> {
  const send = endpoint.protocol === 'https:' ? httpsRequest : httpRequest;
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = send(endpoint, { method: 'POST', headers, timeout: LONGEST_SILENCE_MS }, resolve);
    request.on('timeout', () => request.destroy(Object.assign(new Error('no answer'), { code: 'ETIMEDOUT' })));
    request.on('error', reject).end(body);
  });
  const retryAfterMs = 1000 * Number(response.headers['retry-after']) || 0;
  return { status: response.statusCode ?? 0, retryAfterMs, body: await text(response) };
}

/** The jitter keeps a farm's clients from all coming back at once. */
const pauseMs = (attempt: number): number =>
  Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** attempt) * (0.75 + Math.random() / 2);

async function postPatiently(endpoint: URL, body: Buffer, token: string | undefined): Promise<Reply> {
  const giveUpAt = Date.now() + PATIENCE_MS;
  for (let drops = 0, refusals = 0; ; ) {
    try {
      const reply = await post(endpoint, body, token);
      const pause = reply.retryAfterMs + pauseMs(refusals++);
      if ((reply.status !== 429 && reply.status !== 503) || Date.now() + pause > giveUpAt) return reply;
      await sleep(pause);
    } catch (error) {
      const { code = '', message } = error as NodeJS.ErrnoException;
      if (!DROPS.includes(code) || drops === MOST_DROPS) {
        // A connection that was made and then dropped may be this one request's doing.
        const Kind = code === 'ECONNRESET' || code === 'EPIPE' ? Failure : ServerUnusable;
        throw new Kind(`gcnopt: error: cannot reach ${endpoint.origin}: ${message || code}`);
      }
      await sleep(pauseMs(drops++));
    }
  }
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
  { token = process.env.GCNOPT_TOKEN }: RemoteOptions = {},
): Promise<OptimizeResult> {
  const endpoint = endpointOf(serverUrl);
  const { status, body } = await postPatiently(endpoint, Buffer.from(JSON.stringify(request)), token?.trim());
  const answer = parsed(body);
  if (status === 200 && answer.stats) return answer as OptimizeResult;
  const { code, detail, line, column, pointer } = answer as Partial<Problem>;
  const inputCode = INPUT_ERROR_CODES.find((each) => each === code);
  if (inputCode && detail) throw new InputError(inputCode, detail, { line, column, pointer });
  const Kind = !detail || status === 401 || status === 404 ? ServerUnusable : Failure;
  const cause = detail ? `${detail} [${code}]` : `${quote(body)}, which is no gcnopt answer`;
  throw new Kind(`gcnopt: error: ${endpoint.origin} answered ${status}: ${cause}`);
}

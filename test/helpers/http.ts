/** Calling the service from tests. */
import { request } from 'node:http';
import { optimize } from '../../dist/index.js';
import { startService } from './daemons.js';

/** A service that lives as long as the test. */
export async function serviceFor(t, flags = [], env = {}) {
  const service = await startService(flags, env);
  t.teardown(() => service.stop());
  return service;
}

/** With a body this posts: text and bytes as they are, and anything else as JSON. */
export async function call(url, body = undefined, { headers = {}, ...options } = {}) {
  const isJson = body !== undefined && typeof body !== 'string' && !ArrayBuffer.isView(body);
  const response = await fetch(url, {
    method: body === undefined ? 'GET' : 'POST',
    body: isJson ? JSON.stringify(body) : body,
    headers: { ...(isJson && { 'content-type': 'application/json' }), ...headers },
    ...options,
  });
  const text = Buffer.from(await response.arrayBuffer()).toString();
  const type = response.headers.get('content-type') ?? '';
  return {
    status: response.status,
    headers: Object.fromEntries(response.headers),
    text,
    json: /\/(problem\+)?json/.test(type) ? JSON.parse(text) : undefined,
    lines: type.includes('ndjson')
      ? text
          .trimEnd()
          .split('\n')
          .map((line) => JSON.parse(line))
      : undefined,
  };
}

/** A POST whose body the test writes piece by piece. */
export function openPost(url, headers = {}) {
  const sending = request(url, { method: 'POST', headers, agent: false });
  sending.setHeader('connection', 'keep-alive');
  const response = new Promise((resolve) => sending.on('response', resolve).on('error', resolve));
  sending.flushHeaders();
  return { sending, response };
}

export function isProblem(t, { status, headers, json }, wanted, message = wanted.code) {
  const type = headers['content-type'];
  const shape = { title: String, detail: String, ...wanted };
  // The diff of a large answer would take minutes.
  t.match(
    { status, type, json: status === 200 ? undefined : json },
    { status: wanted.status, type: 'application/problem+json', json: shape },
    message,
  );
}

export const optimized = (code, options = {}) =>
  optimize({ target: 'gfx900', format: 'mir-text', code, ...options }).code;

export const bearer = (token, headers = {}) => ({ headers: { authorization: `Bearer ${token}`, ...headers } });

/** Serves the page at `/`, and what it loads under `/page/`. The page itself needs no token; its requests may. */

import { randomBytes } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { packageFile } from '../../support/package-files.js';

const BUNDLE = packageFile('dist/page/');
const EXAMPLES = packageFile('examples/');

const TYPES: Record<string, string> = { '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };
const HEADERS = { 'x-content-type-options': 'nosniff', 'referrer-policy': 'no-referrer', 'cache-control': 'no-cache' };

/** The nonce is for the editor, which adds its own style sheet. Trusted types make every HTML sink an error. */
const policyWith = (nonce: string): string =>
  [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; ');

export async function page(app: FastifyInstance): Promise<void> {
  const serve = (route: string, file: URL): void => {
    const type = `${TYPES[extname(route)] ?? 'text/plain'}; charset=utf-8`;
    app.get(route, async (_, reply) =>
      reply
        .headers(HEADERS)
        .type(type)
        .send(await readFile(file)),
    );
  };
  for (const name of ['main.js', 'style.css', 'icon.svg', 'licenses.txt'])
    serve(`/page/${name}`, new URL(name, BUNDLE));
  for (const name of await readdir(new URL('page/', EXAMPLES)))
    serve(`/page/examples/${name}`, new URL(`page/${name}`, EXAMPLES));
  serve('/page/examples/brightest.mir', new URL('brightest.mir', EXAMPLES));

  app.get('/', async (_, reply) => {
    const nonce = randomBytes(16).toString('base64');
    const html = await readFile(new URL('index.html', BUNDLE), 'utf8');
    return reply
      .headers({ ...HEADERS, 'content-security-policy': policyWith(nonce) })
      .type('text/html; charset=utf-8')
      .send(html.replace('NONCE', nonce));
  });
}

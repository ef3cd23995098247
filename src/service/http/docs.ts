/** The API's description, and a page for trying it. */
import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { FastifyInstance } from 'fastify';
import { stringify } from 'yaml';
import { openApiDocument } from './openapi.js';

export async function docs(app: FastifyInstance): Promise<void> {
  const document = openApiDocument();
  let yaml: string | undefined;
  app.get('/openapi.json', () => document);
  app.get('/openapi.yaml', (_, reply) => {
    yaml ??= stringify(document, { aliasDuplicateObjects: false });
    return reply.type('application/yaml').send(yaml);
  });
  // Relative to /docs/, these also hold behind a proxy that adds a prefix.
  const description = `${document.info.description}\n\n[Back to the page](../)`;
  const shown = { ...document, info: { ...document.info, description }, servers: [{ url: '..' }] };
  await app.register(swagger, { mode: 'static', specification: { document: shown as never } });
  await app.register(swaggerUi, {
    routePrefix: '/docs',
    staticCSP: true,
    theme: { title: 'gcnopt API' },
    uiConfig: { layout: 'BaseLayout' },
  });
}

import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import openapiTypescript, { astToString } from 'openapi-typescript';
import t from 'tap';
import { serviceFor } from '../helpers/http.js';
import { ROOT } from '../helpers/programs.js';
import { compileAndRun } from '../helpers/typecheck.js';
import { chain } from '../helpers/workloads.js';

const CLIENT = `
import createClient from 'openapi-fetch';
import type { paths } from './api.js';

const [baseUrl, code = ''] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl, headers: { authorization: 'Bearer key' } });

const { data: targets } = await client.GET('/v1/targets');
const target = targets?.targets.find(({ aliases }) => aliases.includes('fiji'))?.name;
const { data } = await client.POST('/v1/optimize', { body: { target, format: 'mir-text', code, emit: 'mir' } });
if (typeof data !== 'object' || data.format !== 'mir') throw new Error('no MIR JSON');
console.log(target, data.code.functions[0]?.name, data.stats.after.instructions < data.stats.before.instructions);

const { data: back } = await client.POST('/v1/optimize', {
  params: { query: { target, emit: 'mir-text' } },
  body: { format: 'mir', code: data.code },
});
console.log(typeof back === 'object' && back.format === 'mir-text' && back.code.includes('V_MAX3_I32'));

// @ts-expect-error: the generated types know the formats.
const { error } = await client.POST('/v1/optimize', { body: { format: 'elf', code } });
console.log(error?.code, error?.pointer);
console.log((await client.GET('/v1/jobs/{id}', { params: { path: { id: 'none' } } })).error?.code);
`;

t.test('a client generated from openapi.yaml type-checks and drives the service', async (t) => {
  const { url } = await serviceFor(t, ['--tokens', 'key']);
  const types = await openapiTypescript(pathToFileURL(join(ROOT, 'openapi.yaml')), { defaultNonNullable: false });
  const folder = t.testdir({ 'api.d.ts': astToString(types), 'client.mts': CLIENT });
  const printed = compileAndRun(folder, 'client', [url, chain('kernel')]);
  t.equal(printed, 'gfx803 kernel true\ntrue\ninvalid-request /format\njobs-disabled\n');
});

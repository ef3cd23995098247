/** The committed files that derive from the source, by path. `npm run generate` writes them; a test compares. */

import { stringify } from 'yaml';
import { z } from 'zod';
import { dagSchema } from '../dist/formats/dag/schema.js';
import { mirSchema } from '../dist/formats/mir-json/schema.js';
import { requestSchema, resultSchema } from '../dist/optimizer/contract.js';
import { openApiDocument } from '../dist/service/http/openapi.js';
import { problemSchema } from '../dist/service/problem.js';
import { errataReference } from './errata-reference.js';
import { ruleReference } from './rule-reference.js';

const SCHEMAS = {
  mir: mirSchema,
  dag: dagSchema,
  'optimize-request': requestSchema,
  'optimize-result': resultSchema,
  problem: problemSchema,
};

export function generatedFiles(): Map<string, string> {
  const schemas = Object.entries(SCHEMAS).map(
    ([name, schema]) =>
      [`schemas/${name}.json`, `${JSON.stringify(z.toJSONSchema(schema, { io: 'input' }), null, 2)}\n`] as const,
  );
  return new Map([
    ['openapi.yaml', stringify(openApiDocument(), { aliasDuplicateObjects: false, lineWidth: 120 })],
    ...schemas,
    ['docs/errata.md', errataReference()],
    ['docs/rules.md', ruleReference()],
  ]);
}

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { generatedFiles } from '../tools/generated.js';
import { ROOT } from './helpers/programs.js';

for (const [path, content] of generatedFiles())
  t.ok(readFileSync(join(ROOT, path), 'utf8') === content, `${path} is what "npm run generate" writes`);

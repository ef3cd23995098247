import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import t from 'tap';
import { optimize } from '../../dist/index.js';
import { warmUp } from '../../dist/service/threads/warm-up.js';
import { chain } from '../helpers/workloads.js';

t.test('the warm-up loads the tables, so that the first request loads none', async (t) => {
  const reads = t.capture(fs, 'readFileSync', fs.readFileSync);
  syncBuiltinESMExports();
  const tablesRead = () => reads.args().flatMap(([path]) => /data\/\w+\.json$/.exec(String(path)) ?? []);
  warmUp();
  t.not(tablesRead().length, 0);
  optimize({ target: 'gfx1100', format: 'mir-text', code: chain('f') });
  t.same(tablesRead(), []);
});

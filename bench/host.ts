/**
 * npm run bench:host [-- --ir DIR]
 * Runs libclc's math functions on the host and, optimized, in the interpreter, and prints how far apart they come.
 */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { optimize } from '../dist/index.js';
import { readForComparison } from '../dist/optimizer/verify.js';
import { argumentsFor, distance, runOnHost, runOnWave } from '../tools/fuzz/host.js';
import { buildCorpus } from './corpus/index.js';
import { llc } from './llc.js';

const { ir } = parseArgs({ options: { ir: { type: 'string' } } }).values;
const paths = ir ? readdirSync(ir).map((name) => join(ir, name)) : await buildCorpus({ suites: ['libclc'] });
const totals = { compared: 0, exact: 0 };

for (const path of paths) {
  // Each machine may fuse a fmuladd, or round a division within its !fpmath bound, as it likes; both are pinned down.
  const source = readFileSync(path, 'utf8')
    .replace(/^declare .*@llvm\.fmuladd.*\n/gm, '')
    .replaceAll('llvm.fmuladd', 'llvm.fma')
    .replace(/, !fpmath !\d+| contract/g, '');
  const [, result = '', name = '', list = ''] = /^define .*?(\w+) @(\w+)\((.*)\) /m.exec(source) ?? [];
  // The host has no GPU intrinsics, and the interpreter does not know what constant tables hold.
  if (/llvm\.amdgcn|^@/m.test(source) || source.match(/^define /gm)?.length !== 1) continue;
  const signature = { name, result, parameters: list.split(', ').map((each) => each.split(' ')[0] ?? '') };
  const inputs = argumentsFor(signature, 1);
  const portable = source
    .replace(/^target .*\n/gm, '')
    .replace(/^attributes (#\d+) = .*/gm, 'attributes $1 = { nounwind }');
  const [expected = []] = runOnHost(portable, [{ signature, inputs }]);
  const code = llc('gfx1030', ['-stop-after=si-shrink-instructions'], source);
  if (!code) continue;
  const [fn] = readForComparison({ format: 'mir-text', code: optimize({ format: 'mir-text', code }).code });
  const gaps = fn
    ? runOnWave(fn, signature, inputs).map((value, lane) => distance(value, expected[lane] ?? 0n, result))
    : [];
  const lane = gaps.findIndex((gap) => gap > 0n);
  totals.compared++;
  if (lane < 0) totals.exact++;
  else
    console.log(
      `${name}(${inputs[lane]?.map((value) => `0x${value.toString(16)}`)}): ${gaps[lane]} apart; ${gaps.filter(Boolean).length} of ${gaps.length} inputs differ`,
    );
}
console.log(`${totals.exact} of ${totals.compared} functions agree bit for bit`);

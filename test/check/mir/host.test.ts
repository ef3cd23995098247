/** The interpreter must give what the host gives for the same LLVM IR: before and after optimizing, at every level. */
import t from 'tap';
import { optimize } from '../../../dist/index.js';
import { readForComparison } from '../../../dist/optimizer/verify.js';
import { argumentsFor, runOnHost, runOnWave } from '../../../tools/fuzz/host.js';
import { randomIr } from '../../../tools/fuzz/ir-programs.js';
import { stop } from '../../helpers/llc.js';
import { needs } from '../../helpers/programs.js';

t.test('generated LLVM IR', needs('llc-22', 'lli-22'), async (t) => {
  const programs = Array.from({ length: 60 }, (_, seed) => randomIr(seed, seed % 2 === 1));
  const ir = programs.map(({ text }) => text).join('');
  const calls = programs.map(({ signature }, seed) => ({ signature, inputs: argumentsFor(signature, seed) }));
  const expected = runOnHost(ir, calls);
  const wrong = (functions) =>
    functions.flatMap((fn) => {
      const index = calls.findIndex(({ signature }) => signature.name === fn.name);
      const lane = runOnWave(fn, calls[index].signature, calls[index].inputs).findIndex(
        (value, each) => value !== expected[index][each],
      );
      return lane < 0 ? [] : `${fn.name} lane ${lane}`;
    });

  for (const [cpu, stage] of [
    ['gfx900', 'late'],
    ['gfx1100', 'late'],
    ['gfx1200', 'selected'],
    ['gfx900', 'gisel-late'],
    ['gfx1030', 'regbank'],
  ]) {
    const code = stop(ir, cpu, stage);
    t.same(wrong(readForComparison({ format: 'mir-text', code })), [], `${cpu} ${stage}`);
    t.same(
      wrong(readForComparison({ format: 'mir-text', code: optimize({ format: 'mir-text', code }).code })),
      [],
      `${cpu} ${stage}, optimized`,
    );
  }

  const selected = programs
    .filter((_, seed) => seed % 4 === 0)
    .flatMap(({ text }) => {
      const dag = optimize({ format: 'mir-text', code: stop(text, 'gfx1030', 'regbank'), emit: 'dag' }).code;
      return readForComparison({
        format: 'mir-text',
        code: optimize({ format: 'dag', code: dag, target: 'gfx900', emit: 'mir-text' }).code,
      });
    });
  t.same(wrong(selected), [], 'through a DAG and our selector');
});

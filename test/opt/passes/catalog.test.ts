/** What the passes declare, and that the driver holds them to it. */
import t from 'tap';
import { Analysis } from '../../../dist/core/analysis/analysis.js';
import { PASS_NAMES, PASSES, REWRITES } from '../../../dist/opt/passes/catalog.js';
import { Editor, UNOBSERVED } from '../../../dist/opt/rewrite/editor.js';
import { feature, fixedFloatMode, runStep } from '../../../dist/opt/rewrite/step.js';
import { readForComparison } from '../../../dist/optimizer/verify.js';
import { functionOf } from '../../helpers/mir.js';

t.test('the default order puts each pass behind those that it follows', async (t) => {
  for (const [index, name] of PASS_NAMES.entries())
    for (const [earlier, reason] of Object.entries(PASSES[name].follows ?? {}))
      t.ok(PASS_NAMES.slice(0, index).includes(earlier), `${name} follows ${earlier}: ${reason}`);
});

t.equal(new Set(REWRITES.map(({ name }) => name)).size, REWRITES.length, 'each rewrite belongs to one step');

t.test('a step runs only where its needs are met', async (t) => {
  const runs = (line, declared = {}) => {
    const [fn] = readForComparison({ format: 'mir-text', target: 'gfx900', code: functionOf(`${line}\nS_ENDPGM 0`) });
    let hasRun = false;
    const run = () => {
      hasRun = true;
    };
    runStep({ rewrites: [], ...declared, run }, new Editor(new Analysis(fn), UNOBSERVED));
    return hasRun;
  };
  const [GENERIC, WHOLE_WAVE] = ['%g:vgpr(s32) = G_IMPLICIT_DEF', '%w:vgpr_32 = STRICT_WWM %a X'];
  const MODE = 'S_DENORM_MODE 3, implicit-def $mode, implicit $mode';
  t.same([runs(''), runs(GENERIC), runs(WHOLE_WAVE)], [true, false, false], 'one that declares nothing is safe');
  t.same(
    [GENERIC, WHOLE_WAVE].map((line) => runs(line, { copesWith: ['generic code'] })),
    [true, false],
  );
  t.same(
    [GENERIC, WHOLE_WAVE].map((line) => runs(line, { copesWith: ['hidden EXEC changes'] })),
    [false, true],
  );
  t.same(
    ['', MODE].map((line) => runs(line, { needs: [fixedFloatMode] })),
    [true, false],
  );
  t.same(
    ['dpp', 'vopd'].map((name) => runs('', { needs: [feature(name)] })),
    [true, false],
  );
});

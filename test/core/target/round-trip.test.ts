/** A kernel of our own through llc, the optimizer and llc again. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { listTargets, optimize } from '../../../dist/index.js';
import { instructionsOf, llc, resume, STAGES, stop } from '../../helpers/llc.js';
import { needs, ROOT, run } from '../../helpers/programs.js';

const KERNEL = readFileSync(join(ROOT, 'examples/brightest.ll'), 'utf8');
const descriptorOf = (assembly) => assembly.match(/\.amdhsa_(user_sgpr|system_|kernarg_size).*/g);
const through = (code, options = {}) => optimize({ format: 'mir-text', code, ...options });

for (const cpu of ['gfx700', 'gfx803', 'gfx900', 'gfx942', 'gfx1030', 'gfx1100', 'gfx1200', 'gfx1250'])
  t.test(cpu, needs('llc-22'), async (t) => {
    for (const [stage, { flags }] of Object.entries(STAGES)) {
      const direct = llc(['-O3', `-mcpu=${cpu}`, ...flags], KERNEL);
      const { code, verification } = through(stop(KERNEL, cpu, stage), { verify: true });
      const resumed = resume(code, cpu, stage);
      t.equal(verification[0].verdict, 'equal', `${stage}: same meaning`);
      t.same(descriptorOf(resumed), descriptorOf(direct), `${stage}: same descriptor`);
      t.ok(instructionsOf(resumed).length < instructionsOf(direct).length, `${stage}: smaller`);
    }
  });

t.test('LLVM 19 gets its own dialect back', needs('llc-19'), async (t) => {
  for (const cpu of ['gfx900', 'gfx1030']) {
    const { code, diagnostics } = through(stop(KERNEL, cpu, 'late', [], 'llc-19'));
    t.match(resume(code, cpu, 'late', [], 'llc-19'), 's_endpgm', cpu);
    t.same(diagnostics, []);
  }
});

t.test('every CPU that llc lists is known', needs('llc-22'), async (t) => {
  const listed = run('llc-22', ['-mtriple=amdgcn', '-mcpu=help'], { input: '' }).stderr.match(/(?<=Select the )\S+/g);
  const known = listTargets().targets.flatMap(({ name, aliases }) => [name, ...aliases]);
  t.same(
    listed.filter((name) => !known.includes(name)),
    [],
  );
});

t.test('targets', async (t) => {
  const code = readFileSync(join(ROOT, 'examples/brightest.mir'), 'utf8');
  t.match(through(code, { target: 'GFX90A:xnack-' }).diagnostics[0], {
    code: 'target-overridden',
    message: /gfx1100.*gfx90a/,
  });
  t.throws(() => through(code, { target: 'tahity' }), { code: 'unknown-target', message: /Did you mean "tahiti"/ });
  t.match(through(code, { features: '+wavefrontsize65' }).diagnostics[0], { code: 'unknown-feature' });
});

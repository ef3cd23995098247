/** Generated DAGs, on every generation: selection must keep their meaning, and llc must accept the result. */
import t from 'tap';
import { InputError, optimize } from '../../dist/index.js';
import { compareVersions, readForComparison } from '../../dist/optimizer/verify.js';
import { randomDag } from '../../tools/fuzz/dags.js';
import { resume } from '../helpers/llc.js';
import { needs } from '../helpers/programs.js';

const TARGETS = [
  ['gfx600'],
  ['gfx700'],
  ['gfx803'],
  ['gfx900'],
  ['gfx942'],
  ['gfx1030'],
  ['gfx1030', '+wavefrontsize64'],
  ['gfx1100'],
  ['gfx1150'],
  ['gfx1200'],
  ['gfx1250'],
];
const COUNT = Number(process.env.DAGS ?? 40);

/** One module of all the functions, so that llc starts once. */
function joined(modules) {
  const definitions = modules.map((mir) => /^ {2}define .*\n.*\n.*\n/m.exec(mir)[0]);
  const attributes = /^ {2}attributes .*\n/m.exec(modules[0])[0];
  return `--- |\n${definitions.join('')}${attributes}...\n${modules.map((mir) => mir.slice(mir.indexOf('---\nname'))).join('')}`;
}

for (const [index, [target, features]] of TARGETS.entries())
  t.test(`${target} ${features ?? ''}`, async (t) => {
    const [modules, faults] = [[], []];
    for (let seed = index * 1000; seed < index * 1000 + COUNT; seed++) {
      const request = { format: 'dag', code: randomDag(seed), target, features };
      try {
        const { code, diagnostics } = optimize({ ...request, emit: 'mir-text', verify: true });
        const combined = { ...request, code: optimize({ ...request, emit: 'dag' }).code };
        const [{ verdict, reason }] = compareVersions(readForComparison(request), readForComparison(combined), {
          trials: 2,
        });
        faults.push(
          ...diagnostics.map(({ message }) => `${seed}: ${message}`),
          ...(verdict === 'equal' ? [] : [`${seed} as a DAG: ${reason}`]),
        );
        modules.push(code);
      } catch (error) {
        // The generator knows no node's finer conditions, such as that an extension must widen.
        if (!(error instanceof InputError)) throw error;
        if (process.env.DAGS) console.log(`# ${error.message.replace(/Node "\w+"/, '')}`);
      }
    }
    t.same(faults, []);
    t.ok(modules.length > 0.6 * COUNT, `${modules.length} of ${COUNT} were selected`);
    t.test('llc compiles them', needs('llc-22'), async (t) =>
      t.match(resume(joined(modules), target, 'selected'), /\.Lfunc_end/),
    );
  });

import t from 'tap';
import { ROOT } from '../helpers/programs.js';
import { compileAndRun } from '../helpers/typecheck.js';
import { chain } from '../helpers/workloads.js';

const PROGRAM = `
import { InputError, listPasses, optimize } from 'gcnopt';

const code = process.argv[2] ?? '';
const text: string = optimize({ target: 'gfx900', format: 'mir-text', code }).code;
const { code: json, stats } = optimize({ target: 'gfx900', format: 'mir-text', code, emit: 'mir' });
console.log(text.includes('V_MAX3_I32'), json.functions[0]?.name, stats.passes.length === listPasses().passes.length);
try {
  // @ts-expect-error: MIR text is a string.
  optimize({ format: 'mir-text', code: json });
} catch (error) {
  if (error instanceof InputError) console.log(error.code, error.place.pointer);
}
`;

t.test("the library's types follow the request", async (t) => {
  const folder = t.testdir({
    'package.json': '{}',
    'user.mts': PROGRAM,
    node_modules: { gcnopt: t.fixture('symlink', ROOT) },
  });
  t.equal(compileAndRun(folder, 'user', [chain('kernel')]), 'true kernel true\ninvalid-request /code\n');
});

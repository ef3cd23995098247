import { linkSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { optimized } from '../helpers/http.js';
import { CLI, gcnopt, needs, run } from '../helpers/programs.js';
import { chain } from '../helpers/workloads.js';
import { BRIGHTEST } from '../toolchain/compile/modules.js';
import { RUN } from './report/runs.js';

const [A, B] = [chain('a'), chain('b')];
const link = (target) => t.fixture('symlink', target);

const contentsOf = (cwd) =>
  Object.fromEntries(
    readdirSync(cwd, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => [join(parentPath, name), readFileSync(join(parentPath, name), 'utf8')]),
  );

function refuses(t, cwd, command, stderr = /would overwrite the input/) {
  const before = contentsOf(cwd);
  t.match(gcnopt([...command.split(' '), '-t', 'gfx900'], { cwd }), { status: 1, stderr }, command);
  t.has(contentsOf(cwd), before, 'every file is as it was');
}

t.test('batch overwrites no input', async (t) => {
  const cwd = t.testdir({
    a: { src: { 'x.mir': A, src: { 'x.mir': B, 'y.mir': B } } },
    b: { 'x.mir': A, sub: { 'x.mir': B } },
    c: { 'x.mir': link('../c-out/x.mir'), sub: link('../c-out/sub') },
    'c-out': { 'x.mir': A, sub: { 'y.mir': B } },
    d: { 'x.mir': A, 'y.mir': B },
    'd-out': { 'x.mir': link('../d/y.mir') },
  });
  refuses(t, cwd, 'batch a/src -o a', /(?=.*would overwrite the input)(?=.*y\.mir would lie among the inputs)/s);
  refuses(t, cwd, 'batch b -o b/sub');
  refuses(t, cwd, 'batch c -o c-out', /(would overwrite the input.*){2}/s);
  refuses(t, cwd, 'batch d -o d-out');
  t.equal(readFileSync(join(cwd, 'd-out/y.mir'), 'utf8'), optimized(B), 'the other files are done');
});

t.test('opt and report overwrite no input, and no output with another', async (t) => {
  const cwd = t.testdir({ 'a.mir': A, 'run.json': RUN, here: link('.'), 'soon.md': link('out.md') });
  linkSync(join(cwd, 'run.json'), join(cwd, 'same.json'));
  refuses(t, cwd, 'opt a.mir --remarks-file here/a.mir');
  refuses(t, cwd, 'opt a.mir --remarks-file absent/../here/a.mir');
  refuses(t, cwd, 'opt a.mir --json -o a.mir');
  refuses(t, cwd, 'report run.json -o here/run.json');
  refuses(t, cwd, 'report run.json run.json --save same.json');
  refuses(t, cwd, 'opt a.mir -o new/b.mir --remarks-file here/new/b.mir', /would overwrite another output/);
  refuses(t, cwd, 'report run.json -o soon.md --save out.md', /would overwrite another output/);
});

t.test('nor do compile and report on IR', needs('llc-22'), async (t) => {
  const cwd = t.testdir({ in: { 'a.ll': BRIGHTEST }, linked: link('in'), 'k.before.mir': link('in/a.ll') });
  refuses(t, cwd, 'compile in/a.ll -o linked/a.ll');
  refuses(t, cwd, 'compile in --remarks-file linked/a.ll');
  refuses(t, cwd, 'compile in/a.ll -o k.s --save-mir');
  refuses(t, cwd, 'report in -o linked/a.ll');
  refuses(t, cwd, 'report in --save in/a.ll');
});

t.test(
  'a file is replaced through its link and keeps its mode, and a device stays one',
  needs('mkfifo', 'cat'),
  async (t) => {
    const cwd = t.testdir({});
    writeFileSync(join(cwd, 'a.mir'), A, { mode: 0o600 });
    symlinkSync('a.mir', join(cwd, 'link.mir'));
    t.equal(gcnopt(['opt', 'a.mir', '-t', 'gfx900', '-o', 'link.mir'], { cwd }).status, 0);
    t.equal(readFileSync(join(cwd, 'a.mir'), 'utf8'), optimized(A));
    t.equal(statSync(join(cwd, 'a.mir')).mode & 0o777, 0o600);
    t.ok(lstatSync(join(cwd, 'link.mir')).isSymbolicLink());
    const script = 'mkfifo pipe; cat pipe & "$@" -o pipe; wait; test -p pipe';
    const piped = run('sh', ['-c', script, '-', process.execPath, CLI, 'opt', 'a.mir', '-t', 'gfx900'], { cwd });
    t.has(piped, { status: 0, stdout: optimized(A) });
  },
);

t.test('a write that runs out of room fails, and leaves the old file whole', async (t) => {
  const large = chain('f', 300);
  const cwd = t.testdir({ 'a.mir': large, in: { 'a.mir': large }, out: { 'a.mir': 'earlier' } });
  // A limit on file size cuts a write short just as a full disk does.
  const cramped = (command) =>
    run('sh', ['-c', `ulimit -f 2; "$@" ${command} -t gfx900`, '-', process.execPath, CLI], { cwd });
  const before = contentsOf(cwd);
  for (const command of ['opt a.mir -o a.mir', 'batch in -o out', 'opt a.mir > cut.mir'])
    t.match(cramped(command), { status: 1, stderr: /cannot write .*EFBIG/ }, command);
  t.has(contentsOf(cwd), before);
  t.same(readdirSync(cwd), ['a.mir', 'cut.mir', 'in', 'out'], 'no temporary file is left');
});

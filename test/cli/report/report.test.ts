import { readFileSync } from 'node:fs';
import t from 'tap';
import { instructionsOf, llc } from '../../helpers/llc.js';
import { needs } from '../../helpers/programs.js';
import { BRIGHTEST, NOTHING_TO_DO } from '../../toolchain/compile/modules.js';
import { HOSTILE_NAME, measured, ofKernels, RUN, reporter, saved } from './runs.js';

t.test('every form has the totals, with helped and hurt', async (t) => {
  const { report, read } = reporter(t, { 'run.JSON': Buffer.from(`\uFEFF${RUN}`, 'utf16le') });
  const { stdout, status } = report('run.JSON');
  t.equal(status, 0);
  t.match(stdout, /^Instructions +1000 +990 +-1\.00% +-3\.33% +1 +1$/m);
  t.match(stdout, /^Occupancy +30 +28 +-6\.67% +-20\.00% +0 +1$/m);
  t.match(stdout, /Worst cases\n.*\nb\.ll +Instructions +200 +210 +\+5\.00%/);
  t.match(stdout, /^fuse +5 +2\nfold +1 +1$/m);
  t.match(stdout, /d\.ll +llc cannot compile it +line 1: no/);
  report('run.JSON', '-o', 'comment.MD');
  t.match(read('comment.MD'), /^### gcnopt: -1\.00% instructions, 1 helped, 1 hurt\n/);
  t.match(read('comment.MD'), '| Instructions | 1000 | 990 | -1.00% | -3.33% | 1 | 1 |');
  t.match(report('run.JSON', '--format', 'csv').stdout, /^a\.ll,gfx900,optimized,100,80,400,320,.*,4,$/m);
  const json = JSON.parse(report('run.JSON', '--format', 'json').stdout);
  t.match(json, { formatVersion: 1, summary: { measured: 3, totals: [{ metric: 'instructions', percent: -1 }] } });
  t.same(json.modules, JSON.parse(RUN).modules);
});

t.test('thresholds set the exit status', async (t) => {
  const { report } = reporter(t, { 'run.json': RUN });
  const status = (threshold) => report('run.json', '--threshold', threshold).status;
  t.same(['0', '-1', '-1.5%', 'bytes=0,occupancy=7', 'cycles=0', 'speed=1'].map(status), [0, 0, 2, 0, 2, 1]);
  t.match(report('run.json', '--threshold', 'occupancy=5'), {
    status: 2,
    stderr: /Occupancy: -6\.67% is worse than the threshold, -5\.00%/,
  });
});

t.test('two runs are compared by their final code', async (t) => {
  const { report } = reporter(t, {
    'old.json': RUN,
    'new.json': saved([measured('a.ll', 100, 88, { rules: { fuse: 1 } }), measured('e.ll', 5, 5)], 'newer'),
    'broken.json': saved([measured('a.ll', 100, 80), { name: 'b.ll', outcome: 'error', rules: {} }]),
    'other.json': saved([measured('z.ll', 1, 1)]),
  });
  const { stdout, status } = report('old.json', 'new.json', '--threshold', '5');
  t.match(stdout, /^Before: ours\nAfter: newer\n.*only in the new run: 1, only in the old run: 3/);
  t.match(stdout, /^Instructions +80 +88 +\+10\.00%/m);
  t.match(stdout, /^fuse +3 +1 +1\nfold +1 +0 +0$/m);
  t.equal(status, 2);
  t.equal(report('old.json', 'old.json', '--threshold', '0').status, 0);
  t.match(report('old.json', 'broken.json', '--threshold', '0'), { status: 2, stderr: /have none now: 1/ });
  t.match(report('old.json', 'other.json'), { status: 1, stderr: /no compiled module in common/ });
});

t.test('names stay text', async (t) => {
  const { report } = reporter(t, { 'run.json': saved([measured(HOSTILE_NAME, 10, 9)], HOSTILE_NAME) });
  const form = (format) => report('run.json', '--format', format).stdout;
  t.notMatch(form('table'), '\u001b');
  t.match(form('csv'), `\n"'=1+1|<img src=x onerror=""document`);
  t.match(form('markdown'), '| `` =1+1\\|<img src=x onerror="document.title=1">`@all [2J .ll `` |');
  t.notMatch(form('html'), '<img');
});

t.test('a bad saved run is named with its fault', async (t) => {
  const { report } = reporter(t, {
    'cut.json': '{\n"formatVersion": 1,',
    'later.json': '{"formatVersion": 2}',
    'other.json': '[]',
    'wrong.json': RUN.replace('"instructions":100', '"instructions":"many"'),
  });
  t.match(report('cut.json'), { status: 1, stderr: /^cut\.json:2:\d+: error: The JSON is broken/ });
  t.match(report('later.json').stderr, /^later\.json:.*format 2/);
  t.match(report('other.json').stderr, /^other\.json:.*no saved run/);
  t.match(report('wrong.json').stderr, /^wrong\.json:.*\/modules\/0\/before\/instructions/);
});

t.test("a tree's figures are those of llc's assembly", needs('llc-22'), async (t) => {
  const { report, read } = reporter(t, { in: { 'a.ll': BRIGHTEST, sub: { 'idle.ll': NOTHING_TO_DO }, 'bad.ll': '?' } });
  const flags = ['--target', 'gfx900', '--llc', 'llc-22'];
  t.equal(report('in', ...flags, '--save', 'base.json', '--threshold', '-0.1').status, 0);
  const [a, bad, idle] = JSON.parse(read('base.json')).modules;
  const plain = llc(['-O3', '-mcpu=gfx900'], BRIGHTEST);
  const stated = (label) => Number(new RegExp(`; ${label}\\W+(\\d+)`).exec(plain)[1]);
  t.has(a.before, {
    instructions: instructionsOf(plain).length,
    weighted: instructionsOf(plain).length,
    bytes: stated('codeLenInByte'),
    vgprs: stated('NumVgprs'),
    sgprs: stated('TotalNumSgprs'),
    scratch: 0,
    occupancy: stated('Occupancy'),
  });
  t.equal(a.rules['class-or-f32'], 1);
  t.same([a.outcome, bad.outcome, idle.outcome, idle.name], ['optimized', 'error', 'unchanged', 'sub/idle.ll']);
  t.equal(report('base.json', 'in', ...flags, '--passes', '', '--threshold', '0').status, 2);
  t.match(report('in', ...flags, '--server', 'no-url'), { status: 1, stderr: /is no server URL/ });
});

t.test('a new module that does not compile misses any threshold', async (t) => {
  const [a, bad] = [measured('a.ll', 100, 80), { name: 'new.ll', outcome: 'error', rules: {} }];
  const { report } = reporter(t, { 'base.json': saved([a]), 'pr.json': saved([a, bad]) });
  t.match(report('base.json', 'pr.json', '--threshold', '0'), {
    status: 2,
    stderr: /New modules that do not compile: 1/,
  });
  t.equal(report('pr.json', 'pr.json', '--threshold', '0').status, 0, 'one that never did is not new');
  t.equal(report('pr.json', 'base.json', '--threshold', '0').status, 0);
  t.match(report('base.json', 'absent'), { status: 1, stdout: /^$/, stderr: /there is no file or folder absent\n$/ });
});

t.test('each kernel has a row, and a say in the mean, the median and its threshold', async (t) => {
  const unit = ofKernels('a.ll', { large: [1000, 500], same: [40, 40], small: [10, 12] });
  unit.functions[0].verification = { verdict: 'equal' };
  unit.functions[1].verification = { verdict: 'inconclusive', reason: 'no trial ended' };
  const later = ofKernels('a.ll', { large: [1000, 510], fresh: [5, 5] });
  const { report } = reporter(t, { 'run.json': saved([unit]), 'later.json': saved([later]) });
  const { stdout } = report('run.json');
  t.match(stdout, /^Loop-weighted +3 +-15\.66% +0\.00% +1 +1$/m, 'the cube root of 0.5 * 1 * 1.2');
  t.match(stdout, /^Kernels\n.*\n +10 +12 +\+20\.00% .*a\.ll: small\n.*large\n.*same\n$/m);
  t.match(stdout, /^Verified functions: 1 equal, 1 inconclusive$.*^a\.ll: same +inconclusive +no trial ended$/ms);
  t.match(report('run.json', '--format', 'csv').stdout, /^a\.ll,gfx900,optimized,1000,500,.*,large,8000,4000,equal$/m);
  for (const form of ['markdown', 'html']) t.match(report('run.json', '--format', form).stdout, 'a.ll: same');
  t.equal(report('run.json', '--threshold', 'weighted=0', '--kernel-threshold', '20').status, 0);
  t.match(report('run.json', '--kernel-threshold', '19'), { status: 2, stderr: /small: Loop-weighted: \+20\.00%/ });
  t.match(report('run.json', 'later.json', '--kernel-threshold', '1'), {
    status: 2,
    stdout: /(?=.*only in the new run +a\.ll: fresh)(?=.*only in the old run +a\.ll: small)/s,
    stderr: /^[^\n]*large: Loop-weighted: \+2\.00%[^\n]*\n$/,
  });
});

t.test('the runs in a build folder are one run', async (t) => {
  const unit = (name, after) => saved([ofKernels(name, { k: [100, after] })]);
  const build = (after) => ({ 'a.gcnopt.json': unit('a', 90), sub: { 'b.gcnopt.json': unit('b', after), 'b.bc': '' } });
  const { report } = reporter(t, { base: build(80), pr: build(97) });
  t.match(report('base').stdout, /^Instructions +200 +170 /m);
  t.match(report('base', 'pr').stdout, /^Instructions +170 +187 /m);
});

for (const release of ['0.1.0', '5d15a9e'])
  t.test(`a run that ${release} saved opens whole, and serves as a base`, async (t) => {
    const old = readFileSync(new URL(`saved-by-${release}.json`, import.meta.url), 'utf8');
    const { modules, summary } = JSON.parse(old);
    const size = modules[0].after.instructions;
    const { report } = reporter(t, { 'old.json': old, 'new.json': saved([ofKernels('a.ll', { k: [99, size + 1] })]) });
    const opened = JSON.parse(report('old.json', '--format', 'json').stdout);
    t.same(opened.modules, modules);
    t.has(opened.summary, summary);
    t.match(report('old.json', 'new.json', '--threshold', '0'), {
      status: 2,
      stdout: new RegExp(`Instructions +${size} +${size + 1} `),
    });
  });

t.test('verdicts and missing occupancies come from real code, and listings compare too', needs('llc-22'), async (t) => {
  const calling = `${BRIGHTEST}declare void @far()\ndefine amdgpu_kernel void @calls() {\n  call void @far()\n  ret void\n}`;
  const [plain, slow] = ['-O3', '-O0'].map((level) => llc([level, '-mcpu=gfx900'], BRIGHTEST));
  const { report } = reporter(t, { 'a.ll': calling, 'plain.s': plain, 'slow.s': slow, 'bare.s': '\ts_endpgm\n' });
  for (const way of [[], ['--resume', 'in-place']])
    t.match(
      report('a.ll', '-t', 'gfx900', '--llc', 'llc-22', '--verify', ...way).stdout,
      /^Verified functions: \d equal.*\nKernels left out of the occupancy figures: 1 /m,
    );
  const outcomeOf = (...files) => JSON.parse(report(...files, '--format', 'json').stdout).modules[0].outcome;
  t.equal(outcomeOf('plain.s', 'plain.s'), 'unchanged');
  t.not(outcomeOf('plain.s', 'slow.s'), 'optimized');
  t.match(report('plain.s', 'bare.s'), { status: 1, stderr: /^bare\.s: error: this listing has no function/ });
});

t.test('a function that fell back is listed with its reason, beside the best cases', async (t) => {
  const module = ofKernels('a.ll', { gains: [100, 60], kept: [50, 50] });
  Object.assign(module.functions[1], { outcome: 'worse', reason: 'ours has <more> spills' });
  const { report } = reporter(t, { 'run.json': saved([module]) });
  const html = report('run.json', '--format', 'html').stdout;
  t.match(html, "Functions that kept the compiler's code: 1");
  t.match(html, '<tr><td>a.ll: kept</td><td>ours has &#60;more&#62; spills</td></tr>');
  t.match(html, /<h2>Best cases<\/h2>.*\n<tr><td>a\.ll: gains</);
  t.match(report('run.json').stdout, /^a\.ll: kept +ours has <more> spills$/m);
});

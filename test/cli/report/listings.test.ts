/** The report as a gate for builds that do not use the optimizer. */
import { readFileSync } from 'node:fs';
import t from 'tap';
import { listed, loop, times } from '../../helpers/listings.js';
import { llc } from '../../helpers/llc.js';
import { needs } from '../../helpers/programs.js';
import { BRIGHTEST } from '../../toolchain/compile/modules.js';
import { HOSTILE_NAME, reporter } from './runs.js';

const LOAD = 'global_load_b32 v1, v0, s[0:1]\n';
const WAIT = 's_waitcnt vmcnt(0)\n';
const SPILL = 'scratch_store_b32 off, v0, off ; 4-byte Folded Spill\nv_writelane_b32 v9, s4, 0\n';
const batched = (name) => listed(name, loop(name, LOAD + LOAD + WAIT));
const serial = (name) =>
  listed(name, SPILL + loop(name, times(2, LOAD + WAIT)), {
    notes: '; NumAgprs: 4\n; LDSByteSize: 512 bytes/workgroup (compile time only)',
  });
const HOST = '\t.text\n\t.type\tmain,@function\nmain:\n\tretq\n';
const LATER = {
  cycles: 'Cycles',
  loopCycles: 'Cycles in loops',
  waveCycles: 'Cycles of one wave',
  memoryTrips: 'Serial memory trips',
  vgprSpills: 'VGPR spills',
  sgprSpills: 'SGPR spills',
  agprs: 'AGPRs',
  lds: 'LDS bytes',
};

t.test('time, spills, AGPRs and LDS are in every form, and each threshold takes them', async (t) => {
  const { report } = reporter(t, { 'a.s': batched('k'), 'b.S': `\uFEFF${serial('k').replaceAll('\n', '\r\n')}` });
  const form = (format) => report('a.s', 'b.S', '--format', format).stdout;
  const [table, markdown, html, csv] = ['table', 'markdown', 'html', 'csv'].map(form);
  const [module] = JSON.parse(form('json')).modules;
  t.has(module, { outcome: 'worse', reason: 'k: 0 to 1 spilled VGPRs', before: { memoryTrips: 8, lds: 0 } });
  t.has(module.after, { memoryTrips: 16, vgprSpills: 1, sgprSpills: 1, agprs: 4, lds: 512 });
  const limits = Object.keys(LATER)
    .map((metric) => `${metric}=50`)
    .join();
  const gate = report('a.s', 'b.S', '--threshold', limits, '--kernel-threshold', limits.toUpperCase());
  t.equal(gate.status, 2);
  for (const [metric, label] of Object.entries(LATER)) {
    const [before, after] = [module.before[metric], module.after[metric]];
    t.match(table, new RegExp(`^${label} +${before} +${after} `, 'm'));
    t.match(markdown, `| ${label} | ${before} | ${after} |`);
    t.match(html, `<td>${label}</td><td class="number">${before}</td><td class="number">${after}</td>`);
    t.match(csv, `,${metric}_before,${metric}_after`);
    t.match(gate.stderr, new RegExp(`missed: ${label}: \\+.*missed: b\\.S: k: ${label}: \\+`, 's'));
  }
  t.match(
    csv,
    /^module,cpu,outcome,instructions_before,.*,verdict,cycles_before,/,
    'earlier columns keep their places',
  );
  t.match(markdown, /^### gcnopt: \+[\d.]+% cycles, 0 helped, 1 hurt; \+[\d.]+% instructions/);
  t.equal(report('b.S', 'a.s', '--threshold', limits, '--kernel-threshold', limits).status, 0);
});

t.test('folders of listings are compared by their names, also through a saved run', async (t) => {
  const tree = (kernel) => ({ 'a.s': batched('same'), 'host.s': HOST, sub: { 'b.amdgcn': batched('x') + kernel } });
  const { report } = reporter(t, {
    old: tree(batched('_ZN2ns4gemmEPfi')),
    new: { ...tree(serial('_ZN2ns4gemmEPfii') + batched('fresh')), 'a.bc': '' },
    host: { 'host.s': HOST },
  });
  t.equal(report('old', '--save', 'base.json').status, 0);
  for (const base of [
    ['old', '--listings'],
    ['base.json', '--listings'],
  ])
    t.match(report(...base, 'new', '--kernel-threshold', 'memoryTrips=0'), {
      status: 2,
      stdout: /^Modules: 2 of 2 measured.*only in the new run +sub\/b\.amdgcn: fresh/ms,
      stderr: /^[^\n]*sub\/b\.amdgcn: _ZN2ns4gemmEPfii: Serial memory trips: \+100\.00%[^\n]*\n$/,
    });
  t.equal(report('base.json', 'old', '--threshold', 'cycles=0').status, 0);
  t.match(report('host'), { status: 1, stderr: /^host: error: no listing here has a function for an AMD GPU/ });
});

t.test('the hottest loop of a kernel is shown before and after, with its stalls', async (t) => {
  const name = HOSTILE_NAME.replace('\n', '');
  const both = (kernel) =>
    listed('flat', LOAD + WAIT) + batched('gemm2') + kernel('gemm') + listed(name, loop('L', 'v_nop <img>'));
  const { report } = reporter(t, { 'a.s': both(batched), 'b.s': both(serial) });
  const shown = (kernel, ...flags) => report('a.s', 'b.s', '--kernel', kernel, ...flags);
  const [, before, after] = shown('gemm').stdout.split(/^(?:Before|After): a trip has /m);
  t.match(before, /^4 instructions and takes a wave alone 325 cycles, 320 of them in stalls/);
  t.same(
    [before, after].map((side) => side.match(/^ *\d+ +3\d\d +memory +s_waitcnt vmcnt\(0\)$/gm).length),
    [1, 2],
  );
  t.equal(shown('gemm', '--format', 'html').stdout.match(/<tr class="stall">.*memory.*s_waitcnt/g).length, 3);
  t.match(shown('gemm', '--format', 'markdown').stdout, /\| 319 \| memory \| `s_waitcnt vmcnt\(0\)` \|/);
  t.match(shown('flat').stdout, /^After: no loop; the kernel has 2 instructions/m);
  t.notMatch(shown('onerror', '--format', 'html').stdout, '<img');
  t.notMatch(shown('onerror').stdout, '\u001b');
  t.match(shown('gem'), { status: 1, stderr: /2 kernels have "gem" in their names.*b\.s: gemm2/ });
  t.match(shown('absent'), { status: 1, stderr: /no kernel has "absent"/ });
  report('b.s', '--save', 'without.json');
  t.match(report('without.json', 'b.s', '--kernel', 'gemm').stdout, /^Before: this run was saved without --kernel/m);
});

t.test('listings of two compilers and two versions of a source compare', needs('llc-22', 'llc-19'), async (t) => {
  const source = (extra, limit) => `target triple = "amdgcn-amd-amdhsa"
@shared = addrspace(3) global [64 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %p${extra}) ${limit} {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <64 x i32>, ptr addrspace(1) %p, i32 %id
  %all = load volatile <64 x i32>, ptr addrspace(1) %at
  store volatile i32 1, ptr addrspace(3) @shared
  store volatile <64 x i32> %all, ptr addrspace(1) %at
  ret void
}`;
  const tight = source(', i32 %more', '"amdgpu-num-vgpr"="24"');
  const spilling = llc(['-mcpu=gfx900'], tight);
  const { report } = reporter(t, {
    'old.s': llc(['-mcpu=gfx900'], source('', ''), 'llc-19'),
    'new.s': spilling,
    'bare.s': llc(['-mcpu=gfx900', '-asm-verbose=false'], tight),
  });
  const compared = (...files) => JSON.parse(report(...files, '--format', 'json').stdout).modules[0].functions[0];
  const vgprSpills = Number(/\.vgpr_spill_count: (\d+)/.exec(spilling)[1]);
  t.ok(vgprSpills > 0);
  const { after } = compared('old.s', 'new.s');
  t.has(after, { vgprSpills, lds: 256 });
  t.equal(report('old.s', 'new.s', '--kernel-threshold', 'vgprSpills=0').status, 2);
  const { vgprs, scratch, waveCycles } = after;
  t.has(
    compared('bare.s'),
    { isKernel: true, after: { vgprSpills, lds: 256, vgprs, scratch, waveCycles } },
    'no comments',
  );
});

t.test('compiled code shows its hottest part too, and two listings can be verified', needs('llc-22'), async (t) => {
  const store = (value) =>
    llc(
      ['-mcpu=gfx900'],
      `target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k(ptr addrspace(1) %p) {\nstore i32 ${value}, ptr addrspace(1) %p\nret void\n}`,
    );
  const { report } = reporter(t, { 'a.ll': BRIGHTEST, '1.s': store(1), '2.s': store(2) });
  const { stdout } = report('a.ll', '-t', 'gfx900', '--llc', 'llc-22', '--kernel', 'a.ll');
  t.same(
    stdout
      .split(/^(?:Before|After): no loop/m)
      .slice(1)
      .map((side) => side.match(/v_cmp_class/g).length),
    [2, 1],
  );
  t.match(report('1.s', '1.s', '--verify').stdout, /^Verified functions: 1 equal$.*^Executed +\d/ms);
  t.match(report('1.s', '2.s', '--verify').stdout, /^Verified functions: 1 different$.*gives different results/ms);
});

t.test("the cycles of 0.1.0's benchmark are shown, and not set against the model's", async (t) => {
  const old = JSON.parse(readFileSync(new URL('saved-by-0.1.0.json', import.meta.url), 'utf8'));
  const [first] = old.modules;
  const modules = [
    { ...first, name: 'a.s', before: { ...first.before, cycles: 9 }, after: { ...first.after, cycles: 8 } },
  ];
  const { report } = reporter(t, { 'old.json': JSON.stringify({ ...old, modules }), 'a.s': batched('k') });
  t.match(report('old.json').stdout, /^Cycles +9 +8 /m);
  t.match(report('old.json', 'a.s', '--threshold', 'cycles=0'), {
    status: 2,
    stderr: /Cycles: no module has this figure/,
  });
});

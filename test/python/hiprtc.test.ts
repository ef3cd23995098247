/** `hiprtc-python` is a Python that has conda-forge's hip-runtime-amd beside it; .ci/run installs it. No GPU is needed. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { ROOT } from '../helpers/programs.js';
import { CC, deviceCode, everyKernelShrinks, HIP, needsPlugin, start } from '../toolchain/plugin/support.js';

t.test("hipRTC's bitcode is finished as the manual says", needsPlugin('hiprtc-python', 'ld.lld-22'), async (t) => {
  const cwd = t.testdir();
  const python = ['hiprtc-python', join(ROOT, 'test/python/hiprtc_bitcode.py'), '-O3', '--offload-arch=gfx90a'];
  const bitcode = await start(python, { input: HIP.replace(/^struct dim3.*/m, '') });
  t.has(bitcode, { status: 0, stderr: '' });
  writeFileSync(join(cwd, 'kernel.bc'), bitcode.stdout, 'latin1');
  const manual = readFileSync(join(ROOT, 'docs/compiler.md'), 'utf8').replaceAll('\\\n', '');
  const clang = /^gcnopt cc (.*kernel\.bc.*)/m.exec(manual)[1].split(/ +/);
  const codeOf = async (command) => {
    t.has(await start(command, { cwd }), { status: 0, stderr: '' });
    return deviceCode(join(cwd, 'kernel.hsaco'));
  };
  everyKernelShrinks(t, await codeOf(clang), await codeOf([...CC, '--strict', '--verify', ...clang]), 1, 'each kernel');
});

/** HIP C++ to device IR, with no GPU and no ROCm installed. */
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Packages } from './packages.js';
import { kernelsIn, llvm, moduleOf, type Suite, sourcePath } from './toolchain.js';

async function flagsOf(packages: Packages): Promise<string[]> {
  const hip = join(await packages.debian('libamdhip64-dev'), 'usr/include');
  const rocprim = join(await packages.debian('librocprim-dev'), 'usr/include');
  // rocPRIM 5.3 knows RDNA by a list that ends at gfx1031.
  const config = join(rocprim, 'rocprim/config.hpp');
  const text = await readFile(config, 'utf8');
  await writeFile(config, text.replace(/^#if \(__gfx1010__.*/gm, '#if __GFX10__ || __GFX11__ || __GFX12__'));
  // Debian's device libraries are older than gfx942.
  const libraries = join(await packages.conda('rocm-device-libs=6.4.3'), 'lib/amdgcn/bitcode');
  return [
    ...['-x', 'hip', '-std=c++17', '-O3', '-w', '-nogpuinc', '-D__HIP_PLATFORM_AMD__'],
    ...['-include', sourcePath('compat.h'), '-isystem', hip, '-isystem', rocprim],
    `--rocm-device-lib-path=${libraries}`,
  ];
}

export const hipSuite = (source: string): Suite =>
  async function* ({ packages, cpu }) {
    const device = [`--offload-arch=${cpu}`, '--cuda-device-only', '-c', '-emit-llvm'];
    const bitcode = await llvm('clang++', [...(await flagsOf(packages)), ...device, sourcePath(source), '-o', '-']);
    const kernels = await kernelsIn(bitcode);
    const demangled = (await llvm('llvm-cxxfilt', [], kernels.join('\n'))).toString().split('\n');
    const names = demangled.map((name) => name.replace(/^void |[<(].*/g, '').replace(/.*::/, ''));
    // Of a template, only the first instance.
    for (const [index, kernel] of kernels.entries())
      if (names.indexOf(names[index] ?? '') === index) yield [`${names[index]}.ll`, await moduleOf(bitcode, kernel)];
  };

/**
 * Instruction selection notes that a kernel uses `extern` dynamic LDS, and MIR has no field for the note, so a resumed
 * llc drops the kernel's hidden_dynamic_lds_size argument. It also takes the note from a global with a fixed name,
 * which puts nothing in the output.
 */
import { METADATA } from './assembly.js';

/** `plainAssembly` tells which kernels have the argument. */
export function markDynamicLds(mir: string, plainAssembly: string): string {
  const kernels = METADATA.exec(plainAssembly)?.[0].split(/^ {2}- /m) ?? [];
  const markers = kernels
    .filter((kernel) => /\.value_kind: +hidden_dynamic_lds_size$/m.test(kernel))
    .flatMap((kernel) => /^ {4}\.name: +([\w.$]+)$/m.exec(kernel)?.[1] ?? [])
    .map((name) => `  @llvm.amdgcn.${name}.dynlds = `)
    .filter((start) => !mir.includes(start))
    .map((start) => `${start}external addrspace(3) global [0 x i8]\n`);
  return mir.replace(/^(?= {2}define )/m, () => markers.join(''));
}

/** Small modules, each of which llc resumes wrongly in its own way. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../helpers/programs.js';

const TRIPLE = 'target triple = "amdgcn-amd-amdhsa"\n';

/** Two class tests in it always become one. */
export const BRIGHTEST = readFileSync(join(ROOT, 'examples/brightest.ll'), 'utf8');

export const TWO_KERNELS = BRIGHTEST + /^define.*^}\n/ms.exec(BRIGHTEST)[0].replace('@brightest', '@second');

export const NOTHING_TO_DO = `${TRIPLE}define amdgpu_kernel void @idle() {\n  ret void\n}\n`;

export const CALLER_FIRST = `${TRIPLE}
define amdgpu_kernel void @outer(ptr addrspace(1) %data) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr float, ptr addrspace(1) %data, i32 %lane
  %first = load volatile float, ptr addrspace(1) %at
  %kept = load volatile float, ptr addrspace(1) %at
  %squared = call float @square(float %first)
  %sum = fadd float %squared, %kept
  store float %sum, ptr addrspace(1) %at
  ret void
}

define internal float @square(float %x) noinline {
  %y = fmul float %x, %x
  ret float %y
}
`;

export const UNNAMED_ALLOCAS = `${TRIPLE}
define amdgpu_kernel void @slots(i32 %index) {
  %1 = alloca [300 x i32], addrspace(5)
  %2 = alloca [300 x i32], addrspace(5)
${[1, 2]
  .map(
    (slot) => `  call void @llvm.lifetime.start.p5(ptr addrspace(5) %${slot})
  %at${slot} = getelementptr i32, ptr addrspace(5) %${slot}, i32 %index
  store volatile i32 ${slot}, ptr addrspace(5) %at${slot}
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %${slot})`,
  )
  .join('\n')}
  ret void
}
`;

export const DYNAMIC_LDS = `${TRIPLE}
@tile = external addrspace(3) global [0 x i32], align 4

define amdgpu_kernel void @without() {
  ret void
}

define amdgpu_kernel void @with(i32 %index) {
  %at = getelementptr i32, ptr addrspace(3) @tile, i32 %index
  store i32 1, ptr addrspace(3) %at
  ret void
}
`;

export const WAVE32_BRANCH = `${TRIPLE}
define amdgpu_kernel void @branch(ptr addrspace(1) %out, double %limit) {
  %is.low = fcmp olt double %limit, 1.0
  br i1 %is.low, label %write, label %done
write:
  store volatile i32 1, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
`;

export const CLAMPED = `${TRIPLE}
define float @clamped(float %x) {
  %low = call nnan float @llvm.maxnum.f32(float %x, float 2.0)
  %both = call nnan float @llvm.minnum.f32(float %low, float 4.0)
  %middle = call float @llvm.amdgcn.fmed3.f32(float %both, float %x, float 3.0)
  ret float %middle
}
`;

export const SHADER = `
define amdgpu_ps float @shade(float %x, float %y) {
  %sum = fadd float %x, %y
  ret float %sum
}
`;

/** Small modules, each of which a resumed llc gets wrong in one way. */
const HSA = 'target triple = "amdgcn-amd-amdhsa"\n';

export const WAVE32_VCC = `${HSA}
define double @ratio(double %a, double %b) {
  %r = fdiv double %a, %b
  ret double %r
}`;

export const GROUP_ID = `${HSA}
define amdgpu_kernel void @where(ptr addrspace(1) %out) {
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  store i32 %y, ptr addrspace(1) %out
  ret void
}`;

export const PRELOADED = GROUP_ID.replace(' %out)', ' inreg %out)');

export const CHAIN = `
declare amdgpu_cs_chain void @then(float)
define amdgpu_cs_chain void @first(float %x) {
  %twice = fadd float %x, %x
  call void (ptr, i32, {}, float, i32, ...) @llvm.amdgcn.cs.chain(ptr @then, i32 -1, {} inreg poison, float %twice, i32 0)
  unreachable
}`;

export const CALLABLE_SHADER = `
define amdgpu_gfx float @same(float %x) {
  ret float %x
}`;

/** Only the first kernel uses the array. */
export const dynamicLds = (array, name = 'uses') => `${HSA}
@tile = external addrspace(3) global ${array}
define amdgpu_kernel void @"${name}"(i32 %x) {
  store i32 %x, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @tile, i32 3)
  ret void
}
define amdgpu_kernel void @other(ptr addrspace(1) %out) {
  store i32 1, ptr addrspace(1) %out
  ret void
}`;

export const STACK_ARGUMENT = `${HSA}
define float @second(ptr addrspace(5) byval([2 x float]) %pair) {
  %at = getelementptr float, ptr addrspace(5) %pair, i32 1
  %x = load float, ptr addrspace(5) %at
  ret float %x
}`;

/** `objects` are [bytes, alignment], and `stores` are [object, byte offset]. Each object is also indexed by a variable. */
export const frame = (objects, stores, convention = 'amdgpu_kernel', name = 'framed') => `
define ${convention} void @${name}(i32 %i) {
${objects.map(([size, align], n) => `  %o${n} = alloca [${size} x i8], align ${align}, addrspace(5)`).join('\n')}
${[...objects.map((_, n) => [n, '%i']), ...stores]
  .map(
    ([object, offset], n) => `  %p${n} = getelementptr inbounds i8, ptr addrspace(5) %o${object}, i32 ${offset}
  store volatile i32 ${n}, ptr addrspace(5) %p${n}`,
  )
  .join('\n')}
  ret void
}`;

const FAR = [
  [6000, 4],
  [20, 4],
  [32, 32],
];
export const FAR_OBJECTS =
  HSA +
  frame(FAR, [
    [1, 4],
    [2, 8],
  ]);
export const ONE_FAR_ACCESS = HSA + frame(FAR, [[2, 8]]);

export const MERGED_SHADER = frame([[400, 4]], [], 'amdgpu_hs');

export const CALLER_FIRST = `${HSA}
@tile = external addrspace(3) global [0 x i32], align 4
define amdgpu_kernel void @caller(ptr addrspace(1) %out, i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @callee(i32 %x)
  %sum = add i32 %id, %y
  store i32 %sum, ptr addrspace(3) @tile
  ret void
}
define internal i32 @callee(i32 %x) noinline norecurse {
  %y = mul i32 %x, 77
  ret i32 %y
}`;

export const UNREACHED = `${GROUP_ID}
$unused = comdat any
define internal void @unused() comdat {
  call void @unused_too()
  ret void
}
define private void @unused_too() {
  ret void
}`;

export const UNNAMED_ALLOCAS = `${HSA}
define amdgpu_kernel void @slots(i32 %0) {
  %2 = alloca [200 x i32], addrspace(5)
  %named = alloca [100 x i32], addrspace(5)
  %3 = alloca [300 x i32], addrspace(5)
${['2', 'named', '3']
  .map(
    (slot, n) => `  call void @llvm.lifetime.start.p5(ptr addrspace(5) %${slot})
  %${n + 4} = getelementptr i32, ptr addrspace(5) %${slot}, i32 %0
  store volatile i32 ${n}, ptr addrspace(5) %${n + 4}
  store volatile i32 ${n}, ptr addrspace(5) %${slot}
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %${slot})`,
  )
  .join('\n')}
  ret void
}`;

export const NAMED_BARRIER = `${HSA}
@meeting = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison
define amdgpu_kernel void @joins() {
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @meeting)
  ret void
}`;

export const MMRA = `${HSA}
define void @fenced() {
  fence release, !mmra !0
  ret void
}
!0 = !{!"amdgpu-synchronize-as", !"local"}`;

export const CONVERGENCE_TOKEN = `${HSA}
define void @together(ptr %callee) convergent {
  %token = call token @llvm.experimental.convergence.entry()
  call void %callee() convergent [ "convergencectrl"(token %token) ]
  ret void
}`;

export const POISON_ADDRESS = `${HSA}
define void @nowhere() {
  store volatile i32 1, ptr addrspace(1) poison
  ret void
}`;

export const NOMERGE = `${HSA}
define void @traps() {
  call void @llvm.trap() nomerge
  ret void
}`;

export const NUSW = `${HSA}
define ptr addrspace(3) @next(ptr addrspace(3) %at) {
  %next = getelementptr inbounds i32, ptr addrspace(3) %at, i32 1
  ret ptr addrspace(3) %next
}`;

/** llc meets a scope that it then optimizes away, so the others get high numbers. */
export const FENCES = `${HSA}
define amdgpu_kernel void @fences(ptr addrspace(1) %out, i1 %wide) {
entry:
  br i1 false, label %never, label %start
never:
  fence syncscope("wavefront") seq_cst
  br label %start
start:
  store i32 1, ptr addrspace(1) %out
  br i1 %wide, label %all, label %0
all:
  fence syncscope("agent") release
  store volatile i32 2, ptr addrspace(1) %out
  fence acquire
  br label %0
0:
  fence syncscope("workgroup") release
  store volatile i32 3, ptr addrspace(1) %out
  ret void
}`;

/** Sorting the callee first changes the order in which llc meets the scopes. */
export const FENCE_IN_CALLEE = CALLER_FIRST.replace('  %id =', '  fence syncscope("agent") acq_rel\n  %id =').replace(
  '  %y = mul',
  '  fence syncscope("workgroup") acq_rel\n  %y = mul',
);

export const NO_NAME = GROUP_ID.replace('@where', '@0');
export const ODD_BLOCK_NAME = GROUP_ID.replace('{\n', '{\n"first (and only) block":\n');
export const oddAllocaName = (name) => ONE_FAR_ACCESS.replaceAll('%o1', `%"${name}"`);

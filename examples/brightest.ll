; A three-tap filter that keeps the brightest tap and zeroes what is not finite.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @brightest(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %count, float %gain) {
entry:
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = shl i32 %group, 8
  %index = add i32 %first, %lane
  %inside = icmp slt i32 %index, %count
  br i1 %inside, label %filter, label %done

filter:
  %wide = sext i32 %index to i64
  %at.left = getelementptr float, ptr addrspace(1) %in, i64 %wide
  %at.middle = getelementptr float, ptr addrspace(1) %at.left, i64 1
  %at.right = getelementptr float, ptr addrspace(1) %at.left, i64 2
  %left = load float, ptr addrspace(1) %at.left
  %middle = load float, ptr addrspace(1) %at.middle
  %right = load float, ptr addrspace(1) %at.right
  %pair = call nnan float @llvm.maxnum.f32(float %left, float %middle)
  %peak = call nnan float @llvm.maxnum.f32(float %pair, float %right)
  %scaled = fmul float %peak, %gain
  %is.huge = call i1 @llvm.is.fpclass.f32(float %scaled, i32 516)
  %is.tiny = call i1 @llvm.is.fpclass.f32(float %scaled, i32 16)
  %is.bad = or i1 %is.huge, %is.tiny
  %result = select i1 %is.bad, float 0.0, float %scaled
  %at.out = getelementptr float, ptr addrspace(1) %out, i64 %wide
  store float %result, ptr addrspace(1) %at.out
  br label %done

done:
  ret void
}

; What MIR text is known to lose or to mangle.
target triple = "amdgcn-amd-amdhsa"

@shared = external addrspace(3) global [0 x i32]
@table = addrspace(1) global [8 x i32] zeroinitializer
@0 = addrspace(1) global i32 0

define i32 @"callee's \C3\A4\FF name"(<33 x i32> %many) noinline {
  %last = extractelement <33 x i32> %many, i32 32
  ret i32 %last
}

define amdgpu_kernel void @frames(ptr addrspace(1) noalias %out, i32 %n) {
  %small = alloca [4 x i32], addrspace(5)
  %large = alloca [3000 x i32], addrspace(5)
  %a = getelementptr i32, ptr addrspace(5) %small, i32 %n
  %b = getelementptr i32, ptr addrspace(5) %large, i32 %n
  store volatile i32 1, ptr addrspace(5) %a
  store volatile i32 2, ptr addrspace(5) %b
  %r = call i32 @"callee's \C3\A4\FF name"(<33 x i32> zeroinitializer)
  store i32 %r, ptr addrspace(1) %out, !nontemporal !0
  ret void
}

define amdgpu_kernel void @memory(ptr addrspace(1) %out, float %x) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %t = load i32, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @table, i64 12), !range !1, !alias.scope !2
  %old = atomicrmw add ptr addrspace(3) @shared, i32 %t syncscope("workgroup") acq_rel
  fence syncscope("agent") release, !mmra !5
  %pair = cmpxchg ptr addrspace(1) @0, i32 %old, i32 %id seq_cst monotonic
  %seen = extractvalue { i32, i1 } %pair, 0
  %asm = call i32 asm sideeffect "v_mov_b32 $0, $1 ; {implicit}", "=v,0,~{vcc_lo}"(i32 %seen), !srcloc !0
  call void @llvm.amdgcn.ds.gws.barrier(i32 %asm, i32 0)
  %uniform = fcmp olt float %x, 1.0
  br i1 %uniform, label %loop, label %done
loop:
  %i = phi i32 [ %id, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %asm, ptr addrspace(1) %at, !noalias !2
  %next = add nuw i32 %i, 64
  %more = icmp ult i32 %next, %t
  br i1 %more, label %loop, label %done
done:
  ret void
}

!0 = !{i32 1}
!1 = !{i32 0, i32 999}
!2 = !{!3}
!3 = distinct !{!3, !4}
!4 = distinct !{!4}
!5 = !{!"amdgpu-synchronize-as", !"local"}

; test: findings hoist-common,sink-common
; test: transform hoist-common,sink-common
; unchanged:
; unchanged: --beyond-llvm

; No instruction may be hoisted or sunk, even with `--beyond-llvm`.

declare i32 @setjmp(ptr) returns_twice
declare i32 @personality(...)
declare void @check(i32) nosync nounwind memory(inaccessiblemem: readwrite)
declare i32 @hash(ptr dereferenceable(4), i32) nounwind willreturn memory(none)
declare void @free(ptr) nosync nounwind willreturn
declare void @map(i32) nosync nounwind willreturn
declare void @first()
declare void @second()
declare i32 @reduce(i32) convergent nounwind willreturn memory(none)

define void @same_buffer(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = call i32 @setjmp(ptr %p) ; finding: hoist-common-returns-twice required, sink-common-returns-twice required
  br label %join
right:
  %b = call i32 @setjmp(ptr %p)
  br label %join
join:
  ret void
}

define void @different_buffers(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = call i32 @llvm.eh.sjlj.setjmp(ptr %p) ; finding: sink-common-returns-twice required
  br label %join
right:
  %b = call i32 @llvm.eh.sjlj.setjmp(ptr %q)
  br label %join
join:
  ret void
}

define void @past_setjmp(i1 %c, ptr %p, ptr %q, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = call i32 @setjmp(ptr %p)
  %sum = add i32 %x, 1 ; finding: hoist-common-returns-twice required
  call void @first()
  br label %join
right:
  %b = call i32 @setjmp(ptr %q)
  %total = add i32 %x, 1
  call void @second()
  br label %join
join:
  ret void
}

define void @invoked_setjmp(i1 %c, ptr %p) personality ptr @personality {
entry:
  br i1 %c, label %left, label %right
left:
  %a = invoke i32 @setjmp(ptr %p) to label %join unwind label %pad ; finding: hoist-common-returns-twice required, sink-common-returns-twice required
right:
  %b = invoke i32 @setjmp(ptr %p) to label %join unwind label %pad
join:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

define void @relocated_field(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype({ i32, i32 }) %p, i32 1, i32 1), !llvm.preserve.access.index !0 ; finding: hoist-common-metadata required, sink-common-metadata required
  br label %join
right:
  %b = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype({ i32, i32 }) %p, i32 1, i32 1), !llvm.preserve.access.index !1
  br label %join
join:
  ret void
}

define void @unknown_kind_on_one(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 0, ptr %p ; finding: hoist-common-metadata required, sink-common-metadata required
  br label %join
right:
  store i32 0, ptr %p, !vendor.kind !2
  br label %join
join:
  ret void
}

define void @unknown_kind_and_phi(i1 %c, ptr %p, ptr %q) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 0, ptr %p, !vendor.kind !2 ; finding: sink-common-metadata required
  br label %join
right:
  store i32 0, ptr %q, !vendor.kind !2
  br label %join
join:
  ret void
}

define void @unknown_kind_speculated(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @check(i32 1)
  %a = add i32 %x, 1, !vendor.kind !2 ; finding: hoist-common-metadata required
  call void @first()
  br label %join
right:
  call void @check(i32 2)
  %b = add i32 %x, 1, !vendor.kind !2
  call void @second()
  br label %join
join:
  ret void
}

define amdgpu_kernel void @nested_regions(i1 %c) convergent {
entry:
  %outer = call token @llvm.experimental.convergence.entry()
  %inner = call token @llvm.experimental.convergence.anchor()
  br i1 %c, label %left, label %right
left:
  %a = call i32 @reduce(i32 1) [ "convergencectrl"(token %inner) ]
  %b = call i32 @reduce(i32 0) [ "convergencectrl"(token %outer) ] ; finding: hoist-common-past-convergent required
  call void @first()
  br label %join
right:
  %d = call i32 @reduce(i32 2) [ "convergencectrl"(token %inner) ]
  %e = call i32 @reduce(i32 0) [ "convergencectrl"(token %outer) ]
  call void @second()
  br label %join
join:
  ret void
}

define amdgpu_kernel void @before_heart(i1 %c) convergent {
entry:
  %outer = call token @llvm.experimental.convergence.entry()
  br i1 %c, label %left, label %right
left:
  %a = call i32 @reduce(i32 1) [ "convergencectrl"(token %outer) ] ; finding: sink-common-convergent required
  br label %join
right:
  %b = call i32 @reduce(i32 2) [ "convergencectrl"(token %outer) ]
  br label %join
join:
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  ret void
}

define void @freed_before_dereferenceable(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = call i32 @hash(ptr %p, i32 1)
  call void @free(ptr %p) ; finding: hoist-common-past-side-effect required
  call void @first()
  br label %join
right:
  %b = call i32 @hash(ptr %p, i32 2)
  call void @free(ptr %p)
  call void @second()
  br label %join
join:
  ret void
}

define void @dereferenceable_before_mapped(i1 %c, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @map(i32 1)
  %a = call i32 @hash(ptr %p, i32 0) ; finding: hoist-common-past-side-effect required
  call void @first()
  br label %join
right:
  call void @map(i32 2)
  %b = call i32 @hash(ptr %p, i32 0)
  call void @second()
  br label %join
join:
  ret void
}

!0 = !DICompositeType(tag: DW_TAG_structure_type, name: "pair")
!1 = !DIDerivedType(tag: DW_TAG_typedef, name: "alias", baseType: !0)
!2 = !{}

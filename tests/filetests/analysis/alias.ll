; test: alias

%pair = type { i32, [4 x i32] }

@first = global %pair zeroinitializer
@second = global i32 0
@replaceable = weak global i32 0
@fixed = constant i32 7
@same = alias i32, ptr @second

; alias: NoAlias
define void @two_globals() {
  store i32 0, ptr @first
  store i32 0, ptr @second
  ret void
}

; alias: MayAlias
define void @alias_of_a_global() {
  store i32 0, ptr @same
  store i32 0, ptr @second
  ret void
}

; alias: MayAlias
define void @two_arguments(ptr %p, ptr %q) {
  store i32 0, ptr %p
  store i32 0, ptr %q
  ret void
}

; alias: NoAlias
define void @noalias_argument(ptr noalias %p, ptr %q) {
  store i32 0, ptr %p
  store i32 0, ptr %q
  ret void
}

; alias: MustAlias
define void @field_and_its_constant_expression() {
  %field = getelementptr %pair, ptr @first, i32 0, i32 1, i32 1
  store i32 0, ptr %field
  store i32 0, ptr getelementptr (i8, ptr @first, i64 8)
  ret void
}

; alias: PartialAlias
define void @overlapping_fields(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 2
  store i32 0, ptr %p
  store i32 0, ptr %next
  ret void
}

; alias: NoAlias
define void @array_after_a_field(ptr %p, i8 %i) {
  %index = zext i8 %i to i64
  %element = getelementptr inbounds %pair, ptr %p, i64 0, i32 1, i64 %index
  store i32 0, ptr %p
  store i32 0, ptr %element
  ret void
}

; alias: MayAlias
define void @index_that_may_be_negative(ptr %p, i8 %index) {
  %element = getelementptr inbounds %pair, ptr %p, i64 0, i32 1, i8 %index
  store i32 0, ptr %p
  store i32 0, ptr %element
  ret void
}

; alias: NoAlias
define void @stride_that_cannot_wrap(ptr %p, i64 %i) {
  %row = getelementptr inbounds [3 x i8], ptr %p, i64 %i
  %next = getelementptr inbounds i8, ptr %p, i64 1
  store i8 0, ptr %row
  store i8 0, ptr %next
  ret void
}

; alias: MayAlias
define void @stride_that_may_wrap(ptr %p, i64 %i) {
  %row = getelementptr [3 x i8], ptr %p, i64 %i
  %next = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %row
  store i8 0, ptr %next
  ret void
}

; alias: NoAlias
define void @access_larger_than_the_object(ptr %p) {
  store i64 0, ptr %p
  store i32 0, ptr @second
  ret void
}

; alias: MayAlias
define void @object_that_the_linker_may_enlarge(ptr %p) {
  store i64 0, ptr %p
  store i32 0, ptr @replaceable
  ret void
}

; alias: NoAlias
define void @select_of_other_objects(i1 %c) {
  %slot = alloca i32
  %either = select i1 %c, ptr @first, ptr %slot
  store i32 0, ptr %either
  store i32 0, ptr @second
  ret void
}

; alias: MayAlias
define void @select_that_includes_the_object(i1 %c) {
  %either = select i1 %c, ptr @first, ptr @second
  store i32 0, ptr %either
  store i32 0, ptr @second
  ret void
}

; alias: NoAlias
define void @induction_pointer_into_another_object(i1 %c) {
entry:
  br label %loop
loop:
  %at = phi ptr [ @first, %entry ], [ %next, %loop ]
  %next = getelementptr i32, ptr %at, i64 1
  br i1 %c, label %loop, label %done
done:
  store i32 0, ptr %at
  store i32 0, ptr @second
  ret void
}

; alias: NoAlias
define void @loaded_pointer_and_uncaptured_alloca(ptr %p) {
  %slot = alloca i32
  %is_same = icmp eq ptr %slot, %p
  %loaded = load ptr, ptr %p
  store i32 0, ptr %loaded
  store i32 0, ptr %slot
  ret void
}

; alias: MayAlias
define void @loaded_pointer_and_captured_alloca(ptr %p) {
  %slot = alloca i32
  store ptr %slot, ptr %p
  %loaded = load ptr, ptr %p
  store i32 0, ptr %loaded
  store i32 0, ptr %slot
  ret void
}

; alias: MayAlias
define void @alloca_returned_by_a_call() {
  %slot = alloca i32
  %back = call ptr @hands_back(ptr %slot)
  store i32 0, ptr %back
  store i32 0, ptr %slot
  ret void
}

; alias: NoAlias
define void @int_and_float(ptr %p, ptr %q) {
  store i32 0, ptr %p, !tbaa !10
  store i32 0, ptr %q, !tbaa !11
  ret void
}

; alias: MayAlias
define void @int_and_char(ptr %p, ptr %q) {
  store i32 0, ptr %p, !tbaa !10
  store i32 0, ptr %q, !tbaa !12
  ret void
}

; alias: MayAlias
define void @duplicate_int_type_nodes(ptr %p, ptr %q) {
  store i32 0, ptr %p, !tbaa !10
  store i32 0, ptr %q, !tbaa !13
  ret void
}

; alias: NoAlias
define void @two_members_of_a_struct(ptr %p, ptr %q) {
  store i32 0, ptr %p, !tbaa !14
  store i32 0, ptr %q, !tbaa !15
  ret void
}

; alias: MayAlias
define void @member_and_its_type(ptr %p, ptr %q) {
  store i32 0, ptr %p, !tbaa !15
  store i32 0, ptr %q, !tbaa !10
  ret void
}

; alias: MayAlias
define void @types_of_two_languages(ptr %p, ptr %q) {
  store i32 0, ptr %p, !tbaa !10
  store i32 0, ptr %q, !tbaa !16
  ret void
}

; alias: NoAlias
define void @excluded_scope(ptr %p, ptr %q) {
  store i32 0, ptr %p, !alias.scope !23
  store i32 0, ptr %q, !noalias !24
  ret void
}

; alias: MayAlias
define void @one_of_two_scopes_excluded(ptr %p, ptr %q) {
  store i32 0, ptr %p, !alias.scope !24
  store i32 0, ptr %q, !noalias !23
  ret void
}

; mod-ref: ModRef
define void @call_and_a_global() {
  call void @anything()
  store i32 0, ptr @second
  ret void
}

; mod-ref: NoModRef
define void @call_and_a_constant() {
  call void @anything()
  store i32 0, ptr @fixed
  ret void
}

; mod-ref: NoModRef
define void @call_and_uncaptured_alloca() {
  %slot = alloca i32
  call void @anything()
  store i32 0, ptr %slot
  ret void
}

; mod-ref: Ref
define void @call_that_only_reads_an_alloca() {
  %slot = alloca i32
  call void @looks(ptr %slot)
  store i32 0, ptr %slot
  ret void
}

; mod-ref: Ref
define void @memory_at_the_call_site() {
  call void @anything() memory(read)
  store i32 0, ptr @second
  ret void
}

; mod-ref: NoModRef
define void @legacy_memory_attributes() {
  call void @old(ptr @first)
  store i32 0, ptr @second
  ret void
}

; mod-ref: Ref
define void @bundle_on_a_pure_call() {
  call void @pure() [ "deopt"() ]
  store i32 0, ptr @second
  ret void
}

; mod-ref: Ref
define void @copy_for_a_pure_call() {
  call void @pure_by_value(ptr byval(i32) @second)
  store i32 0, ptr @second
  ret void
}

; mod-ref: Mod
define void @errno_and_an_int(ptr %p) {
  call void @sets_errno()
  store i32 0, ptr %p
  ret void
}

; mod-ref: NoModRef
define void @errno_and_a_long(ptr %p) {
  call void @sets_errno()
  store i64 0, ptr %p
  ret void
}

; mod-ref: NoModRef
define void @memset_that_ends_before_it(ptr %p) {
  %behind = getelementptr i8, ptr %p, i64 16
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  store i32 0, ptr %behind
  ret void
}

; mod-ref: Mod
define void @memset_of_unknown_length(ptr %p, i64 %n) {
  %behind = getelementptr i8, ptr %p, i64 16
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)
  store i32 0, ptr %behind
  ret void
}

; mod-ref: ModRef
define void @acquire_of_another_global() {
  %flag = load atomic i32, ptr @first acquire, align 4
  store i32 0, ptr @second
  ret void
}

; mod-ref: ModRef
define void @suspend_and_a_noalias_argument(ptr noalias %p) {
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  store i32 0, ptr %p
  ret void
}

; mod-ref: Mod
define void @scatter_through_selected_vectors(i1 %c, <2 x ptr> %p, <2 x ptr> %q) {
  %either = select i1 %c, <2 x ptr> %p, <2 x ptr> %q
  call void @scatters(<2 x ptr> %either)
  store i32 0, ptr @second
  ret void
}

; alias: NoAlias
define void @phi_of_two_other_objects(i1 %c) {
entry:
  %slot = alloca i32
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %either = phi ptr [ @first, %entry ], [ %slot, %then ]
  store i32 0, ptr %either
  store i32 0, ptr @second
  ret void
}

declare void @scatters(<2 x ptr>) memory(argmem: write)
declare ptr @hands_back(ptr captures(ret: address, provenance))
declare void @anything()
declare void @looks(ptr nocapture readonly)
declare void @old(ptr) argmemonly writeonly
declare void @pure() memory(none)
declare void @pure_by_value(ptr byval(i32)) memory(none)
declare void @sets_errno() memory(errnomem: write)

!0 = !{!"C"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"int", !1, i64 0}
!5 = !{!"point", !2, i64 0, !2, i64 4}
!6 = !{!"Fortran"}
!7 = !{!"real", !6, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
!12 = !{!1, !1, i64 0}
!13 = !{!4, !4, i64 0}
!14 = !{!5, !2, i64 0}
!15 = !{!5, !2, i64 4}
!16 = !{!7, !7, i64 0}
!20 = distinct !{!20}
!21 = distinct !{!21, !20}
!22 = distinct !{!22, !20}
!23 = !{!21}
!24 = !{!21, !22}

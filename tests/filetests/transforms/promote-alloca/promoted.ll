; test: transform promote-alloca
; same-size: mem2reg
; snapshot: promoted

declare void @use(i32)

; Promoting the first alloca makes the second promotable. The lifetime markers are removed.
define i32 @through_a_pointer(i32 %x) {
entry:
  %value = alloca i32
  %pointer = alloca ptr
  call void @llvm.lifetime.start.p0(ptr %value)
  call void @llvm.assume(i1 true) [ "align"(ptr %value, i64 4) ]
  store ptr %value, ptr %pointer
  %address = load ptr, ptr %pointer
  store i32 %x, ptr %address
  %result = load i32, ptr %value
  call void @llvm.lifetime.end.p0(ptr %value)
  ret i32 %result
}

define i32 @set_on_one_path(i1 %c, i32 %x) {
entry:
  %maybe_poison = alloca i32
  %known = alloca i32
  br i1 %c, label %set, label %join
set:
  store i32 %x, ptr %maybe_poison
  store i32 7, ptr %known
  br label %join
dead:
  %never = load i32, ptr %maybe_poison
  call void @use(i32 %never)
  br label %join
join:
  %a = load i32, ptr %maybe_poison
  %b = load i32, ptr %known
  %sum = add i32 %a, %b
  ret i32 %sum
}

define ptr @known_nonnull(ptr %p) {
entry:
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %loaded = load ptr, ptr %slot, !nonnull !{}, !noundef !{}
  ret ptr %loaded
}

; This function is not changed.
define void @not_in_the_entry() {
entry:
  br label %later
later:
  %slot = alloca i32
  store i32 0, ptr %slot
  ret void
}

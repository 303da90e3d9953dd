; Calls that return twice are not hoisted and merged, and nothing is hoisted above one.
; Try: irlens check --all examples/hoist-common-returns-twice.ll

define void @protect(i1 %fast, ptr %buffer) {
entry:
  br i1 %fast, label %left, label %right

left:
  %first = call i32 @save(ptr %buffer)
  br label %join

right:
  %second = call i32 @save(ptr %buffer)
  br label %join

join:
  ret void
}

declare i32 @save(ptr) returns_twice

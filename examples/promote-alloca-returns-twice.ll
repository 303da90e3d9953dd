; An alloca is not promoted if it is live across a `returns_twice` call and is stored to afterwards.
; Try: irlens check --all examples/promote-alloca-returns-twice.ll

define i32 @count(i32 %start, ptr %storage) {
entry:
  %total = alloca i32
  store i32 0, ptr %total
  %status = call i32 @setjmp(ptr %storage)
  %previous = load i32, ptr %total
  store i32 %start, ptr %total
  %result = load i32, ptr %total
  ret i32 %result
}

declare i32 @setjmp(ptr) returns_twice

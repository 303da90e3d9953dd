; Nothing is promoted in a loop that exits to a `catchswitch`.
; Try: irlens check --all examples/promote-scalar-catchswitch-exit.ll

define void @total(ptr noalias %sum) personality ptr @__CxxFrameHandler3 {
entry:
  br label %loop

loop:
  %old = load i32, ptr %sum
  %new = add i32 %old, 1
  store i32 %new, ptr %sum
  invoke void @poll() to label %loop unwind label %failed

failed:
  %dispatch = catchswitch within none [label %handler] unwind to caller

handler:
  %caught = catchpad within %dispatch [ptr null, i32 64, ptr null]
  catchret from %caught to label %done

done:
  ret void
}

declare void @poll() willreturn
declare i32 @__CxxFrameHandler3(...)

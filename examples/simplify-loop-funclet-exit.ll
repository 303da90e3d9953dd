; A dedicated exit block cannot be inserted before a funclet pad.
; Try: irlens check --all examples/simplify-loop-funclet-exit.ll

define void @drain() personality ptr @__CxxFrameHandler3 {
entry:
  %any = invoke i1 @take() to label %again unwind label %undo

again:
  %more = invoke i1 @take() to label %taken unwind label %undo

taken:
  br i1 %more, label %again, label %empty

undo:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller

empty:
  ret void
}

declare i1 @take()
declare i32 @__CxxFrameHandler3(...)

; An edge from an `indirectbr` cannot be split.
; Try: irlens check --all examples/simplify-loop-indirectbr.ll

define void @poll(ptr %target, i1 %enabled) {
entry:
  indirectbr ptr %target, [label %again, label %ready]

again:
  %busy = call i1 @is_busy()
  br i1 %busy, label %again, label %ready

ready:
  ret void
}

declare i1 @is_busy()

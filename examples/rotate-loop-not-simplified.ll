; A loop is not rotated if it cannot be given a preheader, a single latch and dedicated exits.
; Try: irlens check --all examples/rotate-loop-not-simplified.ll

define void @steps(ptr %target, i1 %enabled) {
entry:
  indirectbr ptr %target, [label %head, label %done]

head:
  %go = call i1 @unfinished()
  br i1 %go, label %body, label %done

body:
  call void @step()
  br label %head

done:
  ret void
}

declare i1 @unfinished()
declare void @step()

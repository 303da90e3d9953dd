; A loop is not rotated if its header has a convergent call.
; Try: irlens check --all examples/rotate-loop-convergent.ll

define void @steps() convergent {
entry:
  br label %head

head:
  %go = call i1 @vote()
  br i1 %go, label %body, label %done

body:
  call void @step()
  br label %head

done:
  ret void
}

declare i1 @vote() convergent
declare void @step()

; A loop is not rotated if its header has a call that must not be duplicated.
; Try: irlens check --all examples/rotate-loop-noduplicate.ll

define void @steps() {
entry:
  br label %head

head:
  %go = call i1 @agree()
  br i1 %go, label %body, label %done

body:
  call void @step()
  br label %head

done:
  ret void
}

declare i1 @agree() noduplicate
declare void @step()

; A loop is not rotated if its header is too large to copy.
; Try: irlens check --all examples/rotate-loop-header-size.ll

define void @steps() minsize {
entry:
  br label %head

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

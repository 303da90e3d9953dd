; The entry block has a predecessor, or a `switch` has a duplicate case.
; Try: irlens check examples/invalid-control-flow.ll

define void @f() {
entry:
  br label %loop
loop:
  br label %entry
}

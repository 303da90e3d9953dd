; An EH pad is misplaced or has an invalid incoming edge.
; Try: irlens check examples/invalid-exception-handling.ll

declare void @g()
declare i32 @personality(...)

define void @f() {
entry:
  invoke void @g() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
done:
  ret void
}

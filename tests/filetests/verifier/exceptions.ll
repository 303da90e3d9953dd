; test: verifier

declare i32 @work()
declare i32 @personality(...)

define i32 @landing() personality ptr @personality {
; invalid: invalid-exception-handling: personality ptr @personality =>
entry:
  %x = invoke i32 @work() to label %next unwind label %pad
  ; invalid: invalid-exception-handling: %next => %pad
next:
  invoke void @llvm.donothing() to label %done unwind label %pad
  ; invalid: invalid-intrinsic: donothing => trap
  ; invalid: invalid-exception-handling: br label %pad
done:
  ret i32 %x
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ; invalid: invalid-exception-handling: catch ptr null =>
  ; invalid: invalid-exception-handling: %e = => fence seq_cst\n%e =
  ; invalid: invalid-exception-handling: %e = add i32 1, 1\nunreachable\nother:\n%f = landingpad i8 cleanup
  ret i32 0
  ; invalid: use-before-definition: 0 => %x
  ; invalid: invalid-exception-handling: resume i8 0
}

define void @funclets(ptr %object) personality ptr @personality {
entry:
  invoke i32 @work() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %outer
  ; invalid: invalid-exception-handling: label %outer => to caller
handler:
  %catch = catchpad within %switch []
  ; invalid[23]: llvm-version: [] => [ptr %object]
  invoke i32 @work() [ "funclet"(token %catch) ] to label %leave unwind label %inner
  ; invalid: invalid-exception-handling: [ "funclet"(token %catch) ] =>
leave:
  catchret from %catch to label %done
  ; invalid: invalid-exception-handling: %catch => %switch
inner:
  %nested = cleanuppad within %catch []
  cleanupret from %nested unwind label %outer
  ; invalid: invalid-exception-handling: label %outer => to caller
outer:
  %last = cleanuppad within none []
  cleanupret from %last unwind to caller
  ; invalid: invalid-exception-handling: to caller => label %dispatch
done:
  ret void
  ; invalid: invalid-exception-handling: void => void\ndead:\n%self = cleanuppad within %self []\nunreachable
}

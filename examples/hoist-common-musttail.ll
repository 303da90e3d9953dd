; A call that must be followed by a `ret` is not hoisted without that `ret`.
; Try: irlens check --all examples/hoist-common-musttail.ll

define i32 @forward(i1 %fast) {
entry:
  br i1 %fast, label %left, label %right

left:
  %direct = musttail call i32 @next(i1 %fast)
  ret i32 %direct

right:
  %inner = tail call i32 @next(i1 %fast)
  %outer = add i32 %inner, 1
  ret i32 %outer
}

declare i32 @next(i1)

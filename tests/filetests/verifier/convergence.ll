; test: verifier

declare void @sync() convergent
declare void @plain()

define void @nesting(i1 %c) convergent {
entry:
  %outer = call token @llvm.experimental.convergence.entry()
  ; invalid: invalid-token: entry() => entry()\n%again = call token @llvm.experimental.convergence.entry()
  %inner = call token @llvm.experimental.convergence.anchor()
  ; invalid: invalid-token: anchor() => anchor() [ "convergencectrl"(token %outer) ]
  br i1 %c, label %then, label %join
then:
  call void @sync() [ "convergencectrl"(token %inner) ]
  ; valid: @sync => @plain
  ; invalid: invalid-token: %inner => %outer
  ; invalid: invalid-token: %inner => none
  br label %join
join:
  call void @sync() [ "convergencectrl"(token %inner) ]
  ; invalid: invalid-token: call => call void @sync() [ "convergencectrl"(token %outer) ]\ncall
  call void @sync() [ "convergencectrl"(token %outer) ]
  ret void
}

define void @cycles(i1 %c) convergent {
entry:
  %anchor = call token @llvm.experimental.convergence.anchor()
  br label %header
  ; invalid: invalid-token: br i1 %c, label %header, label %side\nside:\nbr label %header2\nheader2:\ncall void @sync() [ "convergencectrl"(token %anchor) ]\nbr label %side
header:
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %anchor) ]
  ; invalid: invalid-token: [ "convergencectrl"(token %anchor) ] =>
  br label %inner
inner:
  %step = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %heart) ]
  call void @sync() [ "convergencectrl"(token %step) ]
  ; invalid: invalid-token: %step => %heart
  br i1 %c, label %inner, label %latch
latch:
  call void @sync() [ "convergencectrl"(token %heart) ]
  ; valid: call void @sync => %late = call token @llvm.experimental.convergence.loop
  ; invalid: invalid-token: %late = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %anchor) ]
  br i1 %c, label %header, label %exit
exit:
  call void @sync() [ "convergencectrl"(token %anchor) ]
  ; valid: %anchor => %heart
  ret void
}

define void @irreducible(i1 %c) convergent {
entry:
  %anchor = call token @llvm.experimental.convergence.anchor()
  br label %left
  ; invalid: invalid-token: br i1 %c, label %left, label %right
  ; invalid: invalid-token: br i1 %c, label %right, label %left
  ; invalid: invalid-token: br label %right
left:
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %anchor) ]
  br label %right
right:
  br label %left
}

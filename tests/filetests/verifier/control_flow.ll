; test: verifier

define i32 @flow(i32 %n, i1 %c) {
entry:
  switch i32 %n, label %loop [ i32 1, label %done i32 2, label %done ]
  ; invalid: invalid-control-flow: i32 2 => i32 1
  ; invalid: operand-type: i32 2 => i8 2
  ; invalid: invalid-phi: i32 2, label %done => i32 2, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  ; invalid: invalid-phi: , [ %next, %loop ] =>
  ; invalid: use-before-definition: 0 => %next
  ; invalid: invalid-phi: %i = => %early = add i32 1, 1\n%i =
  ; invalid: type-mismatch: phi i32 => phi ptr
  %next = add i32 %i, 1
  ; invalid: use-before-definition: %i, => %next,
  ; invalid: use-before-definition: %i, => %later,
  ; invalid: duplicate-name: %next => %n
  %later = add i32 %next, 1
  br i1 %c, label %loop, label %done
  ; invalid: operand-type: i1 %c => i32 %n
  ; invalid: invalid-control-flow: %done => %entry
done:
  %r = phi i32 [ 1, %entry ], [ 1, %entry ], [ %next, %loop ]
  ; invalid: invalid-phi: [ 1, => [ 2,
  ; invalid: invalid-phi: [ 1, %entry ], =>
  ret i32 %r
  ; invalid: use-before-definition: %r => %next
  ; invalid: missing-terminator: %r => %r\n%stray = add i32 1, 1
dead:
  %self = add i32 %self, %later
  unreachable
}

define i32 @numbers(i32 %0) {
  %2 = add i32 %0, 1
  ; invalid: numbering: %0, 1 => %0, 1\n%2 = add i32 %0, 2
  %3 = add i32 %2, %2
  ret i32 %3
  ; valid: %3 => %3\nuselistorder i32 %2, { 1, 0 }
  ; invalid: syntax: %3 => %3\nuselistorder i32 %2, { 1, 2, 0 }
}

define void @jump(ptr %p) {
first:
  store ptr blockaddress(@jump, %second), ptr %p
  ; invalid: type-mismatch: %second => %first
  indirectbr ptr %p, [label %second]
second:
  ret void
}

define void @handles(ptr %callee) {
entry:
  br label %next
next:
  %merged = phi target("dx.Padding", 4) [ poison, %entry ]
  ; invalid[22,23]: llvm-version: "dx.Padding", 4 => "dx.RawBuffer", i32, 1, 0
  %chosen = select i1 true, target("dx.RawBuffer", i32, 1, 0) poison, target("dx.RawBuffer", i32, 1, 0) poison
  call void %callee(i32 poison)
  ; invalid[22,23]: llvm-version: i32 => target("dx.RawBuffer", i32, 1, 0)
  ; invalid[22,23]: llvm-version: void => target("dx.RawBuffer", i32, 1, 0)
  ret void
}

declare void @takes_handle(i32)
; invalid[22,23]: llvm-version: i32 => target("dx.RawBuffer", i32, 1, 0)

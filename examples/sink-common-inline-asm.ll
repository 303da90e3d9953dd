; Inline assembly is not sunk.
; Try: irlens check --all examples/sink-common-inline-asm.ll

define void @relax(i1 %fast) {
entry:
  br i1 %fast, label %left, label %right

left:
  call void asm sideeffect "pause", ""()
  br label %join

right:
  call void asm sideeffect "pause", ""()
  br label %join

join:
  ret void
}

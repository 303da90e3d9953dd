; A type is used where it is not allowed.
; Try: irlens check examples/invalid-type.ll

%handle = type opaque

define void @f() {
  %slot = alloca %handle
  ret void
}

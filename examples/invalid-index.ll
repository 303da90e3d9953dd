; An index is invalid for the type that it indexes into.
; Try: irlens check examples/invalid-index.ll

define ptr @second(ptr %pair) {
  %second = getelementptr { i32, i32 }, ptr %pair, i32 0, i32 2
  ret ptr %second
}

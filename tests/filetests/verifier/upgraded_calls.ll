; test: verifier

declare i64 @llvm.smax(i64, i64)

define void @calls(<8 x i16> %words) {
  %maximum = call i64 @llvm.smax(i64 1, i64 2)
  ; invalid[22,23]: llvm-version: %maximum = call i64 => %maximum = call i32
  %shuffled = call <8 x i16> @llvm.x86.sse2.pshufl.w(<8 x i16> %words, i8 0)
  ; invalid: invalid-intrinsic: %shuffled = call <4 x i32> @llvm.x86.sse2.pshufl.w(<4 x i32> zeroinitializer, i8 0)
  ret void
}

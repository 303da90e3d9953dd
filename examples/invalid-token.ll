; A token is used where its definition is not statically known.
; Try: irlens check examples/invalid-token.ll

declare token @llvm.coro.save(ptr)

define void @f(i1 %c) {
  %save = call token @llvm.coro.save(ptr null)
  %chosen = select i1 %c, token %save, token none
  ret void
}

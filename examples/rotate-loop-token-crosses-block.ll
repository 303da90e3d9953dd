; A loop is not rotated if a token defined in its header is used in another block.
; Try: irlens check examples/rotate-loop-token-crosses-block.ll

@jobs = thread_local global i32 0

define ptr @worker(ptr %storage) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %self = call ptr @llvm.coro.begin(token %id, ptr %storage)
  br label %head

head:
  %save = call token @llvm.coro.save(ptr %self)
  %go = call i1 @has_job()
  br i1 %go, label %wait, label %done

wait:
  %state = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %state, label %done [ i8 0, label %body ]

body:
  call void @run_job()
  br label %head

done:
  call void @llvm.coro.end(ptr %self, i1 false, token none)
  ret ptr %self
}

declare void @run_job()
declare i1 @has_job()

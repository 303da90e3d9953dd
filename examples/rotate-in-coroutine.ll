; In a coroutine, rotation copies an invariant instruction of the header instead of hoisting it.
; Try: irlens check examples/rotate-in-coroutine.ll

@jobs = thread_local global i32 0

define ptr @worker(ptr %storage) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %self = call ptr @llvm.coro.begin(token %id, ptr %storage)
  br label %head

head:
  %slot = call ptr @llvm.threadlocal.address.p0(ptr @jobs)
  %count = load i32, ptr %slot
  %go = icmp ne i32 %count, 0
  br i1 %go, label %wait, label %done

wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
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

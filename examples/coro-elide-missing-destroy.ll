; A frame stays on the heap if the caller can return without destroying it.
; Try: irlens check --all examples/coro-elide-missing-destroy.ll

define void @await_job() personality ptr @personality {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr @job, ptr @job.resumers)
  %on.heap = call i1 @llvm.coro.alloc(token %id)
  %memory = call ptr @allocate_if(i1 %on.heap)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %run

run:
  call void @schedule(ptr %handle)
  ret void
}

@job.resumers = private constant [3 x ptr] [ptr @job.resume, ptr @job.destroy, ptr @job.cleanup]

declare ptr @job()
declare fastcc void @job.resume(ptr align 8 dereferenceable(32))
declare fastcc void @job.destroy(ptr)
declare fastcc void @job.cleanup(ptr)
declare ptr @allocate_if(i1)
declare void @schedule(ptr)
declare i32 @personality(...)

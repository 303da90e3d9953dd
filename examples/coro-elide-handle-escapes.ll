; A frame stays on the heap if its handle is used and the caller can then unwind without destroying it.
; Try: irlens check --all examples/coro-elide-handle-escapes.ll

define void @await_job() personality ptr @personality {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr @job, ptr @job.resumers)
  %on.heap = call i1 @llvm.coro.alloc(token %id)
  %memory = call ptr @allocate_if(i1 %on.heap)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %run

run:
  invoke void @schedule(ptr %handle) to label %finish unwind label %fail

finish:
  %destroy = call ptr @llvm.coro.subfn.addr(ptr %handle, i8 1)
  call fastcc void %destroy(ptr %handle)
  ret void

fail:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

@job.resumers = private constant [3 x ptr] [ptr @job.resume, ptr @job.destroy, ptr @job.cleanup]

declare ptr @job()
declare fastcc void @job.resume(ptr align 8 dereferenceable(32))
declare fastcc void @job.destroy(ptr)
declare fastcc void @job.cleanup(ptr)
declare ptr @allocate_if(i1)
declare void @schedule(ptr)
declare i32 @personality(...)

; irlens does not split a coroutine that needs a spill or reload in a `catchswitch` block.
; Try: irlens check --all examples/split-at-catchswitch.ll

declare void @work(i32)
declare i32 @__CxxFrameHandler3(...)

define void @task(ptr %memory) presplitcoroutine personality ptr @__CxxFrameHandler3 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  invoke void @work(i32 1) to label %second unwind label %dispatch

second:
  invoke void @work(i32 2) to label %done unwind label %dispatch

dispatch:
  %stage = phi i32 [ 1, %entry ], [ 2, %second ]
  %switch = catchswitch within none [label %handler] unwind to caller

handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %wait

wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %done [i8 0, label %report]

report:
  call void @work(i32 %stage)
  br label %done

done:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

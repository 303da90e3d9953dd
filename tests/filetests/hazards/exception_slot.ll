; test: hazards

; The ramp unwinds, frees the frame and loads the exception from it.
define void @ramp_throws() presplitcoroutine noinline optnone personality ptr @__gxx_personality_v0 {
entry:
  %slot = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  invoke void @may_throw() to label %wait unwind label %pad

wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %exit [i8 0, label %resumed i8 1, label %cleanup]

resumed:
  invoke void @may_throw() to label %cleanup unwind label %handler

handler:
  %caught = landingpad { ptr, i32 } catch ptr null
  %object = extractvalue { ptr, i32 } %caught, 0
  store ptr %object, ptr %slot
  %retry_state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %retry_state, label %exit [i8 0, label %retry i8 1, label %cleanup]

retry:
  invoke void @may_throw() to label %cleanup unwind label %pad

pad:
  %pair = landingpad { ptr, i32 } cleanup
  %exception = extractvalue { ptr, i32 } %pair, 0
  store ptr %exception, ptr %slot
  call void @llvm.coro.end(ptr null, i1 true, token none)
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %release, label %rethrow

release:
  %memory_to_free = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %memory_to_free)
  br label %rethrow

rethrow:
  %reloaded = load ptr, ptr %slot ; hazard: frame-used-after-free
  %thrown = insertvalue { ptr, i32 } poison, ptr %reloaded, 0
  resume { ptr, i32 } %thrown

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; The callee's body cannot unwind, so only the resume function reaches the landing pad.
define void @ramp_cannot_throw() presplitcoroutine noinline optnone personality ptr @__gxx_personality_v0 {
entry:
  %slot = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  invoke void @do_nothing() to label %wait unwind label %pad

wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %exit [i8 0, label %resumed i8 1, label %cleanup]

resumed:
  invoke void @may_throw() to label %cleanup unwind label %handler

handler:
  %caught = landingpad { ptr, i32 } catch ptr null
  %object = extractvalue { ptr, i32 } %caught, 0
  store ptr %object, ptr %slot
  %retry_state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %retry_state, label %exit [i8 0, label %retry i8 1, label %cleanup]

retry:
  invoke void @may_throw() to label %cleanup unwind label %pad

pad:
  %pair = landingpad { ptr, i32 } cleanup
  %exception = extractvalue { ptr, i32 } %pair, 0
  store ptr %exception, ptr %slot
  call void @llvm.coro.end(ptr null, i1 true, token none)
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %release, label %rethrow

release:
  %memory_to_free = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %memory_to_free)
  br label %rethrow

rethrow:
  %reloaded = load ptr, ptr %slot
  %thrown = insertvalue { ptr, i32 } poison, ptr %reloaded, 0
  resume { ptr, i32 } %thrown

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; SROA promotes the slot before the split.
define void @promoted_slot() presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %slot = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  invoke void @may_throw() to label %wait unwind label %pad

wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %exit [i8 0, label %resumed i8 1, label %cleanup]

resumed:
  invoke void @may_throw() to label %cleanup unwind label %handler

handler:
  %caught = landingpad { ptr, i32 } catch ptr null
  %object = extractvalue { ptr, i32 } %caught, 0
  store ptr %object, ptr %slot
  %retry_state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %retry_state, label %exit [i8 0, label %retry i8 1, label %cleanup]

retry:
  invoke void @may_throw() to label %cleanup unwind label %pad

pad:
  %pair = landingpad { ptr, i32 } cleanup
  %exception = extractvalue { ptr, i32 } %pair, 0
  store ptr %exception, ptr %slot
  call void @llvm.coro.end(ptr null, i1 true, token none)
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %release, label %rethrow

release:
  %memory_to_free = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %memory_to_free)
  br label %rethrow

rethrow:
  %reloaded = load ptr, ptr %slot
  %thrown = insertvalue { ptr, i32 } poison, ptr %reloaded, 0
  resume { ptr, i32 } %thrown

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; SROA cannot promote a slot that escapes.
define void @escaped_slot() presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %slot = alloca ptr
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %slot)
  invoke void @may_throw() to label %wait unwind label %pad

wait:
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %exit [i8 0, label %resumed i8 1, label %cleanup]

resumed:
  invoke void @may_throw() to label %cleanup unwind label %handler

handler:
  %caught = landingpad { ptr, i32 } catch ptr null
  %object = extractvalue { ptr, i32 } %caught, 0
  store ptr %object, ptr %slot
  %retry_state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %retry_state, label %exit [i8 0, label %retry i8 1, label %cleanup]

retry:
  invoke void @may_throw() to label %cleanup unwind label %pad

pad:
  %pair = landingpad { ptr, i32 } cleanup
  %exception = extractvalue { ptr, i32 } %pair, 0
  store ptr %exception, ptr %slot
  call void @llvm.coro.end(ptr null, i1 true, token none)
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %release, label %rethrow

release:
  %memory_to_free = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %memory_to_free)
  br label %rethrow

rethrow:
  %reloaded = load ptr, ptr %slot ; hazard: frame-used-after-free
  %thrown = insertvalue { ptr, i32 } poison, ptr %reloaded, 0
  resume { ptr, i32 } %thrown

cleanup:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %exit

exit:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @do_nothing() {
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(ptr)
declare void @may_throw()
declare i32 @__gxx_personality_v0(...)

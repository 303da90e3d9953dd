; test: verifier

@local = thread_local global i8 0
@shared = global i8 0
@parts = constant [1 x ptr] [ptr @shared]
@replaceable = weak constant [1 x ptr] [ptr @shared]
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}

define void @coroutine(ptr %p, i32 %i) {
  %promise = alloca i8
  %cast = bitcast ptr @coroutine to ptr
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr @coroutine, ptr null)
  ; invalid[23]: invalid-intrinsic: %promise => %p
  ; invalid[23]: invalid-intrinsic: i32 0 => i32 %i
  ; invalid[23]: invalid-intrinsic: @coroutine => @shared
  ; valid: @coroutine => null
  ; valid: @coroutine => %cast
  ; valid: null => @parts
  ; valid: ptr null => i8* bitcast ([1 x i8*]* @parts to i8*)
  ; valid: null => getelementptr ([1 x ptr], ptr @parts, i32 0, i32 0)
  ; invalid[23]: invalid-intrinsic: @coroutine, ptr null => null, ptr @parts
  ; invalid: invalid-intrinsic: null => @shared
  ; invalid: invalid-intrinsic: null => @replaceable
  %handle = call ptr @llvm.coro.begin(token %id, ptr %p)
  ; invalid[23]: invalid-intrinsic: %id => none
  ret void
}

define void @assumptions(ptr %p, i64 %n, i1 %c) {
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p) ]
  ; invalid[22,23]: invalid-intrinsic: true => %c
  ; invalid[23]: invalid-bundle: ptr %p => i64 %n
  ; invalid[23]: invalid-bundle: nonnull => noalias
  ; invalid: invalid-bundle: "nonnull"(ptr %p) => "noalias"()
  ; invalid[23]: invalid-bundle: "nonnull"(ptr %p) => "nounwind"()
  ; invalid: invalid-bundle: nonnull => nounwind
  ; invalid: invalid-bundle: nonnull => cold
  ; invalid[23]: invalid-bundle: nonnull => no-jump-tables
  ; valid: "nonnull"(ptr %p) => "cold"()
  ; invalid[22]: invalid-bundle: "nonnull"(ptr %p) => "ignore"(ptr %p, ptr %p, ptr %p)
  ; valid: "nonnull"(ptr %p) => "separate_storage"(ptr %p, ptr %p)
  ; invalid: invalid-bundle: nonnull => separate_storage
  ; valid: "nonnull"(ptr %p) => "dereferenceable"(ptr %p, i64 %n)
  ; invalid[22,23]: invalid-bundle: "nonnull"(ptr %p) => "dereferenceable"(i64 %n, i64 1)
  ; invalid[23]: invalid-bundle: "nonnull"(ptr %p) => "dereferenceable"(ptr %p, i128 1)
  ; invalid[22]: invalid-bundle: "nonnull"(ptr %p) => "dereferenceable_or_null"(ptr %p, i64 %n)
  ; invalid[23]: invalid-bundle: "nonnull"(ptr %p) => "align"(ptr %p, i128 8)
  ret void
}

define void @addresses(ptr %p, ...) {
; invalid[22,23]: invalid-intrinsic: , ... =>
  call void @llvm.va_start(ptr %p)
  %masked = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -8)
  ; invalid: invalid-intrinsic: i64(ptr %p, i64 => i32(ptr %p, i32
  %address = call ptr @llvm.threadlocal.address.p0(ptr @local)
  ; invalid[22,23]: invalid-intrinsic: @local => %p
  %thread = call ptr @llvm.thread.pointer()
  ; invalid: invalid-intrinsic: ptr @llvm.thread.pointer => ptr addrspace(1) @llvm.thread.pointer.p1
  %entry = call ptr @llvm.sponentry.p0()
  ; invalid[23]: invalid-intrinsic: ptr @llvm.sponentry.p0 => ptr addrspace(1) @llvm.sponentry.p1
  %offset = call i64 @llvm.get.dynamic.area.offset.i64()
  ; invalid[22,23]: invalid-intrinsic: i64 @llvm.get.dynamic.area.offset.i64 => i32 @llvm.get.dynamic.area.offset.i32
  call void @llvm.prefetch.p0(ptr %p, i32 0, i32 0, i32 1)
  ; invalid: invalid-intrinsic: i32 1 => i32 2
  call void @llvm.reloc.none(metadata !"symbol")
  ; invalid: invalid-intrinsic: !"symbol" => !{}
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  ; invalid: invalid-intrinsic: !0 => !{!"scope"}
  ; invalid: invalid-intrinsic: !0 => !{!1, !1}
  ret void
}

define void @legacy_signatures(ptr %p, <2 x i1> %mask, <2 x i8> %v, i32 %i) {
  %loaded = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 2, <2 x i1> %mask, <2 x i8> %v)
  ; invalid: invalid-intrinsic: i32 2 => i32 3
  ; invalid: invalid-intrinsic: i32 2 => i32 %i
  ; invalid: invalid-intrinsic: i32 2 => i32 0
  %spliced = call <2 x i8> @llvm.experimental.vector.splice.v2i8(<2 x i8> %v, <2 x i8> %v, i32 1)
  ; invalid[22]: invalid-intrinsic: i32 1 => i32 2
  %part = call <1 x i8> @llvm.experimental.vector.extract.v1i8.v2i8(<2 x i8> %v, i64 1)
  ; invalid: invalid-intrinsic: i64 1 => i64 2
  call void @llvm.xray.customevent(ptr %p, i64 1)
  ; invalid: invalid-intrinsic: i64 => i32
  ret void
}

define void @vectors(<2 x i8> %v, <4 x i8> %w, <2 x i1> %mask, <2 x float> %f) strictfp {
  %spliced = call <2 x i8> @llvm.experimental.vp.splice.v2i8(<2 x i8> %v, <2 x i8> %v, i32 -2, <2 x i1> %mask, i32 2, i32 2)
  ; invalid[22,23]: invalid-intrinsic: -2 => -3
  ; invalid[22,23]: invalid-intrinsic: -2 => 2
  %match = call <2 x i1> @llvm.experimental.vector.match.v2i8.v4i8(<2 x i8> %v, <4 x i8> %w, <2 x i1> %mask)
  ; invalid: invalid-intrinsic: v4i8(<2 x i8> %v, <4 x i8> %w => v2f32(<2 x i8> %v, <2 x float> %f
  %partial = call <2 x i8> @llvm.vector.partial.reduce.add.v2i8.v4i8(<2 x i8> %v, <4 x i8> %w)
  ; invalid: invalid-intrinsic: v4i8(<2 x i8> %v, <4 x i8> %w => v3i8(<2 x i8> %v, <3 x i8> poison
  %wide = call <2 x i16> @llvm.vp.zext.v2i16.v2i8(<2 x i8> %v, <2 x i1> %mask, i32 2)
  ; invalid: invalid-cast: zext => trunc
  %equal = call <2 x i1> @llvm.vp.icmp.v2i8(<2 x i8> %v, <2 x i8> %v, metadata !"eq", <2 x i1> %mask, i32 2)
  ; invalid: invalid-intrinsic: eq" => oeq"
  %product = call <4 x i8> @llvm.matrix.multiply.v4i8.v2i8.v2i8(<2 x i8> %v, <2 x i8> %v, i32 2, i32 1, i32 2)
  ; invalid: invalid-intrinsic: i32 1 => i32 2
  ; invalid: invalid-intrinsic: v2i8(<2 x i8> %v, <2 x i8> %v => v2f32(<2 x i8> %v, <2 x float> %f
  %matrix = call <4 x i8> @llvm.matrix.column.major.load.v4i8.i64(ptr null, i64 2, i1 false, i32 2, i32 2)
  ; invalid[22,23]: invalid-intrinsic: i64(ptr null, i64 => i128(ptr null, i128
  %rounded = call i32 @llvm.lround.i32.f32(float 1.5)
  ; valid: i32 @llvm.lround.i32.f32(float 1.5 => <2 x i32> @llvm.lround.v2i32.v2f32(<2 x float> %f
  ; valid: i32 @llvm.lround.i32.f32(float 1.5 => <2 x i32> @llvm.lrint.v2i32.v2f32(<2 x float> %f
  %strict = call i32 @llvm.experimental.constrained.lround.i32.f32(float 1.5, metadata !"fpexcept.strict")
  ; invalid: invalid-intrinsic: i32.f32(float 1.5 => i32.v2f32(<2 x float> %f
  ret void
}

define void @escapes(i32 %n) gc "shadow-stack" {
  %fixed = alloca ptr
  %dynamic = alloca i8, i32 %n
  call void (...) @llvm.localescape(ptr %fixed, ptr null)
  ; invalid: invalid-intrinsic: %fixed => %dynamic
  ; invalid: invalid-intrinsic: null => @shared
  call void @llvm.gcroot(ptr %fixed, ptr null)
  ; invalid: invalid-intrinsic: %fixed => %dynamic
  ; valid: %fixed, ptr null => %dynamic, ptr @shared
  ret void
  ; invalid: invalid-intrinsic: ret => call void (...) @llvm.localescape()\nret
}

define void @preallocates(ptr %f) {
  %token = call token @llvm.call.preallocated.setup(i32 1)
  ; invalid: invalid-intrinsic: i32 1 => i32 2
  %argument = call ptr @llvm.call.preallocated.arg(token %token, i32 0) preallocated(i8)
  ; invalid: invalid-intrinsic: i32 0 => i32 1
  call void %f(ptr preallocated(i8) %argument) [ "preallocated"(token %token) ]
  ; invalid: invalid-intrinsic: preallocated(i8) =>
  ret void
  ; invalid: invalid-intrinsic: ret => call void %f(ptr preallocated(i8) %argument) [ "preallocated"(token %token) ]\nret
}

define void @statepoints(ptr addrspace(1) %o, ptr %f) gc "statepoint-example" {
  %s = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (ptr)) %f, i32 1, i32 0, ptr sret(i64) %f, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %o, ptr %f) ]
  ; invalid: invalid-intrinsic: i64 0, i32 0 => i64 0, i32 -1
  ; invalid: invalid-intrinsic: void (ptr) => void (ptr, ...)
  ; invalid: invalid-intrinsic: void (ptr)) %f, i32 1 => i8 (...)) %f, i32 1
  ; invalid: invalid-intrinsic: [ => readonly [
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %s, i32 0, i32 0)
  ; invalid: invalid-intrinsic: i32 0, => i32 1,
  ; invalid: invalid-intrinsic: %s => none
  ; valid: %s => undef
  ; invalid: invalid-intrinsic: ptr addrspace(1) @llvm.experimental.gc.relocate.p1 => <2 x ptr addrspace(1)> @llvm.experimental.gc.relocate.v2p1
  ret void
  ; invalid: invalid-intrinsic: ret => call void %f() [ "use"(token %s) ]\nret
}

define i64 @patches() {
  %result = call anyregcc i64 (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.i64(i64 0, i32 16, ptr null, i32 0)
  ret i64 %result
  ; invalid: invalid-intrinsic: ret => %pair = call anyregcc { i8, i8 } (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.sl_i8i8s(i64 0, i32 16, ptr null, i32 0)\nret
}

define void @lands() {
  %output = callbr i32 asm "", "=r,!i"() to label %direct [label %indirect]
direct:
  ret void
  ; invalid: invalid-intrinsic: ret => %wrong = call i32 @llvm.callbr.landingpad.i32(i32 %output)\nret
indirect:
  %copy = call i32 @llvm.callbr.landingpad.i32(i32 %output)
  ; invalid: invalid-intrinsic: %output => 0
  ; invalid: invalid-intrinsic: %copy => fence seq_cst\n%copy
  ret void
}

declare i32 @__CxxFrameHandler3(...)

define void @funclets(ptr %p) personality ptr @__CxxFrameHandler3 {
  invoke void %p() to label %done unwind label %dispatch
  ; valid: %p() => @llvm.donothing()
  ; valid: %p() => @llvm.wasm.throw(i32 0, ptr %p)
  ; valid: %p() => (...) @llvm.fake.use(ptr %p)
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch []
  br label %body
body:
  call void @llvm.objc.release(ptr %p) [ "funclet"(token %pad) ]
  ; invalid: invalid-intrinsic: [ "funclet"(token %pad) ] =>
  catchret from %pad to label %done
done:
  call void @llvm.objc.release(ptr %p)
  ret void
}

; test: hazards

target triple = "x86_64-unknown-linux-gnu"

declare double @external(double)

define double @scale(double %x) {
  ret double %x
}

define weak double @replaceable(double %x) {
  ret double %x
}

define i32 @mixed(i64 %n, double %x) {
  ret i32 0
}

define void @caller(ptr %out) {
  call double @scale(i32 1) ; hazard: call-signature-mismatch
  call double @scale(i64 1) ; hazard: call-signature-mismatch
  call i32 @mixed(float 1.0, double 1.0) ; hazard: call-signature-mismatch
  %used = call double @mixed(i64 1, double 1.0) ; hazard: call-signature-mismatch
  store double %used, ptr %out
  %unused = call double @mixed(i64 1, double 1.0)
  call void @scale(double 1.0, i32 1)
  call double (...) @scale(double 1.0)
  call double @scale([1 x double] zeroinitializer)
  call i32 @mixed(ptr %out, double 1.0)
  call i32 @mixed(double 1.0, i64 1)
  call double @external(i32 1)
  call double @replaceable(i32 1)
  ret void

unreachable:
  call double @scale(i32 1)
  ret void
}

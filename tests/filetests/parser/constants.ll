; test: parser

@base = global i8 0
@g = global $CASE

; Floating-point literals
; accept: float 0.5
; accept[23]: float 0.1
; accept[23]: half 0.1
; accept[23]: bfloat 0.1
; reject: float 1.0e39
; reject: float 1.0e-50
; accept[23]: float 1.0e-40
; reject: half 65536.0
; accept[14-22]: double 1.0e400
; accept[14-22]: double 1.0e-400
; accept: double 0.0e-400
; accept[14-22]: float 1.0e400
; reject: double 1
; accept[23]: fp128 1.0
; accept[23]: x86_fp80 -0.1
; accept[23]: ppc_fp128 1.5
; reject: fp128 1.0e5000
; accept[23]: float +inf
; accept[23]: double -inf
; reject: float inf
; accept[23]: float +qnan
; accept[23]: half -nan(0x1)
; accept[23]: double +snan(0x12345)
; reject: float +nan
; reject: float +nan(1)
; accept[23]: fp128 -qnan
; accept[23]: ppc_fp128 +inf
; accept[23]: float 0x1.8p1
; accept[23]: float -0x1.p-3
; accept[23]: float +0x1.0P+3
; reject: float 0x1.0p200
; reject: float 0x1.0p-200
; reject: float 0x1p3
; accept[23]: half f0x3C00
; reject: float f0x3C00
; accept[23]: x86_fp80 f0x3FFF8000000000000000
; reject: i32 +inf
; reject: float 0x3FB999999999999A
; reject: float 0x7FF0000000000001
; accept: float 0x7FF4000000000000
; reject: float 0xH3C00
; accept[23]: bfloat 0xH3C00
; accept[23]: ppc_fp128 0xL00000000000000003FFF000000000000
; accept[14-21]: half 0xH13C00
; accept: fp128 0xL00000000000000003FFF00000000000000
; accept: x86_fp80 0xK3FFF80000000000000000
; accept: double 0x13FF0000000000000
; accept: double 0xFFF00000000000000
; reject: fp128 0x3FF0000000000000

; Types
; accept: ptr null
; accept[23]: b8 1
; reject: b1 true
; reject: b0 0
; reject: b8388609 0
; accept[23]: <2 x b8> <b8 1, b8 2>
; accept[23]: [2 x b8] c"ab"
; reject: [2 x b16] c"ab"
; accept[14-19]: x86_mmx undef
; accept[16-23]: target("spirv.Event") zeroinitializer
; accept[16-17]: target("spirv.Image") zeroinitializer
; accept[16-23]: target("spirv.Image") poison
; accept[16-23]: i8 addrspace("A")* null
; reject: i8 addrspace("B")* null
; reject: <4294967296 x i8> zeroinitializer
; reject: [-1 x i8] zeroinitializer
; reject: [-0 x i8] zeroinitializer
; accept: [u0x2 x i8] zeroinitializer
; reject: [s0x2 x i8] zeroinitializer
; reject: [1 x label] undef
; reject: { void } undef

; Aggregates
; accept[18-23]: <2 x i32> splat (i32 1)
; reject: <2 x i32> splat (i8 1)
; reject: <1 x i32> <>
; accept: [0 x i32] []
; reject: [1 x i32] []
; accept: {} {}

; Expressions
; accept: i64 add (i64 ptrtoint (i8* @base to i64), i64 1)
; accept: i64 add nuw nsw (i64 ptrtoint (i8* @base to i64), i64 1)
; reject: i64 add (i64 0, i32 0)
; reject: float add (float 0.0, float 0.0)
; accept[14-20]: i64 mul (i64 ptrtoint (i8* @base to i64), i64 2)
; accept[14-18]: i64 shl (i64 ptrtoint (i8* @base to i64), i64 2)
; accept[14-17]: i64 and (i64 ptrtoint (i8* @base to i64), i64 2)
; reject: i64 or disjoint (i64 ptrtoint (i8* @base to i64), i64 2)
; accept[14-17]: i64 lshr exact (i64 ptrtoint (i8* @base to i64), i64 2)
; accept[14]: i64 udiv (i64 ptrtoint (i8* @base to i64), i64 2)
; accept[14-17]: i64 zext (i32 ptrtoint (i8* @base to i32) to i64)
; accept[14-17]: float sitofp (i32 ptrtoint (i8* @base to i32) to float)
; accept[14]: float fadd (float 1.0, float 2.0)
; accept[14-15]: float fneg (float 1.0)
; accept[14-18]: i1 icmp eq (i8* @base, i8* null)
; reject: i1 icmp samesign eq (i8* @base, i8* null)
; accept[14-16]: i32 select (i1 true, i32 1, i32 2)
; accept[14]: i32 extractvalue ({ i32 } { i32 1 }, 0)
; accept[22-23]: i64 ptrtoaddr (i8* @base to i64)
; reject: i8 trunc (i8 0 to i8)
; reject: i8 trunc nuw (i16 0 to i8)
; reject: i32 bitcast (i64 0 to i32)
; accept[23]: b64 bitcast (ptr @base to b64)
; reject: i32 extractelement (<2 x i32> zeroinitializer, float 0.0)
; reject: <2 x i32> insertelement (<2 x i32> zeroinitializer, i8 0, i32 0)
; reject: <1 x i32> shufflevector (<2 x i32> zeroinitializer, <2 x i32> poison, <1 x i32> <i32 4>)
; accept[19-23]: i8* getelementptr nuw (i8, i8* @base, i64 1)
; accept[19-23]: i8* getelementptr nusw (i8, i8* @base, i64 1)
; accept[14-18]: i8* getelementptr (i8, i8* @base, inrange i64 1)
; accept[19-23]: i8* getelementptr inrange(0, 8) (i8, i8* @base, i64 1)
; reject: ptr getelementptr inrange(8, 8) (i8, ptr @base, i64 1)
; reject: ptr getelementptr (i8, ptr @base, i64 0, i64 0)
; reject: ptr getelementptr ({ i8 }, ptr @base, i64 0, i64 0)
; accept[14-21]: ptr getelementptr (<vscale x 1 x i8>, ptr @base, i64 1)
; accept[14-21]: ptr getelementptr (<vscale x 1 x i8>, ptr @base)
; accept[19-23]: ptr ptrauth (ptr @base, i32 0)
; reject: ptr ptrauth (ptr @base)
; reject: ptr ptrauth ()
; accept[22-23]: ptr ptrauth (ptr @base, i32 0, i64 1, ptr null, ptr @base)
; reject: ptr ptrauth (ptr @base, i32 0, i64 1, ptr null, ptr null, ptr null)
; accept: ptr no_cfi @base
; reject: ptr dso_local_equivalent @base

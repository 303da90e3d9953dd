; test: constants

; Integers
; compare: i8: 255 == -1
; compare: i8: s0xF == -1
; compare: b8: 256 == zeroinitializer
; compare: i256: 340282366920938463463374607431768211456 == u0x100000000000000000000000000000000
; compare: i256: 340282366920938463463374607431768211456 != 0
; compare: i256: 340282366920938463463374607431768211455 != -1
; compare: i256: -170141183460469231731687303715884105728 == s0x80000000000000000000000000000000
; compare: i256: 115792089237316195423570985008687907853269984665640564039457584007913129639935 == -1
; compare: i130: 1361129467683753853853498429727072845829 == 5
; compare: i64: s0x100000000000000000000000000000005 == 5

; Floating-point numbers
; compare: half: 1.0 == 0xH3C00
; compare: half: 1.0 == f0x3C00
; compare: half: 0x3FF0000000000000 == 0x1.0p0
; compare: half: 0xH0001 != 0.0
; compare: bfloat: 1.0 == 0xR3F80
; compare: float: 0.1 == 0x3FB99999A0000000
; compare: float: 0.0 == zeroinitializer
; compare: float: -0.0 != zeroinitializer
; compare: float: -inf == 0xFFF0000000000000
; compare: float: +qnan == 0x7FF8000000000000
; compare: float: +qnan != -qnan
; compare: float: +snan(0x1) == 0x7FF0000020000000
; compare: float: +snan(0x1) != +nan(0x1)
; compare: float: 1.0000000596046447753906251 == f0x3F800001
; compare: double: 0.1 != 0x3FB99999A0000000
; compare: x86_fp80: 1.0 == 0xK3FFF8000000000000000
; compare: x86_fp80: +inf == 0xK7FFF8000000000000000
; compare: x86_fp80: +qnan == 0xK7FFFC000000000000000
; compare: fp128: 1.0 == 0xL00000000000000003FFF000000000000
; compare: fp128: f0x3FFF0000000000000000000000000000 == 0xL00000000000000003FFF00000000000000
; compare: ppc_fp128: 1.0 == 0xM3FF00000000000000000000000000000
; compare: ppc_fp128: 0.1 == 0xM3FB999999999999ABC5999999999999A
; compare: ppc_fp128: -inf == 0xMFFF00000000000000000000000000000

; Aggregates and vectors
; compare: { i32, ptr, [1 x float] }: { i32 0, ptr null, [1 x float] [float 0.0] } == zeroinitializer
; compare: { i32, float }: { i32 0, float -0.0 } != zeroinitializer
; compare: { i32, i8 }: { i32 poison, i8 poison } == poison
; compare: { i32, i8 }: { i32 undef, i8 poison } != undef
; compare: {}: {} == zeroinitializer
; compare: [0 x i8]: c"" == zeroinitializer
; compare: [0 x i8]: [] == poison
; compare: [2 x i8]: c"a\FF" == [i8 97, i8 -1]
; compare: [2 x i8]: c"ab" != [i8 98, i8 97]
; compare: [2 x i8]: c"\00\00" == zeroinitializer
; compare: [2 x b8]: c"ab" == [b8 97, b8 98]
; compare: <2 x i32>: <i32 7, i32 7> == splat (i32 7)
; compare: <2 x i32>: <i32 7, i32 poison> != splat (i32 7)
; compare: <2 x ptr>: splat (ptr null) == zeroinitializer
; compare: <2 x half>: splat (half 1.0) == <half 0xH3C00, half 1.0>
; compare: <vscale x 2 x i8>: splat (i8 undef) == undef

; Constant expressions
; compare: i32: sub (i32 2, i32 3) == -1
; compare: i32: add (i32 poison, i32 3) == poison
; compare: i32: xor (i32 undef, i32 undef) == 0
; compare: i64: add (i64 0, i64 ptrtoint (ptr @base to i64)) == ptrtoint (ptr @base to i64)
; compare: i64: sub (i64 0, i64 ptrtoint (ptr @base to i64)) != ptrtoint (ptr @base to i64)
; compare: i256: add (i256 170141183460469231731687303715884105727, i256 1) == u0x80000000000000000000000000000000
; compare: i8: trunc (i256 u0x100000000000000000000000000000005 to i8) == 5
; compare: i32: bitcast (float -1.0 to i32) == u0xBF800000
; compare: float: bitcast (i32 u0xBF800000 to float) == -1.0
; compare: ptr: inttoptr (i64 0 to ptr) == null
; compare: ptr: bitcast (ptr @base to ptr) == @base
; compare: ptr: getelementptr inbounds ({ [2 x i8] }, ptr @base, i64 0, i32 0, i64 0) == @base
; compare: ptr: getelementptr (i8, ptr @base, i64 1) != @base
; compare: ptr addrspace(1): addrspacecast (ptr null to ptr addrspace(1)) != null
; compare: i32: extractelement (<2 x i32> <i32 4, i32 5>, i64 1) == 5
; compare: i32: extractelement (<2 x i32> <i32 4, i32 5>, i64 2) == poison
; compare: <2 x i8>: add (<2 x i8> <i8 1, i8 2>, <2 x i8> splat (i8 1)) == <i8 2, i8 3>
; compare: <2 x i8>: insertelement (<2 x i8> zeroinitializer, i8 3, i32 1) == <i8 0, i8 3>
; compare: <2 x i8>: shufflevector (<1 x i8> <i8 1>, <1 x i8> <i8 2>, <2 x i32> <i32 1, i32 0>) == <i8 2, i8 1>

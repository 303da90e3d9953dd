; test: verifier

%pair = type { i32, [4 x i8] }
%hidden = type opaque
@table = global [2 x i64] [i64 ptrtoint (ptr @table to i64), i64 0]
; invalid: invalid-cast: ptrtoint => bitcast
; invalid: older-ir: i64 0 => i64 shl (i64 1, i64 2)

define i32 @arithmetic(i32 %i, float %f, ptr %p, <2 x i32> %v, i1 %c) {
  %a = add nsw i32 %i, 1
  ; invalid: operand-type: add nsw => fadd
  ; invalid: type-mismatch: i32 %i, 1 => float %i, 1
  %b = icmp eq ptr %p, null
  ; invalid: operand-type: ptr %p, null => float %f, %f
  %wide = zext i32 %a to i64
  ; invalid: invalid-cast: zext => trunc
  ; invalid: invalid-cast: to i64 => to i32
  ; invalid: invalid-cast: i32 %a => <2 x i32> %v
  ; valid: zext i32 %a => bitcast <2 x i32> %v
  ; invalid: invalid-cast: zext i32 %a => bitcast ptr %p
  ; valid: zext i32 %a => ptrtoaddr ptr %p
  %back = trunc i64 %wide to i8
  %s = select i1 %c, <2 x i32> %v, <2 x i32> zeroinitializer
  ; invalid: operand-type: i1 %c => <4 x i1> zeroinitializer
  ; invalid: operand-type: <2 x i32> zeroinitializer => i32 0
  ; invalid: operand-type: select => select fast
  %m = shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> <i32 3, i32 poison>
  ; invalid: invalid-index: i32 3 => i32 4
  ; invalid: operand-type: <i32 3, i32 poison> => %v
  %l = insertelement <2 x i32> %v, i32 %i, i8 0
  ; invalid: operand-type: i32 %i => float %f
  %x = insertvalue %pair poison, i8 1, 1, 3
  ; invalid: invalid-index: 1, 3 => 1, 4
  ; invalid: operand-type: 1, 3 => 0
  ret i32 %a
  ; invalid: operand-type: i32 %a => void
}

define void @memory(ptr %p, i32 %i) {
  %slot = alloca %pair, i32 %i
  ; invalid: invalid-type: %pair => [2 x %hidden]
  ; invalid: operand-type: i32 %i => ptr %p
  ; valid: %pair => { <vscale x 1 x i8>, <vscale x 1 x i8> }
  ; invalid: invalid-type: %pair => { <vscale x 1 x i8>, i8 }
  %byte = getelementptr %pair, ptr %p, i32 %i, i32 1, i32 %i
  ; invalid: invalid-index: i32 1 => i64 1
  ; invalid: invalid-index: i32 1 => i32 0
  ; invalid: invalid-index: i32 1 => i32 2
  ; valid: i32 1 => <2 x i32> splat (i32 1)
  ; invalid: operand-type: , ptr %p => , i32 %i
  %x = load atomic i32, ptr %p acquire, align 4
  ; invalid: invalid-atomic: acquire => acq_rel
  ; invalid: invalid-atomic: acquire, align 4 => acquire
  ; invalid: invalid-atomic: atomic i32 => atomic i24
  ; valid: i32 => <2 x i16>
  store i32 %i, ptr %p
  ; invalid: operand-type: i32 %i, ptr %p => ptr %p, i32 %i
  ; invalid: invalid-type: i32 %i => token none
  %old = cmpxchg ptr %p, i32 0, i32 %i seq_cst monotonic
  ; invalid: invalid-atomic: monotonic => release
  ; invalid: operand-type: i32 0 => i8 0
  %sum = atomicrmw add ptr %p, i32 1 monotonic
  ; invalid: invalid-atomic: add => fadd
  fence acquire
  ; invalid: invalid-atomic: acquire => monotonic
  ret void
}

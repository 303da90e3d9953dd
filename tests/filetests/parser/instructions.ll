; test: parser

declare void @callee()
define void @f(i32 %i, float %x, i8* %p, <2 x i32> %v) {
  $CASE
  ret void
}

; Flags
; accept[18-23]: zext nneg i32 %i to i64
; reject: zext nneg nneg i32 %i to i64
; accept[18-23]: or disjoint i32 %i, 1
; accept[19-23]: trunc nuw nsw i32 %i to i8
; accept[19-23]: uitofp nneg i32 %i to float
; accept[23]: uitofp fast nneg i32 %i to float
; reject: uitofp nneg fast i32 %i to float
; accept[23]: sitofp nnan i32 %i to float
; accept[20-23]: fpext nnan float %x to double
; accept[20-23]: icmp samesign ult i32 %i, 1
; accept[19-23]: getelementptr inbounds nuw i8, i8* %p, i32 %i
; accept[19-23]: getelementptr nusw i8, i8* %p, i32 %i
; accept[22-23]: ptrtoaddr i8* %p to i64

; Memory
; accept[15-23]: atomicrmw fmax float* null, float %x seq_cst
; accept[21-23]: atomicrmw fminimum ptr %p, float %x seq_cst
; accept[23]: atomicrmw fmaximumnum ptr %p, float %x seq_cst
; accept[16-23]: atomicrmw uinc_wrap i8* %p, i8 1 seq_cst
; accept[20-23]: atomicrmw usub_sat i8* %p, i8 1 seq_cst
; accept[23]: atomicrmw volatile elementwise add ptr %p, <2 x i32> %v monotonic
; reject: atomicrmw elementwise add ptr %p, <2 x i32> %v seq_cst
; reject: atomicrmw elementwise add ptr %p, i32 %i monotonic
; accept[23]: atomicrmw add ptr %p, <2 x i32> %v monotonic
; reject: atomicrmw xchg ptr %p, b8 1 monotonic
; accept[23]: load atomic b8, ptr %p seq_cst, align 1
; reject: load i8, i8* %p, align(1)
; accept: load i8, i8* %p, align 1, align 2
; reject: load i8, i8* %p, align 0
; reject: load i8, i8* %p, align 8589934592
; reject: alloca i8, align(4)
; reject: alloca i8, addrspace(0), align 4
; accept: alloca i8, align 4, addrspace(0), addrspace(0)
; accept: alloca i8, i32 1, addrspace(0)
; accept: fence syncscope("singlethread") seq_cst

; The byte type
; accept[23]: bitcast ptr %p to b64
; accept[23]: bitcast b64 1 to ptr
; accept[23]: bitcast b32 1 to float
; reject: bitcast b32 1 to i64
; reject: trunc b32 1 to b8
; reject: add b8 1, 1
; reject: icmp eq b8 1, 1
; accept[23]: freeze b8 poison
; accept[23]: select i1 true, b8 1, b8 2

; Numbers and calls
; accept[18-23]: %7 = add i32 %i, 1
; accept[18-23]: call void @llvm.trap()
; accept[18-23]: call i32 @llvm.ctpop.i32(i32 %i)
; accept[18-23]: call i32 @llvm.ctpop(i32 %i)
; accept: call cc 8 void @callee()
; accept: call cc8 void @callee()
; reject: call cc4294967296 void @callee()
; reject: call void @callee() align 4
; accept: call void @callee() "key"="value" #7
; reject: invoke void @callee(...) to label %next unwind label %next next:
; reject: extractvalue { i32 } zeroinitializer, -0
; accept[20-23]: /* comment */ add i32 %i, 1

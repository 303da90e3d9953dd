; test: transform rotate-loop
; same-size: loop(loop-rotate)
; normalize: loop-simplify
; snapshot: rotated

declare void @use(i32)
declare i1 @more()

; The first exit test is known to be true, so no guard is needed. `!llvm.loop` moves to the new latch.
define void @constant_bound() {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %go = icmp slt i32 %i, 8
  br i1 %go, label %body, label %done
body:
  call void @use(i32 %i)
  %next = add i32 %i, 1
  br label %head, !llvm.loop !0
done:
  ret void
}

; A dominating branch implies the first exit test.
define void @tested_before(i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %start, label %done
start:
  br label %head
head:
  %i = phi i32 [ 0, %start ], [ %next, %body ]
  %go = icmp slt i32 %i, %n
  br i1 %go, label %body, label %end
body:
  call void @use(i32 %i)
  %next = add i32 %i, 1
  br label %head
end:
  br label %done
done:
  ret void
}

; Phis that read each other, a hoisted product, and a value that is live in two exit blocks.
define i32 @swap(i32 %w, i32 %h) {
entry:
  br label %head
head:
  %a = phi i32 [ 1, %entry ], [ %b, %latch ]
  %b = phi i32 [ 2, %entry ], [ %a, %latch ]
  %area = mul i32 %w, %h
  %stop = icmp eq i32 %a, %area
  br i1 %stop, label %found, label %body
body:
  %again = call i1 @more()
  br i1 %again, label %latch, label %given_up
latch:
  call void @use(i32 %b)
  br label %head
found:
  br label %done
given_up:
  br label %done
done:
  ret i32 %a
}

; The increment is speculated before the exit test, so the header is not duplicated.
define void @cheap_latch(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  call void @use(i32 %i)
  %go = icmp ult i32 %i, %n
  br i1 %go, label %latch, label %done
latch:
  %next = add i32 %i, 1
  br label %head, !llvm.loop !1
done:
  ret void
}

; The latch exits, but rotation removes a phi that only the header's exit needs.
define i32 @previous() {
entry:
  br label %head
head:
  %last = phi i32 [ 0, %entry ], [ 1, %latch ]
  %go = call i1 @more()
  br i1 %go, label %latch, label %done
latch:
  %again = call i1 @more()
  br i1 %again, label %head, label %early
early:
  ret i32 2
done:
  ret i32 %last
}

; This function is not changed.
define void @header_and_latch_exit() {
entry:
  br label %head
head:
  %go = call i1 @more()
  br i1 %go, label %latch, label %done
latch:
  %again = call i1 @more()
  br i1 %again, label %head, label %done
done:
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1}

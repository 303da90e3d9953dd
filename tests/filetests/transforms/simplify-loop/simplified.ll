; test: transform simplify-loop
; same-size: loop-simplify,lcssa
; snapshot: simplified

declare i1 @more()
declare i32 @next()
declare i32 @personality(...)

; One backedge does not change %row, so it belongs to an inner loop.
define i32 @nested_loops_share_a_header() {
entry:
  br label %head
head:
  %row = phi i32 [ 0, %entry ], [ %row, %head ], [ %below, %advance ]
  %stay = call i1 @more()
  br i1 %stay, label %head, label %advance
advance:
  %below = add i32 %row, 1
  %go = call i1 @more()
  br i1 %go, label %head, label %done
done:
  ret i32 %below
}

define void @two_back_edges() {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ 1, %head ], [ 2, %rest ]
  %stay = call i1 @more()
  br i1 %stay, label %head, label %rest, !llvm.loop !0
rest:
  %go = call i1 @more()
  br i1 %go, label %head, label %done, !llvm.loop !0
done:
  ret void
}

define i32 @shared_landing_pad() personality ptr @personality {
entry:
  %first = invoke i32 @next() to label %head unwind label %pad
head:
  %value = invoke i32 @next() to label %test unwind label %pad
test:
  %go = icmp ne i32 %value, 0
  br i1 %go, label %head, label %done
pad:
  %where = phi i32 [ 0, %entry ], [ %first, %head ]
  %thrown = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %thrown
done:
  ret i32 %value
}

define void @two_exit_tests(i32 %n) {
entry:
  br label %head
head:
  %value = call i32 @next()
  %ended = icmp eq i32 %value, 0
  br i1 %ended, label %done, label %bounded, !prof !1
bounded:
  %limit = shl i32 %n, 1
  %fits = icmp ult i32 %value, %limit
  br i1 %fits, label %latch, label %done, !prof !1
latch:
  %ignored = call i1 @more()
  br label %head
done:
  ret void
}

!0 = distinct !{!0}
!1 = !{!"branch_weights", i32 1, i32 3}

; test: verifier

@data = global i8 0
@pointer = global ptr @data
@shared = global i8 0
@first = global [1 x ptr] [ptr @shared]
@second = global [1 x ptr] [ptr @shared]
@late = global i8 0
declare void @consume(ptr, ptr)

define void @user() {
  store i8 1, ptr @data
  call void @consume(ptr @data, ptr @shared)
  call void @consume(ptr @late, ptr @late)
  ret void
  ; valid: void => void\nuselistorder ptr @consume, { 1, 0 }
  ; invalid: syntax: void => void\nuselistorder ptr @consume, { 1, 2, 0 }
}

uselistorder ptr @data, { 1, 2, 0 }
; invalid: syntax: 1, 2, 0 => 1, 0
; invalid: syntax: 1, 2, 0 => 1, 2, 3, 0
; invalid: syntax: @data => @pointer

; The two equal arrays are one constant, and so one use.
uselistorder ptr @shared, { 1, 0 }

; Uses after the directive do not count.
uselistorder ptr @late, { 1, 0 }
@later = global ptr @late

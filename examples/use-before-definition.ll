; An instruction does not dominate all of its uses.
; Try: irlens check examples/use-before-definition.ll

define i32 @f(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %done
then:
  %x = load i32, ptr %p
  br label %done
done:
  ret i32 %x
}

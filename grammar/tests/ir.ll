; SYNTAX TEST "source.llvm"

%pair = type { i32, ptr }
;^^^^ entity.name.type.llvm
;       ^^^^ keyword.other.llvm
;              ^^^ storage.type.llvm
;                   ^^^ storage.type.llvm
@text = private constant [4 x i8] c"a;\0A\\", align 1
;^^^^ variable.other.constant.llvm
;       ^^^^^^^ storage.modifier.llvm
;                         ^ constant.numeric.llvm
;                                   ^^ string.quoted.double.llvm
;                                     ^^^ constant.character.escape.llvm
;                                             ^^^^^ storage.modifier.llvm
define fastcc i129 @"a b"(ptr noundef %add.ptr) #0 {
;^^^^^ keyword.other.llvm
;      ^^^^^^ storage.modifier.llvm
;             ^^^^ storage.type.llvm
;                  ^^^^^^ entity.name.function.llvm
;                             ^^^^^^^ storage.modifier.llvm
;                                     ^^^^^^^^ variable.other.local.llvm
;                                               ^^ entity.name.tag.llvm
cleanup:   ; preds = %entry
;^^^^^^^ entity.name.label.llvm
;            ^^^^^^^^^^^^^^ comment.line.semicolon.llvm
  %0 = fadd nnan double -1.5e+10, 0x7FF0000000000000
; ^^ variable.other.local.llvm
;      ^^^^ keyword.control.instruction.llvm
;           ^^^^ storage.modifier.llvm
;                       ^^^^^^^^ constant.numeric.llvm
;                                 ^^^^^^^^^^^^^^^^^^ constant.numeric.llvm
  %"x;y" = icmp eq ptr @global, null
; ^^^^^^ variable.other.local.llvm
;               ^^ keyword.other.llvm
;                      ^^^^^^^ variable.other.constant.llvm
;                               ^^^^ constant.language.llvm
  %save = call token @llvm.coro.save(ptr null), !dbg !7
;              ^^^^^ storage.type.llvm
;                    ^^^^^^^^^^^^^^^ support.function.llvm
;                                               ^^^^ entity.name.tag.llvm
;                                                    ^^ entity.name.tag.llvm
    #dbg_value(i32 0, !1, !DIExpression(DW_OP_deref), !2)
;   ^^^^^^^^^^ support.function.llvm
;                         ^^^^^^^^^^^^^ entity.name.tag.llvm
;                                       ^^^^^^^^^^^ constant.other.llvm
"</script><b>":
;^^^^^^^^^^^^^^ entity.name.label.llvm
  ret /* not add */ void
;        ^^^^^^^ comment.block.llvm
;                   ^^^^ storage.type.llvm
}
!1 = !DILocalVariable(name: "n", type: !3)
;                                ^^^^^ variable.other.property.llvm
;                           ^^^ string.quoted.double.llvm
@unclosed = constant [1 x i8] c"a
declare void @after()
;^^^^^^ keyword.other.llvm
; *** IR Dump After SROAPass on f ***
;     ^^^^^^^^^^^^^^^^^^^^^^ markup.heading.llvm
@floats = global { b32, float, float, float, half } { b32 0, float -inf, float +nan(0x5), float -0x1.8p+1, half f0x3C00 }
;                  ^^^ storage.type.llvm
;                                                                  ^^^^ constant.numeric.llvm
;                                                                              ^^^^^^^^^ constant.numeric.llvm
;                                                                                               ^^^^^^^^^ constant.numeric.llvm
;                                                                                                               ^^^^^^^ constant.numeric.llvm

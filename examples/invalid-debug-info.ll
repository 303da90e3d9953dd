; Debug info is invalid, so LLVM strips all of it with a warning.
; Try: irlens check examples/invalid-debug-info.ll

!0 = !DIBasicType(name: "int", size: 32)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !1)

; A global has an invalid combination of linkage, visibility and initializer.
; Try: irlens check examples/invalid-global.ll

@count = common global i32 1

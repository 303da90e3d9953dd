; An attribute has an invalid position or type, or conflicts with another attribute.
; Try: irlens check examples/invalid-attribute.ll

declare void @f(i64 nonnull)

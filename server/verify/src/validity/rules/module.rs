//! The rules for globals and metadata.

use irlens_ir::{Rule, RuleKind, Severity};

pub static GLOBAL: Rule = Rule {
    id: "invalid-global",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A global has an invalid combination of linkage, visibility and initializer.",
    explanation: "A declaration must have `external` or `extern_weak` linkage, a `private` or `internal` symbol must \
                  have default visibility, and a `common` variable must have a zero initializer. An alias must point \
                  to a definition, an ifunc must have a resolver function, and intrinsic global variables such as \
                  `@llvm.used` have a fixed type.",
    failing: "\
@count = common global i32 1
",
    passing: "\
@count = common global i32 0
",
};

pub static METADATA: Rule = Rule {
    id: "invalid-metadata",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A metadata node has operands that are invalid for its kind or its use.",
    explanation: "A specialized node may have only the fields of its kind, each at most once and with valid syntax. \
                  An attachment that LLVM defines, such as `!range`, `!prof` or `!alias.scope`, applies only to \
                  certain instructions and has a fixed operand structure. So do module flags.",
    failing: "\
define i32 @f(ptr %p) {
  %x = load i32, ptr %p, !range !0
  ret i32 %x
}

!0 = !{i8 0, i8 2}
",
    passing: "\
define i32 @f(ptr %p) {
  %x = load i32, ptr %p, !range !0
  ret i32 %x
}

!0 = !{i32 0, i32 2}
",
};

pub static TBAA: Rule = Rule {
    id: "invalid-tbaa",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A `!tbaa` access tag does not describe a field of its base type.",
    explanation: "An access tag consists of a base type, an access type and an offset. The access path, which follows \
                  the fields of the base type by that offset, must reach the access type at offset zero.",
    failing: "\
define i32 @f(ptr %p) {
  %x = load i32, ptr %p, !tbaa !0
  ret i32 %x
}

!0 = !{!1, !1, i64 4}
!1 = !{!\"int\", !2, i64 0}
!2 = !{!\"root\"}
",
    passing: "\
define i32 @f(ptr %p) {
  %x = load i32, ptr %p, !tbaa !0
  ret i32 %x
}

!0 = !{!1, !1, i64 0}
!1 = !{!\"int\", !2, i64 0}
!2 = !{!\"root\"}
",
};

pub static DEBUG_INFO: Rule = Rule {
    id: "invalid-debug-info",
    kind: RuleKind::Invalid,
    severity: Severity::Warning,
    summary: "Debug info is invalid, so LLVM strips all of it with a warning.",
    explanation: "Each field must refer to a node of the expected kind, and each location and variable in a function \
                  must belong to that function's subprogram. Otherwise the code stays valid but loses its debug info. \
                  If named metadata other than `!llvm.dbg.cu` references the invalid node, LLVM cannot strip it and \
                  rejects the module.",
    failing: "\
!0 = !DIBasicType(name: \"int\", size: 32)
!1 = !DIFile(filename: \"a.c\", directory: \"\")
!2 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !1)
",
    passing: "\
!0 = !DIBasicType(name: \"int\", size: 32)
!1 = !DIFile(filename: \"a.c\", directory: \"\")
!2 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !0)
",
};

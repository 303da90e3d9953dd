//! The rules for single instructions and for control flow.

use irlens_ir::{Rule, RuleKind, Severity};

pub static OPERAND: Rule = Rule {
    id: "operand-type",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "An operand has a type that is invalid for its instruction.",
    explanation: "LLVM IR has no implicit conversions. Each opcode requires one class of types (integers for `add`, \
                  floating-point values for `fadd`, a pointer for `load`). Both operands of a binary operator have \
                  the same type, a branch condition is `i1`, and the operand of `ret` has the function's return \
                  type.",
    failing: "\
define float @twice(float %x) {
  %sum = add float %x, %x
  ret float %sum
}
",
    passing: "\
define float @twice(float %x) {
  %sum = fadd float %x, %x
  ret float %sum
}
",
};

pub static TYPE: Rule = Rule {
    id: "invalid-type",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A type is used where it is not allowed.",
    explanation: "Only sized types can be allocated, loaded or stored. An `opaque` struct, a function type, `token`, \
                  `label` and `metadata` are unsized. A struct cannot contain itself, and a global variable cannot \
                  contain a scalable vector.",
    failing: "\
%handle = type opaque

define void @f() {
  %slot = alloca %handle
  ret void
}
",
    passing: "\
%handle = type { ptr }

define void @f() {
  %slot = alloca %handle
  ret void
}
",
};

pub static CAST: Rule = Rule {
    id: "invalid-cast",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A cast opcode is invalid for its source and destination types.",
    explanation: "`trunc` narrows integers, `zext` and `sext` widen them, `ptrtoint` and `inttoptr` convert between \
                  pointers and integers, `addrspacecast` changes the address space, and `bitcast` preserves the bits. \
                  Only `bitcast` can change the element count of a vector.",
    failing: "\
define i64 @widen(i32 %x) {
  %wide = trunc i32 %x to i64
  ret i64 %wide
}
",
    passing: "\
define i64 @widen(i32 %x) {
  %wide = zext i32 %x to i64
  ret i64 %wide
}
",
};

pub static INDEX: Rule = Rule {
    id: "invalid-index",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "An index is invalid for the type that it indexes into.",
    explanation: "The first index of a `getelementptr` is scaled by the source element type, and each further index \
                  selects an element of an aggregate. A struct index must be an `i32` constant. The indices of \
                  `extractvalue`, `insertvalue` and a `shufflevector` mask must be in bounds.",
    failing: "\
define ptr @second(ptr %pair) {
  %second = getelementptr { i32, i32 }, ptr %pair, i32 0, i32 2
  ret ptr %second
}
",
    passing: "\
define ptr @second(ptr %pair) {
  %second = getelementptr { i32, i32 }, ptr %pair, i32 0, i32 1
  ret ptr %second
}
",
};

pub static ATOMIC: Rule = Rule {
    id: "invalid-atomic",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "An atomic instruction has an invalid ordering or operand type.",
    explanation: "An atomic load cannot have release ordering, and an atomic store cannot have acquire ordering. Both \
                  require an explicit alignment. The operand's size must be a power of two of at least one byte, and \
                  the operation must support its type.",
    failing: "\
define i32 @f(ptr %p) {
  %x = load atomic i32, ptr %p release, align 4
  ret i32 %x
}
",
    passing: "\
define i32 @f(ptr %p) {
  %x = load atomic i32, ptr %p acquire, align 4
  ret i32 %x
}
",
};

pub static CONTROL_FLOW: Rule = Rule {
    id: "invalid-control-flow",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "The entry block has a predecessor, or a `switch` has a duplicate case.",
    explanation: "The entry block executes exactly once, so that its `alloca`s can be a static part of the stack \
                  frame. A loop needs a separate header block after it.",
    failing: "\
define void @f() {
entry:
  br label %loop
loop:
  br label %entry
}
",
    passing: "\
define void @f() {
entry:
  br label %loop
loop:
  br label %loop
}
",
};

pub static PHI: Rule = Rule {
    id: "invalid-phi",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A `phi` does not match the predecessors of its block.",
    explanation: "Phis must be grouped at the top of their block, and each must have exactly one entry for each \
                  incoming edge. Two edges from one predecessor, such as two cases of a `switch`, require two entries \
                  with the same value.",
    failing: "\
define i32 @f(i1 %c) {
entry:
  br i1 %c, label %then, label %done
then:
  br label %done
done:
  %x = phi i32 [ 1, %then ]
  ret i32 %x
}
",
    passing: "\
define i32 @f(i1 %c) {
entry:
  br i1 %c, label %then, label %done
then:
  br label %done
done:
  %x = phi i32 [ 1, %then ], [ 0, %entry ]
  ret i32 %x
}
",
};

pub static DOMINANCE: Rule = Rule {
    id: "use-before-definition",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "An instruction does not dominate all of its uses.",
    explanation: "A definition must dominate its uses: every path from the entry block to a use passes through it. A \
                  `phi` uses a value at the end of the incoming block, and an `invoke` defines its result only on the \
                  edge to its normal destination. Move the definition to a dominating block, or merge the values with \
                  a `phi`.",
    failing: "\
define i32 @f(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %done
then:
  %x = load i32, ptr %p
  br label %done
done:
  ret i32 %x
}
",
    passing: "\
define i32 @f(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %done
then:
  %x = load i32, ptr %p
  br label %done
done:
  %y = phi i32 [ %x, %then ], [ 0, %entry ]
  ret i32 %y
}
",
};

pub static EXCEPTIONS: Rule = Rule {
    id: "invalid-exception-handling",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "An EH pad is misplaced or has an invalid incoming edge.",
    explanation: "An EH pad must be the first non-phi instruction of its block, in a function with a `personality`. \
                  Only unwind edges may enter that block, and an unwind edge must lead to an EH pad. An edge may exit \
                  several funclets but enters only one, and all edges out of a funclet must have the same unwind \
                  destination.",
    failing: "\
declare void @g()
declare i32 @personality(...)

define void @f() {
entry:
  invoke void @g() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
done:
  ret void
}
",
    passing: "\
declare void @g()
declare i32 @personality(...)

define void @f() personality ptr @personality {
entry:
  invoke void @g() to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
done:
  ret void
}
",
};

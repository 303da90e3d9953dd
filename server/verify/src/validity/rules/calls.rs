//! The rules for calls and attributes.

use irlens_ir::{Rule, RuleKind, Severity};

pub static CALL: Rule = Rule {
    id: "invalid-call",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A call's arguments do not match its function type.",
    explanation: "A call with an explicit function type, which a variadic call requires, must pass arguments of \
                  exactly those types. LLVM does not compare an ordinary call with its callee's declaration: a \
                  mismatch there is valid IR with undefined behavior.",
    failing: "\
declare i32 @printf(ptr, ...)

define void @f(ptr %format) {
  call i32 (ptr, ...) @printf(i32 1)
  ret void
}
",
    passing: "\
declare i32 @printf(ptr, ...)

define void @f(ptr %format) {
  call i32 (ptr, ...) @printf(ptr %format, i32 1)
  ret void
}
",
};

pub static INTRINSIC: Rule = Rule {
    id: "invalid-intrinsic",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A use of an intrinsic does not match its definition.",
    explanation: "LLVM defines the signature of each `llvm.*` function, and which of its arguments must be constants \
                  (`immarg`). An intrinsic cannot be defined, its address cannot be taken, and only a few intrinsics \
                  can be invoked.",
    failing: "\
declare i32 @llvm.ctlz.i32(i32, i1)

define i32 @f(i32 %x, i1 %c) {
  %n = call i32 @llvm.ctlz.i32(i32 %x, i1 %c)
  ret i32 %n
}
",
    passing: "\
declare i32 @llvm.ctlz.i32(i32, i1)

define i32 @f(i32 %x, i1 %c) {
  %n = call i32 @llvm.ctlz.i32(i32 %x, i1 false)
  ret i32 %n
}
",
};

pub static ATTRIBUTE: Rule = Rule {
    id: "invalid-attribute",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "An attribute has an invalid position or type, or conflicts with another attribute.",
    explanation: "An attribute applies to a function, a return value or a parameter, and most attributes apply to one \
                  class of types. Some are mutually exclusive (`zeroext` and `signext`), require another (`optnone` \
                  requires `noinline`), or are allowed on only one parameter (`sret`).",
    failing: "\
declare void @f(i64 nonnull)
",
    passing: "\
declare void @f(ptr nonnull)
",
};

pub static MUSTTAIL: Rule = Rule {
    id: "invalid-musttail",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A `musttail` call does not meet the requirements of a guaranteed tail call.",
    explanation: "The call must immediately precede a `ret` of its result. The caller and the callee must have \
                  matching prototypes, calling conventions and ABI-impacting parameter attributes.",
    failing: "\
declare i32 @g(i32)

define i32 @f(i32 %x) {
  %y = musttail call i32 @g(i32 %x)
  ret i32 %x
}
",
    passing: "\
declare i32 @g(i32)

define i32 @f(i32 %x) {
  %y = musttail call i32 @g(i32 %x)
  ret i32 %y
}
",
};

pub static TOKEN: Rule = Rule {
    id: "invalid-token",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A token is used where its definition is not statically known.",
    explanation: "Each use of a token must refer directly to the instruction that defines it, so a token cannot pass \
                  through a `phi`, a `select`, memory or a non-intrinsic function. Likewise, only intrinsics take \
                  `metadata` arguments. Convergence control tokens come from the three convergence intrinsics, and a \
                  function uses them for all of its convergent calls or for none. A DirectX handle, \
                  `target(\"dx.*\")`, cannot pass through a `phi` or a non-intrinsic function either.",
    failing: "\
declare token @llvm.coro.save(ptr)

define void @f(i1 %c) {
  %save = call token @llvm.coro.save(ptr null)
  %chosen = select i1 %c, token %save, token none
  ret void
}
",
    passing: "\
declare token @llvm.coro.save(ptr)

define void @f(i1 %c) {
  %save = call token @llvm.coro.save(ptr null)
  ret void
}
",
};

pub static BUNDLE: Rule = Rule {
    id: "invalid-bundle",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "An operand bundle is duplicated or has invalid operands.",
    explanation: "The operand bundles that LLVM defines (`funclet`, `deopt`, `kcfi`, `ptrauth` and others) may appear \
                  at most once on a call, and some have fixed operands. On `llvm.assume`, the bundle tag is an \
                  attribute name and the operands are its arguments.",
    failing: "\
define void @f(ptr %g) {
  call void %g() [ \"cfguardtarget\"(ptr %g, ptr %g) ]
  ret void
}
",
    passing: "\
define void @f(ptr %g) {
  call void %g() [ \"cfguardtarget\"(ptr %g) ]
  ret void
}
",
};

pub static INLINE_ASM: Rule = Rule {
    id: "invalid-inline-asm",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "The constraints of inline assembly do not match its call.",
    explanation: "The constraint string lists outputs, then inputs and labels, then clobbers. Direct outputs form the \
                  return value. Inputs and indirect outputs (`=*m`) are the call arguments, and an indirect operand \
                  requires `elementtype`.",
    failing: "\
define i32 @f(i32 %x) {
  %y = call i32 asm \"\", \"=r\"(i32 %x)
  ret i32 %y
}
",
    passing: "\
define i32 @f(i32 %x) {
  %y = call i32 asm \"\", \"=r,r\"(i32 %x)
  ret i32 %y
}
",
};

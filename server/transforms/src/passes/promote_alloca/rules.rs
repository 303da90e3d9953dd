//! The rules that block `promote-alloca`.

use irlens_ir::{Rule, RuleKind, Severity};

macro_rules! with_alloca {
    ($attributes:literal, [$($line:literal),*], module: [$($item:literal),*]) => {
        concat!(
            "define i32 @count(i32 %start, ptr %storage)", $attributes, " {\nentry:\n  %total = alloca i32\n",
            $("  ", $line, "\n",)*
            "  store i32 %start, ptr %total\n  %result = load i32, ptr %total\n  ret i32 %result\n}\n",
            $("\n", $item, "\n",)*
        )
    };
}

pub static PROMISE: Rule = Rule {
    id: "promote-alloca-promise",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "The alloca that is a coroutine's promise is not promoted.",
    explanation: "\
The second argument of `llvm.coro.id` is the promise: the part of the frame through which a coroutine and its caller \
exchange values. The caller gets its address from `llvm.coro.promise`, at a fixed offset from the handle, so it is \
read and written by code that does not use the alloca.

Nearly every coroutine has a promise, so this is only a hint. If no code outside the coroutine reads it, pass `null` \
as the promise.",
    failing: with_alloca!(" presplitcoroutine", [
        "%id = call token @llvm.coro.id(i32 0, ptr %total, ptr null, ptr null)",
        "%self = call ptr @llvm.coro.begin(token %id, ptr %storage)"], module: []),
    passing: with_alloca!(" presplitcoroutine", [
        "%id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)",
        "%self = call ptr @llvm.coro.begin(token %id, ptr %storage)"], module: []),
};

pub static ESCAPES: Rule = Rule {
    id: "promote-alloca-escapes",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "An alloca whose address escapes is not promoted.",
    explanation: "\
An SSA value has no address. If the address of an alloca is used by a call, a comparison or a phi, or is stored, the \
alloca must stay in memory. Lifetime markers, `llvm.fake.use` and the operand bundles of `llvm.assume` are exempt.

An alloca whose address is only stored to another alloca can be promoted after that one. Running the transform on the \
whole function promotes both.",
    failing: with_alloca!("", ["call void @watch(ptr %total)"], module: ["declare void @watch(ptr)"]),
    passing: with_alloca!("", ["call void @watch(ptr %storage)"], module: ["declare void @watch(ptr)"]),
};

pub static ACCESS: Rule = Rule {
    id: "promote-alloca-access",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "An alloca is promoted only if it is loaded and stored as a whole, with one type.",
    explanation: "\
A promoted alloca becomes one SSA value of one type. That cannot represent a partial access or an access with another \
type, and a volatile access must reach memory. LLVM's `sroa` splits an alloca into parts that `mem2reg` can promote. \
Up to LLVM 22, the type of the accesses must also be the allocated type.",
    failing: with_alloca!("", ["store i8 0, ptr %total"], module: []),
    passing: with_alloca!("", ["store i32 0, ptr %total"], module: []),
};

pub static RETURNS_TWICE: Rule = Rule {
    id: "promote-alloca-returns-twice",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "An alloca is not promoted if it is live across a `returns_twice` call and is stored to afterwards.",
    explanation: "\
A `longjmp` resumes the function after its `setjmp` along an edge that the control-flow graph does not have, so no phi \
can carry the value that was stored last. LLVM's `mem2reg` promotes such an alloca, because C leaves a local variable \
that is not `volatile` indeterminate there.",
    failing: with_alloca!("", ["store i32 0, ptr %total", "%status = call i32 @setjmp(ptr %storage)",
        "%previous = load i32, ptr %total"], module: ["declare i32 @setjmp(ptr) returns_twice"]),
    passing: with_alloca!("", ["%status = call i32 @setjmp(ptr %storage)", "store i32 0, ptr %total",
        "%previous = load i32, ptr %total"], module: ["declare i32 @setjmp(ptr) returns_twice"]),
};

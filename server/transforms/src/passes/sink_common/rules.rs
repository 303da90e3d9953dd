//! The rules that block `sink-common`.

use irlens_ir::{Rule, RuleKind, Severity};

use crate::utils::simplify_cfg::diamond;

pub static TOKEN_RESULT: Rule = Rule {
    id: "sink-common-token-result",
    kind: RuleKind::Blocked,
    severity: Severity::Warning,
    summary: "Instructions that return a token are not sunk and merged.",
    explanation: "\
A phi cannot have token type, so a sunk definition might no longer dominate a user that is not sunk. LLVM therefore \
sinks no instruction that returns a token.

The verdict is `conservative` if the token is unused, or all its users sink too.",
    failing: diamond!("void @reserve(i1 %fast)",
        left: ["%one = call token @llvm.coro.alloca.alloc.i32(i32 64, i32 8)"],
        right: ["%other = call token @llvm.coro.alloca.alloc.i32(i32 64, i32 8)"],
        module: ["declare token @llvm.coro.alloca.alloc.i32(i32, i32)"]),
    passing: diamond!("void @reserve(i1 %fast)",
        left: ["%one = call ptr @allocate(i32 64, i32 8)"], right: ["%other = call ptr @allocate(i32 64, i32 8)"],
        module: ["declare ptr @allocate(i32, i32)"]),
};

pub static TOKEN_OPERAND: Rule = Rule {
    id: "sink-common-token-operand",
    kind: RuleKind::Blocked,
    severity: Severity::Warning,
    summary: "Instructions that take different tokens are not sunk and merged.",
    explanation: "\
Operands that differ between the predecessors become a phi, and a phi cannot have token type. Up to LLVM 21, even \
instructions that take the same token are not sunk.

The verdict is `conservative` if the definitions of the tokens can sink too, so that no phi is needed.",
    failing: diamond!("void @release(i1 %fast)",
        left: ["%one = call token @llvm.coro.alloca.alloc.i32(i32 16, i32 8)",
               "call void @llvm.coro.alloca.free(token %one)"],
        right: ["%other = call token @llvm.coro.alloca.alloc.i32(i32 64, i32 8)",
                "call void @llvm.coro.alloca.free(token %other)"],
        module: ["declare token @llvm.coro.alloca.alloc.i32(i32, i32)", "declare void @llvm.coro.alloca.free(token)"]),
    passing: diamond!("void @release(i1 %fast)",
        left: ["%one = call ptr @allocate(i32 16, i32 8)", "call void @dispose(ptr %one)"],
        right: ["%other = call ptr @allocate(i32 64, i32 8)", "call void @dispose(ptr %other)"],
        module: ["declare ptr @allocate(i32, i32)", "declare void @dispose(ptr)"]),
};

pub static NOMERGE: Rule = Rule {
    id: "sink-common-nomerge",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Calls that are `nomerge` are not sunk and merged.",
    explanation: "\
`nomerge`, on any of the calls or on the callee, requires each call to keep its own address and source location. \
Sanitizers and traps use it so that a crash report distinguishes the call sites. `llvm.coro.save` always has it.",
    failing: diamond!("void @check(i1 %fast)", left: ["call void @report(i32 1)"], right: ["call void @report(i32 2)"],
        module: ["declare void @report(i32) nomerge"]),
    passing: diamond!("void @check(i1 %fast)", left: ["call void @report(i32 1)"], right: ["call void @report(i32 2)"],
        module: ["declare void @report(i32)"]),
};

pub static RETURNS_TWICE: Rule = Rule {
    id: "sink-common-returns-twice",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Calls that return twice are not sunk and merged.",
    explanation: "\
A `longjmp` resumes directly after the `setjmp` that filled its buffer. After a merged call, the phis of the common \
successor would hold the values of the last path taken, not those of the path that filled the buffer.

Only irlens has this rule. LLVM merges such calls, which can miscompile the function.",
    failing: diamond!("void @protect(i1 %fast, ptr %buffer)", left: ["%first = call i32 @save(ptr %buffer)"],
        right: ["%second = call i32 @save(ptr %buffer)"], module: ["declare i32 @save(ptr) returns_twice"]),
    passing: diamond!("void @protect(i1 %fast, ptr %buffer)", left: ["%first = call i32 @save(ptr %buffer)"],
        right: ["%second = call i32 @save(ptr %buffer)"], module: ["declare i32 @save(ptr)"]),
};

pub static METADATA: Rule = Rule {
    id: "sink-common-metadata",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Instructions are not sunk and merged if their metadata can be neither preserved nor dropped.",
    explanation: "\
A merged instruction drops most kinds of metadata unless all original instructions had them. Some kinds change the \
generated code: `!llvm.preserve.access.index`, `!mmra`, `!nosanitize`, `!pcsections` and `!coro.outside.frame`. These \
must be the same node on every instruction.

The same applies to a kind that irlens does not know. Instructions with such metadata must also have the same \
operands, because the metadata might not hold for a phi.",
    failing: diamond!("void @publish(i1 %fast, ptr %flag)", left: ["store i32 1, ptr %flag, !pcsections !0"],
        right: ["store i32 1, ptr %flag"], module: ["!0 = !{!\"atomics\"}"]),
    passing: diamond!("void @publish(i1 %fast, ptr %flag)", left: ["store i32 1, ptr %flag, !pcsections !0"],
        right: ["store i32 1, ptr %flag, !pcsections !0"], module: ["!0 = !{!\"atomics\"}"]),
};

pub static CONVERGENT: Rule = Rule {
    id: "sink-common-convergent",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Convergent calls are not sunk and merged.",
    explanation: "\
A convergent call communicates with the threads that reach the same call. Merged in the common successor, it would \
communicate with the threads of all predecessors. LLVM 16 and older do not have this rule.

The verdict is `conservative` if the predecessors are the successors of one uniform branch, so that all threads take \
the same one: its condition is computed only from constants and a kernel's arguments.",
    failing: diamond!("void @exchange(i1 %fast) convergent", left: ["call void @shuffle(i32 1)"],
        right: ["call void @shuffle(i32 2)"], module: ["declare void @shuffle(i32) convergent"]),
    passing: diamond!("void @exchange(i1 %fast) convergent", left: ["call void @shuffle(i32 1)"],
        right: ["call void @shuffle(i32 2)"], module: ["declare void @shuffle(i32)"]),
};

pub static IMMARG: Rule = Rule {
    id: "sink-common-immarg",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Instructions that differ in an operand which cannot be a phi are not sunk and merged.",
    explanation: "\
Operands that differ between the predecessors become a phi. Some operands cannot be one: an `immarg` argument, a \
struct index, a shuffle mask, a constant in an operand bundle, a `swifterror` value and metadata. LLVM also preserves \
every other constant argument of an intrinsic, since a target may need it to select an instruction.",
    failing: diamond!("void @warm(i1 %fast, ptr %near, ptr %far)",
        left: ["call void @llvm.prefetch.p0(ptr %near, i32 0, i32 2, i32 1)"],
        right: ["call void @llvm.prefetch.p0(ptr %far, i32 0, i32 0, i32 1)"],
        module: ["declare void @llvm.prefetch.p0(ptr, i32 immarg, i32 immarg, i32 immarg)"]),
    passing: diamond!("void @warm(i1 %fast, ptr %near, ptr %far)",
        left: ["call void @llvm.prefetch.p0(ptr %near, i32 0, i32 2, i32 1)"],
        right: ["call void @llvm.prefetch.p0(ptr %far, i32 0, i32 2, i32 1)"],
        module: ["declare void @llvm.prefetch.p0(ptr, i32 immarg, i32 immarg, i32 immarg)"]),
};

pub static INLINE_ASM: Rule = Rule {
    id: "sink-common-inline-asm",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Inline assembly is not sunk.",
    explanation: "\
A constraint such as `i` requires a constant, so its operand cannot be a phi. LLVM does not inspect the constraints, \
and sinks no inline assembly at all.

The verdict is `conservative` if the assembly string and the constraints are equal, and either the operands are equal \
too or the constraints require only registers and memory.",
    failing: diamond!("void @relax(i1 %fast)", left: ["call void asm sideeffect \"pause\", \"\"()"],
        right: ["call void asm sideeffect \"pause\", \"\"()"], module: []),
    passing: diamond!("void @relax(i1 %fast)", left: ["call void @pause()"], right: ["call void @pause()"],
        module: ["declare void @pause()"]),
};

pub static LIFETIME: Rule = Rule {
    id: "sink-common-lifetime",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Lifetime markers of different allocas are not sunk and merged.",
    explanation: "\
The merged marker would refer to a phi of the allocas. LLVM 22 rejects that, and in earlier versions such a marker \
prevents stack coloring. LLVM 19 sinks no lifetime marker at all.",
    failing: diamond!("void @scopes(i1 %fast)",
        left: ["%small = alloca i32", "call void @llvm.lifetime.end.p0(ptr %small)"],
        right: ["%large = alloca i64", "call void @llvm.lifetime.end.p0(ptr %large)"],
        module: ["declare void @llvm.lifetime.end.p0(ptr)"]),
    passing: diamond!("void @scopes(i1 %fast)",
        left: ["%small = alloca i32", "call void @wipe(ptr %small)"],
        right: ["%large = alloca i64", "call void @wipe(ptr %large)"],
        module: ["declare void @wipe(ptr)"]),
};

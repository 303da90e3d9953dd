//! The rules that block `hoist-common`.

use irlens_ir::{Rule, RuleKind, Severity};

use crate::utils::simplify_cfg::diamond;

pub static CORO_SAVE: Rule = Rule {
    id: "hoist-common-coro-save",
    kind: RuleKind::Blocked,
    severity: Severity::Warning,
    summary: "Two `llvm.coro.save` calls are not merged, because each belongs to its own suspend.",
    explanation: "\
`llvm.coro.save` records where the coroutine will resume, and its token associates it with one `llvm.coro.suspend`. \
Two suspends that share a save pass the verifier and then crash `coro-split`. The intrinsic is therefore `nomerge`, \
whether or not its declaration has the attribute.

The token type does not block hoisting. During LLVM 15's development no instruction that returns a token was hoisted; \
that ban also affected Windows exception handling, and `nomerge` replaced it before the release. LLVM 14 merges saves.

The verdict is `conservative` if the suspends can be merged too: they are in the blocks of their saves, have the same \
final flag, and the merged coroutine would not read its frame on the path that returns from a suspend. `--beyond-llvm` \
then merges both the saves and the suspends.",
    failing: diamond!("void @pause(i1 %fast, ptr %handle) presplitcoroutine",
        left: ["%save.left = call token @llvm.coro.save(ptr %handle)",
               "%paused = call i8 @llvm.coro.suspend(token %save.left, i1 false)"],
        right: ["%save.right = call token @llvm.coro.save(ptr %handle)",
                "%finished = call i8 @llvm.coro.suspend(token %save.right, i1 true)"],
        module: ["declare token @llvm.coro.save(ptr)", "declare i8 @llvm.coro.suspend(token, i1)"]),
    passing: diamond!("void @pause(i1 %fast, ptr %handle) presplitcoroutine",
        left: ["%paused = call i8 @llvm.coro.suspend(token none, i1 false)"],
        right: ["%also = call i8 @llvm.coro.suspend(token none, i1 false)"],
        module: ["declare i8 @llvm.coro.suspend(token, i1)"]),
};

pub static THREAD_PAST_SUSPEND: Rule = Rule {
    id: "hoist-common-thread-local-past-suspend",
    kind: RuleKind::Blocked,
    severity: Severity::Warning,
    summary: "A value that depends on the thread is not hoisted above a suspend.",
    explanation: "\
A coroutine may resume on another thread. A thread-local address or a thread's id that is computed before a suspend \
belongs to the thread that suspended, not to the one that uses it.

Only irlens has this rule. LLVM 22 skips suspends that differ and hoists `llvm.threadlocal.address` above them, which \
miscompiles the coroutine. The rule does not apply once the coroutine is split.",
    failing: diamond!("void @count(i1 %fast) presplitcoroutine",
        left: ["%paused = call i8 @llvm.coro.suspend(token none, i1 false)",
               "%here = call ptr @llvm.threadlocal.address.p0(ptr @turns)", "store i32 1, ptr %here"],
        right: ["%finished = call i8 @llvm.coro.suspend(token none, i1 true)",
                "%there = call ptr @llvm.threadlocal.address.p0(ptr @turns)", "store i32 2, ptr %there"],
        module: ["@turns = thread_local global i32 0", "declare i8 @llvm.coro.suspend(token, i1)",
                 "declare ptr @llvm.threadlocal.address.p0(ptr)"]),
    passing: diamond!("void @count(i1 %fast)",
        left: ["%paused = call i8 @wait(i1 false)",
               "%here = call ptr @llvm.threadlocal.address.p0(ptr @turns)", "store i32 1, ptr %here"],
        right: ["%finished = call i8 @wait(i1 true)",
                "%there = call ptr @llvm.threadlocal.address.p0(ptr @turns)", "store i32 2, ptr %there"],
        module: ["@turns = thread_local global i32 0", "declare i8 @wait(i1)",
                 "declare ptr @llvm.threadlocal.address.p0(ptr)"]),
};

pub static NOMERGE: Rule = Rule {
    id: "hoist-common-nomerge",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Calls that are `nomerge` are not hoisted and merged.",
    explanation: "\
`nomerge`, on any of the calls or on the callee, requires each call to keep its own address and source location. \
Sanitizers and traps use it so that a crash report distinguishes the call sites.",
    failing: diamond!("void @check(i1 %fast)", left: ["call void @report()"], right: ["call void @report()"],
        module: ["declare void @report() nomerge"]),
    passing: diamond!("void @check(i1 %fast)", left: ["call void @report()"], right: ["call void @report()"],
        module: ["declare void @report()"]),
};

pub static RETURNS_TWICE: Rule = Rule {
    id: "hoist-common-returns-twice",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Calls that return twice are not hoisted and merged, and nothing is hoisted above one.",
    explanation: "\
A `longjmp` resumes directly after the `setjmp` that filled its buffer. After hoisting, the call would be followed by \
the branch, whose condition may have changed by the second return. An instruction that is hoisted above the call would \
not execute again.

Only irlens has this rule. LLVM merges such calls, which can miscompile the function.",
    failing: diamond!("void @protect(i1 %fast, ptr %buffer)", left: ["%first = call i32 @save(ptr %buffer)"],
        right: ["%second = call i32 @save(ptr %buffer)"], module: ["declare i32 @save(ptr) returns_twice"]),
    passing: diamond!("void @protect(i1 %fast, ptr %buffer)", left: ["%first = call i32 @save(ptr %buffer)"],
        right: ["%second = call i32 @save(ptr %buffer)"], module: ["declare i32 @save(ptr)"]),
};

pub static METADATA: Rule = Rule {
    id: "hoist-common-metadata",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Instructions are not hoisted and merged if their metadata can be neither preserved nor dropped.",
    explanation: "\
A merged instruction drops most kinds of metadata unless all original instructions had them. Some kinds change the \
generated code: `!llvm.preserve.access.index`, `!mmra`, `!nosanitize`, `!pcsections` and `!coro.outside.frame`. These \
must be the same node on every instruction.

The same applies to a kind that irlens does not know. An instruction with such metadata is also not hoisted above a \
call that may unwind or not return, because the metadata might not hold there.",
    failing: diamond!("void @publish(i1 %fast, ptr %flag)", left: ["store i32 1, ptr %flag, !pcsections !0"],
        right: ["store i32 1, ptr %flag"], module: ["!0 = !{!\"atomics\"}"]),
    passing: diamond!("void @publish(i1 %fast, ptr %flag)", left: ["store i32 1, ptr %flag, !pcsections !0"],
        right: ["store i32 1, ptr %flag, !pcsections !0"], module: ["!0 = !{!\"atomics\"}"]),
};

pub static CONVERGENT: Rule = Rule {
    id: "hoist-common-convergent",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Convergent calls are not hoisted and merged.",
    explanation: "\
A convergent call communicates with the threads that reach the same call. Merged before the branch, it would \
communicate with the threads of all successors. LLVM 16 and older do not have this rule.

The verdict is `conservative` if the branch is uniform, so that all threads take the same successor: its condition is \
computed only from constants and a kernel's arguments.",
    failing: diamond!("void @exchange(i1 %fast) convergent", left: ["call void @barrier()"],
        right: ["call void @barrier()"], module: ["declare void @barrier() convergent"]),
    passing: diamond!("void @exchange(i1 %fast) convergent", left: ["call void @barrier()"],
        right: ["call void @barrier()"], module: ["declare void @barrier()"]),
};

pub static PAST_CONVERGENT: Rule = Rule {
    id: "hoist-common-past-convergent",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A convergent call is not hoisted above another convergent call that is not hoisted.",
    explanation: "\
Convergent calls keep their order, even if the branch is uniform. A use of a convergence token ends every region \
nested in that token's own, so moving it above a use of an inner token makes the function invalid.",
    failing: diamond!("void @exchange(i1 %fast) convergent",
        left: ["%low = call i32 @shuffle(i32 1)", "%sum = call i32 @shuffle(i32 0)"],
        right: ["%high = call i32 @shuffle(i32 2)", "%total = call i32 @shuffle(i32 0)"],
        module: ["declare i32 @shuffle(i32) convergent nounwind willreturn memory(none)"]),
    passing: diamond!("void @exchange(i1 %fast) convergent",
        left: ["%low = call i32 @shuffle(i32 1)", "%sum = call i32 @shuffle(i32 0)"],
        right: ["%high = call i32 @shuffle(i32 2)", "%total = call i32 @shuffle(i32 0)"],
        module: ["declare i32 @shuffle(i32) nounwind willreturn memory(none)"]),
};

pub static OPERAND_BUNDLES: Rule = Rule {
    id: "hoist-common-operand-bundles",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Calls whose operand bundles differ are not hoisted and merged.",
    explanation: "\
An operand bundle is part of a call's semantics: it gives the deoptimization state, or the funclet that the call \
executes in. The merged call can have the bundles of only one successor.",
    failing: diamond!("void @poll(i1 %fast)", left: ["call void @safepoint() [ \"deopt\"(i32 1) ]"],
        right: ["call void @safepoint() [ \"deopt\"(i32 2) ]"], module: ["declare void @safepoint()"]),
    passing: diamond!("void @poll(i1 %fast)", left: ["call void @safepoint() [ \"deopt\"(i32 1) ]"],
        right: ["call void @safepoint() [ \"deopt\"(i32 1) ]"], module: ["declare void @safepoint()"]),
};

macro_rules! tail_calls {
    ($marker:literal) => {
        concat!(
            "define i32 @forward(i1 %fast) {\nentry:\n  br i1 %fast, label %left, label %right\n\n",
            "left:\n  %direct = ",
            $marker,
            " call i32 @next(i1 %fast)\n  ret i32 %direct\n\n",
            "right:\n  %inner = tail call i32 @next(i1 %fast)\n  %outer = add i32 %inner, 1\n  ret i32 %outer\n}\n\n",
            "declare i32 @next(i1)\n"
        )
    };
}

pub static MUSTTAIL: Rule = Rule {
    id: "hoist-common-musttail",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A call that must be followed by a `ret` is not hoisted without that `ret`.",
    explanation: "\
A `musttail` call, and a call of `llvm.experimental.deoptimize`, must be followed by a `ret` of its result. Before the \
branch it would be followed by the branch. `musttail` calls are hoisted only if every successor has one and the \
returns are hoisted with them.",
    failing: tail_calls!("musttail"),
    passing: tail_calls!("tail"),
};

pub static PAST_SIDE_EFFECT: Rule = Rule {
    id: "hoist-common-past-side-effect",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A memory access or side effect is not hoisted above another one that is not hoisted.",
    explanation: "\
Hoisting skips instructions that differ between the successors, and so reorders them with the hoisted ones. LLVM does \
not query alias analysis here: no read or side effect moves above a side effect, and no write moves above a read. An \
`alloca` counts as a side effect. LLVM 15 and older stop at the first difference.

irlens also does not reorder an instruction that has `dereferenceable` with a call that may allocate or free memory.

The verdict is `conservative` if the accesses do not alias.",
    failing: diamond!("void @update(i1 %fast, ptr %flag, ptr %count)",
        left: ["store i32 1, ptr %flag", "store i32 0, ptr %count"],
        right: ["store i32 2, ptr %flag", "store i32 0, ptr %count"], module: []),
    passing: diamond!("void @update(i1 %fast, ptr %flag, ptr %count)",
        left: ["store i32 0, ptr %count", "store i32 1, ptr %flag"],
        right: ["store i32 0, ptr %count", "store i32 2, ptr %flag"], module: []),
};

pub static PAST_MAY_UNWIND: Rule = Rule {
    id: "hoist-common-past-may-unwind",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "An instruction that may trap is not hoisted above a call that may unwind or not return.",
    explanation: "\
A call that is not both `nounwind` and `willreturn` may be the check that guards a division or a load. Hoisting the \
instruction above that call would speculate it. LLVM 15 and older stop at the first difference.",
    failing: diamond!("void @divide(i1 %fast, i32 %total, i32 %parts)",
        left: ["call void @check(i32 1)", "%share = udiv i32 %total, %parts"],
        right: ["call void @check(i32 2)", "%same = udiv i32 %total, %parts"],
        module: ["declare void @check(i32)"]),
    passing: diamond!("void @divide(i1 %fast, i32 %total, i32 %parts)",
        left: ["call void @check(i32 1)", "%share = udiv i32 %total, %parts"],
        right: ["call void @check(i32 2)", "%same = udiv i32 %total, %parts"],
        module: ["declare void @check(i32) nounwind willreturn"]),
};

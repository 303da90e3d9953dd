//! The rules that block `rotate-loop`.

use irlens_ir::{Rule, RuleKind, Severity};

/// A module with a loop whose header exits. The header must define `%go`.
macro_rules! while_loop {
    ($header:literal, head: [$($head:literal),*], body: [$($body:literal),*], module: [$($item:literal),*]) => {
        concat!(
            "define ", $header, " {\nentry:\n  br label %head\n\nhead:\n",
            $("  ", $head, "\n",)*
            "  br i1 %go, label %body, label %done\n\nbody:\n",
            $("  ", $body, "\n",)*
            "  br label %head\n\ndone:\n  ret void\n}\n\n",
            $($item, "\n",)*
        )
    };
}

macro_rules! coroutine {
    (head: [$($head:literal),*], wait: [$($wait:literal),*]) => {
        concat!(
            "@jobs = thread_local global i32 0\n\n",
            "define ptr @worker(ptr %storage) presplitcoroutine {\nentry:\n",
            "  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)\n",
            "  %self = call ptr @llvm.coro.begin(token %id, ptr %storage)\n  br label %head\n\nhead:\n",
            $("  ", $head, "\n",)*
            "  br i1 %go, label %wait, label %done\n\nwait:\n",
            $("  ", $wait, "\n",)*
            "  switch i8 %state, label %done [ i8 0, label %body ]\n\nbody:\n  call void @run_job()\n  br label %head\n\n",
            "done:\n  call void @llvm.coro.end(ptr %self, i1 false, token none)\n  ret ptr %self\n}\n\n",
            "declare void @run_job()\ndeclare i1 @has_job()\n",
        )
    };
}

pub static IN_COROUTINE: Rule = Rule {
    id: "rotate-in-coroutine",
    kind: RuleKind::Blocked,
    severity: Severity::Warning,
    summary: "In a coroutine, rotation copies an invariant instruction of the header instead of hoisting it.",
    explanation: "\
Rotation hoists an instruction of the header to the preheader if its operands are loop-invariant and it accesses no \
memory. To LLVM, the address of a thread-local variable, the address of `errno` and the thread id meet those \
conditions. But a coroutine may resume on another thread, and would then use the previous thread's value.

Since LLVM 19, rotation therefore hoists nothing in a `presplitcoroutine` function. The loop is still rotated, with \
one copy of the instruction before it and one inside. After `coro-split` the rule no longer applies.

The verdict is `conservative` where the result cannot depend on the thread, or the loop has no suspend. \
`--beyond-llvm` then hoists the instruction. A hoisted call that is live across a suspend takes space in the \
coroutine frame.

The finding is a hint for speculatable arithmetic, which `licm` hoists even in a coroutine.",
    failing: coroutine!(
        head: ["%slot = call ptr @llvm.threadlocal.address.p0(ptr @jobs)", "%count = load i32, ptr %slot", "%go = icmp ne i32 %count, 0"],
        wait: ["%state = call i8 @llvm.coro.suspend(token none, i1 false)"]),
    passing: coroutine!(head: ["%go = call i1 @has_job()"], wait: ["%state = call i8 @llvm.coro.suspend(token none, i1 false)"]),
};

pub static TOKEN: Rule = Rule {
    id: "rotate-loop-token-crosses-block",
    kind: RuleKind::Blocked,
    severity: Severity::Warning,
    summary: "A loop is not rotated if a token defined in its header is used in another block.",
    explanation: "\
Rotation duplicates the header, and merges the results of the two copies with phis. A phi cannot have the type \
`token`, because each use of a token must have a single, statically known definition.

Move the instruction that defines the token into the block that uses it.",
    failing: coroutine!(
        head: ["%save = call token @llvm.coro.save(ptr %self)", "%go = call i1 @has_job()"],
        wait: ["%state = call i8 @llvm.coro.suspend(token %save, i1 false)"]),
    passing: coroutine!(
        head: ["%go = call i1 @has_job()"],
        wait: ["%save = call token @llvm.coro.save(ptr %self)", "%state = call i8 @llvm.coro.suspend(token %save, i1 false)"]),
};

pub static NODUPLICATE: Rule = Rule {
    id: "rotate-loop-noduplicate",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A loop is not rotated if its header has a call that must not be duplicated.",
    explanation: "\
A `noduplicate` call must remain a single call site, and rotation would create a second one. The typical case is a \
barrier.

irlens treats `llvm.coro.begin`, a final suspend, and a suspend whose save is in another block in the same way, \
because a coroutine with a duplicate of one of those cannot be split.",
    failing: while_loop!("void @steps()", head: ["%go = call i1 @agree()"], body: ["call void @step()"],
        module: ["declare i1 @agree() noduplicate", "declare void @step()"]),
    passing: while_loop!("void @steps()", head: ["%go = call i1 @agree()"], body: ["call void @step()"],
        module: ["declare i1 @agree()", "declare void @step()"]),
};

pub static CONVERGENT: Rule = Rule {
    id: "rotate-loop-convergent",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A loop is not rotated if its header has a convergent call.",
    explanation: "\
The threads that execute a `convergent` call communicate, so its result depends on which of them reach it together. \
Rotation leaves one copy before the loop and one in the latch, and threads might wait at different copies. LLVM does \
not rotate a loop with any such call in its header.

The verdict is `conservative` where the header is the loop's only exiting block, its condition is computed from \
constants, kernel arguments and induction variables of those, and the call has no convergence token. `--beyond-llvm` \
then rotates the loop.",
    failing: while_loop!("void @steps() convergent", head: ["%go = call i1 @vote()"], body: ["call void @step()"],
        module: ["declare i1 @vote() convergent", "declare void @step()"]),
    passing: while_loop!("void @steps() convergent", head: ["%go = call i1 @vote()"], body: ["call void @step()"],
        module: ["declare i1 @vote()", "declare void @step() convergent"]),
};

pub static HEADER_SIZE: Rule = Rule {
    id: "rotate-loop-header-size",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A loop is not rotated if its header is too large to copy.",
    explanation: "\
LLVM duplicates a header whose cost is at most 16. Most instructions cost 1, a division costs 4, and a call costs 1 \
plus its argument count. Phis are free, as are the casts and address computations that the target folds. In a \
`minsize` function the limit is 0, unless the loop's metadata forces vectorization.

The rule only bounds code size, so its verdict is always `conservative`, and `--beyond-llvm` rotates the loop.",
    failing: while_loop!("void @steps() minsize", head: ["%go = call i1 @unfinished()"], body: ["call void @step()"],
        module: ["declare i1 @unfinished()", "declare void @step()"]),
    passing: while_loop!("void @steps() optsize", head: ["%go = call i1 @unfinished()"], body: ["call void @step()"],
        module: ["declare i1 @unfinished()", "declare void @step()"]),
};

macro_rules! entry_terminator_example {
    ($jump:literal) => {
        concat!(
            "define void @steps(ptr %target, i1 %enabled) {\nentry:\n  ",
            $jump,
            "\n\nhead:\n  %go = call i1 @unfinished()\n  br i1 %go, label %body, label %done\n\n",
            "body:\n  call void @step()\n  br label %head\n\ndone:\n  ret void\n}\n\n",
            "declare i1 @unfinished()\ndeclare void @step()\n"
        )
    };
}

pub static NOT_SIMPLIFIED: Rule = Rule {
    id: "rotate-loop-not-simplified",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A loop is not rotated if it cannot be given a preheader, a single latch and dedicated exits.",
    explanation: "\
Rotation clones the exit test into the preheader, and needs a single latch and dedicated exit blocks. It inserts \
those blocks where it can. `simplify-loop-indirectbr` and `simplify-loop-funclet-exit` describe the edges that \
cannot be split.",
    failing: entry_terminator_example!("indirectbr ptr %target, [label %head, label %done]"),
    passing: entry_terminator_example!("br i1 %enabled, label %head, label %done"),
};

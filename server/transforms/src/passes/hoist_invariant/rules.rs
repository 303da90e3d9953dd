//! The rules that block `hoist-invariant`.

use irlens_ir::{Rule, RuleKind, Severity};

use crate::utils::licm::{loop_example, oversized_loop_example};

pub static ALL: &[&Rule] =
    &[&IN_COROUTINE, &AFTER_MAY_UNWIND, &CALL_MAY_UNWIND, &CONVERGENT, &CONDITIONAL, &ALIASING, &VOLATILE, &LIMIT];

/// A loop that runs the given lines, and then writes their `%value` to the next element of `%out`.
macro_rules! fill_example {
    ($header:literal, [$($line:literal),*], [$($item:literal),*]) => {
        loop_example!($header, before: [],
            body: [$($line,)* "  %element = getelementptr i32, ptr %out, i32 %index", "  store i32 %value, ptr %element"],
            module: [$($item),*])
    };
}

const PLAIN_LOAD: &str =
    fill_example!("void @fill(ptr noalias %out, ptr %source, i32 %count)", ["  %value = load i32, ptr %source"], []);

const PLAIN_CALL: &str = fill_example!(
    "void @fill(ptr %out, i32 %count)",
    ["  %value = call i32 @scale(i32 %count)"],
    ["declare i32 @scale(i32) nounwind willreturn memory(none)"]
);

pub static IN_COROUTINE: Rule = Rule {
    id: "hoist-invariant-in-coroutine",
    kind: RuleKind::Blocked,
    severity: Severity::Warning,
    summary: "No call is moved out of a loop in a coroutine that is not yet split.",
    explanation: "\
A call that accesses no memory may still depend on the thread: `llvm.threadlocal.address`, `__errno_location`, \
`pthread_self`. A coroutine may resume on another thread, where a hoisted result would be the previous thread's. \
LLVM therefore moves no call in a `presplitcoroutine` function, not even `llvm.smax`, and does not check whether the \
loop suspends. LLVM 16 and earlier lack this rule. irlens also does not hoist an instruction that uses a \
`thread_local` global directly.

The verdict is `conservative` where the loop has no suspend, or the call is an intrinsic that is a pure function of \
its arguments. `--beyond-llvm` then hoists it. A result that is hoisted across a suspend takes a field in the \
coroutine frame.",
    failing: fill_example!(
        "void @fill(ptr %out, i32 %count) presplitcoroutine",
        [
            "  %value = call i32 @gettid()",
            "  %state = call i8 @llvm.coro.suspend(token none, i1 false)",
            "  switch i8 %state, label %done [ i8 0, label %resumed ]\n\nresumed:"
        ],
        ["declare i32 @gettid() nounwind willreturn memory(none)", "declare i8 @llvm.coro.suspend(token, i1)"]
    ),
    passing: fill_example!(
        "void @fill(ptr %out, i32 %count)",
        ["  %value = call i32 @gettid()"],
        ["declare i32 @gettid() nounwind willreturn memory(none)"]
    ),
};

pub static AFTER_MAY_UNWIND: Rule = Rule {
    id: "hoist-invariant-after-may-unwind",
    kind: RuleKind::Blocked,
    severity: Severity::Info,
    summary: "An instruction that may fault is not hoisted past a call that may unwind or not return.",
    explanation: "\
The call may be the check that guards the instruction, such as a bounds check that throws or an assertion that \
aborts. A hoisted load would fault, or a hoisted division trap, before the check executes. An instruction that is \
safe to speculate, such as a load of a `dereferenceable` pointer, is still hoisted.",
    failing: fill_example!(
        "void @fill(ptr %out, i32 %parts, i32 %count)",
        ["  call void @require_positive(i32 %parts)", "  %value = udiv i32 %count, %parts"],
        ["declare void @require_positive(i32)"]
    ),
    passing: fill_example!(
        "void @fill(ptr %out, i32 %parts, i32 %count)",
        ["  %value = udiv i32 %count, %parts", "  call void @require_positive(i32 %parts)"],
        ["declare void @require_positive(i32)"]
    ),
};

pub static CALL_MAY_UNWIND: Rule = Rule {
    id: "hoist-invariant-call-may-unwind",
    kind: RuleKind::Blocked,
    severity: Severity::Info,
    summary: "A call that may unwind is not hoisted.",
    explanation: "\
In the preheader the call would throw too early: before the side effects of the first iteration, or on a path where \
the loop would not have executed it. Unlike LLVM, irlens also does not hoist a call without `willreturn` past an \
earlier call or volatile access.

The verdict is `conservative` where the call is guaranteed to execute and no write precedes it. It then throws in \
the same state either way, and `--beyond-llvm` hoists it.",
    failing: fill_example!(
        "void @fill(ptr %out, i32 %count)",
        ["  %value = call i32 @scale(i32 %count)"],
        ["declare i32 @scale(i32) willreturn memory(none)"]
    ),
    passing: PLAIN_CALL,
};

pub static CONVERGENT: Rule = Rule {
    id: "hoist-invariant-convergent",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A `convergent` call is not moved out of a loop.",
    explanation: "\
The threads that execute a convergent call together exchange data, as in a ballot. Threads may exit a loop in \
different iterations, so outside the loop a different set of threads would participate.

The verdict is `conservative` where each branch of the loop depends only on constants, kernel arguments and \
induction variables of those, so that all threads execute the call together in every iteration. `--beyond-llvm` then \
hoists it.",
    failing: fill_example!(
        "void @fill(ptr %out, i32 %count) convergent",
        ["  %value = call i32 @ballot(i32 %count)"],
        ["declare i32 @ballot(i32) convergent nounwind willreturn memory(none)"]
    ),
    passing: PLAIN_CALL,
};

pub static CONDITIONAL: Rule = Rule {
    id: "hoist-invariant-conditional",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "An instruction that may fault is hoisted only if it is guaranteed to execute in the first iteration.",
    explanation: "\
In the preheader an instruction always executes. A load, a division, a store or a call that the loop would have \
skipped could then fault or have a side effect. Arithmetic, `speculatable` calls and loads of `dereferenceable` \
pointers are still hoisted, and lose the attributes and metadata that held only under the condition.

Unlike LLVM, irlens also assumes that an earlier subloop may not terminate, unless it has a finite trip count, or is \
`mustprogress` and has no volatile or atomic access and no call that writes.",
    failing: fill_example!(
        "void @fill(ptr noalias %out, ptr %source, i1 %present, i32 %count)",
        ["  br i1 %present, label %copy, label %latch\n\ncopy:", "  %value = load i32, ptr %source"],
        []
    ),
    passing: fill_example!(
        "void @fill(ptr noalias %out, ptr align 4 dereferenceable(4) %source, i1 %present, i32 %count)",
        ["  br i1 %present, label %copy, label %latch\n\ncopy:", "  %value = load i32, ptr %source"],
        []
    ),
};

pub static ALIASING: Rule = Rule {
    id: "hoist-invariant-aliasing",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "An access is not hoisted if another access in the loop may alias it.",
    explanation: "\
A load, or a call that only reads, is loop-invariant only if nothing in the loop may write its memory. Constant \
memory, `!invariant.load` and `llvm.invariant.start` guarantee that without an alias query.

A store, or a call that only writes, is hoisted only if no other write may alias it, and every read in the loop \
follows it and is clobbered by no write of the loop. `promote-scalar` handles other stores.",
    failing: fill_example!("void @fill(ptr %out, ptr %source, i32 %count)", ["  %value = load i32, ptr %source"], []),
    passing: PLAIN_LOAD,
};

pub static VOLATILE: Rule = Rule {
    id: "hoist-invariant-volatile",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A volatile or ordered atomic access is not hoisted.",
    explanation: "\
A device or another thread may change the memory between two iterations, or observe the number of accesses.",
    failing: fill_example!(
        "void @fill(ptr noalias %out, ptr %source, i32 %count)",
        ["  %value = load volatile i32, ptr %source"],
        []
    ),
    passing: PLAIN_LOAD,
};

pub static LIMIT: Rule = Rule {
    id: "hoist-invariant-limit",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "LLVM's analysis stops after 100 writes, 250 memory accesses, or 100 uses of a pointer.",
    explanation: "\
Comparing each access with each write takes quadratic time. No load is hoisted from a loop with more than 100 \
writes, and no store from one with more than 250 accesses; a volatile or ordered load counts as a write. Loads of \
constant memory are hoisted from a loop of any size.

The verdict is `conservative` where irlens has examined all writes but LLVM has not: its MemorySSA walk counts a \
write once for each path through it (`-memssa-check-limit`), and it treats a local object with more than 100 uses as \
captured. `--beyond-llvm` then hoists the load.",
    failing: oversized_loop_example!("  %value = load ptr, ptr %last\n  store i32 %index, ptr %value\n"),
    passing: PLAIN_LOAD,
};

//! The rules that block `promote-scalar`.

use irlens_ir::{Rule, RuleKind, Severity};

use crate::utils::licm::{loop_example, oversized_loop_example};

pub static ALL: &[&Rule] = &[
    &SUSPEND,
    &MAY_UNWIND,
    &MAY_NOT_RETURN,
    &CONDITIONAL_STORE,
    &ALIASING_READ,
    &ALIASING_WRITE,
    &MAY_FAULT,
    &VOLATILE,
    &ATOMIC,
    &MIXED_TYPES,
    &METADATA,
    &CATCHSWITCH_EXIT,
    &LIMIT,
];

/// A loop that adds its index to `%sum`, and then runs the given lines.
macro_rules! sum_example {
    ($header:literal, [$($line:literal),*], [$($item:literal),*]) => {
        loop_example!($header, before: [],
            body: ["  %old = load i32, ptr %sum", "  %new = add i32 %old, %index", "  store i32 %new, ptr %sum" $(, $line)*],
            module: [$($item),*])
    };
}

const PLAIN_SUM: &str = sum_example!("void @total(ptr %sum, i32 %count)", [], []);

pub static SUSPEND: Rule = Rule {
    id: "promote-scalar-suspend",
    kind: RuleKind::Blocked,
    severity: Severity::Warning,
    summary: "Nothing is promoted in a loop that suspends.",
    explanation: "\
Promotion inserts a store in every exit block of the loop, and one exit is the suspend edge. By then another thread \
may have resumed and destroyed the coroutine, so that store could write to a freed frame. LLVM therefore promotes \
nothing in a loop that contains `llvm.coro.suspend`.

The verdict is `required` where other code can access the memory while the coroutine is suspended. That includes a \
`noalias` argument, because the caller runs during the suspension.

It is `conservative` where the memory is private to the coroutine and nothing reads it after the suspend edge. \
`--beyond-llvm` then promotes it, and stores only in the other exit blocks. The value takes a field of the frame, \
and the alloca keeps its own field until it is promoted too.

The finding is a hint if the memory is an alloca that `sroa` removes before `licm` runs, such as a loop counter.",
    failing: loop_example!("void @count(ptr %sum, i32 %count) presplitcoroutine", before: [],
        body: ["  store i32 %index, ptr %sum", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)",
               "  switch i8 %state, label %done [ i8 0, label %resumed ]\n\nresumed:"],
        module: ["declare i8 @llvm.coro.suspend(token, i1)"]),
    passing: loop_example!("void @count(ptr %sum, i32 %count) presplitcoroutine", before: [],
        body: ["  store i32 %index, ptr %sum"], module: []),
};

pub static MAY_UNWIND: Rule = Rule {
    id: "promote-scalar-may-unwind",
    kind: RuleKind::Blocked,
    severity: Severity::Info,
    summary: "A store is not sunk out of a loop that may unwind, if the memory is visible on unwind.",
    explanation: "\
A `call` that unwinds leaves the function without passing through an exit block of the loop. It would skip a store \
that was sunk there, and a handler would read a stale value. `llvm.experimental.guard` leaves the function in the \
same way. The loads are still promoted, because memory remains up to date; LLVM 14 does not promote them either.

Memory that is not visible on unwind is exempt: an alloca, a `byval` or `dead_on_unwind` argument, and a new \
allocation that is not captured before or in the loop. `sret` and `noalias` are not sufficient. Unlike LLVM, irlens \
exempts nothing after a `setjmp`, and in a coroutine only memory that is not captured: the frame outlives the \
exception, so the coroutine's promise is visible.

The verdict is `conservative` where a new allocation is captured only by the function's own allocas, or where the \
call only prevents a preheader load that is not needed.",
    failing: sum_example!(
        "void @total(ptr noalias %sum, i32 %count)",
        ["  call void @poll()"],
        ["declare void @poll()"]
    ),
    passing: sum_example!(
        "void @total(ptr noalias dead_on_unwind %sum, i32 %count)",
        ["  call void @poll()"],
        ["declare void @poll()"]
    ),
};

pub static MAY_NOT_RETURN: Rule = Rule {
    id: "promote-scalar-may-not-return",
    kind: RuleKind::Blocked,
    severity: Severity::Info,
    summary: "A store is not sunk out of a loop with a call that lacks `willreturn`, if the memory is visible afterwards.",
    explanation: "\
`nounwind` does not rule out `longjmp` or `exit`. Either would skip a store after the loop, and then run code that \
reads the memory. LLVM treats such a call like one that may unwind: the loads are promoted and the store remains in \
the loop.

The verdict is `conservative` where every such callee is `memory(none)`, and so can only fail to return by looping \
forever. `--beyond-llvm` then sinks the store too.",
    failing: sum_example!(
        "void @total(ptr noalias %sum, i32 %count)",
        ["  call void @poll()"],
        ["declare void @poll() nounwind"]
    ),
    passing: sum_example!(
        "void @total(ptr noalias %sum, i32 %count)",
        ["  call void @poll()"],
        ["declare void @poll() nounwind willreturn"]
    ),
};

macro_rules! maximum_example {
    ($header:literal) => {
        loop_example!($header, before: [],
            body: ["  %best = load i32, ptr %peak", "  %higher = icmp sgt i32 %index, %best",
                   "  br i1 %higher, label %update, label %latch\n\nupdate:", "  store i32 %index, ptr %peak"],
            module: [])
    };
}

pub static CONDITIONAL_STORE: Rule = Rule {
    id: "promote-scalar-conditional-store",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A store that may not execute is not sunk, if the memory may be shared or read-only.",
    explanation: "\
A store in an exit block executes even if the loop stored nothing. It would write back the old value, but that races \
with another thread that uses the memory, and faults if the memory is read-only. The loads are still promoted.

Memory that is writable and not captured is exempt: an alloca, a new allocation, and an argument that is `byval`, or \
`noalias`, `writable` and `dereferenceable`. Unlike LLVM, irlens does not sink the store there either if storing the \
old value could undo a write that only metadata shows not to alias, overwrite padding bits, or happen outside an \
alloca's lifetime.

The verdict is `conservative`: `--beyond-llvm` records in an `i1` whether the loop has stored, and stores in the \
exit block only if it has.",
    failing: maximum_example!("void @highest(ptr %peak, i32 %count)"),
    passing: maximum_example!("void @highest(ptr noalias writable align 4 dereferenceable(4) %peak, i32 %count)"),
};

pub static ALIASING_READ: Rule = Rule {
    id: "promote-scalar-aliasing-read",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A store is not sunk if another instruction in the loop may read the same memory.",
    explanation: "\
After promotion, the other read would return what memory held before the loop. The loads of the location itself are \
still promoted, unless the other read is a load whose address is also loop-invariant: LLVM then promotes neither.

The verdict is `conservative` where the two accesses use separate calls of `llvm.threadlocal.address` for the same \
variable. They are then one location, and `--beyond-llvm` promotes it.",
    failing: sum_example!(
        "void @total(ptr %sum, ptr %table, i32 %count)",
        ["  %element = getelementptr i32, ptr %table, i32 %index", "  %entry.value = load i32, ptr %element"],
        []
    ),
    passing: sum_example!(
        "void @total(ptr noalias %sum, ptr %table, i32 %count)",
        ["  %element = getelementptr i32, ptr %table, i32 %index", "  %entry.value = load i32, ptr %element"],
        []
    ),
};

pub static ALIASING_WRITE: Rule = Rule {
    id: "promote-scalar-aliasing-write",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A location is not promoted if another instruction in the loop may write it.",
    explanation: "\
The promoted value would not reflect the other write, and the store after the loop would overwrite it. A call may \
write the memory of its arguments and any captured memory, unless its `memory(...)` attribute excludes that. A fence \
or an ordered atomic counts as writing all memory.",
    failing: sum_example!(
        "void @total(ptr %sum, ptr %table, i32 %count)",
        ["  %element = getelementptr i32, ptr %table, i32 %index", "  store i32 0, ptr %element"],
        []
    ),
    passing: sum_example!(
        "void @total(ptr noalias %sum, ptr %table, i32 %count)",
        ["  %element = getelementptr i32, ptr %table, i32 %index", "  store i32 0, ptr %element"],
        []
    ),
};

pub static MAY_FAULT: Rule = Rule {
    id: "promote-scalar-may-fault",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A location is not promoted unless it can be loaded before the loop.",
    explanation: "\
The promoted value starts with a load in the preheader. That is safe if an access is guaranteed to execute in the \
first iteration, or if the pointer is known to be dereferenceable and aligned. A loop whose header exits may never \
reach an access, which is one reason why LLVM rotates loops before it promotes.

The verdict is `conservative` where the loop only stores, through identically computed pointers: `--beyond-llvm` \
then needs no load.",
    failing: loop_example!("void @total(ptr %sum, i1 %enabled, i32 %count)", before: [],
        body: ["  br i1 %enabled, label %add, label %latch\n\nadd:", "  %old = load i32, ptr %sum",
               "  %new = add i32 %old, %index", "  store i32 %new, ptr %sum"], module: []),
    passing: PLAIN_SUM,
};

pub static VOLATILE: Rule = Rule {
    id: "promote-scalar-volatile",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A location with a volatile access is not promoted.",
    explanation: "\
The number and order of volatile accesses are observable behaviour, because the memory may belong to a device.",
    failing: sum_example!("void @total(ptr %sum, i32 %count)", ["  %seen = load volatile i32, ptr %sum"], []),
    passing: PLAIN_SUM,
};

pub static ATOMIC: Rule = Rule {
    id: "promote-scalar-atomic",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Atomic accesses are promoted only if all are `unordered`.",
    explanation: "\
Another thread may wait to observe a store, and the loop may wait to observe another thread's. `unordered` \
guarantees neither, so such accesses are promoted, provided that none is non-atomic and the location is aligned to \
its size.

The verdict is `conservative` where all accesses are `monotonic`, and the loop has a finite trip count and contains \
no call, subloop, fence or other atomic. `--beyond-llvm` then replaces them with one `monotonic` load and store.",
    failing: loop_example!("void @report(ptr %progress, i32 %count)", before: [],
        body: ["  store atomic i32 %index, ptr %progress release, align 4"], module: []),
    passing: loop_example!("void @report(ptr %progress, i32 %count)", before: [],
        body: ["  store atomic i32 %index, ptr %progress unordered, align 4"], module: []),
};

pub static MIXED_TYPES: Rule = Rule {
    id: "promote-scalar-mixed-types",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A location that is accessed with different types is not promoted.",
    explanation: "The location becomes one SSA variable of one type. LLVM's `licm` adds no casts; `sroa` and `instcombine` do.",
    failing: sum_example!("void @total(ptr %sum, i32 %count)", ["  %low = load i8, ptr %sum"], []),
    passing: sum_example!("void @total(ptr %sum, i32 %count)", ["  %all = load i32, ptr %sum"], []),
};

macro_rules! invoke_sum_example {
    ($pad:literal) => {
        concat!(
            "define void @total(ptr noalias %sum) personality ptr @__CxxFrameHandler3 {\nentry:\n  br label %loop\n\n",
            "loop:\n  %old = load i32, ptr %sum\n  %new = add i32 %old, 1\n  store i32 %new, ptr %sum\n",
            "  invoke void @poll() to label %loop unwind label %failed\n\nfailed:\n",
            $pad,
            "}\n\ndeclare void @poll() willreturn\ndeclare i32 @__CxxFrameHandler3(...)\n",
        )
    };
}

pub static METADATA: Rule = Rule {
    id: "promote-scalar-metadata",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A location is not promoted if the metadata of its accesses can be neither kept nor dropped.",
    explanation: "\
Promotion replaces all accesses with a load before the loop and stores after it. Metadata that changes the generated \
code, such as `!nosanitize` or `!pcsections`, is copied to those, and must be the same node on every access. Metadata \
of a kind that irlens does not know might not hold there.",
    failing: sum_example!("void @total(ptr %sum, i32 %count)", ["  store i32 0, ptr %sum, !nosanitize !{}"], []),
    passing: PLAIN_SUM,
};

pub static CATCHSWITCH_EXIT: Rule = Rule {
    id: "promote-scalar-catchswitch-exit",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "Nothing is promoted in a loop that exits to a `catchswitch`.",
    explanation: "\
A `catchswitch` is both the first and the last instruction of its block, so the exit block has no insertion point \
for a store, and the edge to it cannot be split.

The verdict is `conservative` where the location has loads: they need nothing in the exit block, so `--beyond-llvm` \
promotes them and keeps the stores in the loop.",
    failing: invoke_sum_example!(
        "  %dispatch = catchswitch within none [label %handler] unwind to caller\n\nhandler:\n  \
         %caught = catchpad within %dispatch [ptr null, i32 64, ptr null]\n  catchret from %caught to label %done\n\ndone:\n  ret void\n"
    ),
    passing: invoke_sum_example!(
        "  %cleanup = cleanuppad within none []\n  cleanupret from %cleanup unwind to caller\n"
    ),
};

pub static LIMIT: Rule = Rule {
    id: "promote-scalar-limit",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "LLVM promotes nothing in a loop with more than 250 memory accesses, or through a pointer with more than 100 uses.",
    explanation: "\
Comparing each access with each location takes quadratic time. LLVM stops at `-licm-mssa-max-acc-promotion`, \
counting subloops and MemoryPhis, and irlens does the same.

The verdict is `conservative` where only `-capture-tracking-max-uses-to-explore` makes LLVM treat a local object as \
captured. `--beyond-llvm` then promotes it.",
    failing: oversized_loop_example!("  store i32 %index, ptr %last\n"),
    passing: loop_example!("void @many_accesses(ptr %last, ptr %other, i32 %count)", before: [], body: ["  store i32 %index, ptr %last"], module: []),
};

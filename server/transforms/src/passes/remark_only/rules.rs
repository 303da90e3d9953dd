//! The rules of the passes that irlens explains without running them.

use irlens_ir::{Rule, RuleKind, Severity};

macro_rules! repeated_call {
    ($attributes:literal, $between:literal, $declaration:literal) => {
        concat!(
            "define i1 @same_thread()",
            $attributes,
            " {\nentry:\n  %first = call i64 @pthread_self()\n",
            "  %state = call i8 ",
            $between,
            "\n  %second = call i64 @pthread_self()\n",
            "  %same = icmp eq i64 %first, %second\n  ret i1 %same\n}\n\n",
            "declare i64 @pthread_self() nounwind willreturn memory(none)\ndeclare i8 ",
            $declaration,
            "\n"
        )
    };
}

const CALL_REPEATED_IN_COROUTINE: &str =
    repeated_call!(" presplitcoroutine", "@llvm.coro.suspend(token none, i1 false)", "@llvm.coro.suspend(token, i1)");
const CALL_REPEATED_IN_FUNCTION: &str = repeated_call!("", "@wait()", "@wait()");

pub static EARLY_CSE_IN_COROUTINE: Rule = Rule {
    id: "early-cse-in-coroutine",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "In a coroutine that is not split yet, `early-cse` does not reuse the result of a call.",
    explanation: "\
A call that accesses no memory may still depend on the thread, as `pthread_self` and `llvm.threadlocal.address` do, \
and a coroutine may resume on another thread. LLVM checks for neither a suspend nor such a callee: in a \
`presplitcoroutine` function it keeps every repeated call. LLVM 14 does not have this rule.

The verdict is `conservative` if there is no suspend between the calls, or the result cannot depend on the thread.",
    failing: CALL_REPEATED_IN_COROUTINE,
    passing: CALL_REPEATED_IN_FUNCTION,
};

pub static GVN_IN_COROUTINE: Rule = Rule {
    id: "gvn-in-coroutine",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "In a coroutine that is not split yet, `gvn` gives each call a value number of its own.",
    explanation: "\
A call that accesses no memory may still depend on the thread, and a coroutine may resume on another thread. In a \
`presplitcoroutine` function `gvn` therefore treats no two calls as equal. LLVM 14 does not have this rule.

The verdict is `conservative` if there is no suspend between the calls, or the result cannot depend on the thread.",
    failing: CALL_REPEATED_IN_COROUTINE,
    passing: CALL_REPEATED_IN_FUNCTION,
};

pub static INLINE_PRESPLIT_CALLEE: Rule = Rule {
    id: "inline-presplit-callee",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A coroutine is not inlined before it is split.",
    explanation: "\
After inlining, the callee's suspends would suspend the caller, and its frame would contain the caller's values. This \
also applies to `alwaysinline`. After `coro-split` the callee is an ordinary ramp function, which can be inlined; that \
in turn lets `coro-elide` move the frame to the caller's stack.",
    failing: "\
define void @start(ptr %memory) {
  call void @job(ptr %memory)
  ret void
}

define void @job(ptr %memory) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %state = call i8 @llvm.coro.suspend(token none, i1 true)
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}
",
    passing: "\
define void @start(ptr %memory) {
  call void @job(ptr %memory)
  ret void
}

define void @job(ptr %memory) {
  store i32 0, ptr %memory
  ret void
}
",
};

macro_rules! token_in_merge_block {
    ($inside:literal, $outside:literal) => {
        concat!(
            "define void @route(i1 %hit, i1 %retry) {\nentry:\n  br i1 %hit, label %decide, label %miss\n\n",
            "miss:\n  br label %decide\n\n",
            "decide:\n  %again = phi i1 [ false, %entry ], [ %retry, %miss ]\n",
            "  %scratch = call token @llvm.coro.alloca.alloc.i32(i32 64, i32 8)\n",
            $inside,
            "  br i1 %again, label %reload, label %leave\n\n",
            "reload:\n  call void @refill()\n  br label %leave\n\n",
            "leave:\n",
            $outside,
            "  ret void\n}\n\ndeclare void @refill()\n"
        )
    };
}

pub static JUMP_THREADING_TOKEN: Rule = Rule {
    id: "jump-threading-token-crosses-block",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A block is not cloned for a predecessor if it defines a token that another block uses.",
    explanation: "\
If a predecessor determines a block's branch, `jump-threading` clones the block for that predecessor. The values that \
the block defines then need phis, and a phi cannot have token type.

The verdict is `conservative` if each user is in a successor that has no other predecessor, and could be cloned too.",
    failing: token_in_merge_block!("", "  call void @llvm.coro.alloca.free(token %scratch)\n"),
    passing: token_in_merge_block!("  call void @llvm.coro.alloca.free(token %scratch)\n", ""),
};

macro_rules! token_in_loop {
    ($inside:literal, $outside:literal) => {
        concat!(
            "define void @batch(i1 %verbose) {\nentry:\n  br label %head\n\n",
            "head:\n  %turn = phi i32 [ 0, %entry ], [ %next, %tail ]\n",
            "  %scratch = call token @llvm.coro.alloca.alloc.i32(i32 64, i32 8)\n",
            $inside,
            "  br i1 %verbose, label %trace, label %tail\n\n",
            "trace:\n  call void @log(i32 %turn)\n  br label %tail\n\n",
            "tail:\n",
            $outside,
            "  %next = add i32 %turn, 1\n  %more = icmp ult i32 %next, 3\n",
            "  br i1 %more, label %head, label %leave\n\nleave:\n  ret void\n}\n\ndeclare void @log(i32)\n"
        )
    };
}

const TOKEN_CROSSES_IN_LOOP: &str = token_in_loop!("", "  call void @llvm.coro.alloca.free(token %scratch)\n");
const TOKEN_STAYS_IN_BLOCK: &str = token_in_loop!("  call void @llvm.coro.alloca.free(token %scratch)\n", "");

pub static UNSWITCH_TOKEN: Rule = Rule {
    id: "unswitch-token-crosses-block",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A loop is not unswitched if it defines a token that is used in another block.",
    explanation: "\
Unswitching clones the loop for each outcome of an invariant branch. A value that is used after the loop then needs a \
phi, and a phi cannot have token type. LLVM does not unswitch if any token is used outside its block.

The verdict is `conservative` if all users are in the loop, and are cloned with the token.",
    failing: TOKEN_CROSSES_IN_LOOP,
    passing: TOKEN_STAYS_IN_BLOCK,
};

pub static UNROLL_TOKEN: Rule = Rule {
    id: "unroll-token-crosses-block",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A loop is not unrolled if it defines a token that is used in another block.",
    explanation: "\
Unrolling clones the loop's body. A value that is used after the loop then needs a phi, and a phi cannot have token \
type. LLVM does not unroll if any token is used outside its block, unless it is a convergence token.

The verdict is `conservative` if all users are in the loop, and are cloned with the token.",
    failing: TOKEN_CROSSES_IN_LOOP,
    passing: TOKEN_STAYS_IN_BLOCK,
};

macro_rules! inlined_ramp {
    ($($line:literal),*) => {
        concat!(
            "define void @await_job() personality ptr @personality {\nentry:\n",
            "  %id = call token @llvm.coro.id(i32 0, ptr null, ptr @job, ptr @job.resumers)\n",
            "  %on.heap = call i1 @llvm.coro.alloc(token %id)\n  %memory = call ptr @allocate_if(i1 %on.heap)\n",
            "  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)\n  br label %run\n\nrun:\n",
            $($line, "\n",)*
            "}\n\n@job.resumers = private constant [3 x ptr] [ptr @job.resume, ptr @job.destroy, ptr @job.cleanup]\n\n",
            "declare ptr @job()\ndeclare fastcc void @job.resume(ptr align 8 dereferenceable(32))\n",
            "declare fastcc void @job.destroy(ptr)\ndeclare fastcc void @job.cleanup(ptr)\n",
            "declare ptr @allocate_if(i1)\ndeclare void @schedule(ptr)\ndeclare i32 @personality(...)\n"
        )
    };
}

const ALWAYS_DESTROYED: &str = inlined_ramp!(
    "  call void @schedule(ptr %handle)",
    "  %destroy = call ptr @llvm.coro.subfn.addr(ptr %handle, i8 1)",
    "  call fastcc void %destroy(ptr %handle)",
    "  ret void"
);

pub static CORO_ELIDE_HANDLE_ESCAPES: Rule = Rule {
    id: "coro-elide-handle-escapes",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A frame stays on the heap if its handle is used and the caller can then unwind without destroying it.",
    explanation: "\
`coro-elide` moves the frame of an inlined coroutine to the caller's stack. An unwind exit without a destroy is safe \
only if the handle has not escaped, and LLVM treats any use as an escape. An escape alone does not block elision: with \
a destroy on every exit the frame is elided. LLVM 16 and older do not check unwind exits.

The verdict is `conservative` if no use captures the handle.",
    failing: inlined_ramp!(
        "  invoke void @schedule(ptr %handle) to label %finish unwind label %fail\n\nfinish:",
        "  %destroy = call ptr @llvm.coro.subfn.addr(ptr %handle, i8 1)",
        "  call fastcc void %destroy(ptr %handle)",
        "  ret void\n\nfail:",
        "  %exception = landingpad { ptr, i32 } cleanup",
        "  resume { ptr, i32 } %exception"
    ),
    passing: ALWAYS_DESTROYED,
};

pub static CORO_ELIDE_MISSING_DESTROY: Rule = Rule {
    id: "coro-elide-missing-destroy",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A frame stays on the heap if the caller can return without destroying it.",
    explanation: "\
`coro-elide` moves the frame of an inlined coroutine to the caller's stack, so the coroutine must end before the \
caller returns. LLVM requires a destroy of the same SSA value that `llvm.coro.begin` returned on every path to a \
`ret`; a handle that was stored and loaded again does not count.

The verdict is `conservative` if no use captures the handle, so that the frame is unreachable once the caller returns.",
    failing: inlined_ramp!("  call void @schedule(ptr %handle)", "  ret void"),
    passing: ALWAYS_DESTROYED,
};

//! The rules that block a split. They are hints, because a hazard already warns where `coro-split` would abort.

use irlens_ir::{Rule, RuleKind, Severity};
use irlens_verify::coroutine_example as example;

pub static ALL: &[&Rule] =
    &[&OTHER_ABI, &BROKEN, &TOKEN, &DYNAMIC_ALLOCA, &UNKNOWN_ALIAS, &ARRAY_COPY, &CATCHSWITCH, &UNSUPPORTED];

const MINIMAL_COROUTINE: &str = example!(body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"]);

const fn define_rule(
    id: &'static str,
    summary: &'static str,
    explanation: &'static str,
    failing: &'static str,
    passing: &'static str,
) -> Rule {
    Rule { id, kind: RuleKind::Blocked, severity: Severity::Hint, summary, explanation, failing, passing }
}

pub static OTHER_ABI: Rule = define_rule(
    "split-other-abi",
    "irlens splits only coroutines of the switch ABI.",
    "LLVM splits a returned-continuation or async coroutine into one function for each suspend. irlens shows the \
     frames of such coroutines, but does not lower them. Use `opt -passes='coro-early,cgscc(coro-split)'`.\n\n\
     A coroutine that calls `llvm.coro.begin.custom.abi` needs the plugin that defines its ABI, and has no frame layout.",
    "declare ptr @next(ptr, i1)\ndeclare ptr @allocate(i32)\ndeclare void @release(ptr)\n\n\
     define ptr @steps(ptr %buffer) presplitcoroutine {\n  \
     %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @next, ptr @allocate, ptr @release)\n  \
     %handle = call ptr @llvm.coro.begin(token %id, ptr null)\n  \
     %stop = call i1 (...) @llvm.coro.suspend.retcon.i1()\n  \
     call void @llvm.coro.end(ptr %handle, i1 false, token none)\n  unreachable\n}\n",
    MINIMAL_COROUTINE,
);

pub static BROKEN: Rule = define_rule(
    "split-broken-coroutine",
    "A malformed coroutine cannot be split.",
    "A save that two suspends share, two final suspends, inconsistent intrinsics, an under-aligned allocation and a \
     value that is lost at `llvm.coro.end` have no correct lowering. Each is also reported as a hazard, with more \
     detail.\n\nThe split is also blocked if a stack pointer would outlive the ramp function. That happens if a frame \
     alloca or a `byval` argument escapes before `llvm.coro.begin`, or is used where paths with and without \
     `llvm.coro.begin` merge, and if a `byval` argument escapes but has no field in the frame.",
    example!(
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 true)"],
        resumed: ["%last = call i8 @llvm.coro.suspend(token none, i1 true)"],
    ),
    MINIMAL_COROUTINE,
);

pub static TOKEN: Rule = define_rule(
    "split-token-across-suspend",
    "A token that crosses a suspend blocks the split.",
    "The token would have to be spilled to the frame, but a token cannot be stored.",
    example!(
        globals: ["declare token @llvm.example.open()", "declare void @llvm.example.close(token)"],
        body: ["  %scope = call token @llvm.example.open()", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["call void @llvm.example.close(token %scope)"],
    ),
    MINIMAL_COROUTINE,
);

pub static DYNAMIC_ALLOCA: Rule = define_rule(
    "split-dynamic-alloca",
    "A variable-sized value that must be in the frame blocks the split.",
    "The frame is allocated before that size is known.",
    example!(
        body: [
            "  %buffer = alloca i8, i32 %n",
            "  store i8 0, ptr %buffer",
            "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"
        ],
        resumed: ["%first = load i8, ptr %buffer"],
    ),
    example!(
        body: [
            "  %buffer = alloca i8, i32 16",
            "  store i8 0, ptr %buffer",
            "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"
        ],
        resumed: ["%first = load i8, ptr %buffer"],
    ),
);

pub static UNKNOWN_ALIAS: Rule = define_rule(
    "split-unknown-alias",
    "A pointer into a frame alloca, defined before `llvm.coro.begin` at an unknown offset, blocks the split.",
    "The alloca moves into the frame at `llvm.coro.begin`, but the pointer would still refer to the stack. LLVM \
     recreates the pointer only if its offset is constant, or by rematerialization after a suspend.\n\nThe rule is \
     conservative if the pointer is derived only through GEPs, casts and selects: `--beyond-llvm` clones them with the \
     frame address as their base. It is required if the pointer is derived through a phi or another alloca.",
    example!(
        early: ["%row = alloca [8 x i32]", "%cell = getelementptr i32, ptr %row, i32 %n"],
        body: ["  store i32 0, ptr %cell", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["store i32 1, ptr %cell"],
    ),
    example!(
        early: ["%row = alloca [8 x i32]", "%cell = getelementptr i32, ptr %row, i32 3"],
        body: ["  store i32 0, ptr %cell", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["store i32 1, ptr %cell"],
    ),
);

pub static ARRAY_COPY: Rule = define_rule(
    "split-array-copy",
    "A frame `alloca T, N` that is written before `llvm.coro.begin` blocks the split.",
    "An alloca that is written before `llvm.coro.begin` is copied to the frame, and before version 23 LLVM can copy \
     only a single element. The rule is always conservative: `--beyond-llvm` copies all elements.",
    example!(
        globals: ["!llvm.ident = !{!0}", "!0 = !{!\"clang version 22.1.0\"}"],
        early: ["%row = alloca i32, i32 8", "store i32 %n, ptr %row"],
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["%first = load i32, ptr %row"],
    ),
    example!(
        early: ["%row = alloca [8 x i32]", "store i32 %n, ptr %row"],
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["%first = load i32, ptr %row"],
    ),
);

pub static CATCHSWITCH: Rule = define_rule(
    "split-at-catchswitch",
    "irlens does not split a coroutine that needs a spill or reload in a `catchswitch` block.",
    "A block that ends in `catchswitch` holds only phis, so nothing can be stored or loaded there. LLVM inserts a new \
     `cleanuppad` for such a block; irlens does not.",
    "declare void @work(i32)\ndeclare i32 @__CxxFrameHandler3(...)\n\n\
     define void @task(ptr %memory) presplitcoroutine personality ptr @__CxxFrameHandler3 {\nentry:\n  \
     %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)\n  \
     %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)\n  \
     invoke void @work(i32 1) to label %second unwind label %dispatch\n\nsecond:\n  \
     invoke void @work(i32 2) to label %done unwind label %dispatch\n\ndispatch:\n  \
     %stage = phi i32 [ 1, %entry ], [ 2, %second ]\n  \
     %switch = catchswitch within none [label %handler] unwind to caller\n\nhandler:\n  \
     %pad = catchpad within %switch [ptr null, i32 64, ptr null]\n  catchret from %pad to label %wait\n\nwait:\n  \
     %state = call i8 @llvm.coro.suspend(token none, i1 false)\n  \
     switch i8 %state, label %done [i8 0, label %report]\n\nreport:\n  call void @work(i32 %stage)\n  \
     br label %done\n\ndone:\n  call void @llvm.coro.end(ptr %handle, i1 false, token none)\n  ret void\n}\n",
    MINIMAL_COROUTINE,
);

pub static UNSUPPORTED: Rule = define_rule(
    "split-unsupported-construct",
    "The coroutine contains a construct that the split cannot preserve.",
    "After the split, the body runs in several calls, each with its own stack frame and signature. That rules out \
     constructs that depend on a single call: `llvm.va_start`, `llvm.frameaddress` and similar intrinsics, a \
     `returns_twice` call, a `musttail` call after a suspend, a stack pointer that is restored after a suspend, and \
     `swifterror` or `inalloca` memory.\n\nThe frame has one field for each value, in address space 0. That rules out \
     an alloca in a loop or in another address space, the result of a `callbr`, an unsized value, and an alloca that a \
     `catchpad` uses, if they are live across a suspend. Functions outside address space 0 and the intrinsics of other \
     ABIs are not supported either.",
    example!(
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["%caller = call ptr @llvm.frameaddress.p0(i32 0)"],
    ),
    MINIMAL_COROUTINE,
);

//! The rules that prevent an instruction from moving after `llvm.coro.begin`.

use irlens_ir::{Rule, RuleKind, Severity};
use irlens_verify::coroutine_example;

pub static ALL: &[&Rule] = &[&FEEDS_BEGIN, &CHANGES_BEHAVIOUR];

pub static FEEDS_BEGIN: Rule = Rule {
    id: "relocate-feeds-begin",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "An instruction is not moved, because code before `llvm.coro.begin` depends on it.",
    explanation: "The frame allocation, the branches that lead to it and the code that handles its failure are never \
                  moved. Neither is any instruction that they depend on, through an operand or through memory, as when \
                  the allocator reads an argument's alloca.",
    failing: coroutine_example!(
        early: ["%count = add i32 %n, 1", "%scratch = alloca i8, i32 %count"],
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
    ),
    passing: "define ptr @task(i32 %n, ptr %memory) presplitcoroutine {\n  %count = add i32 %n, 1\n  \
              %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)\n  \
              %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)\n  ret ptr %handle\n}\n",
};

pub static CHANGES_BEHAVIOUR: Rule = Rule {
    id: "relocate-changes-behaviour",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "An instruction is not moved after `llvm.coro.begin`, because that would change the behaviour.",
    explanation: "An instruction moves only if it executes exactly once on every path to `llvm.coro.begin`. An \
                  instruction with a side effect does not move past a call, branch or loop that may not reach \
                  `llvm.coro.begin`. A write to a `byval` argument does not move, since the argument is copied to the \
                  frame at `llvm.coro.begin`.",
    failing: coroutine_example!(
        header: "(ptr byval(i32) %box) presplitcoroutine",
        early: ["store i32 1, ptr %box"],
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
    ),
    passing: coroutine_example!(
        early: ["%box = alloca i32", "store i32 1, ptr %box"],
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
    ),
};

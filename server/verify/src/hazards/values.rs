//! Values that the frame cannot preserve across a suspend.

use irlens_analysis::coroutine::{CoroutineShape, Spill, SplitError};
use irlens_ir::{Finding, InstId, Keyword, Opcode, Rule, StoreInst, Value};

use super::{HazardChecker, define_hazard};
use crate::coroutine_example as example;

pub(super) static TOKEN_ACROSS_SUSPEND: Rule = define_hazard(
    "token-across-suspend",
    "A token is defined before a suspend and used after it.",
    "A value that is live across a suspend is spilled to the frame, but a token cannot be stored, so `coro-split` \
     aborts. Only the tokens of `llvm.coro.id` and `llvm.coro.save` are exempt, because splitting removes them.\
     \n\nIn the source: evaluate the `co_await` in a statement of its own, outside the expression or `catch` block \
     that the token belongs to.",
    example!(
        globals: ["declare token @llvm.example.open()", "declare void @llvm.example.close(token)"],
        body: ["  %scope = call token @llvm.example.open()", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["call void @llvm.example.close(token %scope)"],
    ),
    example!(
        globals: ["declare token @llvm.example.open()", "declare void @llvm.example.close(token)"],
        body: [
            "  %scope = call token @llvm.example.open()",
            "  call void @llvm.example.close(token %scope)",
            "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"
        ],
    ),
);

pub(super) static STACKSAVE_ACROSS_SUSPEND: Rule = define_hazard(
    "stacksave-across-suspend",
    "A stack pointer that was saved before a suspend is restored after it.",
    "The code after a suspend runs in a different call, possibly on a different stack. Restoring the stack pointer of \
     the earlier call corrupts the stack.\
     \n\nIn the source: end the scope of the variable-length array before the `co_await`, or replace it with a \
     `std::vector`.",
    example!(
        body: ["  %top = call ptr @llvm.stacksave.p0()", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["call void @llvm.stackrestore.p0(ptr %top)"],
    ),
    example!(body: [
        "  %top = call ptr @llvm.stacksave.p0()",
        "  call void @llvm.stackrestore.p0(ptr %top)",
        "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"
    ]),
);

pub(super) static VALUE_LOST_AT_END: Rule = define_hazard(
    "value-lost-at-coro-end",
    "A value defined before a suspend is used only after an unwinding `llvm.coro.end`.",
    "`coro-split` spills nothing for uses after `llvm.coro.end`, because it assumes that only the ramp function \
     executes them. But a resumed coroutine continues past an unwinding `llvm.coro.end`, and the value is undefined \
     there. Guard the use with `llvm.coro.is_in_ramp`, or move it before `llvm.coro.end`.\
     \n\nIn the source: catch the exception in the body, and do not rethrow it from `unhandled_exception`, so that \
     none leaves a resumed coroutine.",
    example!(
        globals: ["declare void @log(i32)"],
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["call void @llvm.coro.end(ptr %handle, i1 true, token none)", "call void @log(i32 %n)"],
    ),
    example!(
        globals: ["declare void @log(i32)"],
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["call void @log(i32 %n)", "call void @llvm.coro.end(ptr %handle, i1 true, token none)"],
    ),
);

pub(super) static BYVAL_WRITE_LOST: Rule = define_hazard(
    "byval-write-lost",
    "A `byval` argument is written after it was copied to the frame.",
    "A `byval` argument that is live across a suspend is copied to the frame at `llvm.coro.begin`. Until the first \
     suspend the code still accesses the caller's copy, so a write there is lost. Move the write before \
     `llvm.coro.begin`, or copy the argument to an alloca.\
     \n\nIn the source: copy the parameter to a local variable, and modify that.",
    example!(
        globals: ["declare void @show(ptr)"],
        header: "(ptr byval(i32) %box) presplitcoroutine",
        body: ["  store i32 1, ptr %box", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["call void @show(ptr %box)"],
    ),
    example!(
        globals: ["declare void @show(ptr)"],
        header: "(ptr byval(i32) %box) presplitcoroutine",
        early: ["store i32 1, ptr %box"],
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["call void @show(ptr %box)"],
    ),
);

/// A write to a `byval` argument is compared with at most this many of its users, which keeps the check linear.
const MAX_BYVAL_USERS: usize = 64;

impl HazardChecker<'_, '_> {
    pub(super) fn report_split_errors(&mut self, coroutine: &CoroutineShape) {
        for &error in &coroutine.get_frame_data(self.analyses).errors {
            match error {
                SplitError::Token(spill) => {
                    let message = format!("token {} is used after a suspend", self.format_value(spill.value));
                    let finding = self.create_crossing_finding(&TOKEN_ACROSS_SUSPEND, spill, message);
                    self.report_hazard(finding, "A token cannot be stored in the frame, so `coro-split` aborts.");
                }
                SplitError::UsedAfterUnwindEnd(spill) => {
                    let Some(spill) = self.find_feasible_crossing_use(coroutine, spill.value) else { continue };
                    let message =
                        format!("{} is undefined here after the coroutine is resumed", self.format_value(spill.value));
                    let finding = self.create_crossing_finding(&VALUE_LOST_AT_END, spill, message);
                    self.report_hazard(finding, "Its use follows `llvm.coro.end`, so it is not spilled to the frame.");
                }
                SplitError::VariableSize(value) => self.report_variable_size(coroutine, value),
                SplitError::UnknownAlias { alloca, alias, user } => {
                    self.report_unknown_alias(coroutine, alloca, alias, user);
                }
                SplitError::ArrayCopy { alloca, write } => self.report_array_copy(coroutine, alloca, write),
            }
        }
    }

    /// The first use of `value` that a feasible path reaches in a later activation than the definition.
    fn find_feasible_crossing_use(&self, coroutine: &CoroutineShape, value: Value) -> Option<Spill> {
        let (analyses, function) = (self.analyses, self.analyses.function);
        analyses.uses().get_value_uses(value).iter().find_map(|&used| {
            let suspend =
                coroutine.get_resumed_crossing(analyses).find_suspend_crossed_by_use(analyses, value, used)?;
            let point =
                used.get_incoming_block(function).map_or(Some(used.user), |block| function.get_terminator(block));
            let suspend = self.paths().find_crossed_suspend(value, point?, suspend)?;
            Some(Spill { value, suspend, user: used.user, rematerialized_operand: None })
        })
    }

    fn create_crossing_finding(&self, rule: &'static Rule, spill: Spill, message: String) -> Finding {
        Finding::new(rule, self.get_span(spill.user), message)
            .with_related(self.get_value_span(spill.value), "defined here")
            .with_related(self.get_span(spill.suspend), "it crosses this suspend")
    }

    pub(super) fn check_values(&mut self, coroutine: &CoroutineShape) {
        let (analyses, function) = (self.analyses, self.analyses.function);
        for spill in &coroutine.get_frame_data(analyses).spills {
            if let Value::Arg(arg) = spill.value
                && function.signature().attributes.get_param_attrs(arg.as_u32() as usize).has_attribute(Keyword::Byval)
            {
                self.check_byval(coroutine, *spill);
            }
        }
        let restores = function
            .all_insts()
            .filter(|&inst| function[inst].callee().is_some_and(|callee| callee.name.starts_with("llvm.stackrestore")));
        for user in restores {
            let pointer = analyses.get_call_argument(user, 0);
            let (saved, single_store) = self.find_single_stored_value(pointer).unwrap_or((pointer, None));
            let crossing = coroutine.get_resumed_crossing(analyses);
            let is_dominated = single_store.is_none_or(|store| analyses.inst_dominates(store, user));
            let suspend = crossing.find_crossed_suspend(analyses, saved, user).filter(|_| is_dominated);
            let Some(suspend) = suspend.and_then(|suspend| self.paths().find_crossed_suspend(saved, user, suspend))
            else {
                continue;
            };
            let spill = Spill { value: saved, suspend, user, rematerialized_operand: None };
            let message = format!("{} is the stack pointer from before a suspend", self.format_value(saved));
            let finding = self.create_crossing_finding(&STACKSAVE_ACROSS_SUSPEND, spill, message);
            let line = self.get_line(suspend);
            self.report_hazard(finding, format!("After line {line} the coroutine runs in a different stack frame."));
        }
    }

    /// If `loaded` is a load from an alloca with a single store, as at `-O0`, the stored value and that store.
    fn find_single_stored_value(&self, loaded: Value) -> Option<(Value, Option<InstId>)> {
        let function = self.analyses.function;
        let load = function.as_load(loaded.as_inst()?)?;
        let alloca = load.pointer_operand().as_inst().filter(|&inst| function[inst].opcode == Opcode::Alloca)?;
        let users = self.analyses.uses().get_inst_uses(alloca).iter().map(|used| used.user);
        let mut stores = users.filter_map(|user| function.as_store(user));
        let store = stores.next().filter(|_| stores.next().is_none())?;
        Some((store.value_operand(), Some(store.id())))
    }

    fn check_byval(&mut self, coroutine: &CoroutineShape, spill: Spill) {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let mut lost = None;
        analyses.visit_pointer_uses(spill.value, |used, _| {
            let user = used.user;
            let writes = match function[user].opcode {
                Opcode::Store => used.index == StoreInst::POINTER_OPERAND_INDEX,
                Opcode::AtomicRmw | Opcode::CmpXchg => used.index == 0,
                _ => {
                    used.index == 1 && function[user].intrinsic_name().is_some_and(|name| name.starts_with("llvm.mem"))
                }
            };
            if writes
                && lost.is_none()
                && analyses.inst_dominates(coroutine.begin, user)
                && coroutine.get_frame_crossing(analyses).find_crossed_suspend(analyses, spill.value, user).is_none()
            {
                lost = analyses.find_suspend_between(user, spill.user).and_then(|suspend| {
                    let users = analyses.uses().get_value_uses(spill.value).iter().map(|used| used.user);
                    let find_suspend = |reader| {
                        Some((user, self.paths().find_crossed_suspend(Value::Inst(user), reader, suspend)?, reader))
                    };
                    find_suspend(spill.user).or_else(|| users.take(MAX_BYVAL_USERS).find_map(find_suspend))
                });
            }
        });
        let Some((write, suspend, reader)) = lost else { return };
        let name = self.format_value(spill.value);
        let finding = Finding::new(&BYVAL_WRITE_LOST, self.get_span(write), format!("this write to {name} is lost"))
            .with_related(self.get_span(coroutine.begin), "it is copied to the frame here")
            .with_related(self.get_span(suspend), "the suspend")
            .with_related(self.get_span(reader), "this uses the frame's copy");
        let (begin_line, use_line) = (self.get_line(coroutine.begin), self.get_line(reader));
        self.report_hazard(
            finding,
            format!("It modifies the caller's copy. Line {use_line} uses the frame's copy, made on line {begin_line}."),
        );
    }
}

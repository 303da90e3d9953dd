//! Coroutine intrinsics that are missing, duplicated or mismatched.

use irlens_analysis::coroutine::{Abi, CoroutineShape, Intrinsic, LEGACY_PRESPLIT_ATTRIBUTE};
use irlens_ir::{Finding, InstId, Opcode, Rule, TextEdit, Value};

use super::{HazardChecker, define_hazard, edits, signatures};
use crate::coroutine_example as example;

pub(super) static MISSING_PRESPLIT: Rule = define_hazard(
    "missing-presplit",
    "A coroutine lacks the `presplitcoroutine` attribute.",
    "`coro-split` silently skips a function without the attribute, so the suspends reach instruction selection, which \
     crashes. Other passes do not apply their coroutine restrictions to it either.\n\nUp to LLVM 14, the string \
     attribute `\"coroutine.presplit\"` had this role. It is still accepted in a file with typed pointers; in any \
     other file, LLVM ignores it.\
     \n\nIn the source: nothing needs to change. Compile it again with a Clang of the same version as the LLVM that \
     reads the IR.",
    example!(header: "(i32 %n)", body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"]),
    example!(body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"]),
);

pub(super) static SHARED_SAVE: Rule = define_hazard(
    "shared-coro-save",
    "Two suspends use the same `llvm.coro.save`.",
    "A save is lowered to a store of the suspend index, and one store cannot represent two suspend points, so \
     `coro-split` crashes. Hoisting two identical saves out of a branch produces this IR, which is why \
     `llvm.coro.save` is `nomerge`.\
     \n\nIn the source: no C++ construct causes this, so a pass or the front end is at fault. If a `-print-after-all` \
     log shows a pass, mark the coroutine `[[clang::optnone]]` until it is fixed.",
    example!(body: [
        "  %save = call token @llvm.coro.save(ptr %handle)",
        "  %small = icmp ult i32 %n, 10",
        "  br i1 %small, label %first, label %second\n\nfirst:",
        "  %other = call i8 @llvm.coro.suspend(token %save, i1 false)",
        "  switch i8 %other, label %done [i8 0, label %destroyed\n                                 i8 1, label %destroyed]\n\nsecond:",
        "  %state = call i8 @llvm.coro.suspend(token %save, i1 false)"
    ]),
    example!(body: [
        "  %small = icmp ult i32 %n, 10",
        "  br i1 %small, label %first, label %second\n\nfirst:",
        "  %save.first = call token @llvm.coro.save(ptr %handle)",
        "  %other = call i8 @llvm.coro.suspend(token %save.first, i1 false)",
        "  switch i8 %other, label %done [i8 0, label %destroyed\n                                 i8 1, label %destroyed]\n\nsecond:",
        "  %save.second = call token @llvm.coro.save(ptr %handle)",
        "  %state = call i8 @llvm.coro.suspend(token %save.second, i1 false)"
    ]),
);

pub(super) static TWO_FINAL_SUSPENDS: Rule = define_hazard(
    "two-final-suspends",
    "More than one suspend is marked final.",
    "The final suspend is identified by a null resume pointer, which cannot distinguish two of them, so `coro-split` \
     aborts. Branch from every exit of the body to a single final suspend.\
     \n\nIn the source: no C++ construct causes this, so a pass or the front end is at fault. If a `-print-after-all` \
     log shows a pass, mark the coroutine `[[clang::optnone]]` until it is fixed.",
    example!(
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 true)"],
        resumed: ["%last = call i8 @llvm.coro.suspend(token none, i1 true)"],
    ),
    example!(
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["%last = call i8 @llvm.coro.suspend(token none, i1 true)"],
    ),
);

pub(super) static MALFORMED_COROUTINE: Rule = define_hazard(
    "malformed-coroutine",
    "The coroutine intrinsics are inconsistent with each other.",
    "A coroutine has exactly one `llvm.coro.begin`, which takes the token of an id intrinsic and dominates every save \
     and suspend. Its suspends belong to the ABI that its id selects, its promise is an alloca, and it has at most one \
     `llvm.coro.end` that does not unwind. In the retcon and async ABIs, the sizes in the id are constants, the \
     functions passed to the id and to the suspends have the types that the lowering calls them with, and a suspend \
     yields the types that the coroutine returns.\n\nLLVM's verifier checks none of this, and `coro-split` aborts, \
     drops the suspends or emits invalid IR.\
     \n\nIn the source: no C++ construct causes this, so a pass or the front end is at fault. If a `-print-after-all` \
     log shows a pass, mark the coroutine `[[clang::optnone]]` until it is fixed.",
    example!(body: [
        "  %second = call ptr @llvm.coro.begin(token %id, ptr %memory)",
        "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"
    ]),
    MISSING_PRESPLIT.passing,
);

pub(super) static RETURN_WITHOUT_END: Rule = define_hazard(
    "return-without-coro-end",
    "A resumed coroutine reaches `ret` without passing `llvm.coro.end`.",
    "The resume and destroy functions return at `llvm.coro.end`. A `ret` is valid only in the ramp function, and \
     `coro-split` replaces it with `unreachable` in the others.\
     \n\nIn the source: no C++ construct causes this, so a pass or the front end is at fault. If a `-print-after-all` \
     log shows a pass, mark the coroutine `[[clang::optnone]]` until it is fixed.",
    example!(
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["ret ptr null\n\nunused:"],
    ),
    MISSING_PRESPLIT.passing,
);

impl HazardChecker<'_, '_> {
    pub(super) fn check_structure(&mut self) {
        let analyses = self.analyses;
        self.check_presplit_attribute();
        analyses.iter_coro_calls(Intrinsic::Begin).for_each(|begin| self.check_begin_token(begin));
        analyses.iter_coro_calls(Intrinsic::Save).for_each(|save| self.check_save(save));
        let mut finals = analyses.suspends().iter().copied().filter(|&suspend| analyses.is_final_suspend(suspend));
        if let (Some(first), Some(second)) = (finals.next(), finals.next()) {
            let finding = Finding::new(&TWO_FINAL_SUSPENDS, self.get_span(second), "a second suspend is marked final");
            let finding = finals
                .fold(finding.with_related(self.get_span(first), "the first one"), |finding, related| {
                    finding.with_related(self.get_span(related), "another final suspend")
                });
            let line = self.get_line(first);
            self.report_hazard(
                finding,
                format!("The suspend on line {line} is already final, so `coro-split` aborts."),
            );
        }
        if let Some(coroutine) = analyses.coroutine() {
            self.check_pairing(coroutine);
            self.check_returns(coroutine);
        } else if let Some(id) = analyses.iter_coro_calls(Intrinsic::Id).next().filter(|_| analyses.is_presplit())
            && let (Some(&suspend), None) =
                (analyses.suspends().first(), analyses.iter_coro_calls(Intrinsic::Begin).next())
        {
            self.report_malformed(
                suspend,
                "this suspend has no `llvm.coro.begin` to create its frame".into(),
                id,
                "the coroutine's id",
            );
        }
    }

    fn check_begin_token(&mut self, begin: InstId) {
        let analyses = self.analyses;
        let id = analyses.get_call_argument(begin, 0).as_inst().and_then(|id| analyses.get_coro_intrinsic(id));
        if analyses.is_presplit() && !matches!(id, Some(Intrinsic::Id | Intrinsic::IdRetcon | Intrinsic::IdAsync)) {
            let message = "the token of this `llvm.coro.begin` does not come from an `llvm.coro.id`";
            let finding = Finding::new(&MALFORMED_COROUTINE, self.get_span(begin), message);
            self.report_hazard(
                finding,
                "LLVM 23 rejects this, and the coroutine passes of earlier versions crash on it.",
            );
        }
    }

    fn check_presplit_attribute(&mut self) {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let attributes = &function.signature().attributes.function;
        // `coro-early` marks the coroutines of the other ABIs itself, and marked all while pointers were typed.
        let is_unknown =
            analyses.context.is_partial() && attributes.groups().iter().any(|group| group.attributes.is_none());
        if analyses.is_presplit() || function.has_typed_pointers || is_unknown {
            return;
        }
        let is_switch = analyses.coroutine().is_some_and(|coroutine| coroutine.abi == Abi::Switch);
        let unlowered = analyses.iter_coro_calls(Intrinsic::Size).find(|_| is_switch);
        let Some(unlowered_call) = analyses.iter_coro_calls(Intrinsic::Suspend).next().or(unlowered) else { return };
        let name = function.name();
        let message = match attributes.get_string(LEGACY_PRESPLIT_ATTRIBUTE) {
            Some(_) => {
                format!("`@{name}` is marked `\"{LEGACY_PRESPLIT_ATTRIBUTE}\"`, which LLVM ignores since version 15")
            }
            None => format!("`@{name}` is a coroutine but lacks `presplitcoroutine`"),
        };
        let mut finding = Finding::new(&MISSING_PRESPLIT, function.global.name_span, message)
            .with_related(self.get_span(unlowered_call), "only `coro-split` can lower this");
        if let Some(insertion_point) = edits::find_attribute_insertion_point(function) {
            finding = finding
                .with_fix("Add presplitcoroutine", vec![edits::replace_span(insertion_point, " presplitcoroutine")]);
        }
        let (callee, line) = (self.format_inst(unlowered_call), self.get_line(unlowered_call));
        self.report_hazard(
            finding,
            format!("`coro-split` skips it, and code generation crashes on {callee} (line {line})."),
        );
    }

    fn check_save(&mut self, save: InstId) {
        let analyses = self.analyses;
        let users = analyses.uses().get_inst_uses(save).iter().map(|used| used.user);
        let is_reachable = |&user: &InstId| analyses.cfg().is_reachable(analyses.function[user].block);
        let suspends: Vec<_> = users.filter(|&user| analyses.is_suspend(user)).filter(is_reachable).collect();
        let [first, second, ..] = suspends[..] else { return };
        let message = format!("{} is shared by {} suspends", self.format_value(Value::Inst(save)), suspends.len());
        let mut finding = Finding::new(&SHARED_SAVE, self.get_span(save), message);
        for &suspend in &suspends {
            finding = finding.with_related(self.get_span(suspend), "this suspend uses it");
        }
        if let Some(edits) = self.create_save_duplication_edits(save, &suspends) {
            finding = finding.with_fix("Give each suspend its own save", edits);
        }
        let (first, second) = (self.get_line(first), self.get_line(second));
        self.report_hazard(
            finding,
            format!(
                "The save is lowered to a store of one suspend index, which cannot identify both line {first} and line \
                 {second}. `coro-split` crashes."
            ),
        );
    }

    /// Clones `save` into the outermost block that dominates only one of `suspends`. No call that writes memory may lie
    /// in between, since it could resume the coroutine.
    fn create_save_duplication_edits(&mut self, save: InstId, suspends: &[InstId]) -> Option<Vec<TextEdit>> {
        let (analyses, function) = (self.analyses, self.analyses.function);
        // Removing a numbered value would leave a gap in the numbering, so the dead save is left for LLVM to erase.
        let is_numbered = irlens_ir::is_numbered(&function[save].name.text);
        let is_removable = !is_numbered && analyses.uses().get_inst_uses(save).len() == suspends.len();
        let mut edits: Vec<_> = is_removable.then(|| edits::remove_inst(function, save)).into_iter().collect();
        let dominators = analyses.dominator_tree();
        let mut dominated_suspend_counts = rustc_hash::FxHashMap::default();
        let chain = |suspend: InstId| {
            let blocks = std::iter::successors(Some(function[suspend].block), |&block| {
                dominators.get_immediate_dominator(block)
            });
            blocks.take_while(|&block| block != function[save].block)
        };
        for &suspend in suspends {
            for block in chain(suspend) {
                if dominated_suspend_counts.insert(block, 1).is_some() {
                    dominated_suspend_counts.insert(block, 2);
                    break;
                }
            }
        }
        for &suspend in suspends {
            let branch_block =
                chain(suspend).take_while(|block| dominated_suspend_counts.get(block) == Some(&1)).last()?;
            let first_inst = function
                .get_first_non_phi(branch_block)
                .filter(|&first_inst| !function[first_inst].opcode.is_eh_pad())?;
            let may_resume = |inst: InstId| function[inst].call().is_some() && analyses.get_effects(inst).may_write;
            if analyses.collect_insts_between(save, first_inst).into_iter().any(may_resume) {
                return None;
            }
            let name = self.names.create_clone_name(function, save);
            edits.push(edits::insert_before(function, first_inst, &edits::print_clone(function, save, &name, None)));
            edits.push(edits::replace_span(function.get_call_arguments(suspend).first()?.span, &name));
        }
        edits.sort_by_key(|edit| edit.span.start);
        Some(edits)
    }

    fn report_malformed(&mut self, inst: InstId, message: String, related: InstId, role: &str) {
        let finding =
            Finding::new(&MALFORMED_COROUTINE, self.get_span(inst), message).with_related(self.get_span(related), role);
        self.report_hazard(finding, "LLVM's verifier accepts this, but `coro-split` cannot lower it.");
    }

    fn check_pairing(&mut self, coroutine: &CoroutineShape) {
        let analyses = self.analyses;
        if let Some((second, ..)) = analyses.iter_presplit_begins().nth(1) {
            self.report_malformed(second, "a second `llvm.coro.begin`".into(), coroutine.begin, "the first one");
        }
        let mut ends = analyses.iter_coro_calls(Intrinsic::End).filter(|&end| !analyses.is_unwind_end(end));
        if let (Abi::Switch | Abi::Retcon, Some(first), Some(second)) = (coroutine.abi, ends.next(), ends.next()) {
            self.report_malformed(
                second,
                "a second `llvm.coro.end` that does not unwind".into(),
                first,
                "the first one",
            );
        }
        if let Some(error) = signatures::find_id_error(analyses, coroutine) {
            self.report_malformed(coroutine.id, error.to_owned(), coroutine.begin, "the frame is created here");
        }
        for &suspend in analyses.suspends() {
            if analyses.get_coro_intrinsic(suspend) != Some(coroutine.abi.suspend_intrinsic()) {
                let message = format!("this suspend does not belong to the {} ABI", coroutine.abi.name());
                self.report_malformed(suspend, message, coroutine.id, "the id selects the ABI");
            } else if !analyses.inst_dominates(coroutine.begin, analyses.get_coro_save(suspend).unwrap_or(suspend)) {
                let message = "this suspend or its save is reachable before the frame exists".into();
                self.report_malformed(suspend, message, coroutine.begin, "the frame is created here");
            } else if let Some(error) = signatures::find_suspend_error(analyses, coroutine, suspend) {
                self.report_malformed(suspend, error.to_owned(), coroutine.id, "the coroutine's id");
            }
        }
    }

    fn check_returns(&mut self, coroutine: &CoroutineShape) {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let ends = function.layout.iter().filter_map(|&block| function.get_terminator(block));
        for ret in ends.filter(|&end| coroutine.abi == Abi::Switch && function[end].opcode == Opcode::Ret) {
            let suspend = coroutine.get_resumed_crossing(analyses).find_reaching_suspend(analyses, ret);
            let get_start = |node| self.paths().get_node(node).activation_start;
            let Some(suspend) = suspend.and_then(|_| self.paths().get_inst_nodes(ret).find_map(get_start)) else {
                continue;
            };
            let message = "a resumed coroutine reaches this `ret` without passing `llvm.coro.end`";
            let finding = Finding::new(&RETURN_WITHOUT_END, self.get_span(ret), message)
                .with_related(self.get_span(suspend), "resumed here");
            let line = self.get_line(suspend);
            self.report_hazard(
                finding,
                format!("After the suspend on line {line}, `coro-split` emits `unreachable` here."),
            );
        }
    }
}

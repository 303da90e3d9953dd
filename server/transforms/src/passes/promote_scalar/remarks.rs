//! The text of `promote-scalar`'s steps and blockers.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::Intrinsic;
use irlens_analysis::memory::UnderlyingObject;
use irlens_ir::{InstId, Keyword, Value};

use super::PromoteScalar;
use super::legality::{
    PromotionBlocker, PromotionBlockerKind, PromotionLevel, PromotionSkipReason, PromotionStep, StoreSpeculationHazard,
    SuspendHazard,
};
use crate::pass_manager::{get_loop_header, render_depth_limit};
use crate::plan::Site;
use crate::remarks::{OperandFormatter, Remark, RemarkRenderer};
use crate::utils::licm::MAX_PROMOTION_ACCESSES;

const CONDITIONAL_STORE_CAUSE: &str = "the loop may exit without storing";
const CONDITIONAL_STORE_EVIDENCE: &str = "some path through the loop skips this store";

impl RemarkRenderer for PromoteScalar {
    type Step = PromotionStep;
    type Blocker = PromotionBlocker;
    type SkipReason = PromotionSkipReason;

    fn render_step(analyses: &FunctionAnalyses, site: Site, store: InstId, step: &PromotionStep) -> String {
        let formatter = OperandFormatter::with_operand_names(analyses);
        let pointer = formatter.format_value(get_stored_pointer(analyses, store));
        let header = formatter.format_block(get_loop_header(site));
        match step {
            PromotionStep::ReplaceLoads(_) => format!("would load {pointer} once, before {header}"),
            PromotionStep::SinkStores(..) => format!("would store to {pointer} once, on exit from {header}"),
        }
    }

    fn render_blocker(analyses: &FunctionAnalyses, site: Site, store: InstId, blocker: &PromotionBlocker) -> Remark {
        let (formatter, pointer) =
            (OperandFormatter::with_operand_names(analyses), get_stored_pointer(analyses, store));
        let builder = RemarkBuilder {
            analyses,
            formatter,
            store,
            object: analyses.get_underlying_object(pointer),
            pointer: formatter.format_value(pointer),
            header: formatter.format_block(get_loop_header(site)),
            level: blocker.level,
            is_safe: blocker.is_safe,
        };
        builder.render_blocker(blocker.kind)
    }

    fn render_skip_reason(analyses: &FunctionAnalyses, _site: Site, reason: &PromotionSkipReason) -> String {
        match *reason {
            PromotionSkipReason::NestTooDeep => render_depth_limit(),
            PromotionSkipReason::NoCandidates => "finds no store with a loop-invariant address".to_owned(),
            PromotionSkipReason::Licm(reason) => {
                OperandFormatter::with_operand_names(analyses).render_skip_reason(reason)
            }
        }
    }
}

fn get_stored_pointer(analyses: &FunctionAnalyses, store: InstId) -> Value {
    analyses.function.as_store(store).expect("a candidate is reported at a store").pointer_operand()
}

fn add_capture_evidence(remark: Remark, capture: Option<InstId>) -> Remark {
    capture.into_iter().fold(remark, |remark, capture| remark.with_evidence(capture, "the address escapes here"))
}

/// Renders one blocker of the candidate whose first store is `store`.
struct RemarkBuilder<'a> {
    analyses: &'a FunctionAnalyses<'a>,
    formatter: OperandFormatter<'a>,
    store: InstId,
    object: UnderlyingObject<'a>,
    pointer: String,
    header: String,
    level: PromotionLevel,
    is_safe: bool,
}

impl RemarkBuilder<'_> {
    fn create_remark(&self, cause: &str) -> Remark {
        let RemarkBuilder { pointer, header, .. } = self;
        Remark::new(match self.level {
            PromotionLevel::Nothing => format!("Promote scalar leaves {pointer} in memory in {header}: {cause}"),
            _ => format!("Promote scalar removes the loads of {pointer} from {header}, but the store stays: {cause}"),
        })
    }

    /// The name of the underlying object, if it is a parameter without `attribute`.
    fn format_parameter_without(&self, attribute: Keyword) -> Option<String> {
        let UnderlyingObject::Local(parameter @ Value::Arg(_)) = self.object else { return None };
        let has_attribute = self.analyses.get_parameter_attributes(self.object).has_attribute(attribute);
        (!has_attribute).then(|| self.formatter.format_value(parameter))
    }

    fn render_blocker(&self, kind: PromotionBlockerKind) -> Remark {
        let (formatter, pointer) = (self.formatter, &self.pointer);
        match kind {
            PromotionBlockerKind::Suspend(suspend, hazard) => self.render_suspend(suspend, hazard),
            PromotionBlockerKind::Unwind(unwinding_inst, capture) => self.render_unwind(unwinding_inst, capture),
            PromotionBlockerKind::NoReturn(inst) => self.render_no_return(inst),
            PromotionBlockerKind::Conditional(hazard) => self.render_conditional_store(hazard),
            PromotionBlockerKind::Metadata(blocker) => {
                formatter.render_metadata_blocker(blocker, |cause| self.create_remark(cause))
            }
            PromotionBlockerKind::GuardedBy { guard, .. } => {
                let behaviour = formatter.describe_implicit_control_flow(guard);
                let premise = format!(
                    "{} {behaviour}, and may be the check that {pointer} is valid.",
                    formatter.format_sentence_subject(guard)
                );
                self.render_may_fault(&format!("{} {behaviour} first", formatter.format_inst(guard)), &premise)
                    .with_evidence(guard, format!("this {behaviour}"))
            }
            PromotionBlockerKind::MayFault => self.render_may_fault(
                "it may not be dereferenceable before the loop",
                &format!("No access to {pointer} is guaranteed to execute, and it is not known to be dereferenceable."),
            ),
            PromotionBlockerKind::Read(reader) => self
                .create_remark(&format!("{} may read it", formatter.format_inst(reader)))
                .with_rationale(format!(
                    "{} may read {pointer}. With the store after the loop, it would read a stale value.",
                    formatter.format_sentence_subject(reader)
                ))
                .with_suggestion(self.format_alias_suggestion(reader))
                .with_evidence(reader, "this may read the same memory"),
            PromotionBlockerKind::Write(writer) => self
                .create_remark(&format!("{} may write it", formatter.format_inst(writer)))
                .with_rationale(format!(
                    "{} may write {pointer}. The promoted value would not reflect that write, and the store after the \
                     loop would overwrite it.",
                    formatter.format_sentence_subject(writer)
                ))
                .with_suggestion(self.format_alias_suggestion(writer))
                .with_evidence(writer, "this may write the same memory"),
            PromotionBlockerKind::Volatile(access) => self
                .create_remark("an access is volatile")
                .with_rationale(format!(
                    "{} must execute each time, because a device may observe it.",
                    formatter.format_sentence_subject(access)
                ))
                .with_suggestion("Only accesses that are not `volatile` are promoted.")
                .with_evidence(access, "the volatile access"),
            PromotionBlockerKind::Atomic(access) => self
                .create_remark("an access is atomic")
                .with_rationale(if self.is_safe {
                    "The accesses are only `monotonic`, the loop has a finite trip count, and nothing else in it \
                     synchronizes. No thread is guaranteed to observe any value but the last."
                } else {
                    "Another thread may wait for one of the loop's stores, or the loop for a store of that thread."
                })
                .with_suggestion("LLVM promotes atomics only if all are `unordered` and aligned to their size.")
                .with_evidence(access, "the atomic access"),
            PromotionBlockerKind::MixedTypes(access) => self
                .create_remark("it is accessed with different types")
                .with_rationale(format!(
                    "{} has a different type than the store, and an SSA value has only one type.",
                    formatter.format_sentence_subject(access)
                ))
                .with_suggestion("Access it with one type throughout, and cast the values.")
                .with_evidence(access, "this has a different type"),
            PromotionBlockerKind::DuplicateThreadLocalAddress(access) => self
                .create_remark("its address is computed twice")
                .with_rationale(
                    "LLVM does not infer that two calls of `llvm.threadlocal.address` return the same address. \
                     Outside a coroutine they do.",
                )
                .with_suggestion("LLVM needs `early-cse` to run first; `--beyond-llvm` does not.")
                .with_evidence(access, "this uses a different call"),
            PromotionBlockerKind::CatchSwitch(pad) => self
                .create_remark("an exit is a `catchswitch`")
                .with_rationale(format!(
                    "{} must be the only non-phi instruction of its block, so the store has no insertion point.{}",
                    formatter.format_sentence_subject(pad),
                    if self.is_safe { " The loads need none, and could be promoted." } else { "" }
                ))
                .with_suggestion("LLVM promotes nothing in such a loop; `--beyond-llvm` promotes only the loads.")
                .with_evidence(pad, "the loop exit"),
            PromotionBlockerKind::UseLimit(call) => {
                formatter.render_use_limit_remark(self.create_remark("it has too many uses for LLVM"), call)
            }
            PromotionBlockerKind::AccessLimit => Remark::new(format!(
                "Promote scalar leaves {} in {}: the loop is too large",
                formatter.format_inst(self.store),
                self.header
            ))
            .with_rationale(format!(
                "LLVM examines no loop with more than {MAX_PROMOTION_ACCESSES} memory accesses, so any of them may \
                 alias the store."
            ))
            .with_suggestion("Promote the allocas first, or split the loop."),
        }
    }

    fn format_alias_suggestion(&self, access: InstId) -> String {
        match (self.format_parameter_without(Keyword::Noalias), self.analyses.get_call_site(access)) {
            (Some(parameter), _) => format!("The rule may not apply if {parameter} is `noalias`."),
            (None, Some(_)) => format!(
                "The rule does not apply if `memory(...)` on {} excludes the access.",
                self.formatter.format_callee(access)
            ),
            (None, None) => {
                "The rule does not apply if the underlying objects, the offsets, `!tbaa` or `!noalias` show \
                             that the pointers do not alias."
                    .to_owned()
            }
        }
    }

    fn render_suspend(&self, suspend: InstId, hazard: Option<SuspendHazard>) -> Remark {
        let (formatter, pointer) = (self.formatter, &self.pointer);
        let premise =
            format!("{} suspends in the loop, at line {}.", formatter.format_function(), formatter.get_line(suspend));
        let remark = self.create_remark("the loop suspends").with_evidence(suspend, "the coroutine suspends here");
        let use_after_free = "A store on the suspend edge could write to a frame that has been freed";
        let Some(hazard) = hazard else {
            return remark
                .with_rationale(format!(
                    "{premise} {use_after_free}, so LLVM promotes nothing. But no other code can access {pointer}, \
                     and nothing reads it after that edge, which therefore needs no store."
                ))
                .with_suggestion(format!(
                    "`--beyond-llvm` promotes it, and stores only on the other exits.{}",
                    formatter.format_frame_cost(self.store)
                ));
        };
        let remark = remark.with_suggestion("The rule does not apply once the coroutine is split.");
        match hazard {
            SuspendHazard::Shared(capture) => add_capture_evidence(remark, capture).with_rationale(format!(
                "{premise} During the suspension other code may access {pointer}: it would read a stale value, and \
                 its writes would be lost."
            )),
            SuspendHazard::ReadWhileSuspended(reader) => remark
                .with_rationale(format!(
                    "{premise} {use_after_free}, and without that store {} would read a stale value.",
                    formatter.format_inst_with_line(reader)
                ))
                .with_evidence(reader, "this reads it after the suspend edge"),
            SuspendHazard::UnknownExit => remark.with_rationale(format!(
                "{premise} {use_after_free}, and no `switch` on the suspend's result identifies that edge."
            )),
            SuspendHazard::MayFault => remark.with_rationale(format!(
                "{premise} It may never resume, and a load of {pointer} before the loop may fault."
            )),
        }
    }

    fn render_unwind(&self, unwinding_inst: InstId, capture: Option<InstId>) -> Remark {
        let (analyses, formatter, pointer) = (self.analyses, self.formatter, &self.pointer);
        let is_guard = analyses.function[unwinding_inst].intrinsic_name() == Some("llvm.experimental.guard");
        let is_sret = analyses.get_parameter_attributes(self.object).has_attribute(Keyword::Sret);
        let reader = match capture {
            _ if is_guard => "the deoptimized code".to_owned(),
            Some(capture) if analyses.get_coro_intrinsic(capture) == Some(Intrinsic::Id) => {
                "a handler, through `llvm.coro.promise`,".to_owned()
            }
            Some(capture) => {
                format!("a handler, through the pointer captured at line {},", formatter.get_line(capture))
            }
            None if analyses.may_follow_returns_twice(unwinding_inst) => {
                "the code after a `returns_twice` call".to_owned()
            }
            None if is_sret => "the caller, which may read `sret` memory after unwinding,".to_owned(),
            None => "a handler in a caller".to_owned(),
        };
        let premise = format!(
            "{} may unwind out of {}, and no store can be inserted on that path.",
            formatter.format_sentence_subject(unwinding_inst),
            formatter.format_function()
        );
        let rationale = if self.is_safe {
            format!(
                "{premise} But {pointer} is only captured by this function's allocas, so it is not visible on unwind."
            )
        } else {
            format!("{premise} With the store after the loop, {reader} would read a stale value from {pointer}.")
        };
        let callee = formatter.format_callee(unwinding_inst);
        let suggestion = match self.format_parameter_without(Keyword::DeadOnUnwind) {
            _ if self.is_safe => "`--beyond-llvm` sinks the store too.".to_owned(),
            _ if is_guard => "Hoist the guard out of the loop first.".to_owned(),
            Some(parameter) => format!(
                "The rule does not apply if {callee} is `nounwind willreturn`, or {parameter} is `dead_on_unwind`."
            ),
            None => format!("The rule does not apply if {callee} is `nounwind willreturn`."),
        };
        let remark = self
            .create_remark(&format!("{} may unwind", formatter.format_inst(unwinding_inst)))
            .with_rationale(rationale)
            .with_suggestion(suggestion)
            .with_evidence(unwinding_inst, "this may unwind");
        add_capture_evidence(remark, capture)
    }

    fn render_no_return(&self, inst: InstId) -> Remark {
        let (formatter, pointer) = (self.formatter, &self.pointer);
        let consequence = if self.is_safe {
            format!("LLVM treats that as an exit, like `longjmp`. Here no code could read {pointer} afterwards.")
        } else {
            format!(
                "If it calls `longjmp` or `exit`, a store after the loop is skipped, and {pointer} keeps a stale value."
            )
        };
        let suggestion = match self.analyses.get_call_site(inst) {
            Some(call) if !call.is_volatile() => {
                format!("The rule does not apply if {} is `willreturn`.", formatter.format_callee(inst))
            }
            _ => "LLVM assumes that a volatile access may trap.".to_owned(),
        };
        self.create_remark(&format!("{} may not return", formatter.format_inst(inst)))
            .with_rationale(format!("{} may not return. {consequence}", formatter.format_sentence_subject(inst)))
            .with_suggestion(suggestion)
            .with_evidence(inst, "this may not return")
    }

    fn render_may_fault(&self, cause: &str, premise: &str) -> Remark {
        let remark = self.create_remark(cause);
        if self.is_safe {
            return remark
                .with_rationale(format!(
                    "{premise} LLVM would load it before the loop, which could fault. But the loop never reads it, so \
                     no load is needed."
                ))
                .with_suggestion("`--beyond-llvm` uses `poison` as the initial value.");
        }
        remark.with_rationale(format!("{premise} A load before the loop could fault.")).with_suggestion(
            "The rule does not apply if the pointer is `dereferenceable` and aligned, or if an access is guaranteed \
             to execute, which rotating the loop may achieve.",
        )
    }

    fn render_conditional_store(&self, hazard: StoreSpeculationHazard) -> Remark {
        match hazard {
            StoreSpeculationHazard::Shared(capture) => self.render_shared_memory(capture),
            StoreSpeculationHazard::OutsideLifetime => self
                .create_remark("the loop may not store to it")
                .with_rationale(
                    "The alloca may be outside its lifetime, where a store in an exit is undefined behaviour.",
                )
                .with_suggestion("`--beyond-llvm` stores only if the loop has stored."),
            StoreSpeculationHazard::OverwritesStore(writer) => self
                .render_speculative_store(&format!(
                    "undo {}: metadata guarantees that the two do not alias only if both execute",
                    self.formatter.format_inst_with_line(writer)
                ))
                .with_evidence(writer, "this may write the same memory"),
            StoreSpeculationHazard::LosesPadding => {
                self.render_speculative_store("overwrite the padding bits of its type")
            }
        }
    }

    fn render_shared_memory(&self, capture: Option<InstId>) -> Remark {
        let llvm_requirement = self
            .format_parameter_without(Keyword::Byval)
            .map(|name| format!(" LLVM needs {name} to be `noalias writable dereferenceable`."));
        let remark = self
            .create_remark(CONDITIONAL_STORE_CAUSE)
            .with_rationale(format!(
                "The loop may exit without a store to {}. A store at the exit would then be speculative: it could \
                 race with another thread, or write to read-only memory. Guarded by a flag that records whether the \
                 loop stored, it could do neither.",
                self.pointer
            ))
            .with_suggestion(format!("`--beyond-llvm` adds the flag.{}", llvm_requirement.unwrap_or_default()))
            .with_evidence(self.store, CONDITIONAL_STORE_EVIDENCE);
        add_capture_evidence(remark, capture)
    }

    fn render_speculative_store(&self, consequence: &str) -> Remark {
        self.create_remark(CONDITIONAL_STORE_CAUSE)
            .with_rationale(format!(
                "An exit would then store the old value of {} back, and could {consequence}. LLVM does not check this.",
                self.pointer
            ))
            .with_suggestion("`--beyond-llvm` guards the store with a flag that records whether the loop stored.")
            .with_evidence(self.store, CONDITIONAL_STORE_EVIDENCE)
    }
}

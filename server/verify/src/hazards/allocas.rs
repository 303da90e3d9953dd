//! Allocas that `coro-split` cannot move into the frame correctly.

use irlens_analysis::coroutine::{
    Abi, AllocaInfo, CoroutineShape, FieldSharing, FrameLayout, FramePlacementReason, Intrinsic,
};
use irlens_ir::{Finding, InstId, Keyword, Opcode, Rule, Value};
use rustc_hash::FxHashSet;

use super::{HazardChecker, define_hazard};
use crate::coroutine_example as example;

pub(super) static VARIABLE_FRAME_SIZE: Rule = define_hazard(
    "variable-frame-size",
    "A value whose size is known only at run time is live across a suspend.",
    "A frame has a fixed size, so it can hold neither an alloca with a variable count nor a scalable vector. \
     `coro-split` aborts. End its lifetime before the suspend, or allocate it on the heap.\
     \n\nIn the source: replace the variable-length array or the `alloca` call with a `std::vector`, or move it to a \
     function that is not a coroutine.",
    example!(
        globals: ["declare void @fill(ptr captures(none))"],
        body: [
            "  %buffer = alloca i8, i32 %n",
            "  call void @fill(ptr %buffer)",
            "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"
        ],
        resumed: ["call void @fill(ptr %buffer)"],
    ),
    example!(
        globals: ["declare void @fill(ptr captures(none))"],
        body: [
            "  %buffer = alloca i8, i32 %n",
            "  call void @fill(ptr %buffer)",
            "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"
        ],
    ),
);

pub(super) static ESCAPE_BEFORE_BEGIN: Rule = define_hazard(
    "escape-before-coro-begin",
    "The address of an alloca escapes before the alloca moves into the frame.",
    "An alloca is on the stack until `llvm.coro.begin`, where it is copied to the frame. Later code uses the copy, but \
     a pointer that was captured earlier still refers to the stack. Let the address escape only after \
     `llvm.coro.begin`; or, where it is accurate, mark the parameter `captures(none)` or the alloca \
     `!coro.outside.frame`.\
     \n\nIn the source: do not keep the address of a parameter in the promise's `operator new`. Take it in the \
     promise's constructor, which receives the copies in the frame.",
    example!(
        globals: ["@watched = global ptr null"],
        early: ["%local = alloca i32", "store ptr %local, ptr @watched"],
        body: ["  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["store i32 %n, ptr %local"],
    ),
    example!(
        globals: ["@watched = global ptr null"],
        early: ["%local = alloca i32"],
        body: ["  store ptr %local, ptr @watched", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["store i32 %n, ptr %local"],
    ),
);

pub(super) static UNMOVABLE_BEFORE_BEGIN: Rule = define_hazard(
    "unmovable-before-coro-begin",
    "An alloca is used before `llvm.coro.begin` in a way that `coro-split` cannot move into the frame.",
    "`coro-split` copies an alloca that is written before `llvm.coro.begin`, and recreates the pointers into it that \
     are defined before. It aborts on a pointer at a variable offset and, before LLVM 23, on an `alloca T, N` that \
     needs the copy. \"Relocate after coro.begin\" often moves the use, and \"Split coroutine\" handles both cases \
     with `--beyond-llvm`.\
     \n\nIn the source: if the use is in the promise's `operator new`, mark that `[[gnu::noinline]]`, or move the use \
     to the promise's constructor.",
    example!(
        early: ["%row = alloca [8 x i32]", "%cell = getelementptr i32, ptr %row, i32 %n"],
        body: ["  store i32 0, ptr %cell", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["store i32 1, ptr %cell"],
    ),
    example!(
        early: ["%row = alloca [8 x i32]"],
        body: ["  %cell = getelementptr i32, ptr %row, i32 %n", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
        resumed: ["store i32 1, ptr %cell"],
    ),
);

pub(super) static OVERALIGNED_FRAME: Rule = define_hazard(
    "overaligned-frame",
    "The frame needs more alignment than its allocator guarantees.",
    "LLVM aligns the frame for its most aligned field, but does not realign the memory that is passed to \
     `llvm.coro.begin`. An allocator that receives only the size guarantees 16 bytes, or the alignment in the first \
     argument of `llvm.coro.id`. Pass it `llvm.coro.align`, as clang does with `-fcoro-aligned-allocation`.\
     \n\nIn the source: compile with `-fcoro-aligned-allocation`, or allocate the over-aligned variable with \
     `std::make_unique`.",
    example!(
        globals: ["declare void @fill(ptr)"],
        early: ["%line = alloca [64 x i8], align 64"],
        body: ["  call void @fill(ptr %line)", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
    ),
    example!(
        globals: ["declare void @fill(ptr)"],
        early: ["%line = alloca [64 x i8], align 16"],
        body: ["  call void @fill(ptr %line)", "  %state = call i8 @llvm.coro.suspend(token none, i1 false)"],
    ),
);

/// The alignment that `malloc` and `operator new` guarantee on 64-bit targets, and on some others.
const DEFAULT_ALLOCATOR_ALIGNMENT: u64 = 16;

impl HazardChecker<'_, '_> {
    pub(super) fn check_allocas(&mut self, coroutine: &CoroutineShape) {
        if coroutine.abi == Abi::Switch {
            coroutine
                .get_frame_data(self.analyses)
                .iter_frame_allocas()
                .for_each(|alloca_info| self.check_escape(coroutine, alloca_info));
            self.check_alignment(coroutine);
        }
    }

    /// A capture of the alloca's address before `llvm.coro.begin`, unless the callee's summary rules it out.
    fn find_feasible_escape(&self, coroutine: &CoroutineShape, alloca_info: &AllocaInfo) -> Option<InstId> {
        let analyses = self.analyses;
        alloca_info.find_escape_before_begin(analyses, coroutine)?;
        let escapes: FxHashSet<_> = alloca_info.escapes.iter().copied().collect();
        let escape = alloca_info.uses.iter().find(|used| {
            escapes.contains(&used.user)
                && coroutine.may_precede_begin(analyses, used.user)
                && self.paths().may_execute(used.user)
                && analyses.get_callee_summary(used.user).zip(used.index.checked_sub(1)).is_none_or(
                    |(summary, index)| summary.may_capture_argument(index) || summary.may_return_argument(index),
                )
        });
        escape.map(|used| used.user)
    }

    fn check_escape(&mut self, coroutine: &CoroutineShape, alloca_info: &AllocaInfo) {
        let analyses = self.analyses;
        // An alloca with a second store may no longer hold the address when it is loaded.
        let is_only_store = |&store: &InstId| {
            let pointer = analyses.function.as_store(store).map_or(Value::Missing, |store| store.pointer_operand());
            let users = analyses.uses().get_value_uses(pointer).iter().map(|used| used.user);
            users.filter(|&user| analyses.function[user].opcode == Opcode::Store).eq([store])
        };
        let escape = self.find_feasible_escape(coroutine, alloca_info);
        let Some(escape) =
            escape.or_else(|| alloca_info.find_address_store_before_begin(analyses, coroutine).filter(is_only_store))
        else {
            return;
        };
        if !self.paths().may_execute(escape) {
            return;
        }
        let Some(frame_user) = alloca_info.find_use_after_begin(analyses, coroutine) else { return };
        let name = self.format_value(Value::Inst(alloca_info.alloca));
        let verb = if analyses.function[escape].opcode == Opcode::Store { "escapes" } else { "may escape" };
        let message = format!("the address of {name} {verb} before it moves into the frame");
        let finding = Finding::new(&ESCAPE_BEFORE_BEGIN, self.get_span(escape), message)
            .with_related(self.get_span(alloca_info.alloca), "the alloca")
            .with_related(self.get_span(coroutine.begin), "it is copied to the frame here")
            .with_related(self.get_span(frame_user), "this uses the copy");
        let line = self.get_line(coroutine.begin);
        self.report_hazard(
            finding,
            format!("From line {line} on, {name} is a field of the frame, at another address."),
        );
    }

    pub(super) fn check_alignment(&mut self, coroutine: &CoroutineShape) {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let get_unsigned =
            |value| function.get_constant(value).and_then(|constant| u64::try_from(constant.as_unsigned()?).ok());
        let guaranteed_align =
            get_unsigned(analyses.get_call_argument(coroutine.id, 0)).unwrap_or(0).max(DEFAULT_ALLOCATOR_ALIGNMENT);
        let frame = FrameLayout::new(analyses, coroutine, FieldSharing::NoReuse);
        let field = frame.fields.iter().find(|field| field.align == frame.align && field.align > guaranteed_align);
        let Some(&value) = field.and_then(|field| field.values.first()) else { return };
        let Some(memory) = analyses.strip_pointer_casts(analyses.get_call_argument(coroutine.begin, 1)).as_inst()
        else {
            return;
        };
        let sources = match function[memory].opcode {
            Opcode::Phi => function.iter_incoming(memory).filter_map(|(value, _)| value.as_inst()).collect(),
            _ => vec![memory],
        };
        let receives_only_size = |&source: &InstId| {
            analyses.get_call_site(source).is_some_and(|call| {
                let could_be_alignment =
                    |value| get_unsigned(value).is_some_and(|number| number.is_multiple_of(frame.align));
                call.get_return_attribute_integer(Keyword::Align).is_none_or(|align| align < frame.align)
                    && !call.arguments().iter().any(|argument| could_be_alignment(argument.value))
            })
        };
        let uses_coro_align = analyses.iter_coro_calls(Intrinsic::Align).next().is_some();
        let Some(allocation) = sources.into_iter().find(receives_only_size).filter(|_| !uses_coro_align) else {
            return;
        };
        let (name, allocator) = (self.format_value(value), self.format_inst(allocation));
        let message =
            format!("{name} needs the frame aligned to {}, but {allocator} guarantees {guaranteed_align}", frame.align);
        let finding = Finding::new(&OVERALIGNED_FRAME, self.get_value_span(value), message)
            .with_related(self.get_span(allocation), "the frame is allocated here");
        self.report_hazard(finding, "LLVM does not realign the memory. Pass `llvm.coro.align` to the allocator.");
    }

    pub(super) fn report_variable_size(&mut self, coroutine: &CoroutineShape, value: Value) {
        let frame_data = coroutine.get_frame_data(self.analyses);
        let message = format!("{} must be in the frame, but its size is not a constant", self.format_value(value));
        let finding = Finding::new(&VARIABLE_FRAME_SIZE, self.get_value_span(value), message);
        let frame_reason = value.as_inst().and_then(|alloca| frame_data.get_alloca_info(alloca)?.frame_reason);
        let spilled = frame_data
            .get_spill(value)
            .map(|spill| FramePlacementReason::UsedAfterSuspend { suspend: spill.suspend, user: spill.user });
        let finding = match frame_reason.or(spilled) {
            Some(FramePlacementReason::UsedAfterSuspend { suspend, user }) => finding
                .with_related(self.get_span(suspend), "the suspend")
                .with_related(self.get_span(user), "used after it"),
            Some(FramePlacementReason::LiveAcrossSuspend(suspend)) => {
                finding.with_related(self.get_span(suspend), "it is live across this suspend")
            }
            Some(FramePlacementReason::Escapes(escape)) => {
                finding.with_related(self.get_span(escape), "its address escapes")
            }
            _ => finding,
        };
        self.report_hazard(finding, "A frame has a fixed size, so `coro-split` aborts.");
    }

    pub(super) fn report_unknown_alias(
        &mut self,
        coroutine: &CoroutineShape,
        alloca: InstId,
        alias: InstId,
        user: InstId,
    ) {
        let (pointer, alloca_info) = (self.format_value(Value::Inst(alias)), self.format_value(Value::Inst(alloca)));
        let message = format!("{pointer} points into {alloca_info} at a variable offset before the frame exists");
        let finding = Finding::new(&UNMOVABLE_BEFORE_BEGIN, self.get_span(alias), message)
            .with_related(self.get_span(coroutine.begin), format!("{alloca_info} moves into the frame here"))
            .with_related(self.get_span(user), "the pointer is still used");
        self.report_hazard(finding, "`coro-split` recreates only pointers at constant offsets, and aborts.");
    }

    pub(super) fn report_array_copy(&mut self, coroutine: &CoroutineShape, alloca: InstId, write: InstId) {
        let alloca_info = self.format_value(Value::Inst(alloca));
        let message = format!("{alloca_info} has several elements and may be written before the frame exists");
        let finding = Finding::new(&UNMOVABLE_BEFORE_BEGIN, self.get_span(write), message)
            .with_related(self.get_span(alloca), "allocated with a count")
            .with_related(self.get_span(coroutine.begin), "it would have to be copied here");
        self.report_hazard(
            finding,
            "`coro-split` copies only an alloca of one element, and aborts. Allocate an array type instead.",
        );
    }
}

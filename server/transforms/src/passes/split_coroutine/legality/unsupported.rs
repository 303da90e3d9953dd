//! The constructs that the split does not model.

use irlens_analysis::coroutine::{AllocaInfo, CoroutineShape, Intrinsic};
use irlens_analysis::{FunctionAnalyses, Use};
use irlens_ir::{Flags, InstId, Keyword, Opcode, StoreInst, Type, Value};

use super::blocker::{SplitBlocker, UnsupportedConstruct};
use super::byval::find_spilled_pointer;

/// Prefixes of the intrinsics that expose or register the stack frame of the running call.
const STACK_FRAME_INTRINSICS: &[&str] = &[
    "llvm.addressofreturnaddress",
    "llvm.eh.dwarf.cfa",
    "llvm.eh.return",
    "llvm.eh.sjlj.",
    "llvm.frameaddress",
    "llvm.gcroot",
    "llvm.localaddress",
    "llvm.localescape",
    "llvm.sponentry",
    "llvm.stackaddress",
    "llvm.stackprotector",
    "llvm.swift.async.context.addr",
    "llvm.va_start",
    "llvm.x86.seh.",
];

/// Prefixes of the intrinsics that refer to the caller, and so keep their meaning only in the ramp.
const CALLER_INTRINSICS: &[&str] = &["llvm.experimental.deoptimize", "llvm.returnaddress"];

/// A use is compared with at most this many `catchpad`s, which keeps the check linear.
const MAX_CATCHPADS: usize = 64;

struct ConstructChecker<'a, 'f> {
    analyses: &'a FunctionAnalyses<'f>,
    coroutine: &'a CoroutineShape,
}

pub fn find_blockers(analyses: &FunctionAnalyses, coroutine: &CoroutineShape) -> Vec<(InstId, SplitBlocker)> {
    let (function, frame_data) = (analyses.function, coroutine.get_frame_data(analyses));
    let checker = ConstructChecker { analyses, coroutine };
    let insts = analyses.cfg().reverse_post_order().iter().flat_map(|&block| &function[block].insts);
    let calls = insts.filter_map(|&inst| Some((Value::Inst(inst), checker.check_call(inst)?)));
    let arguments =
        function.args.keys().map(Value::Arg).filter_map(|value| Some((value, checker.check_argument(value)?)));
    let allocas = frame_data
        .allocas
        .iter()
        .filter_map(|alloca_info| Some((Value::Inst(alloca_info.alloca), checker.check_alloca(alloca_info)?)));
    let spills = frame_data.spills.iter().filter_map(|spill| Some((spill.value, checker.check_spill(spill.value)?)));
    let create_blocker = |(value, construct): (Value, UnsupportedConstruct)| {
        (value.as_inst().unwrap_or(coroutine.begin), SplitBlocker::Unsupported { value, construct })
    };
    calls.chain(arguments).chain(allocas).chain(spills).map(create_blocker).collect()
}

impl ConstructChecker<'_, '_> {
    fn is_resumed(&self, inst: InstId) -> bool {
        self.coroutine.get_resumed_crossing(self.analyses).find_reaching_suspend(self.analyses, inst).is_some()
    }

    fn crosses_suspend(&self, value: Value, user: InstId) -> bool {
        self.coroutine.get_resumed_crossing(self.analyses).find_crossed_suspend(self.analyses, value, user).is_some()
    }

    fn check_call(&self, inst: InstId) -> Option<UnsupportedConstruct> {
        let (call, data) = (self.analyses.get_call_site(inst)?, &self.analyses.function[inst]);
        if let Some(kind) = self.analyses.get_coro_intrinsic(inst) {
            return self.check_coroutine_intrinsic(inst, kind);
        }
        let name = data.callee().map_or("", |callee| callee.name.as_str());
        let matches_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        if call.returns_twice() {
            Some(UnsupportedConstruct::ReturnsTwice)
        } else if matches_any(STACK_FRAME_INTRINSICS) {
            Some(UnsupportedConstruct::StackFrameIntrinsic)
        } else if (matches_any(CALLER_INTRINSICS) || data.flags.contains(Flags::MUSTTAIL)) && self.is_resumed(inst) {
            Some(UnsupportedConstruct::CallerDependentCall)
        } else if name.starts_with("llvm.stackrestore")
            && !self.is_current_stack_pointer(call.get_argument(0), inst, true)
        {
            Some(UnsupportedConstruct::StackRestoreAcrossSuspend)
        } else {
            None
        }
    }

    /// Whether `pointer` at `user` is the result of an `llvm.stacksave` in the same activation.
    fn is_current_stack_pointer(&self, pointer: Value, user: InstId, may_be_loaded: bool) -> bool {
        let (analyses, function) = (self.analyses, self.analyses.function);
        let Some(inst) = pointer.as_inst().filter(|_| !self.crosses_suspend(pointer, user)) else { return false };
        let Some(load) = function.as_load(inst) else {
            return function[inst].callee().is_some_and(|callee| callee.name.starts_with("llvm.stacksave"));
        };
        // Unoptimized code keeps the pointer in an alloca with a single store.
        let alloca = load.pointer_operand().as_inst().filter(|_| may_be_loaded);
        let alloca_info = alloca.and_then(|alloca| self.coroutine.get_frame_data(analyses).get_alloca_info(alloca));
        alloca_info.filter(|alloca_info| alloca_info.escapes.is_empty()).is_some_and(|alloca_info| {
            let mut writers =
                alloca_info.uses.iter().map(|used| used.user).filter(|&user| analyses.get_effects(user).may_write);
            let (Some(writer), None) = (writers.next(), writers.next()) else { return false };
            function.as_store(writer).is_some_and(|store| {
                self.coroutine.dominates_without_suspend(analyses, writer, inst)
                    && self.is_current_stack_pointer(store.value_operand(), writer, false)
            })
        })
    }

    /// Every intrinsic that is not listed here is unsupported.
    fn check_coroutine_intrinsic(&self, inst: InstId, kind: Intrinsic) -> Option<UnsupportedConstruct> {
        use Intrinsic::*;
        let (analyses, coroutine) = (self.analyses, self.coroutine);
        let name = analyses.function[inst].callee()?.name.as_str();
        match kind {
            Begin if inst == coroutine.begin && name == "llvm.coro.begin" => {
                let address_spaces =
                    [analyses.function.global.address_space, analyses.context.data_layout().program_address_space];
                if address_spaces != [0, 0] {
                    return Some(UnsupportedConstruct::ProgramAddressSpace);
                }
                coroutine.get_frame_data(analyses).is_in_cycle(inst).then_some(UnsupportedConstruct::BeginInCycle)
            }
            Alloc | Begin if inst != coroutine.begin => self
                .crosses_suspend(analyses.get_call_argument(inst, 0), inst)
                .then_some(UnsupportedConstruct::IdAcrossSuspend),
            Frame => {
                (!analyses.inst_dominates(coroutine.begin, inst)).then_some(UnsupportedConstruct::FrameBeforeBegin)
            }
            Suspend => {
                let is_separated = !coroutine.dominates_without_suspend(analyses, analyses.get_coro_save(inst)?, inst);
                is_separated.then_some(UnsupportedConstruct::SuspendSeparatedFromSave)
            }
            End if name == "llvm.coro.end" => None,
            Id | Size | Align | Promise | Noop | Save | AwaitVoid | AwaitBool | AwaitHandle | Resume | Destroy
            | SubfnAddr | Done | Free | Dead | IsInRamp => None,
            _ => Some(UnsupportedConstruct::OtherAbiIntrinsic),
        }
    }

    fn check_argument(&self, argument: Value) -> Option<UnsupportedConstruct> {
        let (analyses, coroutine) = (self.analyses, self.coroutine);
        let attributes = analyses.function.signature().attributes.get_param_attrs(argument.as_arg()?.as_u32() as usize);
        let is_spilled = || coroutine.get_frame_data(analyses).get_spill(argument).is_some();
        if attributes.has_attribute(Keyword::Swifterror) {
            let is_used_later =
                coroutine.get_resumed_crossing(analyses).find_first_crossing_use(analyses, argument).is_some();
            is_used_later.then_some(UnsupportedConstruct::SwiftErrorArgument)
        } else if attributes.has_attribute(Keyword::Inalloca) || attributes.has_attribute(Keyword::Preallocated) {
            let is_used_later = is_spilled() || find_spilled_pointer(analyses, coroutine, argument).is_some();
            is_used_later.then_some(UnsupportedConstruct::CallerStackArgument)
        } else {
            let needs_cast = attributes.has_attribute(Keyword::Byval) && !self.is_in_default_address_space(argument);
            (needs_cast && is_spilled()).then_some(UnsupportedConstruct::PointerAddressSpace)
        }
    }

    fn is_in_default_address_space(&self, pointer: Value) -> bool {
        self.analyses.function.get_type(pointer).address_space() == Some(0)
    }

    fn check_alloca(&self, alloca_info: &AllocaInfo) -> Option<UnsupportedConstruct> {
        let (analyses, coroutine, alloca) = (self.analyses, self.coroutine, Value::Inst(alloca_info.alloca));
        let is_in_frame = alloca_info.frame_reason.is_some();
        // A `catchpad` overwrites what was stored before it.
        let is_initialization = |used: &&Use| {
            analyses.function[used.user].opcode == Opcode::Store && used.index == StoreInst::POINTER_OPERAND_INDEX
        };
        let mut users = alloca_info.uses.iter().filter(|used| !is_initialization(used)).map(|used| used.user);
        let follows_catchpad = |user| {
            let mut catchpads = alloca_info.catchpads.iter().take(MAX_CATCHPADS);
            catchpads.any(|&catchpad| catchpad == user || coroutine.dominates_without_suspend(analyses, catchpad, user))
        };
        // A clone recreates an alloca from before the suspend only once, in its entry block.
        let is_recreated = || alloca_info.uses.iter().any(|used| self.crosses_suspend(alloca, used.user));
        if is_in_frame && !self.is_in_default_address_space(alloca) {
            Some(UnsupportedConstruct::PointerAddressSpace)
        } else if is_in_frame
            && analyses.function[alloca_info.alloca].flags.intersects(Flags::SWIFTERROR | Flags::INALLOCA)
        {
            Some(UnsupportedConstruct::StackOnlyAlloca)
        } else if coroutine.get_frame_data(analyses).is_in_cycle(alloca_info.alloca) && (is_in_frame || is_recreated())
        {
            Some(UnsupportedConstruct::AllocaInCycle)
        } else if !alloca_info.catchpads.is_empty()
            && (is_in_frame || !users.all(|user| analyses.is_lifetime_marker(user) || follows_catchpad(user)))
        {
            Some(UnsupportedConstruct::CatchPadAlloca)
        } else {
            None
        }
    }

    fn check_spill(&self, value: Value) -> Option<UnsupportedConstruct> {
        let function = self.analyses.function;
        let ty = function.get_type(value);
        if value.as_inst().is_some_and(|inst| function[inst].opcode == Opcode::CallBr) {
            Some(UnsupportedConstruct::CallBrResult)
        } else if self.analyses.get_type_layout(ty).is_none() || matches!(ty, Type::Target(_) | Type::X86Amx) {
            Some(UnsupportedConstruct::UnstorableType)
        } else {
            None
        }
    }
}

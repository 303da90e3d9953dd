//! EH pads: the edges that may enter them, and how funclets nest.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, ConstantKind, Feature, Finding, Function, InstId, Opcode, Span, Type, Value};
use rustc_hash::FxHashMap;

use super::features::FeatureChecker;
use super::suspect_edges::{SuspectEdges, get_edge_span};
use super::{CheckResult, MAX_EDGE_ERROR_COUNT, record_failure, rules};

/// EH pads that nest more deeply are assumed to be valid.
const MAX_NESTING_DEPTH: usize = 256;

pub fn is_eh_opcode(opcode: Opcode) -> bool {
    opcode.is_eh_pad() || matches!(opcode, Opcode::Invoke | Opcode::Resume | Opcode::CatchRet | Opcode::CleanupRet)
}

pub fn verify_exception_handling(
    analyses: &FunctionAnalyses,
    features: &FeatureChecker,
    suspects: &mut SuspectEdges,
    findings: &mut Vec<Finding>,
) {
    let function = analyses.function;
    let iter_eh_insts = || function.all_insts().filter(|&inst| is_eh_opcode(function[inst].opcode));
    if function.signature().personality.is_none()
        && !function.has_invalid_header
        && let Some(inst) =
            iter_eh_insts().find(|&inst| function[inst].opcode.is_eh_pad() || function[inst].opcode == Opcode::Resume)
    {
        let message = format!(
            "`{}` must be in a function with a `personality`, but `@{}` has none",
            function[inst].opcode,
            function.name()
        );
        let finding = Finding::new(&rules::EXCEPTIONS, function[inst].opcode_span, message);
        findings.push(finding.with_related(function.global.name_span, "function without a `personality`"));
    }
    let mut verifier = EhPadVerifier {
        analyses,
        function,
        features,
        landing_pad_result_type: None,
        unwind_destinations: FxHashMap::default(),
    };
    let mut reported_blocks = rustc_hash::FxHashSet::default();
    for inst in iter_eh_insts() {
        // Many invokes share one EH pad, so each unwind destination is reported once.
        if reported_blocks.len() < MAX_EDGE_ERROR_COUNT
            && !suspects.is_ambiguous(function[inst].block)
            && let Err(finding) = verifier.verify_instruction(inst)
            && reported_blocks.insert(get_unwind_dest(function, inst).unwrap_or(function[inst].block))
        {
            suspects.reject_edge_from(function.find_block_at(finding.span.start).unwrap_or(function[inst].block));
            findings.push(*finding);
        }
    }
    let is_resolved = |inst| {
        let mut operands =
            function.get_operands(inst).iter().filter(|operand| matches!(operand.ty, Type::Token | Type::Label));
        operands.all(|operand| operand.value != Value::Missing && *function.get_type(operand.value) == operand.ty)
    };
    let has_parsed_pad = |inst| {
        get_unwind_dest(function, inst)
            .is_none_or(|block| verifier.get_first_non_phi_opcode(block).is_some_and(Opcode::is_eh_pad))
    };
    if reported_blocks.is_empty()
        && !suspects.has_duplicate_labels()
        && iter_eh_insts().all(|inst| !function.has_errors || is_resolved(inst) && has_parsed_pad(inst))
    {
        record_failure(
            iter_eh_insts()
                .try_for_each(|inst| verifier.verify_unwind_edge(inst))
                .and_then(|()| verifier.verify_sibling_funclet_unwinds()),
            findings,
        );
    }
}

struct EhPadVerifier<'a, 'f> {
    analyses: &'a FunctionAnalyses<'f>,
    function: &'a Function,
    features: &'a FeatureChecker,
    /// The first `landingpad` or `resume`, with its type.
    landing_pad_result_type: Option<(&'a Type, Span)>,
    /// The unwind destination of each EH pad (`None` for the caller), and the first instruction that unwinds there.
    unwind_destinations: FxHashMap<InstId, (Option<InstId>, InstId)>,
}

fn get_unwind_dest(function: &Function, inst: InstId) -> Option<BlockId> {
    match function[inst].opcode {
        Opcode::Invoke => function.as_invoke(inst)?.unwind_dest(),
        Opcode::CatchSwitch => function.as_catch_switch(inst)?.unwind_dest(),
        _ => function.as_cleanup_return(inst)?.unwind_dest(),
    }
}

impl<'a> EhPadVerifier<'a, '_> {
    fn verify_instruction(&mut self, id: InstId) -> CheckResult {
        use Opcode::*;
        let (function, inst) = (self.function, &self.function[id]);
        if inst.opcode.is_eh_pad() {
            self.visit_eh_pad_predecessors(id)?;
        }
        match (inst.opcode, function.get_operands(id)) {
            (LandingPad, _) => self.verify_landing_pad_result_type(&inst.ty, inst.opcode_span)?,
            (Resume, [value]) => self.verify_landing_pad_result_type(&value.ty, value.span)?,
            (CatchPad, operands) => {
                self.verify_pad_operand(id, &[CatchSwitch], "a `catchswitch`")?;
                let is_computed = |value: Value| match value {
                    Value::Inst(inst) => !matches!(function[inst].opcode, Alloca | Invalid),
                    _ => value.as_arg().is_some(),
                };
                if let Some(argument) = operands.iter().skip(1).find(|argument| is_computed(argument.value)) {
                    self.features.require_feature(Feature::COMPUTED_CATCHPAD_ARGUMENT, argument.span)?;
                }
            }
            (CatchRet, _) => self.verify_pad_operand(id, &[CatchPad], "a `catchpad`")?,
            (CleanupRet, _) => self.verify_pad_operand(id, &[CleanupPad], "a `cleanuppad`")?,
            (CleanupPad | CatchSwitch, _) if self.has_parent_pad(id) => {
                self.verify_pad_operand(id, &[CatchPad, CleanupPad], "`none`, a `catchpad` or a `cleanuppad`")?;
                // In reachable code, the dominance check reports this.
                let get_parent =
                    |&pad: &InstId| self.get_parent_pad(pad).filter(|&parent| function[parent].opcode.is_eh_pad());
                let is_nested_in_itself = inst.opcode == CleanupPad
                    && !self.analyses.cfg().is_reachable(inst.block)
                    && std::iter::successors(Some(id), get_parent).skip(1).take(MAX_NESTING_DEPTH).any(|pad| pad == id);
                ensure!(
                    !is_nested_in_itself,
                    EXCEPTIONS,
                    inst.opcode_span,
                    "a `cleanuppad` must not be nested within itself"
                );
            }
            _ => {}
        }
        let unwind = get_unwind_dest(function, id);
        if inst.opcode == CatchSwitch {
            let labels = function.get_operands(id).get(1..).unwrap_or_default();
            for handler in labels.iter().rev().skip(usize::from(unwind.is_some())) {
                let is_catch_pad = handler
                    .value
                    .as_block()
                    .is_none_or(|block| matches!(self.get_first_non_phi_opcode(block), Some(CatchPad | Invalid)));
                ensure!(is_catch_pad, EXCEPTIONS, handler.span, "a `catchswitch` handler must begin with a `catchpad`");
            }
        }
        let Some(block) = unwind else { return Ok(()) };
        let (is_valid, expected) = match (inst.opcode, self.get_first_non_phi_opcode(block)) {
            (Invoke, first) => (first.is_some_and(Opcode::is_eh_pad), "a `landingpad`, `catchswitch` or `cleanuppad`"),
            (_, first) => {
                (matches!(first, Some(CatchSwitch | CleanupPad | CatchPad)), "a `catchswitch` or `cleanuppad`")
            }
        };
        // An EH pad that is not first in its block is reported at the pad.
        let has_late_pad =
            || function[block].insts.iter().take(64).skip(1).any(|&inst| function[inst].opcode.is_eh_pad());
        let span = function.get_operands(id).last().map_or(inst.span, |label| label.span);
        let name = || function.format_value(Value::Block(block));
        ensure!(
            is_valid || matches!(self.get_first_non_phi_opcode(block), None | Some(Invalid)) || has_late_pad(),
            EXCEPTIONS,
            span,
            "the unwind destination `{}` must begin with {expected}",
            name()
        );
        Ok(())
    }

    fn get_first_non_phi_opcode(&self, block: BlockId) -> Option<Opcode> {
        self.function.get_first_non_phi(block).map(|first| self.function[first].opcode)
    }

    fn has_parent_pad(&self, pad: InstId) -> bool {
        let parent = self.function.get_parent_pad(pad).and_then(|parent| self.function.get_constant(parent));
        parent.is_none_or(|parent| parent.kind != ConstantKind::None)
    }

    fn verify_pad_operand(&self, id: InstId, allowed: &[Opcode], expected: &str) -> CheckResult {
        let function = self.function;
        let Some(pad) = function.get_operands(id).first().filter(|pad| pad.value != Value::Missing) else {
            return Ok(());
        };
        let is_valid = pad
            .value
            .as_inst()
            .is_some_and(|pad| allowed.contains(&function[pad].opcode) || function[pad].opcode == Opcode::Invalid);
        ensure!(
            is_valid,
            EXCEPTIONS,
            pad.span,
            "the pad operand must be {expected}, found `{}`",
            function.format_value(pad.value)
        );
        Ok(())
    }

    fn verify_landing_pad_result_type(&mut self, ty: &'a Type, span: Span) -> CheckResult {
        let (expected, first) = *self.landing_pad_result_type.get_or_insert((ty, span));
        if ty.conflicts_with(expected) {
            let message = format_bounded!(
                "`landingpad` and `resume` must use one type in a function: expected `{expected}`, found `{ty}`"
            );
            return Err(Finding::new(&rules::EXCEPTIONS, span, message)
                .with_related(first, "first use of the type")
                .into());
        }
        Ok(())
    }

    fn visit_eh_pad_predecessors(&self, pad: InstId) -> CheckResult {
        let function = self.function;
        let (opcode, block, span) = (function[pad].opcode, function[pad].block, function[pad].opcode_span);
        let is_first = function.get_first_non_phi(block) == Some(pad)
            || self.get_first_non_phi_opcode(block) == Some(Opcode::Invalid);
        ensure!(is_first, EXCEPTIONS, span, "`{opcode}` must be the first non-phi instruction in its block");
        ensure!(function.entry() != Some(block), EXCEPTIONS, span, "`{opcode}` cannot be in the entry block");
        for &from in self.analyses.cfg().get_predecessors(block) {
            let Some(terminator) = function.get_terminator(from) else { continue };
            if function.is_incomplete
                && function.get_operands(terminator).iter().any(|operand| operand.value == Value::Missing)
            {
                continue;
            }
            let unwinds_here = get_unwind_dest(function, terminator) == Some(block);
            let returns_here = || {
                function[terminator].opcode == Opcode::Invoke && function.iter_successors(from).next() == Some(block)
            };
            let (is_valid, entry_rule) = match opcode {
                Opcode::CatchPad => (
                    self.get_parent_pad(pad)
                        .is_none_or(|parent| parent == terminator || function[parent].opcode != Opcode::CatchSwitch)
                        && !unwinds_here,
                    "as a handler of its `catchswitch`",
                ),
                _ => (unwinds_here && !returns_here(), "by an unwind edge"),
            };
            if !is_valid {
                let name = function.format_value(Value::Block(block));
                let message = format!("block `{name}` contains a `{opcode}`, so it can be entered only {entry_rule}");
                let finding = Finding::new(&rules::EXCEPTIONS, get_edge_span(function, from, block), message);
                return Err(finding.with_related(span, "the EH pad").into());
            }
        }
        Ok(())
    }

    fn get_parent_pad(&self, pad: InstId) -> Option<InstId> {
        self.function.get_parent_pad(pad)?.as_inst()
    }

    /// An unwind edge exits any number of EH pads and enters exactly one. All edges that exit a pad have the same
    /// destination.
    fn verify_unwind_edge(&mut self, id: InstId) -> CheckResult {
        let (function, inst) = (self.function, &self.function[id]);
        let target = get_unwind_dest(function, id).and_then(|block| function.get_first_non_phi(block));
        let mut from_pad = match (inst.opcode, inst.call()) {
            _ if target.is_some_and(|pad| function[pad].opcode == Opcode::LandingPad) => return Ok(()),
            (Opcode::CleanupRet, _) => function.as_cleanup_return(id).and_then(|ret| ret.cleanup_pad().as_inst()),
            (Opcode::CatchSwitch, _) if target.is_some() => Some(id),
            (Opcode::Invoke, Some(call)) => match call.get_operand_bundle("funclet") {
                Some(bundle) => function.get_operand(id, bundle.operands.start).as_inst(),
                // An intrinsic that cannot throw needs no funclet.
                None if inst.intrinsic().is_some() => return Ok(()),
                None => None,
            },
            _ => return Ok(()),
        };
        let (target_parent, span) = (target.and_then(|pad| self.get_parent_pad(pad)), inst.opcode_span);
        let exits_cleanup = inst.opcode != Opcode::CleanupRet || from_pad != target_parent;
        ensure!(
            exits_cleanup,
            EXCEPTIONS,
            span,
            "a `cleanupret` must exit its `cleanuppad`, but unwinds to an EH pad nested in it"
        );
        for _ in 0..MAX_NESTING_DEPTH {
            ensure!(
                from_pad != target || target.is_none(),
                EXCEPTIONS,
                span,
                "an EH pad cannot handle exceptions raised within it"
            );
            if from_pad == target_parent {
                break;
            }
            let Some(exited_pad) = from_pad else {
                fail!(EXCEPTIONS, span, "an unwind edge may enter only one EH pad, but this one also enters its parent")
            };
            self.record_unwind_destination(exited_pad, target, id)?;
            from_pad = self.get_parent_pad(exited_pad);
        }
        Ok(())
    }

    fn record_unwind_destination(
        &mut self,
        pad: InstId,
        target: Option<InstId>,
        unwinding_inst: InstId,
    ) -> CheckResult {
        let function = self.function;
        let declared = || (get_unwind_dest(function, pad).and_then(|block| function.get_first_non_phi(block)), pad);
        let is_switch = function[pad].opcode == Opcode::CatchSwitch;
        let (expected, first) = *self
            .unwind_destinations
            .entry(pad)
            .or_insert_with(|| if is_switch { declared() } else { (target, unwinding_inst) });
        if expected != target {
            let message = format!(
                "all unwind edges out of `{}` must have the same unwind destination",
                function.format_value(Value::Inst(pad))
            );
            let finding = Finding::new(&rules::EXCEPTIONS, function[unwinding_inst].opcode_span, message);
            return Err(finding.with_related(function[first].opcode_span, "unwinds to a different destination").into());
        }
        Ok(())
    }

    fn verify_sibling_funclet_unwinds(&self) -> CheckResult {
        let mut starts: Vec<_> = self.unwind_destinations.keys().copied().collect();
        starts.sort_unstable();
        let mut reached_from = FxHashMap::default();
        for start in starts {
            let mut current = Some(start);
            while let Some(pad) = current {
                if let Some(&origin) = reached_from.get(&pad) {
                    let span = self.function[pad].opcode_span;
                    ensure!(
                        origin != start,
                        EXCEPTIONS,
                        span,
                        "EH pads cannot handle each other's exceptions: their unwind edges form a cycle"
                    );
                    break;
                }
                reached_from.insert(pad, start);
                current = self.unwind_destinations.get(&pad).and_then(|exit| exit.0);
            }
        }
        Ok(())
    }
}

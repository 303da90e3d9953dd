//! Convergence control tokens: where they are defined and used, how their regions nest, and their uses in cycles.

use cranelift_entity::SecondaryMap;
use irlens_analysis::{FunctionAnalyses, Use};
use irlens_ir::{BlockId, Feature, Finding, Inst, InstId, Keyword, Span, Value};
use rustc_hash::FxHashMap;

use super::callee::has_fn_attr;
use super::cycle_info::CycleInfo;
use super::features::FeatureChecker;
use super::token_stacks::TokenStacks;
use super::{CheckResult, record_failure, rules};

const BUNDLE_TAG: &str = "convergencectrl";

pub fn is_convergence_controlled(inst: &Inst) -> bool {
    inst.call().is_some_and(|call| call.get_operand_bundle(BUNDLE_TAG).is_some() || get_convergence_op(inst).is_some())
}

/// `entry`, `anchor` or `loop`.
fn get_convergence_op(inst: &Inst) -> Option<&'static str> {
    inst.intrinsic_name()?.strip_prefix("llvm.experimental.convergence.")
}

/// Verifies the rules that do not depend on the CFG.
pub fn verify_convergent_calls(analyses: &FunctionAnalyses, features: &FeatureChecker, findings: &mut Vec<Finding>) {
    let function = analyses.function;
    let (mut controlled, mut uncontrolled, mut last_block) = (None, None, None);
    for id in function.all_insts() {
        let inst = &function[id];
        let Some(call) = inst.call() else { continue };
        let is_convergent = has_fn_attr(call, Keyword::Convergent);
        if is_convergence_controlled(inst) {
            record_failure(
                verify_controlled_call(analyses, id, is_convergent, last_block != Some(inst.block), features),
                findings,
            );
            controlled.get_or_insert(inst.opcode_span);
        } else if is_convergent {
            uncontrolled.get_or_insert(inst.opcode_span);
        }
        if is_convergent {
            last_block = Some(inst.block);
        }
    }
    if let (Some(controlled), Some(span)) = (controlled, uncontrolled) {
        let message = "cannot mix controlled and uncontrolled convergence in one function: this call has no token";
        findings.push(
            Finding::new(&rules::TOKEN, span, message).with_related(controlled, "controlled convergent operation"),
        );
    }
}

/// `is_first` is whether no convergent call precedes `id` in its block.
fn verify_controlled_call(
    analyses: &FunctionAnalyses,
    id: InstId,
    is_convergent: bool,
    is_first: bool,
    features: &FeatureChecker,
) -> CheckResult {
    let (function, inst) = (analyses.function, &analyses.function[id]);
    let (span, token_use) = (inst.opcode_span, get_token_use(inst, id));
    if let Some((usage, span)) = token_use {
        let token = function.get_operand(id, usage.index);
        let is_control = token.as_inst().is_some_and(|token| get_convergence_op(&function[token]).is_some());
        let is_reported = token == Value::Missing || function.get_type(token).has_unknown();
        ensure!(
            is_control || is_reported,
            TOKEN,
            span,
            "a convergence control token must be produced by `llvm.experimental.convergence.*`"
        );
        if !is_convergent {
            features.require_feature(Feature::TOKEN_ON_NON_CONVERGENT_CALL, span)?;
        }
    }
    let Some(operation) = get_convergence_op(inst) else { return Ok(()) };
    let modal_verb = if operation == "loop" { "must" } else { "cannot" };
    ensure!(
        token_use.is_some() == (operation == "loop"),
        TOKEN,
        span,
        "the `{operation}` intrinsic {modal_verb} have a `convergencectrl` token operand"
    );
    let is_in_order = operation == "anchor" || is_first;
    ensure!(
        is_in_order,
        TOKEN,
        span,
        "the `{operation}` intrinsic cannot follow a convergent operation in the same block"
    );
    let is_in_convergent_entry = function.entry() == Some(inst.block)
        && function.signature().attributes.function.has_attribute(Keyword::Convergent);
    ensure!(
        operation != "entry" || is_in_convergent_entry,
        TOKEN,
        span,
        "the `entry` intrinsic can occur only in the entry block of a `convergent` function"
    );
    Ok(())
}

/// The operand of the call's `convergencectrl` bundle, and the bundle's span.
fn get_token_use(inst: &Inst, user: InstId) -> Option<(Use, Span)> {
    inst.call()?.get_operand_bundle(BUNDLE_TAG).map(|bundle| (Use { user, index: bundle.operands.start }, bundle.span))
}

/// A use of a token ends the regions of the tokens that were defined after it.
pub fn verify_convergence_regions(analyses: &FunctionAnalyses, findings: &mut Vec<Finding>) {
    let (function, cfg) = (analyses.function, analyses.cfg());
    let cycles = CycleInfo::new(analyses);
    let (mut stacks, mut nodes) = (TokenStacks::new(), FxHashMap::default());
    let mut live_in = SecondaryMap::<BlockId, Option<usize>>::new();
    for &block in cfg.reverse_post_order() {
        let mut top = live_in[block].unwrap_or(TokenStacks::EMPTY);
        for &id in &function[block].insts {
            if let Some((usage, span)) = get_token_use(&function[id], id)
                && let Some(token) = function.get_operand(id, usage.index).as_inst()
                && let Some(&node) = nodes.get(&token)
                && analyses.def_dominates_use(token, usage)
            {
                if stacks.contains_node(top, node) {
                    top = node;
                    record_failure(verify_token_use_in_cycle(analyses, &cycles, token, id, span), findings);
                } else {
                    let message = format!(
                        "convergence region is not well-nested: an outer token is used between the definition of `{}` \
                         and this use",
                        function.format_value(Value::Inst(token))
                    );
                    let finding = Finding::new(&rules::TOKEN, span, message);
                    findings.push(finding.with_related(function[token].span, "defined here"));
                }
            }
            if get_convergence_op(&function[id]).is_some() {
                top = stacks.push_token(top);
                nodes.insert(id, top);
            }
        }
        for &successor in cfg.get_successors(block) {
            live_in[successor] = Some(live_in[successor].map_or(top, |other| stacks.intersect_stacks(top, other)));
        }
    }
}

/// A token from outside a cycle has one use in it, the cycle's heart.
fn verify_token_use_in_cycle(
    analyses: &FunctionAnalyses,
    cycles: &CycleInfo,
    token: InstId,
    user: InstId,
    span: Span,
) -> CheckResult {
    let (function, block) = (analyses.function, analyses.function[user].block);
    let excludes_token = |&cycle: &BlockId| !cycles.contains_dominator(cycle, function[token].block);
    let Some(cycle) = cycles.get_innermost_cycle(block).filter(excludes_token) else { return Ok(()) };
    let name = || function.format_value(Value::Inst(token));
    ensure!(
        get_convergence_op(&function[user]) == Some("loop"),
        TOKEN,
        span,
        "`{}` is defined outside this cycle, so only `llvm.experimental.convergence.loop` can use it",
        name()
    );
    ensure!(
        cycle == block && cycles.is_reducible(cycle) && cycles.get_parent_cycle(cycle).filter(excludes_token).is_none(),
        TOKEN,
        span,
        "this use of `{}` must dominate every block of the cycles that do not contain its definition",
        name()
    );
    Ok(())
}

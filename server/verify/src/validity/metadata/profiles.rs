//! Profile data on instructions: `!prof`, `!memprof`, `!callsite` and `!callee_type`.

use irlens_ir::{Feature, Metadata, MetadataNode, ModuleContext, Opcode, Span, Type, format_count};
use rustc_hash::FxHashSet;

use super::attachment_nodes::is_node_matching;
use crate::validity::CheckResult;
use crate::validity::inst_context::InstContext;
use crate::validity::md_cache::{summarize_node, summarize_tuple};
use crate::validity::md_queries::{is_integer, is_node, is_string};

#[derive(Clone, Copy)]
enum ProfileSummary {
    /// The node does not start with a string followed by another operand.
    Malformed,
    BranchWeights {
        weight_count: usize,
        are_integers: bool,
        is_expected: bool,
    },
    /// `!{!"unknown"}`
    BareUnknown,
    Unknown {
        has_pass_name: bool,
    },
    /// `kind` is `None` if the operands do not have the form of a value profile.
    ValueProfile {
        kind: Option<i128>,
        are_distinct: bool,
    },
    Other,
}

/// Whether the only operand after `!"unknown"` is the name of the pass that dropped the profile.
pub fn has_pass_name(node: &MetadataNode) -> bool {
    node.fields.len() == 2 && node.get_operand(1).and_then(Metadata::as_bytes).is_some_and(|name| !name.is_empty())
}

fn summarize_profile(node: &MetadataNode, _: &dyn ModuleContext) -> ProfileSummary {
    let text = |index| node.get_operand(index).and_then(Metadata::as_bytes);
    match text(0).filter(|_| node.fields.len() >= 2) {
        None if text(0) == Some(b"unknown") => ProfileSummary::BareUnknown,
        None => ProfileSummary::Malformed,
        Some(b"branch_weights") => {
            let is_expected = text(1) == Some(b"expected");
            let weights = &node.fields[1 + usize::from(is_expected)..];
            let are_integers = weights.iter().all(|weight| weight.value.as_integer().is_some());
            ProfileSummary::BranchWeights { weight_count: weights.len(), are_integers, is_expected }
        }
        Some(b"unknown") => ProfileSummary::Unknown { has_pass_name: has_pass_name(node) },
        Some(b"VP") => {
            let has_pairs = node.fields.len() >= 5 && !node.fields.len().is_multiple_of(2);
            let (mut seen, mut values) = (FxHashSet::default(), node.operands().skip(3).step_by(2));
            ProfileSummary::ValueProfile {
                kind: node.fields[1].value.as_integer().filter(|kind| has_pairs && (0..=2).contains(kind)),
                are_distinct: values.all(|value| value.as_integer().is_some_and(|value| seen.insert(value))),
            }
        }
        Some(_) => ProfileSummary::Other,
    }
}

pub fn visit_prof_metadata(context: &InstContext, value: &Metadata, span: Span) -> CheckResult {
    const VTABLE_TARGET: i128 = 2;
    let gate_rule = |is_satisfied: bool, rule: &str| {
        let check = || -> CheckResult {
            ensure!(is_satisfied, METADATA, span, "{rule}");
            Ok(())
        };
        context.features.gate_on_feature(Feature::ARBITRARY_PROFILE, check())
    };
    match summarize_tuple(value, context.module, summarize_profile) {
        None => Ok(()),
        Some(ProfileSummary::BareUnknown) => {
            context.features.require_feature(Feature::UNKNOWN_PROFILE_WITHOUT_PASS, span)
        }
        Some(ProfileSummary::Malformed) => {
            fail!(METADATA, span, "`!prof` must have a name, such as `branch_weights`, and at least one more operand")
        }
        Some(ProfileSummary::BranchWeights { weight_count, are_integers, is_expected }) => {
            let opcode = context.inst.opcode;
            let Some(expected) = get_weight_count(context, weight_count, span)? else {
                fail!(METADATA, span, "`!prof` branch weights are not allowed on `{opcode}`");
            };
            ensure!(
                weight_count == expected,
                METADATA,
                span,
                "wrong number of `!prof` operands: expected {}, found {weight_count}",
                format_count(expected, "branch weight")
            );
            ensure!(are_integers, METADATA, span, "each `branch_weights` operand must be a constant integer");
            if is_expected { context.features.require_feature(Feature::EXPECTED_BRANCH_WEIGHTS, span) } else { Ok(()) }
        }
        Some(ProfileSummary::Unknown { has_pass_name }) => {
            gate_rule(
                get_weight_count(context, 1, span)?.is_some(),
                "`unknown` is allowed only where branch weights are",
            )?;
            gate_rule(has_pass_name, "`unknown` must be followed by exactly one pass name")
        }
        Some(ProfileSummary::ValueProfile { kind, are_distinct }) => {
            gate_rule(
                kind.is_some(),
                "`VP` must be followed by a kind from 0 to 2, a total count, and value-count pairs",
            )?;
            let is_allowed = context.inst.opcode.is_call() || kind.is_none_or(|kind| kind == VTABLE_TARGET);
            gate_rule(is_allowed, "a value profile of call targets or memory operation sizes applies only to calls")?;
            if are_distinct { Ok(()) } else { context.features.require_feature(Feature::REPEATED_PROFILE_VALUE, span) }
        }
        Some(ProfileSummary::Other) => {
            gate_rule(false, "the `!prof` of an instruction must be `branch_weights`, `VP` or `unknown`")
        }
    }
}

/// The number of branch weights that the instruction takes, nearest to `found`; `None` if it takes none.
fn get_weight_count(context: &InstContext, weight_count: usize, span: Span) -> CheckResult<Option<usize>> {
    if context.inst.opcode == Opcode::Br && context.operands.len() == 1 {
        context.features.require_feature(Feature::UNCONDITIONAL_BRANCH_PROFILE, span)?;
    }
    Ok(match context.inst.opcode {
        Opcode::Call => Some(1),
        Opcode::Select => Some(2),
        Opcode::Invoke => Some(weight_count.clamp(1, 2)),
        Opcode::Br | Opcode::Switch | Opcode::IndirectBr | Opcode::CallBr => {
            Some(context.operands.iter().filter(|operand| operand.ty == Type::Label).count())
        }
        _ => None,
    })
}

fn is_call_stack(node: &MetadataNode, _: &dyn ModuleContext) -> bool {
    !node.fields.is_empty() && node.operands().all(is_integer)
}

pub fn visit_call_stack_metadata(node: &MetadataNode, span: Span, module: &dyn ModuleContext) -> CheckResult {
    ensure!(is_call_stack(node, module), METADATA, span, "call stack metadata must have one or more integer operands");
    Ok(())
}

/// The number of strings in a MemInfoBlock (MIB) of `!memprof`; `None` if `entry` is invalid.
fn count_mib_strings(entry: MetadataNode, module: &dyn ModuleContext) -> Option<usize> {
    let is_size_pair =
        |pair: &MetadataNode, _: &dyn ModuleContext| pair.fields.len() == 2 && pair.operands().all(is_integer);
    let string_count = entry.operands().skip(1).take_while(|operand| is_string(operand)).count();
    let is_valid = string_count > 0
        && is_node_matching(entry.get_operand(0)?, module, is_call_stack)
        && entry.operands().skip(1 + string_count).all(|operand| is_node_matching(operand, module, is_size_pair));
    is_valid.then_some(string_count)
}

pub fn visit_mem_prof_metadata(context: &InstContext, value: &Metadata, span: Span) -> CheckResult {
    let max_string_count = summarize_tuple(value, context.module, |list, module| {
        let mut counts = list
            .operands()
            .map(|entry| summarize_node(entry, module, count_mib_strings).unwrap_or(is_node(entry).then_some(1)));
        counts.try_fold(0, |max, count| Some(count?.max(max))).unwrap_or(0)
    });
    let check_entries = || -> CheckResult {
        let rule = "each `!memprof` MemInfoBlock must have a call stack, a string, and optional integer pairs";
        ensure!(max_string_count != Some(0), METADATA, span, "{rule}");
        Ok(())
    };
    context.features.gate_on_feature(Feature::INVALID_MEMPROF, check_entries())?;
    if max_string_count > Some(1) {
        context.features.require_feature(Feature::MEMPROF_EXTRA_STRINGS, span)?;
    }
    Ok(())
}

pub fn visit_callee_type_metadata(context: &InstContext, value: &Metadata, span: Span) -> CheckResult {
    let features = summarize_tuple(value, context.module, |list, module| {
        let mut features = Vec::from_iter(list.operands().filter_map(|entry| match is_node(entry) {
            true => summarize_node(entry, module, get_callee_type_feature),
            false => Some(Feature::INVALID_CALLEE_TYPE),
        }));
        features.sort_unstable_by_key(|feature| feature.last);
        features.dedup();
        features
    });
    // The versions that check nothing accept the newest form too.
    let is_unchecked = context.module.version().has_feature(Feature::INVALID_CALLEE_TYPE);
    let is_relevant = |feature: &Feature| !is_unchecked || *feature != Feature::CALLEE_TYPE_WITHOUT_OFFSET;
    features
        .into_iter()
        .flatten()
        .filter(is_relevant)
        .try_for_each(|feature| context.features.require_feature(feature, span))
}

fn get_callee_type_feature(entry: MetadataNode, _: &dyn ModuleContext) -> Feature {
    let is_generalized = |name: &Metadata| name.as_bytes().is_some_and(|name| name.ends_with(b".generalized"));
    match &entry.fields[..] {
        [name] if is_generalized(&name.value) => Feature::CALLEE_TYPE_WITHOUT_OFFSET,
        [offset, name] if offset.value.as_integer() == Some(0) && is_generalized(&name.value) => {
            Feature::CALLEE_TYPE_WITH_OFFSET
        }
        _ => Feature::INVALID_CALLEE_TYPE,
    }
}

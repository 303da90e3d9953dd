//! Unused values and unreachable blocks, which an editor tags as unnecessary.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use irlens_ir::{Finding, ModuleContext, Rule, RuleKind, Severity, Value};

use crate::Body;

/// The limit on the distance from the cursor and on a function's length. It bounds the cost of a keystroke.
pub const MAX_UNUSED_SCAN_BYTES: usize = 128 << 10;

/// Dead code in generated IR would otherwise displace more important findings.
pub const MAX_UNUSED_FINDINGS: usize = 200;

/// Not in [`crate::get_all_rules`]: it only styles code in an editor, and the command line never reports it.
pub static UNUSED: Rule = Rule {
    id: "unused",
    kind: RuleKind::Invalid,
    severity: Severity::Hint,
    summary: "This code is valid, but has no effect.",
    explanation: "An editor tags unreachable blocks, and unused values that are trivially dead, as unnecessary. \
                  `irlens check` does not report them.",
    failing: "",
    passing: "",
};

/// Finds nothing in a function with errors, whose uses and edges may be incomplete.
pub fn find_unused(function: &Body, context: &dyn ModuleContext) -> Vec<Arc<Finding>> {
    if function.has_errors || function.text.len() > MAX_UNUSED_SCAN_BYTES {
        return Vec::new();
    }
    let analyses = function.get_analyses(context);
    let mut is_used = vec![false; function.insts.len()];
    let operands = function.all_insts().flat_map(|inst| function.get_operands(inst));
    operands.filter_map(|operand| operand.value.as_inst()).for_each(|def| is_used[def.index()] = true);
    let is_reachable = |block| function.entry() == Some(block) || analyses.cfg().is_reachable(block);
    let blocks = function.layout.iter().filter(|&&block| !is_reachable(block)).map(|&block| {
        Finding::new(
            &UNUSED,
            function[block].span,
            format!("no path reaches `{}`", function.format_value(Value::Block(block))),
        )
    });
    let unused = function.all_insts().filter(|&inst| !is_used[inst.index()] && !function[inst].name.text.is_empty());
    let values = unused
        .filter(|&inst| is_reachable(function[inst].block) && analyses.would_be_trivially_dead(inst))
        .map(|inst| {
            Finding::new(
                &UNUSED,
                function[inst].span,
                format!("`{}` is never used", function.format_value(Value::Inst(inst))),
            )
        });
    blocks.chain(values).take(MAX_UNUSED_FINDINGS).map(Arc::new).collect()
}

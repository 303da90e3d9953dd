//! Errors in an IR dump: text that parses as valid IR, but shows that the printed in-memory IR was invalid.

use irlens_ir::{Finding, Function};

use super::rules;

/// LLVM prints a label for every block but the entry. So where the parser starts an unnamed block in a dump, LLVM had a
/// terminator in the middle of one.
pub fn verify_printed_function(function: &Function, findings: &mut Vec<Finding>) {
    if function.has_errors {
        return;
    }
    for &[block, next] in function.layout.array_windows() {
        if let Some(&terminator) = function[block].insts.last().filter(|_| function[next].name.span.is_empty()) {
            let message = format!("terminator found in the middle of the block `%{}`", function[block].name.text);
            let finding = Finding::new(&rules::CONTROL_FLOW, function[terminator].span, message);
            findings.push(finding.with_related(function[next].span, "these instructions follow it"));
        }
    }
}

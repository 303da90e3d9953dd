//! The rules that LLVM's parser and verifier enforce beyond syntax and name resolution.
//!
//! A check stops at its first error and skips anything that the parser has reported, so that one mistake produces one
//! error.

/// `format!` for a message that quotes a type or a name from another item, which may be of any length.
macro_rules! format_bounded {
    ($($message:tt)+) => {
        $crate::validity::bounded_format::format_truncated(format_args!($($message)+))
    };
}

/// Returns a finding of a rule in [`rules`] from the enclosing check.
macro_rules! fail {
    ($rule:ident, $span:expr, $($message:tt)+) => {
        return Err(Box::new(irlens_ir::Finding::new(
            &$crate::validity::rules::$rule,
            $span,
            format_bounded!($($message)+),
        )))
    };
}

/// Fails the enclosing check unless the condition is true, like `Check` in LLVM's verifier.
macro_rules! ensure {
    ($is_satisfied:expr, $($finding:tt)+) => {{
        let is_satisfied: bool = $is_satisfied;
        if !is_satisfied {
            fail!($($finding)+);
        }
    }};
}

mod aliases;
mod asm_constraints;
mod attributes;
mod body;
mod bounded_format;
mod callee;
mod calls;
mod cascading_errors;
mod casts;
mod constants;
mod convergence;
mod cycle_info;
mod debug_info;
mod dominance;
mod eh_pads;
mod features;
mod function_header;
mod globals;
mod inline_asm;
mod inst_context;
mod instructions;
mod intrinsics;
mod ir_dump;
mod md_cache;
mod md_queries;
mod memory;
mod metadata;
mod musttail;
mod opcode_fixes;
mod operand_bundles;
mod operations;
mod phi_entries;
mod phis;
pub mod rules;
mod suspect_edges;
mod swifterror;
mod token_stacks;
mod types;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{Finding, Item, ModuleContext};

use attributes::function::verify_attribute_group;
use body::verify_body;
use cascading_errors::remove_cascading_errors;
use features::FeatureChecker;
use globals::{verify_global, visit_comdat};
use metadata::named_nodes::visit_named_md_node;
use metadata::nodes::verify_numbered_node;
use types::verify_struct_definition;

pub use debug_info::schema::{NodeSchema, get_node_schemas};
pub use globals::find_misnumbered_globals;
pub use ir_dump::verify_printed_function;
pub use types::is_token_like;

/// Reporting an invalid edge may scan a whole `switch`, so the number of reports per function is bounded.
const MAX_EDGE_ERROR_COUNT: usize = 100;

type CheckResult<T = ()> = Result<T, Box<Finding>>;

/// Appends the errors of `item` that the parser does not report to `findings`.
pub fn verify_item(item: &Item, module: &dyn ModuleContext, findings: &mut Vec<Finding>) {
    let features = &FeatureChecker::new(module);
    let result = match item {
        Item::Metadata { number, node } => verify_numbered_node(number, node, module, features),
        Item::Function(function) => return verify_function(&FunctionAnalyses::new(function, module), findings),
        Item::Global { global, value } => {
            verify_global(global, value.as_ref(), module, features, findings);
            Ok(())
        }
        Item::NamedMetadata { name, node } => visit_named_md_node(name, node, module, features),
        Item::Type { name, body: Some(body) } => verify_struct_definition(name, &body.value, module, features),
        Item::Attributes { attributes, .. } => verify_attribute_group(attributes, features),
        Item::Comdat { name, .. } => visit_comdat(name, module),
        Item::Type { .. } | Item::Other | Item::Invalid => Ok(()),
    };
    record_failure(result, findings);
    features.flush_infos(findings);
}

/// Appends the errors in a function's header and body that the parser does not report to `findings`.
///
/// `findings` is empty or contains the parser's findings for this function. Cascading errors are removed from it.
pub fn verify_function(analyses: &FunctionAnalyses, findings: &mut Vec<Finding>) {
    let features = &FeatureChecker::new(analyses.context);
    if !analyses.function.has_invalid_header {
        verify_global(&analyses.function.global, None, analyses.context, features, findings);
    }
    verify_body(analyses, features, findings);
    features.flush_infos(findings);
    if findings.len() > 1 && analyses.function.has_errors {
        remove_cascading_errors(analyses.function, findings);
    }
    findings.iter_mut().for_each(|finding| finding.function = Some(analyses.function.name().clone()));
}

fn record_failure(result: CheckResult, findings: &mut Vec<Finding>) {
    findings.extend(result.err().map(|finding| *finding));
}

/// Amends the finding of a failed check, for example with a related location or a fix.
trait CheckResultExt {
    fn map_finding(self, amend: impl FnOnce(Finding) -> Finding) -> Self;
}

impl CheckResultExt for CheckResult {
    fn map_finding(self, amend: impl FnOnce(Finding) -> Finding) -> CheckResult {
        self.map_err(|finding| Box::new(amend(*finding)))
    }
}

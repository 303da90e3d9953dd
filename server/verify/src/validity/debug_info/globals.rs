//! The `!dbg` attachments of functions and global variables.

use irlens_ir::{Attachment, Global, GlobalKind, ModuleContext};

use super::node_view::NodeView;
use crate::validity::CheckResult;
use crate::validity::md_queries::get_node_kind;

pub fn verify_global_dbg_attachments(global: &Global, module: &dyn ModuleContext) -> CheckResult {
    let is_function = matches!(global.kind, GlobalKind::Function(_));
    let expected = if is_function { "DISubprogram" } else { "DIGlobalVariableExpression" };
    for (index, Attachment { value, span, .. }) in
        global.attachments.iter().filter(|attachment| attachment.name == "dbg").enumerate()
    {
        ensure!(!is_function || index == 0, DEBUG_INFO, *span, "a function can have only one `!dbg` attachment");
        ensure!(
            get_node_kind(value, module).is_none_or(|kind| kind == expected),
            DEBUG_INFO,
            *span,
            "this `!dbg` attachment must be a `{expected}`"
        );
        if is_function && let Some(is_distinct) = NodeView::new(value, module).and_then(|view| view.is_distinct()) {
            let rule = "a function's `DISubprogram` must be `distinct` if and only if the function is a definition";
            ensure!(is_distinct == global.is_definition, DEBUG_INFO, *span, "{rule}");
        }
    }
    Ok(())
}

//! The code action type, which quick fixes, transforms and source actions share.

use irlens_check::Diagnostic;
use irlens_db::TextEdit;

#[derive(Clone, Debug)]
pub struct Action {
    pub title: String,
    pub kind: ActionKind,
    pub effect: ActionEffect,
    /// The diagnostic that the action fixes.
    pub fixed_diagnostic: Option<Diagnostic>,
    pub is_preferred: bool,
    /// The action rewrites all of a large function and does not depend on the cursor position. It may be omitted,
    /// because it is also offered on the function header.
    pub is_optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionKind {
    QuickFix,
    Rewrite,
    /// A source action, which applies to a whole function or module.
    Source,
}

#[derive(Clone, Debug)]
pub enum ActionEffect {
    Edits(Vec<TextEdit>),
    /// Edits that are too expensive to compute for a menu. The fields are the arguments of
    /// [`resolve_deferred_action`](crate::resolve_deferred_action).
    Deferred {
        offset: usize,
        request: String,
    },
    /// The reason why the action is unavailable.
    Disabled(String),
}

impl Action {
    pub fn new(title: impl Into<String>, kind: ActionKind, effect: ActionEffect) -> Action {
        Action { title: title.into(), kind, effect, fixed_diagnostic: None, is_preferred: false, is_optional: false }
    }
}

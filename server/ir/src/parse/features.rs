//! Findings for constructs that only some LLVM versions accept.

use irlens_syntax::{Feature, LlvmVersion, ModuleVersion, Span};

use super::rules::{LLVM_VERSION, OLDER_IR};
use crate::Finding;

/// The finding for a use of `feature` at `span`: an error if the selected version rejects it, and without a selected
/// version an info if the latest one does.
pub fn check_feature(module: ModuleVersion, feature: Feature, span: Span) -> Option<Finding> {
    let Feature { first, last, description } = feature;
    if !module.accepts_feature(feature) {
        let versions = match (first, last) {
            _ if first == last => format!("only LLVM {first} does"),
            (_, LlvmVersion::LATEST) => format!("it needs LLVM {first} or later"),
            _ => format!("LLVM {first} to {last} do"),
        };
        let message = format!("LLVM {} does not accept {description}; {versions}", module.version);
        return Some(Finding::new(&LLVM_VERSION, span, message));
    }
    (!module.is_exact && !feature.is_accepted_by(LlvmVersion::LATEST)).then(|| {
        Finding::new(&OLDER_IR, span, format!("this is legacy IR: no LLVM after {last} accepts {description}"))
    })
}

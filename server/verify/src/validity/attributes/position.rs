//! Whether an attribute applies to a function, a return value or a parameter.

use irlens_ir::Attribute;
use irlens_ir::Keyword::{self, *};

use crate::validity::CheckResult;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AttributePosition {
    Function,
    Return,
    Parameter,
}

pub fn can_use_at_position(kind: Keyword, position: AttributePosition) -> bool {
    match kind {
        Alignstack => true,
        Align
        | Dereferenceable
        | DereferenceableOrNull
        | Inreg
        | Noalias
        | Noext
        | Nofpclass
        | Nonnull
        | Noundef
        | Range
        | Signext
        | Zeroext => position != AttributePosition::Function,
        Nofree | Preallocated | Readnone | Readonly | Writeonly => position != AttributePosition::Return,
        Allocalign | Allocptr | Byref | Byval | Captures | DeadOnReturn | DeadOnUnwind | Elementtype | Immarg
        | Inalloca | Initializes | Nest | Nocapture | Returned | Sret | Swiftasync | Swifterror | Swiftself
        | Writable => position == AttributePosition::Parameter,
        _ => position == AttributePosition::Function,
    }
}

pub fn verify_attribute_position(attribute: &Attribute, position: AttributePosition) -> CheckResult {
    let Attribute { kind, span, .. } = *attribute;
    let name = match position {
        AttributePosition::Function => "function",
        AttributePosition::Return => "return value",
        AttributePosition::Parameter => "parameter",
    };
    ensure!(can_use_at_position(kind, position), ATTRIBUTE, span, "attribute `{kind}` does not apply to a {name}");
    Ok(())
}

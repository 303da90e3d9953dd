//! The operand bundles of `llvm.assume`: a tag is an attribute, and its operands are the value and the argument.

use irlens_ir::{Keyword, Operand, OperandBundle, Type, format_excerpt};
use irlens_syntax::KeywordCategory;

use super::call::IntrinsicCall;
use crate::validity::CheckResult;
use crate::validity::attributes::position::{AttributePosition, can_use_at_position};
use crate::validity::attributes::strings::is_str_bool_attr;

pub fn verify_assume(intrinsic: &IntrinsicCall) -> CheckResult {
    for bundle in &intrinsic.call.bundles {
        verify_assume_bundle(
            intrinsic,
            bundle,
            intrinsic.context.operands.get(bundle.operands.clone()).unwrap_or_default(),
        )?;
    }
    let is_unconstrained = intrinsic.call.bundles.is_empty() || !intrinsic.version.verifies_assume_condition();
    intrinsic.require_of_argument(
        is_unconstrained || intrinsic.get_unsigned(0) == Some(1),
        0,
        "must be `true` if the call has operand bundles",
    )
}

fn verify_assume_bundle(intrinsic: &IntrinsicCall, bundle: &OperandBundle, operands: &[Operand]) -> CheckResult {
    let (tag, version) = (&*bundle.tag, intrinsic.version);
    let has_fixed_tags = version.has_fixed_assumption_tags();
    let is_pointer = |operand: &Operand| operand.ty.is_pointer();
    let is_integer = |operand: &Operand| matches!(operand.ty, Type::Integer(bits) if bits <= 64 || !has_fixed_tags);
    let is_constant = |operand: &Operand| intrinsic.context.function.get_constant_int(operand.value).is_some();
    let is_sized_pointer = matches!(operands, [pointer, size] if is_pointer(pointer) && is_integer(size));
    let keyword = Keyword::from_bytes(tag).filter(|keyword| keyword.category() == KeywordCategory::Attribute);
    let (is_valid, expected) = match (tag, keyword) {
        (b"ignore", _) => (has_fixed_tags || operands.len() <= 2, "at most two operands"),
        (b"separate_storage", _) if version.has_separate_storage_assumption() => {
            (operands.len() == 2 && operands.iter().all(is_pointer), "two pointers")
        }
        (b"align", _) => (
            matches!(operands, [pointer, rest @ ..]
                if is_pointer(pointer) && matches!(rest.len(), 1 | 2) && rest.iter().all(is_integer)),
            "a pointer and one or two integers of at most 64 bits",
        ),
        (b"dereferenceable", _) if version.has_variable_dereferenceable_assumption() => {
            (is_sized_pointer, "a pointer and a size of at most 64 bits")
        }
        (b"dereferenceable_or_null", _) if has_fixed_tags => {
            (is_sized_pointer, "a pointer and a size of at most 64 bits")
        }
        (b"nonnull", _) if has_fixed_tags => (matches!(operands, [pointer] if is_pointer(pointer)), "one pointer"),
        (b"noundef", _) => (operands.len() == 1, "one value"),
        (b"cold", _) => (operands.is_empty(), "no operand"),
        (_, Some(_)) if has_fixed_tags => {
            fail!(BUNDLE, bundle.span, "`{}` is not a valid `llvm.assume` bundle tag", format_excerpt(tag))
        }
        (_, Some(keyword)) if has_integer_argument(keyword) => {
            (matches!(operands, [_, argument] if is_constant(argument)), "a value and an integer constant")
        }
        (_, Some(keyword)) if can_use_at_position(keyword, AttributePosition::Parameter) => {
            (operands.len() == 1, "one value")
        }
        (_, Some(_)) => (operands.is_empty(), "no operand"),
        _ if !has_fixed_tags && is_str_bool_attr(tag) => (operands.len() <= 2, "at most two operands"),
        _ => fail!(
            BUNDLE,
            bundle.span,
            "an `llvm.assume` bundle tag must be an attribute name, found `{}`",
            format_excerpt(tag)
        ),
    };
    ensure!(is_valid, BUNDLE, bundle.span, "the `llvm.assume` bundle `{}` requires {expected}", format_excerpt(tag));
    Ok(())
}

fn has_integer_argument(keyword: Keyword) -> bool {
    use Keyword::*;
    matches!(
        keyword,
        Alignstack
            | Allockind
            | Allocsize
            | Captures
            | Dereferenceable
            | DereferenceableOrNull
            | Memory
            | Nofpclass
            | Uwtable
            | VscaleRange
    )
}

//! `DIExpression` operations and fragments.

use irlens_ir::{Feature, Field, Metadata, MetadataNode, ModuleContext, Span};

use super::fields::verify_dwarf_name;
use super::node_view::NodeView;
use super::schema::NodeClass;
use super::{MAX_CHAIN_LENGTH, is_invalid_debug_info};
use crate::validity::CheckResult;
use crate::validity::features::FeatureChecker;
use crate::validity::md_cache::summarize_node;

/// The outer result is a parse error. The inner result is the warning for an invalid sequence of operations.
pub fn visit_di_expression(
    expression: &MetadataNode,
    module: &dyn ModuleContext,
    features: &FeatureChecker,
) -> CheckResult<CheckResult> {
    for Field { name, value, span } in &expression.fields {
        let is_valid = match value {
            Metadata::Word(word) => {
                verify_dwarf_name(word, "DW_OP_", *span, features)?
                    || verify_dwarf_name(word, "DW_ATE_", *span, features)?
            }
            _ => matches!(value, &Metadata::Integer(number) if u64::try_from(number).is_ok()),
        };
        ensure!(
            is_valid && name.is_empty(),
            METADATA,
            *span,
            "expected a known `DW_OP_*` or `DW_ATE_*` name, or an unsigned 64-bit integer"
        );
    }
    Ok(verify_operations(&expression.fields, module).map(drop))
}

/// The properties of a valid expression that are verified at its uses.
#[derive(Clone, Copy, Default)]
pub struct ExpressionProperties {
    /// The offset and the size in bits.
    pub fragment: Option<(i128, i128)>,
    pub is_entry_value: bool,
}

/// Returns the default properties for an invalid `expression`.
pub fn get_expression_properties(expression: &Metadata, module: &dyn ModuleContext) -> ExpressionProperties {
    fn compute_properties(node: &MetadataNode, module: &dyn ModuleContext) -> ExpressionProperties {
        verify_operations(&node.fields, module).unwrap_or_default()
    }
    match expression {
        Metadata::Node(node) => compute_properties(node, module),
        _ => summarize_node(expression, module, |node, module| compute_properties(&node, module)).unwrap_or_default(),
    }
}

/// The fragment must be a proper part of `variable`.
pub fn verify_fragment_expression(
    variable: &Metadata,
    (offset, size): (i128, i128),
    span: Span,
    module: &dyn ModuleContext,
) -> CheckResult {
    let Some(variable_size) = find_variable_size(variable, module) else { return Ok(()) };
    // LLVM adds in 32 bits.
    let (end, size) = (i128::from(offset.wrapping_add(size) as u32), i128::from(size as u32));
    ensure!(
        end <= variable_size,
        DEBUG_INFO,
        span,
        "fragment is outside its variable: it ends at bit {end} of {variable_size}"
    );
    ensure!(size != variable_size, DEBUG_INFO, span, "fragment covers the entire {variable_size}-bit variable");
    Ok(())
}

/// The size in bits: the first nonzero size in the chain of derived types of `variable`.
fn find_variable_size(variable: &Metadata, module: &dyn ModuleContext) -> Option<i128> {
    let mut ty = NodeView::new(variable, module)?.get_field("type")?;
    for _ in 0..MAX_CHAIN_LENGTH {
        let view = NodeView::new(&ty, module).filter(|view| NodeClass::Type.contains_kind(view.kind))?;
        let [size, base] = view.get_fields(["size", "baseType"]);
        if let Some(size) = size.and_then(|size| size.as_integer()).filter(|&size| size != 0) {
            return Some(size);
        }
        ty = base.filter(|_| view.kind == "DIDerivedType")?;
    }
    None
}

/// The operations that LLVM supports, apart from registers, in runs of consecutive codes.
const OPERATION_CODES: &[(i128, &[&str])] = &[
    (0x06, &["deref"]),
    (0x10, &["constu", "consts", "dup", "drop", "over", "pick", "swap", "rot", "xderef", "abs", "and", "div"]),
    (0x1C, &["minus", "mod", "mul", "neg", "not", "or", "plus", "plus_uconst", "shl", "shr", "shra", "xor"]),
    (0x29, &["eq", "ge", "gt", "le", "lt", "ne", "skip", "lit0"]),
    (0x90, &["regx", "fbreg", "bregx", "piece", "deref_size", "xderef_size", "nop", "push_object_address"]),
    (0x9F, &["stack_value"]),
    (0x1000, &["LLVM_fragment", "LLVM_convert", "LLVM_tag_offset", "LLVM_entry_value", "LLVM_implicit_pointer"]),
    (0x1005, &["LLVM_arg", "LLVM_extract_bits_sext", "LLVM_extract_bits_zext"]),
];

/// The name without `DW_OP_`, which is empty for an unsupported code. `None` for a `DW_ATE_*` name.
fn get_operation_name(field: &Field) -> Option<&str> {
    match &field.value {
        Metadata::Word(word) => word.strip_prefix("DW_OP_"),
        Metadata::Integer(0x50..=0x6F) => Some("reg0"),
        Metadata::Integer(0x70..=0x8F) => Some("breg0"),
        &Metadata::Integer(code) => {
            let mut runs = OPERATION_CODES.iter();
            let name = runs.find_map(|(first, names)| names.get(usize::try_from(code.checked_sub(*first)?).ok()?));
            Some(name.unwrap_or(&""))
        }
        _ => None,
    }
}

fn is_numbered_register(operation: &str, prefix: &str) -> bool {
    operation.strip_prefix(prefix).is_some_and(|number| number.parse::<u8>().is_ok())
}

fn verify_operations(elements: &[Field], module: &dyn ModuleContext) -> CheckResult<ExpressionProperties> {
    let (mut rest, mut properties) = (elements, ExpressionProperties::default());
    while let [first @ Field { span, .. }, tail @ ..] = rest
        && let Some(name) = get_operation_name(first)
    {
        ensure!(
            !name.is_empty(),
            DEBUG_INFO,
            *span,
            "invalid `DIExpression`: this DWARF operation code is not supported in IR"
        );
        let is_supported = match name {
            "eq" | "ne" | "gt" | "ge" | "lt" | "le" => {
                !is_invalid_debug_info(Feature::DI_COMPARISON_OPERATIONS, module)
            }
            "neg" | "abs" | "rot" => !is_invalid_debug_info(Feature::DI_NEG_ABS_ROT_OPERATIONS, module),
            _ => true,
        };
        let Some(arity) = get_argument_count(name).filter(|_| is_supported) else {
            fail!(DEBUG_INFO, *span, "LLVM {} does not support `DW_OP_{name}` in IR", module.version().version);
        };
        let Some((arguments, remaining)) = tail.split_at_checked(arity) else {
            fail!(DEBUG_INFO, *span, "`DW_OP_{name}` takes {}", irlens_ir::format_count(arity, "argument"));
        };
        let (is_valid, rule) = match name {
            "LLVM_fragment" => {
                properties.fragment = arguments[0].value.as_integer().zip(arguments[1].value.as_integer());
                (remaining.is_empty(), "must be the last operation")
            }
            "stack_value" => (
                remaining.first().is_none_or(|next| matches!(get_operation_name(next), None | Some("LLVM_fragment"))),
                "can be followed only by a fragment",
            ),
            "swap" => (elements.len() > 1, "requires two stack entries"),
            "LLVM_entry_value" => {
                let has_argument =
                    get_operation_name(&elements[0]) == Some("LLVM_arg") && elements[1].value.as_integer() == Some(0);
                let is_first = elements.len() - rest.len() == if has_argument { 2 } else { 0 };
                let is_valid = is_first && arguments[0].value.as_integer() == Some(1);
                ensure!(
                    is_valid,
                    DEBUG_INFO,
                    *span,
                    "`DW_OP_{name}` must be the first operation and cover exactly one operation"
                );
                // LLVM stops validating here, as it does after a register operation.
                properties.is_entry_value =
                    remaining.iter().all(|element| get_operation_name(element) != Some("LLVM_arg"));
                break;
            }
            _ if is_numbered_register(name, "reg") || is_numbered_register(name, "breg") => break,
            _ => (true, ""),
        };
        ensure!(is_valid, DEBUG_INFO, *span, "`DW_OP_{name}` {rule}");
        rest = remaining;
    }
    Ok(properties)
}

/// The number of arguments of the operations that LLVM supports.
fn get_argument_count(name: &str) -> Option<usize> {
    Some(match name {
        "LLVM_fragment" | "LLVM_convert" | "LLVM_extract_bits_sext" | "LLVM_extract_bits_zext" | "bregx" => 2,
        "constu" | "consts" | "deref_size" | "plus_uconst" | "LLVM_tag_offset" | "LLVM_entry_value" | "LLVM_arg"
        | "regx" => 1,
        "stack_value"
        | "swap"
        | "LLVM_implicit_pointer"
        | "plus"
        | "minus"
        | "mul"
        | "div"
        | "mod"
        | "or"
        | "and"
        | "xor"
        | "shl"
        | "shr"
        | "shra"
        | "deref"
        | "xderef"
        | "lit0"
        | "not"
        | "dup"
        | "push_object_address"
        | "over"
        | "rot"
        | "eq"
        | "ne"
        | "gt"
        | "ge"
        | "lt"
        | "le"
        | "neg"
        | "abs" => 0,
        _ if is_numbered_register(name, "breg") => 1,
        _ if is_numbered_register(name, "reg") => 0,
        _ => return None,
    })
}

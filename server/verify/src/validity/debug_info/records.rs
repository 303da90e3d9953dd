//! The arguments of a debug record, or of a debug intrinsic call that LLVM converts to one.

use irlens_ir::{
    ConstantKind, DebugRecordKind, Feature, InstData, Keyword, Metadata, MetadataNode, Opcode, Span, Type,
};

use super::dwarf::{ARTIFICIAL, get_flag_bits};
use super::expressions::{get_expression_properties, verify_fragment_expression};
use super::is_invalid_debug_info;
use super::node_view::NodeView;
use crate::validity::CheckResult;
use crate::validity::inst_context::InstContext;
use crate::validity::md_cache::resolve_node;
use crate::validity::md_queries::{get_node_kind, is_node};

pub struct DbgRecord<'a, 'f> {
    pub context: &'a InstContext<'a, 'f>,
    pub kind: DebugRecordKind,
}

/// The node kind of each argument before the location. It is empty for a value operand.
fn get_argument_kinds(kind: DebugRecordKind) -> &'static [&'static str] {
    match kind {
        DebugRecordKind::Label => &["DILabel"],
        DebugRecordKind::Assign => &["", "DILocalVariable", "DIExpression", "DIAssignID", "", "DIExpression"],
        _ => &["", "DILocalVariable", "DIExpression"],
    }
}

fn get_argument<'a>(context: &InstContext<'a, '_>, index: usize) -> Option<(&'a Metadata, Span)> {
    let operand = context.operands.get(index + usize::from(context.inst.opcode.is_call()))?;
    let ConstantKind::Metadata(value) = &context.function.get_constant(operand.value)?.kind else { return None };
    Some((value, operand.span))
}

/// Verifies the constraints that LLVM's parser puts on a debug record.
pub fn verify_record_syntax(context: &InstContext, kind: DebugRecordKind) -> CheckResult {
    let nodes = (0..context.operands.len()).filter(|&index| get_argument_kinds(kind).get(index) != Some(&""));
    for (value, span) in nodes.filter_map(|index| get_argument(context, index)) {
        ensure!(is_node(value), METADATA, span, "expected a metadata node");
    }
    let next = context.following_insts.first().map(|&next| context.function[next].opcode);
    ensure!(next != Some(Opcode::Phi), PHI, context.opcode_span(), "a debug record cannot precede a `phi`");
    Ok(())
}

impl<'a, 'f> DbgRecord<'a, 'f> {
    pub fn new(context: &'a InstContext<'a, 'f>) -> Option<DbgRecord<'a, 'f>> {
        let kind = match (&context.inst.data, context.inst.intrinsic_name(), context.operands.len()) {
            (InstData::Record(kind), ..) => *kind,
            (_, Some("llvm.dbg.value"), 4) => DebugRecordKind::Value,
            (_, Some("llvm.dbg.declare"), 4) => DebugRecordKind::Declare,
            (_, Some("llvm.dbg.assign"), 7) => DebugRecordKind::Assign,
            (_, Some("llvm.dbg.label"), 2) => DebugRecordKind::Label,
            _ => return None,
        };
        Some(DbgRecord { context, kind })
    }

    /// The variable or the label.
    pub fn get_variable(&self) -> Option<(&'a Metadata, Span)> {
        get_argument(self.context, usize::from(self.kind != DebugRecordKind::Label))
    }

    /// `None` for an intrinsic call, whose location is its `!dbg` attachment.
    pub fn get_location(&self) -> Option<(&'a Metadata, Span)> {
        get_argument(self.context, get_argument_kinds(self.kind).len())
    }

    pub fn verify_arguments(&self) -> CheckResult {
        let module = self.context.module;
        for (index, &expected) in get_argument_kinds(self.kind).iter().enumerate() {
            let Some((value, span)) = get_argument(self.context, index) else { break };
            if expected.is_empty() {
                self.verify_location_operand(value, index, span)?;
            } else {
                let is_expected = get_node_kind(value, module).is_none_or(|kind| kind == expected);
                ensure!(is_expected, DEBUG_INFO, span, "expected a `{expected}`");
            }
        }
        Ok(())
    }

    fn verify_location_operand(&self, value: &Metadata, index: usize, span: Span) -> CheckResult {
        let InstContext { function, module, id, .. } = *self.context;
        let ty = match value {
            Metadata::Constant(constant) => &constant.ty,
            Metadata::Local(local) => {
                function.get_wrapped_operands(id).get(*local as usize).map_or(&Type::Unknown, |operand| &operand.ty)
            }
            _ if index == 0 && get_node_kind(value, module) == Some("DIArgList") => return Ok(()),
            _ => {
                // As a call argument, a tuple of one constant is the constant, and a tuple of one `null` is `!{}`.
                let is_unwrapped = |node: &MetadataNode| {
                    self.context.inst.opcode.is_call()
                        && node.fields.len() == 1
                        && matches!(node.fields[0].value, Metadata::Constant(_) | Metadata::Null)
                };
                // The elements of a `DIExpression` are not operands.
                let has_no_operands = is_node(value)
                    && resolve_node(value, module).is_none_or(|node| {
                        node.fields.is_empty() || node.kind == "DIExpression" || is_unwrapped(&node)
                    });
                ensure!(has_no_operands, DEBUG_INFO, span, "invalid location operand: expected a value or `!{{}}`");
                return Ok(());
            }
        };
        let is_address = ty.is_pointer() || ty.is_integer() || ty.has_unknown();
        ensure!(
            self.kind != DebugRecordKind::Declare
                || is_address
                || !is_invalid_debug_info(Feature::DI_NON_ADDRESS_DECLARE, module),
            DEBUG_INFO,
            span,
            "the address of a declared variable must be a pointer or an integer, not `{ty}`"
        );
        Ok(())
    }

    /// Verifies the expression against `variable` and the location operand.
    pub fn verify_expression(&self, variable: &Metadata) -> CheckResult {
        let module = self.context.module;
        let Some((expression, span)) = get_argument(self.context, 2) else { return Ok(()) };
        let properties = get_expression_properties(expression, module);
        ensure!(
            !properties.is_entry_value || self.may_have_entry_value(),
            DEBUG_INFO,
            span,
            "in IR, `DW_OP_LLVM_entry_value` is allowed only for a `swiftasync` argument"
        );
        let Some(fragment) = properties.fragment else { return Ok(()) };
        verify_fragment_expression(variable, fragment, span, module).or_else(|finding| {
            // An artificial variable may represent a member of an anonymous union, which is smaller than its storage.
            let flags = NodeView::new(variable, module).and_then(|view| view.get_field("flags"));
            if flags.as_ref().map_or(0, get_flag_bits) & ARTIFICIAL == 0 { Err(finding) } else { Ok(()) }
        })
    }

    fn may_have_entry_value(&self) -> bool {
        let InstContext { function, id, .. } = *self.context;
        match get_argument(self.context, 0) {
            Some((Metadata::Constant(value), _)) => matches!(value.kind, ConstantKind::Undef | ConstantKind::Poison),
            Some((Metadata::Local(local), _)) => {
                let argument =
                    function.get_wrapped_operands(id).get(*local as usize).and_then(|operand| operand.value.as_arg());
                let attributes = &function.signature().attributes;
                argument.is_some_and(|argument| {
                    attributes.get_param_attrs(argument.as_u32() as usize).has_attribute(Keyword::Swiftasync)
                })
            }
            _ => false,
        }
    }
}

//! An intrinsic call, with the argument accessors and checks that the intrinsics share.

use std::fmt::Display;

use irlens_ir::{
    Call, ConstantKind, Global, Inst, InstId, Keyword, Metadata, ModuleVersion, Opcode, Operand, Span, TextEdit, Type,
    Value,
};

use crate::validity::casts::verify_cast;
use crate::validity::constants::strip_pointer_casts;
use crate::validity::inst_context::{InstContext, get_typed_operand_span};
use crate::validity::md_cache::resolve_node;
use crate::validity::md_queries::is_node;
use crate::validity::types::get_element_count;
use crate::validity::{CheckResult, CheckResultExt};

/// A call to a function named `llvm.*`, with the LLVM version that it is verified for.
#[derive(Clone, Copy)]
pub struct IntrinsicCall<'a, 's, 'f> {
    pub context: &'a InstContext<'s, 'f>,
    pub call: &'a Call,
    /// The name without `llvm.`.
    pub name: &'a str,
    pub arguments: &'a [Operand],
    pub version: ModuleVersion,
}

impl IntrinsicCall<'_, '_, '_> {
    /// Reports `rule` at the argument `index`, or at the callee if it is missing. Messages number arguments from 1.
    pub fn require_of_argument(&self, is_satisfied: bool, index: usize, rule: impl Display) -> CheckResult {
        let span = || self.arguments.get(index).map_or_else(|| self.callee_span(), get_typed_operand_span);
        ensure!(is_satisfied, INTRINSIC, span(), "`llvm.{}` argument #{} {rule}", self.name, index + 1);
        Ok(())
    }

    /// Reports `rule` at the callee.
    pub fn require_of_call(&self, is_satisfied: bool, rule: impl Display) -> CheckResult {
        ensure!(is_satisfied, INTRINSIC, self.callee_span(), "`llvm.{}` {rule}", self.name);
        Ok(())
    }

    pub fn callee_span(&self) -> Span {
        self.context.operands.first().map_or(self.context.opcode_span(), |callee| callee.span)
    }

    pub fn get_type(&self, index: usize) -> &Type {
        self.arguments.get(index).map_or(&Type::Unknown, |operand| &operand.ty)
    }

    pub fn get_constant(&self, index: usize) -> Option<&irlens_ir::Constant> {
        self.context.function.get_constant(self.arguments.get(index)?.value)
    }

    pub fn get_unsigned(&self, index: usize) -> Option<u128> {
        self.get_constant(index)?.as_unsigned()
    }

    pub fn get_signed(&self, index: usize) -> Option<i128> {
        self.get_constant(index)?.as_integer()
    }

    /// The argument at `index`, after stripping pointer casts and `getelementptr`s with all-zero indices.
    fn strip_pointer_casts(&self, index: usize) -> Option<Value> {
        const MAX_CAST_COUNT: usize = 16;
        let function = self.context.function;
        let get_source = |value: &Value| {
            let inst = value.as_inst()?;
            match function[inst].opcode {
                Opcode::BitCast | Opcode::AddrSpaceCast => function.as_cast(inst).map(|cast| cast.source()),
                _ => function.as_gep(inst).filter(|gep| gep.has_all_zero_indices()).map(|gep| gep.pointer_operand()),
            }
        };
        std::iter::successors(Some(self.arguments.get(index)?.value), get_source).take(MAX_CAST_COUNT).last()
    }

    /// The global that the argument at `index` is, after stripping pointer casts.
    pub fn get_global(&self, index: usize) -> Option<&Global> {
        let constant = self.context.function.get_constant(self.strip_pointer_casts(index)?)?;
        strip_pointer_casts(constant).as_global().map(|global| &**global)
    }

    pub fn get_defining_inst(&self, index: usize) -> Option<&Inst> {
        self.context.get_defining_inst(self.arguments.get(index)?.value)
    }

    pub fn get_defining_intrinsic(&self, index: usize) -> Option<&'static str> {
        self.get_defining_inst(index)?.intrinsic_name()
    }

    fn get_metadata(&self, index: usize) -> Option<&Metadata> {
        if let ConstantKind::Metadata(value) = &self.get_constant(index)?.kind { Some(value) } else { None }
    }

    /// The string of a `metadata !"text"` argument.
    pub fn get_metadata_string(&self, index: usize) -> Option<&[u8]> {
        self.get_metadata(index)?.as_bytes()
    }

    pub fn require_at_most(&self, index: usize, limit: u128) -> CheckResult {
        let is_satisfied = self.get_unsigned(index).is_none_or(|value| value <= limit);
        self.require_of_argument(is_satisfied, index, format_args!("must be an integer from 0 to {limit}"))
    }

    pub fn require_result_element_count(&self, index: usize) -> CheckResult {
        let is_satisfied = get_element_count(&self.call.ty.result) == get_element_count(self.get_type(index));
        self.require_of_argument(is_satisfied, index, "must have the same element count as the result")
    }

    /// Requires a node with one operand, which satisfies `is_expected`.
    pub fn require_single_operand(&self, index: usize, is_expected: fn(&Metadata) -> bool, rule: &str) -> CheckResult {
        let is_satisfied = self.get_metadata(index).filter(|value| is_node(value)).is_some_and(|value| {
            resolve_node(value, self.context.module)
                .is_none_or(|node| node.fields.len() == 1 && node.operands().all(is_expected))
        });
        self.require_of_argument(is_satisfied, index, rule)
    }

    pub fn require_string_node(&self, index: usize) -> CheckResult {
        self.require_single_operand(
            index,
            |operand| operand.as_bytes().is_some(),
            "must be a metadata node with one string operand",
        )
    }
}

pub fn verify_cast_operands(intrinsic: &IntrinsicCall, cast: Opcode) -> CheckResult {
    verify_cast(
        cast,
        intrinsic.get_type(0),
        &intrinsic.call.ty.result,
        intrinsic.callee_span(),
        intrinsic.context.module,
    )
}

pub fn get_cast_opcode(name: &str) -> Option<Opcode> {
    Opcode::from_keyword(Keyword::from_bytes(name.as_bytes())?).filter(|opcode| opcode.is_cast())
}

/// The `alloca` that the argument at `index` is, after stripping pointer casts.
pub fn find_alloca(intrinsic: &IntrinsicCall, index: usize) -> Option<InstId> {
    intrinsic
        .strip_pointer_casts(index)?
        .as_inst()
        .filter(|&inst| intrinsic.context.function[inst].opcode == Opcode::Alloca)
}

/// The quick fix takes the element type from a typed pointer.
pub fn verify_element_type_attr(intrinsic: &IntrinsicCall, index: usize) -> CheckResult {
    let has_element_type = intrinsic.call.attributes.get_param_attrs(index).has_attribute(Keyword::Elementtype);
    intrinsic.require_of_argument(has_element_type, index, "must have the `elementtype` attribute").map_finding(
        |finding| {
            let Some(pointee) = intrinsic.get_type(index).pointee() else { return finding };
            let span = Span::empty_at(intrinsic.arguments[index].span.start);
            finding.with_fix(
                "Add `elementtype`",
                vec![TextEdit { span, text: format!("elementtype({pointee}) ").into_bytes() }],
            )
        },
    )
}

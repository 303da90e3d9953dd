//! Instruction attachments such as `!range` and `!prof`: which instructions may have them, and their operands.

use irlens_ir::{Attachment, Feature, Finding, Metadata, MetadataNode, ModuleContext, Opcode, Span, Type};
use rustc_hash::FxHashSet;

use super::attachment_nodes::{
    get_cache_hint_indices, verify_active_lanes_metadata, verify_empty_node, verify_fpmath_metadata,
    verify_no_debug_locations, visit_access_group_metadata, visit_alias_scope_list_metadata, visit_align_metadata,
    visit_alloc_token_metadata, visit_annotation_metadata, visit_captures_metadata, visit_dereferenceable_metadata,
    visit_inline_history_metadata, visit_mmra_metadata, visit_nofpclass_metadata,
};
use super::nodes::verify_metadata_operand;
use super::profiles::{
    visit_call_stack_metadata, visit_callee_type_metadata, visit_mem_prof_metadata, visit_prof_metadata,
};
use super::ranges::verify_range_like_metadata;
use super::tbaa::visit_tbaa_metadata;
use crate::validity::inst_context::InstContext;
use crate::validity::md_cache::{summarize_node, summarize_tuple};
use crate::validity::md_queries::with_node_definition;
use crate::validity::types::is_supported_floating_point_type;
use crate::validity::{CheckResult, CheckResultExt, rules};

/// The set of verified nodes, keyed by check kind, node number and the instruction properties that the check uses.
#[derive(Default)]
pub struct AttachmentVerifier(FxHashSet<(u8, u32, Option<InstCacheKey>)>);

/// The opcode, the type of the bounds and the number of operands.
type InstCacheKey = (Opcode, Type, usize);

/// The number of check kinds that [`ModuleContext::check_metadata_cached`] caches. The most frequent checks use them.
const MODULE_WIDE_KIND_COUNT: u8 = 8;

/// Bounds the quadratic search for duplicates. Only pathological input has more attachments on one instruction.
const MAX_ATTACHMENT_COUNT: usize = 32;

impl AttachmentVerifier {
    pub fn verify_attachments(&mut self, context: &InstContext) -> CheckResult {
        let attachments = context.function.get_attachments(context.id);
        for (index, attachment) in attachments.iter().enumerate() {
            verify_metadata_operand(&attachment.value, attachment.span, context.module, context.features)?;
            // A later attachment of the same name replaces this one.
            let is_replaced = || {
                attachments[index + 1..].iter().take(MAX_ATTACHMENT_COUNT).any(|later| later.name == attachment.name)
            };
            if attachment.name != "dbg" && !is_replaced() {
                let result = verify_attachment_applies(context, attachment).and_then(|()| {
                    self.verify_attached_node(context, attachment)
                        .map_finding(|finding| with_node_definition(finding, &attachment.value))
                });
                match result.as_ref().err().and_then(|failure| get_unchecked_feature(&attachment.name, failure)) {
                    Some(feature) => context.features.gate_on_feature(feature, result)?,
                    None => result?,
                }
            }
        }
        Ok(())
    }

    fn verify_attached_node(
        &mut self,
        context: &InstContext,
        Attachment { name, value, span }: &Attachment,
    ) -> CheckResult {
        let result = match name.as_str() {
            "tbaa" => self.verify_cached(0, value, context, visit_tbaa_metadata),
            "alias.scope" | "noalias" => self.verify_cached(1, value, context, visit_alias_scope_list_metadata),
            "llvm.access.group" => self.verify_cached(2, value, context, visit_access_group_metadata),
            "align" => self.verify_cached(3, value, context, visit_align_metadata),
            "dereferenceable" | "dereferenceable_or_null" => {
                self.verify_cached(4, value, context, visit_dereferenceable_metadata)
            }
            "nonnull" => {
                let result = self.verify_cached(5, value, context, verify_empty_node);
                context.features.gate_on_feature(
                    Feature::NON_EMPTY_NONNULL,
                    result.map_finding(|finding| Finding { span: *span, ..finding }),
                )
            }
            "noundef" => self.verify_cached(6, value, context, verify_empty_node),
            "fpmath" => {
                if !matches!(context.inst.ty.scalar_type(), Type::Float(_) | Type::Unknown) {
                    context.features.require_feature(Feature::AGGREGATE_FPMATH, *span)?;
                }
                self.verify_cached(7, value, context, verify_fpmath_metadata)
            }
            "nofree" => self.verify_cached(8, value, context, verify_empty_node),
            "nofpclass" => self.verify_cached(9, value, context, visit_nofpclass_metadata),
            "mmra" => self.verify_cached(10, value, context, visit_mmra_metadata),
            "captures" => self.verify_cached(11, value, context, visit_captures_metadata),
            "alloc_token" => self.verify_cached(12, value, context, visit_alloc_token_metadata),
            "inline_history" => self.verify_cached(13, value, context, visit_inline_history_metadata),
            "amdgpu.expected.active.lanes" => self.verify_cached(14, value, context, verify_active_lanes_metadata),
            "callsite" => self.verify_cached(15, value, context, visit_call_stack_metadata),
            "annotation" => summarize_node(value, context.module, |node, module| {
                visit_annotation_metadata(&node, Span::default(), module)
            })
            .unwrap_or(Ok(())),
            "memprof" => {
                visit_mem_prof_metadata(context, value, *span)?;
                if context.function.get_metadata(context.id, "callsite").is_none() {
                    context.features.require_feature(Feature::MEMPROF_WITHOUT_CALLSITE, *span)?;
                }
                Ok(())
            }
            "callee_type" => visit_callee_type_metadata(context, value, *span),
            "mem.cache_hint" => visit_mem_cache_hint_metadata(context, value, *span),
            "range" | "noalias.addrspace" | "prof" => {
                let ty = if name == "range" { context.inst.ty.scalar_type() } else { &Type::I32 };
                if name == "range" && *ty != context.inst.ty {
                    context.features.require_feature(Feature::VECTOR_RANGE_METADATA, *span)?;
                }
                let inst_key = Some((context.inst.opcode, ty.clone(), context.operands.len()));
                let kind = u8::from(name == "prof") + 2 * u8::from(name == "range");
                let is_new = value.as_reference().is_none_or(|number| self.0.insert((kind, number, inst_key)));
                return match name.as_str() {
                    _ if !is_new => Ok(()),
                    "prof" => visit_prof_metadata(context, value, *span),
                    _ => verify_range_like_metadata(value, ty, *span, context.module),
                };
            }
            // These may contain locations, are stripped with the debug info, or are too frequent to parse without a
            // rule.
            "llvm.loop" | "heapallocsite" | "DIAssignID" | "invariant.load" | "nosanitize" | "tbaa.struct" => {
                return Ok(());
            }
            _ => self.verify_cached(16, value, context, verify_no_debug_locations),
        };
        result.map_finding(|finding| Finding { span: *span, ..finding })
    }

    /// Runs a `check` whose result does not depend on the instruction. An error is reported once per function.
    fn verify_cached<F>(&mut self, kind: u8, value: &Metadata, context: &InstContext, check: F) -> CheckResult
    where
        F: Fn(&MetadataNode, Span, &dyn ModuleContext) -> CheckResult + Copy + Send + Sync + 'static,
    {
        let mut result = Ok(());
        let mut passes = || {
            let checked =
                summarize_tuple(value, context.module, move |node, module| check(node, Span::default(), module));
            result = checked.unwrap_or(Ok(()));
            result.is_ok()
        };
        _ = match value.as_reference() {
            Some(number) if !self.0.insert((kind, number, None)) => true,
            Some(number) if kind < MODULE_WIDE_KIND_COUNT => {
                context.module.check_metadata_cached(number, kind, &mut passes)
            }
            _ => passes(),
        };
        result
    }
}

/// The feature of the versions that do not check the attachment `name`, unless `failure` is about a feature already.
fn get_unchecked_feature(name: &str, failure: &Finding) -> Option<Feature> {
    let feature = match name {
        "llvm.access.group" => Feature::INVALID_ACCESS_GROUP,
        "memprof" | "callsite" => Feature::INVALID_MEMPROF,
        "mmra" => Feature::INVALID_MMRA,
        "noalias.addrspace" => Feature::INVALID_NOALIAS_ADDRSPACE,
        "callee_type" => Feature::INVALID_CALLEE_TYPE,
        "alloc_token" => Feature::INVALID_ALLOC_TOKEN,
        "captures" => Feature::INVALID_CAPTURES_METADATA,
        "nofree" => Feature::INVALID_NOFREE_METADATA,
        "noundef" => Feature::INVALID_NOUNDEF_METADATA,
        "nofpclass" => Feature::INVALID_NOFPCLASS_METADATA,
        "invariant.load" => Feature::INVALID_INVARIANT_LOAD,
        "inline_history" => Feature::INVALID_INLINE_HISTORY,
        "mem.cache_hint" => Feature::INVALID_CACHE_HINT,
        "amdgpu.expected.active.lanes" => Feature::INVALID_ACTIVE_LANES,
        _ => return None,
    };
    (*failure.rule == rules::METADATA).then_some(feature)
}

fn verify_attachment_applies(context: &InstContext, Attachment { name, span, .. }: &Attachment) -> CheckResult {
    use Opcode::*;
    let (opcode, ty) = (context.inst.opcode, &context.inst.ty);
    let is_access_or_call = matches!(opcode, Load | Store | CmpXchg | AtomicRmw | Call);
    let calls_intrinsic = || context.inst.callee().is_some_and(|callee| callee.name.starts_with("llvm."));
    // The memory effects of an intrinsic that is not in the table are unknown.
    let get_effects =
        || (!calls_intrinsic() || context.inst.intrinsic().is_some()).then(|| context.analyses.get_effects(context.id));
    let may_access_memory = || get_effects().is_none_or(|effects| effects.may_access_memory());
    let (is_valid, expected) = match name.as_str() {
        "tbaa" => (is_access_or_call || opcode == VaArg, "a `call` or a memory access"),
        "noalias.addrspace" => (is_access_or_call, "a `call` or a memory access"),
        "range" => (matches!(opcode, Load | Call | Invoke), "a `load`, `call` or `invoke`"),
        "invariant.group" => (matches!(opcode, Load | Store), "a `load` or `store`"),
        "nonnull" | "align" => (opcode == Load && ty.is_pointer(), "a `load` of a pointer"),
        "dereferenceable" | "dereferenceable_or_null" => {
            (matches!(opcode, Load | IntToPtr) && ty.is_pointer(), "a `load` or `inttoptr` that produces a pointer")
        }
        "nofree" => (opcode == IntToPtr, "an `inttoptr`"),
        "fpmath" => (is_supported_floating_point_type(ty), "an instruction with a floating-point result"),
        "memprof" | "callsite" | "callee_type" | "alloc_token" | "inline_history" => (opcode.is_call(), "a call"),
        "noundef" => (opcode == Load, "a `load`"),
        "nofpclass" => (opcode == Load && is_supported_floating_point_type(ty), "a `load` of a floating-point type"),
        "invariant.load" => (
            opcode == Load
                || opcode == Call && calls_intrinsic() && get_effects().is_none_or(|effects| !effects.may_write),
            "a `load` or a call to an intrinsic that only reads memory",
        ),
        "mem.cache_hint" => (
            (!opcode.is_call() || calls_intrinsic()) && may_access_memory(),
            "an instruction or a call to an intrinsic that accesses memory",
        ),
        "captures" => (
            opcode == Store && context.operands.first().is_some_and(|value| value.ty.is_pointer()),
            "a `store` of a pointer",
        ),
        "mmra" => (
            (is_access_or_call || opcode.is_call() || opcode == Fence) && may_access_memory(),
            "a `fence`, or an instruction or a call that accesses memory",
        ),
        _ => return Ok(()),
    };
    ensure!(is_valid, METADATA, *span, "`!{name}` applies only to {expected}");
    Ok(())
}

fn visit_mem_cache_hint_metadata(context: &InstContext, value: &Metadata, span: Span) -> CheckResult {
    let Some(indices) = summarize_tuple(value, context.module, get_cache_hint_indices) else { return Ok(()) };
    let Some(indices) = indices else {
        fail!(
            METADATA,
            span,
            "`!mem.cache_hint` must pair increasing operand indices with nodes of unique keys and values"
        );
    };
    let operands =
        if context.inst.opcode.is_call() { context.function.get_call_arguments(context.id) } else { context.operands };
    for &index in indices.iter() {
        let is_pointer = operands.get(index).is_some_and(|operand| operand.ty.scalar_type().is_pointer());
        ensure!(is_pointer, METADATA, span, "`!mem.cache_hint` refers to operand {index}, which must be a pointer");
    }
    Ok(())
}

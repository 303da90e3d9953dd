//! The debug info of instructions: each location and variable must belong to the function.

use irlens_ir::{
    DebugRecordKind, Feature, Function, Global, InstData, InstId, Keyword, Metadata, ModuleContext, Opcode, Span,
};
use rustc_hash::FxHashMap;

use super::node_view::NodeView;
use super::records::{DbgRecord, verify_record_syntax};
use super::scopes::SubprogramCache;
use crate::validity::CheckResult;
use crate::validity::inst_context::InstContext;
use crate::validity::md_cache::summarize_node;
use crate::validity::md_queries::{get_node_kind, is_same_metadata};

pub struct DebugLocVerifier {
    subprogram: Option<u32>,
    subprograms: SubprogramCache,
    /// The `keyInstructions` field of each subprogram that contains a location with an `atomGroup`.
    has_key_instructions: FxHashMap<u32, bool>,
    /// The variable of each argument number, outside of inlined code.
    argument_variables: FxHashMap<i128, u32>,
    /// Consecutive instructions often share a location.
    last_location: Option<u32>,
    /// LLVM strips all debug info at the first error, so one warning per function is enough.
    has_warned: bool,
    /// The first debug record or call to a debug intrinsic; the rest must be of its kind.
    first_debug_inst: Option<InstId>,
    has_mixed_formats: bool,
}

impl DebugLocVerifier {
    pub fn new(function: &Function, module: &dyn ModuleContext) -> DebugLocVerifier {
        let attached = function
            .global
            .attachments
            .iter()
            .find(|attachment| attachment.name == "dbg")
            .and_then(|attachment| attachment.value.as_reference());
        let subprogram = attached.filter(|&number| module.get_metadata_kind(number) == Some("DISubprogram"));
        DebugLocVerifier {
            subprogram,
            subprograms: SubprogramCache::default(),
            has_key_instructions: FxHashMap::default(),
            argument_variables: FxHashMap::default(),
            last_location: None,
            has_warned: false,
            first_debug_inst: None,
            has_mixed_formats: false,
        }
    }

    pub fn verify_instruction(&mut self, context: &InstContext) -> CheckResult {
        if let InstData::Record(kind) = context.inst.data {
            verify_record_syntax(context, kind)?;
        }
        if context.inst.is_debug() && !self.has_mixed_formats {
            let first = &context.function[*self.first_debug_inst.get_or_insert(context.id)];
            self.has_mixed_formats = first.opcode != context.inst.opcode;
            ensure!(
                !self.has_mixed_formats,
                METADATA,
                context.opcode_span(),
                "debug records and calls to `llvm.dbg.*` cannot be mixed"
            );
        }
        let result = if self.has_warned { Ok(()) } else { self.verify_debug_info(context) };
        self.has_warned |= result.is_err();
        // Until the first warning, each location is known to be a `DILocation`.
        if self.has_warned && !context.module.version().accepts_feature(Feature::DI_ARBITRARY_LOCATION) {
            let attached =
                context.function.get_attachments(context.id).iter().filter(|attachment| attachment.name == "dbg");
            let recorded = DbgRecord::new(context).and_then(|record| record.get_location());
            for (location, span) in attached.map(|attachment| (&attachment.value, attachment.span)).chain(recorded) {
                if get_node_kind(location, context.module).is_some_and(|kind| kind != "DILocation") {
                    context.features.require_feature(Feature::DI_ARBITRARY_LOCATION, span)?;
                }
            }
        }
        result
    }

    fn verify_debug_info(&mut self, context: &InstContext) -> CheckResult {
        let attachments = context.function.get_attachments(context.id);
        let mut location = None;
        for attachment in attachments {
            match attachment.name.as_str() {
                "dbg" => location = Some((&attachment.value, attachment.span)),
                "llvm.loop" => self.verify_loop_locations(&attachment.value, attachment.span, context.module)?,
                "DIAssignID" => ensure!(
                    matches!(context.inst.opcode, Opcode::Alloca | Opcode::Store)
                        || context.inst.callee().is_some_and(|callee| callee.name.starts_with("llvm.")),
                    DEBUG_INFO,
                    attachment.span,
                    "`!DIAssignID` must be attached to an `alloca`, a `store` or an intrinsic call"
                ),
                _ => {}
            }
        }
        if let Some(record) = DbgRecord::new(context) {
            return self.verify_record(&record, location);
        }
        if let Some((location, span)) = location {
            return self.verify_instruction_location(location, span, context.module);
        }
        let is_inlinable = |callee: &Global| {
            callee.is_definition
                && callee.attachments.iter().any(|attachment| attachment.name == "dbg")
                && !matches!(callee.linkage, Keyword::Weak | Keyword::Linkonce)
                && context.inst.call().zip(callee.signature()).is_some_and(|(call, signature)| call.ty == signature.ty)
        };
        let may_be_inlined =
            self.subprogram.is_some() && context.inst.callee().is_some_and(|callee| is_inlinable(callee));
        ensure!(
            !may_be_inlined,
            DEBUG_INFO,
            context.opcode_span(),
            "an inlinable call in a function with debug info must have a `!dbg` location"
        );
        Ok(())
    }

    fn verify_instruction_location(
        &mut self,
        location: &Metadata,
        span: Span,
        module: &dyn ModuleContext,
    ) -> CheckResult {
        let number = location.as_reference();
        if number.is_some() && std::mem::replace(&mut self.last_location, number) == number {
            return Ok(());
        }
        let location = self.verify_location(location, span, module)?;
        if location.has_atom_group
            && let Some(owner) =
                location.local_scope.and_then(|local_scope| self.subprograms.find_subprogram(local_scope, module))
        {
            let is_enabled = self.has_key_instructions.entry(owner).or_insert_with(|| {
                NodeView::new(&Metadata::Reference(owner), module)
                    .is_none_or(|view| view.get_field("keyInstructions") == Some(Metadata::Word("true".into())))
            });
            ensure!(
                *is_enabled,
                DEBUG_INFO,
                span,
                "a location with an `atomGroup` requires `keyInstructions: true` in `!{owner}`"
            );
        }
        Ok(())
    }

    fn verify_location(
        &mut self,
        location: &Metadata,
        span: Span,
        module: &dyn ModuleContext,
    ) -> CheckResult<LocationFields> {
        let Some(view) = NodeView::new(location, module) else { return Ok(LocationFields::default()) };
        ensure!(view.kind == "DILocation", DEBUG_INFO, span, "invalid debug location: expected a `DILocation`");
        let [local_scope, inlined_at, atom_group] = view.get_fields(["scope", "inlinedAt", "atomGroup"]);
        if let Some(expected) = self.subprogram
            && let Some(outer_node) = inlined_at.as_ref().or(local_scope.as_ref()).and_then(Metadata::as_reference)
            && let Some(found) = self.subprograms.find_subprogram(outer_node, module)
        {
            ensure!(
                found == expected,
                DEBUG_INFO,
                span,
                "the debug location points at the subprogram `!{found}`, but the function's subprogram is `!{expected}`"
            );
        }
        Ok(LocationFields {
            local_scope: local_scope.and_then(|local_scope| local_scope.as_reference()),
            is_inlined: inlined_at.is_some(),
            has_atom_group: atom_group.is_some_and(|group| group != Metadata::Integer(0)),
        })
    }

    /// An `!llvm.loop` node contains the start and end locations of the loop.
    fn verify_loop_locations(&mut self, node: &Metadata, span: Span, module: &dyn ModuleContext) -> CheckResult {
        if self.subprogram.is_none() {
            return Ok(());
        }
        let locations = summarize_node(node, module, |node, module| {
            let is_location = |operand: &&Metadata| get_node_kind(operand, module) == Some("DILocation");
            Vec::from_iter(node.operands().skip(1).filter(is_location).take(2).cloned())
        });
        locations.iter().flatten().try_for_each(|location| self.verify_location(location, span, module).map(drop))
    }

    /// `attached` is the `!dbg` attachment of an intrinsic call. A debug record has its location as the last argument.
    fn verify_record(&mut self, record: &DbgRecord, attached: Option<(&Metadata, Span)>) -> CheckResult {
        let module = record.context.module;
        record.verify_arguments()?;
        let Some((variable, span)) = record.get_variable() else { return Ok(()) };
        let Some((location, location_span)) = attached.or(record.get_location()) else {
            fail!(DEBUG_INFO, record.context.opcode_span(), "a call to a debug intrinsic requires a `!dbg` attachment");
        };
        let location = self.verify_location(location, location_span, module)?;
        let Some(view) = NodeView::new(variable, module) else { return Ok(()) };
        let [variable_scope, argument] = view.get_fields(["scope", "arg"]);
        let variable_scope = variable_scope.and_then(|local_scope| local_scope.as_reference());
        if variable_scope != location.local_scope
            && let Some(variable_subprogram) =
                variable_scope.and_then(|local_scope| self.subprograms.find_subprogram(local_scope, module))
            && let Some(location_subprogram) =
                location.local_scope.and_then(|local_scope| self.subprograms.find_subprogram(local_scope, module))
        {
            ensure!(
                variable_subprogram == location_subprogram,
                DEBUG_INFO,
                span,
                "mismatched subprogram: the variable or label is in `!{variable_subprogram}`, \
                 but its location is in `!{location_subprogram}`"
            );
        }
        if self.subprogram.is_some()
            && !location.is_inlined
            && let Some(argument) = argument.and_then(|number| number.as_integer()).filter(|&number| number != 0)
            && let Some(number) = variable.as_reference()
            && let Some(previous) = self.argument_variables.insert(argument, number)
        {
            let is_same = is_same_metadata(variable, &Metadata::Reference(previous), module);
            ensure!(
                is_same,
                DEBUG_INFO,
                span,
                "conflicting debug info for argument {argument}: it already has the variable `!{previous}`"
            );
        }
        if record.kind == DebugRecordKind::Label { Ok(()) } else { record.verify_expression(variable) }
    }
}

/// The fields of a `DILocation` that are verified at its uses.
#[derive(Default)]
struct LocationFields {
    local_scope: Option<u32>,
    is_inlined: bool,
    has_atom_group: bool,
}

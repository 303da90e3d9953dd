//! The attributes that may be assumed.

use std::sync::Arc;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{
    ArgId, Attribute, AttributeValue, ConstantKind, Feature, Function, GlobalKind, InstData, InstId, Keyword,
    MemoryEffects, ModRef, Span, TextEdit, Value,
};
use irlens_rewrite::Rewriter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct AssumedAttribute {
    pub kind: AssumedAttributeKind,
    /// A parameter, or the callee of the calls that the attribute is added to.
    pub subject: Value,
}

/// The weakest assumption comes first, and wins a tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AssumedAttributeKind {
    Nounwind,
    Willreturn,
    Noalias,
    DeadOnUnwind,
    /// The callee touches only what its arguments point to, and memory that this module cannot name.
    ArgAndInaccessibleMemory,
    ReadOnlyMemory,
}

impl AssumedAttributeKind {
    pub fn as_str(self) -> &'static str {
        match self {
            AssumedAttributeKind::ArgAndInaccessibleMemory => "memory(argmem: readwrite, inaccessiblemem: readwrite)",
            AssumedAttributeKind::ReadOnlyMemory => "memory(read)",
            _ => self.keyword().as_str(),
        }
    }

    fn keyword(self) -> Keyword {
        match self {
            AssumedAttributeKind::Nounwind => Keyword::Nounwind,
            AssumedAttributeKind::Willreturn => Keyword::Willreturn,
            AssumedAttributeKind::Noalias => Keyword::Noalias,
            AssumedAttributeKind::DeadOnUnwind => Keyword::DeadOnUnwind,
            AssumedAttributeKind::ArgAndInaccessibleMemory | AssumedAttributeKind::ReadOnlyMemory => Keyword::Memory,
        }
    }

    fn to_attribute(self) -> Attribute {
        let no_effects = MemoryEffects::from_mod_ref(ModRef::empty());
        let value = match self {
            AssumedAttributeKind::ArgAndInaccessibleMemory => AttributeValue::Memory(MemoryEffects {
                argument: ModRef::all(),
                inaccessible: ModRef::all(),
                ..no_effects
            }),
            AssumedAttributeKind::ReadOnlyMemory => AttributeValue::Memory(MemoryEffects::from_mod_ref(ModRef::READ)),
            _ => AttributeValue::None,
        };
        Attribute { kind: self.keyword(), value, span: Span::default() }
    }
}

/// The attributes that an instruction's callee and the parameters that it accesses lack, unless obviously false.
pub fn collect_candidate_attributes(analyses: &FunctionAnalyses, inst: InstId) -> Vec<AssumedAttribute> {
    let function = analyses.function;
    let mut attributes = Vec::new();
    let callee = function.get_operand(inst, 0);
    let is_assembly =
        matches!(function.get_constant(callee).map(|callee| &callee.kind), Some(ConstantKind::InlineAsm(_)));
    if let Some(call) = analyses.get_call_site(inst).filter(|call| {
        call.intrinsic_name().is_none() && !call.has_function_attribute(Keyword::Noreturn) && !is_assembly
    }) {
        // A call that only reads and has no result would do nothing at all.
        let memory = if function[inst].name.text.is_empty() {
            AssumedAttributeKind::ArgAndInaccessibleMemory
        } else {
            AssumedAttributeKind::ReadOnlyMemory
        };
        let kinds = [AssumedAttributeKind::Nounwind, AssumedAttributeKind::Willreturn, memory]
            .into_iter()
            .filter(|kind| !call.has_function_attribute(kind.keyword()));
        attributes.extend(kinds.map(|kind| AssumedAttribute { kind, subject: callee }));
    }
    let pointers = function
        .get_pointer_operand(inst)
        .into_iter()
        .chain(function.get_call_arguments(inst))
        .filter(|operand| operand.ty.is_pointer());
    for parameter in pointers.filter_map(|pointer| analyses.get_underlying_value(pointer.value).as_arg()) {
        let existing = function.signature().attributes.get_param_attrs(parameter.as_u32() as usize);
        let kinds = [AssumedAttributeKind::Noalias, AssumedAttributeKind::DeadOnUnwind]
            .into_iter()
            .filter(|kind| !existing.has_attribute(kind.keyword()));
        attributes.extend(kinds.map(|kind| AssumedAttribute { kind, subject: Value::Arg(parameter) }));
    }
    let is_available = |kind: AssumedAttributeKind| {
        Feature::from_keyword(kind.keyword())
            .is_none_or(|feature| !function.has_typed_pointers && analyses.context.version().has_feature(feature))
    };
    attributes.retain(|attribute| is_available(attribute.kind));
    attributes
}

impl AssumedAttribute {
    /// The parameter that the attribute goes on. A parameter can also be a callee.
    fn parameter(self) -> Option<ArgId> {
        self.subject
            .as_arg()
            .filter(|_| matches!(self.kind, AssumedAttributeKind::Noalias | AssumedAttributeKind::DeadOnUnwind))
    }

    /// The calls that the attribute goes on.
    fn find_calls(self, function: &Function) -> Vec<InstId> {
        let lacks_attribute = |&inst: &InstId| {
            function[inst].call().is_some_and(|call| !call.attributes.function.has_attribute(self.kind.keyword()))
                && function.get_operand(inst, 0) == self.subject
        };
        if self.parameter().is_some() { Vec::new() } else { function.all_insts().filter(lacks_attribute).collect() }
    }

    /// Adds the attribute to the IR but not to the text, for planning.
    pub fn add_for_planning(self, function: &mut Function) {
        if let Some(parameter) = self.parameter()
            && let GlobalKind::Function(signature) = &mut Arc::make_mut(&mut function.global).kind
        {
            signature
                .attributes
                .get_param_attrs_mut(parameter.as_u32() as usize)
                .add_attribute(self.kind.to_attribute());
        }
        for inst in self.find_calls(function) {
            if let InstData::Call(call) = &mut function[inst].data {
                std::sync::Arc::make_mut(call).attributes.function.add_attribute(self.kind.to_attribute());
            }
        }
    }
}

/// Adds the attributes to the text.
pub fn add_attributes(rewriter: &mut Rewriter, attributes: &[AssumedAttribute]) {
    // Each is inserted directly after the arguments, and so before the existing ones.
    for attribute in attributes.iter().rev() {
        for inst in attribute.find_calls(rewriter) {
            let position = rewriter[inst].call().map(|call| Span::empty_at(call.arguments_span.end));
            let edit =
                position.map(|span| TextEdit { span, text: format!(" {}", attribute.kind.as_str()).into_bytes() });
            rewriter.edit_text(inst, edit.into_iter().collect());
        }
    }
    for parameter in rewriter.args.keys() {
        let kinds: Vec<_> = attributes
            .iter()
            .filter(|attribute| attribute.parameter() == Some(parameter))
            .map(|attribute| attribute.kind.as_str())
            .collect();
        match (kinds.join(" "), rewriter[parameter].name.span) {
            (text, _) if text.is_empty() => {}
            (text, name) if name.is_empty() => {
                rewriter.edit_header(Span::empty_at(rewriter[parameter].span.end), format!(" {text}"))
            }
            (text, name) => rewriter.edit_header(Span::empty_at(name.start), format!("{text} ")),
        }
    }
}

//! Completes intrinsic names, inferring the overload suffix from the call and adding a missing declaration.

use irlens_ir::{Intrinsic, ItemKind, Name, Symbol, Type};

use super::super::hover::describe_intrinsic;
use super::super::outline::find_code_span;
use super::{Completion, CompletionCollector, CompletionKind, MAX_COMPLETIONS_PER_KIND};
use irlens_db::TextEdit;

/// The maximum number of overload types that are inferred for an intrinsic.
const MAX_INFERRED_OVERLOAD_TYPES: usize = 3;

impl CompletionCollector<'_> {
    pub(super) fn add_intrinsics(&mut self, result: Option<&Type>) {
        let Some(prefix) = self.prefix.strip_prefix('@').filter(|prefix| prefix.starts_with("ll")) else { return };
        let version = self.item.scope().version().version;
        // The prefix may extend into the overload suffix.
        let base_intrinsic =
            Intrinsic::from_name_in(prefix, version).filter(|intrinsic| intrinsic.name().len() < prefix.len());
        let mut candidates: Vec<_> = Intrinsic::iter_with_prefix_in(prefix, version).chain(base_intrinsic).collect();
        // Target-independent intrinsics have the fewest name components, so they sort first.
        candidates.sort_by_key(|intrinsic| intrinsic.name().matches('.').count());
        let completions =
            candidates.into_iter().filter_map(|intrinsic| self.create_intrinsic_completion(intrinsic, result));
        let completions: Vec<_> = completions.take(MAX_COMPLETIONS_PER_KIND).collect();
        self.items.extend(completions);
    }

    fn create_intrinsic_completion(&self, intrinsic: Intrinsic, result: Option<&Type>) -> Option<Completion> {
        let overload_types =
            infer_overload_types(intrinsic, result, self.item.scope().data_layout().get_index_size_in_bits(0));
        if overload_types.is_none() && !intrinsic.is_overloaded() {
            return None;
        }
        let name = overload_types
            .as_ref()
            .map_or_else(|| intrinsic.name().to_owned(), |overload_types| intrinsic.get_mangled_name(overload_types));
        if self.item.scope().is_defined(&Symbol::Global(Name::from(&name))) {
            return None;
        }
        // LLVM infers an omitted overload suffix from the call.
        let declaration = overload_types.and_then(|overload_types| intrinsic.format_declaration(&overload_types));
        Some(Completion {
            documentation: Some(describe_intrinsic(intrinsic).join("\n\n")),
            declaration_edit: declaration
                .as_deref()
                .filter(|_| self.item.kind == ItemKind::Function)
                .map(|text| self.create_declaration_edit(text)),
            ..Completion::new(format!("@{name}"), CompletionKind::Function, declaration)
        })
    }

    /// Inserts `declaration` after the current function, or before it if its body is unterminated.
    fn create_declaration_edit(&self, declaration: &str) -> TextEdit {
        let line_end = if memchr::memmem::find(self.item.text, b"\r\n").is_some() { "\r\n" } else { "\n" };
        let code = find_code_span(self.item.text);
        if code.get_text(self.item.text).ends_with(b"}") {
            let end = self.item.to_file_range(code).end;
            return TextEdit { range: end..end, text: format!("{line_end}{line_end}{}", declaration.trim_end()) };
        }
        TextEdit {
            range: self.item.start..self.item.start,
            text: format!("{}{line_end}{line_end}", declaration.trim_end()),
        }
    }
}

/// Finds the first list of overload types for which `intrinsic` returns `result`. The candidates are the result type,
/// `ptr` and the index type.
fn infer_overload_types(intrinsic: Intrinsic, result: Option<&Type>, size_bits: u32) -> Option<Vec<Type>> {
    let from_result = match result {
        Some(Type::Struct(body)) => body.fields.first(),
        other => other.filter(|ty| **ty != Type::Void),
    };
    let candidates: Vec<Type> = from_result.cloned().into_iter().chain([Type::PTR, Type::Integer(size_bits)]).collect();
    let mut choices = vec![Vec::new()];
    for _ in 0..=MAX_INFERRED_OVERLOAD_TYPES {
        let is_match = |overload_types: &Vec<Type>| {
            let ty = intrinsic
                .get_function_type(overload_types)
                .filter(|ty| result.is_none_or(|result| *result == ty.result));
            ty.is_some_and(|ty| intrinsic.match_type(&ty).is_ok_and(|matched| matched == *overload_types))
        };
        if let Some(index) = choices.iter().position(is_match) {
            return Some(choices.swap_remove(index));
        }
        let extend_choice = |overload_types: &Vec<Type>| {
            candidates.iter().map(|next| [overload_types, std::slice::from_ref(next)].concat()).collect::<Vec<_>>()
        };
        choices = choices.iter().flat_map(extend_choice).collect();
    }
    None
}

//! Items with errors, and the functions that depend on them.
//!
//! The parser treats what it cannot parse as absent, so a transform would miss a `convergent` or use the wrong offsets.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use irlens_ir::{Finding, ItemKind, ModuleContext, Symbol, parse};
use irlens_syntax::Lexer;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::RewriteError;

/// The errors of a module that lie outside function bodies.
#[derive(Debug, Default)]
pub struct InvalidItems {
    symbols: FxHashSet<Symbol>,
    /// Some text is not an item, so it may be a misspelt data layout or attribute group.
    has_unrecognized_text: bool,
    /// For each symbol that was searched from, the invalid item that it depends on.
    cache: Mutex<FxHashMap<Symbol, Option<Symbol>>>,
}

impl InvalidItems {
    /// Records the errors among the `findings` of the item `text`.
    pub fn add_item<'a>(&mut self, text: &[u8], findings: impl IntoIterator<Item = &'a Finding>) {
        let mut errors = findings.into_iter().filter(|finding| finding.is_error()).peekable();
        let Some(item) =
            errors.peek().and_then(|_| irlens_syntax::split_items(text).find(|item| !item.range.is_empty()))
        else {
            return;
        };
        let first_token = Lexer::new(text).next_token().span.start as usize;
        // Unrecognized lines belong to the item before them.
        let item_end = match item.kind {
            ItemKind::Preamble => 0,
            ItemKind::Function => memchr::memmem::rfind(text, b"\n}").map_or(text.len(), |index| index + 2),
            _ => memchr::memchr(b'\n', &text[first_token..]).map_or(text.len(), |index| first_token + index),
        };
        for error in errors {
            let offset = error.span.start as usize;
            self.has_unrecognized_text |= offset >= item_end && *error.rule == parse::rules::SYNTAX;
            if offset < item.interface_len as usize {
                self.symbols.extend(item.symbol.clone());
            }
        }
    }

    /// Fails if the function `text` depends on an invalid item.
    pub fn check_dependencies(&self, text: &[u8], context: &dyn ModuleContext) -> Result<(), RewriteError> {
        if self.has_unrecognized_text {
            return Err(RewriteError::InvalidDependency(None));
        }
        if self.symbols.is_empty() {
            return Ok(());
        }
        let mut roots = [Symbol::DataLayout, Symbol::Triple].into_iter().chain(iter_symbols(text));
        let invalid = roots.find_map(|root| self.find_invalid_dependency(root, context));
        invalid.map_or(Ok(()), |symbol| Err(RewriteError::InvalidDependency(Some(symbol))))
    }

    fn find_invalid_dependency(&self, root: Symbol, context: &dyn ModuleContext) -> Option<Symbol> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut visited, mut worklist) = (FxHashSet::from_iter([root.clone()]), VecDeque::from([root.clone()]));
        while let Some(symbol) = worklist.pop_front() {
            let known =
                if self.symbols.contains(&symbol) { Some(Some(symbol.clone())) } else { cache.get(&symbol).cloned() };
            match known {
                Some(None) => continue,
                Some(invalid) => return cache.entry(root).insert_entry(invalid).get().clone(),
                None => {}
            }
            // Debug info links the whole module and decides no legality. Nor does an initializer's other globals.
            let is_debug_info =
                matches!(symbol, Symbol::Metadata(number) if context.get_metadata_kind(number) != Some(""));
            let text = context.get_interface(&symbol).filter(|_| !is_debug_info).unwrap_or_default();
            let dependencies = iter_symbols(text).filter(|symbol| !matches!(symbol, Symbol::Global(_)));
            worklist.extend(dependencies.filter(|symbol| visited.insert(symbol.clone())));
        }
        cache.extend(visited.into_iter().map(|symbol| (symbol, None)));
        None
    }
}

fn iter_symbols(text: &[u8]) -> impl Iterator<Item = Symbol> {
    Lexer::new(text).filter_map(|token| Symbol::from_token(token, text))
}

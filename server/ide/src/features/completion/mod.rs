//! Completion candidates for the cursor position, ordered by relevance.

mod context;
mod intrinsics;
mod signature;

use std::ops::Range;
use std::sync::Arc;

use irlens_check::demangle_name;
use irlens_ir::{BlockId, Feature, Function, ItemKind, Keyword, Symbol, Type, Value};
use irlens_syntax::KeywordCategory;

use self::context::ExpectedKind;
use super::language_reference;
use super::markdown::truncate_to_single_line;
use super::statement::PartialStatement;
use irlens_check::Body;
use irlens_db::{ItemView, Snapshot, TextEdit};
pub use signature::{SignatureHelp, compute_signature_help};

/// The client repeats the request as the prefix grows, so the lists can be truncated.
const MAX_COMPLETIONS_PER_KIND: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Value,
    Block,
    Function,
    Global,
    Type,
    Keyword,
}

#[derive(Clone, Debug)]
pub struct Completion {
    /// The text that replaces the word at the cursor.
    pub text: String,
    pub kind: CompletionKind,
    pub detail: Option<String>,
    /// Markdown.
    pub documentation: Option<String>,
    /// The edit that adds a required declaration.
    pub declaration_edit: Option<TextEdit>,
}

#[derive(Clone, Debug, Default)]
pub struct Completions {
    pub replace_range: Range<usize>,
    pub items: Vec<Completion>,
}

impl Completion {
    fn new(text: impl Into<String>, kind: CompletionKind, detail: Option<String>) -> Completion {
        Completion { text: text.into(), kind, detail, documentation: None, declaration_edit: None }
    }
}

struct CompletionCollector<'a> {
    item: &'a ItemView<'a>,
    function: Option<Arc<Body>>,
    /// The offset of the statement in the text of `function`.
    statement_start: u32,
    statement: &'a PartialStatement<'a>,
    /// The part of the word before the cursor.
    prefix: String,
    items: Vec<Completion>,
}

pub fn compute_completions(snapshot: &Snapshot, offset: usize) -> Option<Completions> {
    let item = snapshot.find_item_at(offset)?;
    let cursor = item.to_item_offset(offset);
    let statement = PartialStatement::from_cursor(item.text, cursor)?;
    let prefix = String::from_utf8_lossy(&item.text[statement.word_span.start as usize..cursor as usize]).into_owned();
    let (function, function_cursor) = item
        .get_function_for_completion(cursor)
        .map_or((None, cursor), |(body, function_cursor)| (Some(body), function_cursor));
    let function = function
        .filter(|function| function.body_span.start < function_cursor && function_cursor <= function.body_span.end);
    let in_body = function.as_ref().is_some_and(|function| {
        function_cursor < function.body_span.end || !function.get_source_text(function.body_span).ends_with(b"}")
    });
    let start = statement.tokens.first().map_or(statement.word_span, |first| first.span).start.min(function_cursor);
    let mut collector = CompletionCollector {
        item: &item,
        function,
        statement_start: start,
        statement: &statement,
        prefix,
        items: Vec::new(),
    };
    for expected in context::compute_expected_kinds(&statement, item.scope(), in_body) {
        collector.add_completions(expected);
    }
    Some(Completions { replace_range: item.to_file_range(statement.word_span), items: collector.items })
}

impl CompletionCollector<'_> {
    /// Whether the prefix is a case-insensitive subsequence of `candidate` with the same first character.
    fn matches_prefix(&self, candidate: &str) -> bool {
        self.matches_bytes(candidate.bytes())
    }

    fn matches_local(&self, name: &str) -> bool {
        self.matches_bytes(std::iter::once(b'%').chain(name.bytes()))
    }

    fn matches_bytes(&self, mut rest: impl Iterator<Item = u8>) -> bool {
        let mut prefix = self.prefix.bytes();
        prefix.next().is_none_or(|first| rest.next().is_some_and(|byte| byte.eq_ignore_ascii_case(&first)))
            && prefix.all(|prefix_byte| rest.any(|byte| byte.eq_ignore_ascii_case(&prefix_byte)))
    }

    fn add_completions(&mut self, expected: ExpectedKind) {
        match expected {
            ExpectedKind::Value(ty) => {
                self.add_local_values(ty.as_ref());
                if self.prefix.starts_with('@') && ty.as_ref().is_none_or(Type::is_pointer) {
                    self.add_globals(false);
                }
                if ty.as_ref().is_some_and(Type::is_float)
                    && self.item.scope().version().has_feature(Feature::FLOAT_LITERAL_SYNTAX)
                {
                    self.add_words(["+inf", "-inf", "+qnan"], CompletionKind::Keyword);
                }
                let literals = get_constant_keywords(ty.as_ref());
                self.add_keywords(|keyword| literals.contains(&keyword));
            }
            ExpectedKind::Callee(result) => {
                self.add_globals(true);
                self.add_intrinsics(result.as_ref());
                self.add_local_values(Some(&Type::PTR));
            }
            ExpectedKind::Block => self.add_blocks(|_, _| true),
            ExpectedKind::Predecessor => self.add_predecessors(),
            ExpectedKind::Type => {
                self.add_words(["i1", "i8", "i16", "i32", "i64", "i128"], CompletionKind::Type);
                if self.item.scope().version().has_feature(Feature::BYTE_TYPE) {
                    self.add_words(["b8", "b16", "b32", "b64"], CompletionKind::Type);
                }
                self.add_keywords(|keyword| keyword.category() == KeywordCategory::Type);
                self.add_symbols(ItemKind::Type, CompletionKind::Type);
            }
            ExpectedKind::KeywordCategory(category) => self.add_keywords(|keyword| keyword.category() == category),
            ExpectedKind::Keywords(keywords) => self.add_keywords(|keyword| keywords.contains(&keyword)),
            ExpectedKind::Attribute { is_parameter_attribute } => {
                self.add_keywords(|keyword| {
                    keyword.category() == KeywordCategory::Attribute
                        && language_reference::is_parameter_attribute(keyword) == is_parameter_attribute
                });
            }
            ExpectedKind::AttributeGroup => self.add_symbols(ItemKind::Attributes, CompletionKind::Keyword),
            ExpectedKind::Attachment => {
                self.add_words(language_reference::iter_attachment_names(), CompletionKind::Keyword)
            }
        }
    }

    fn add_words(&mut self, words: impl IntoIterator<Item = &'static str>, kind: CompletionKind) {
        let words: Vec<_> = words.into_iter().filter(|word| self.matches_prefix(word)).collect();
        let completion = |word| Completion {
            documentation: language_reference::get_attachment_docs(word),
            ..Completion::new(word, kind, None)
        };
        self.items.extend(words.into_iter().map(completion));
    }

    fn add_keywords(&mut self, is_candidate: impl Fn(Keyword) -> bool) {
        let version = self.item.scope().version();
        let is_available = |keyword| Feature::from_keyword(keyword).is_none_or(|feature| version.has_feature(feature));
        let is_offered = |&keyword: &Keyword| {
            self.matches_prefix(keyword.as_str()) && is_candidate(keyword) && is_available(keyword)
        };
        let keywords: Vec<_> = Keyword::ALL.iter().copied().filter(is_offered).collect();
        self.items.extend(keywords.into_iter().map(|keyword| Completion {
            documentation: language_reference::get_keyword_docs(keyword),
            ..Completion::new(keyword.as_str(), CompletionKind::Keyword, None)
        }));
    }

    fn add_symbols(&mut self, kind: ItemKind, completion_kind: CompletionKind) {
        let sigil = if kind == ItemKind::Type { '%' } else { '#' };
        if !self.prefix.starts_with(sigil) {
            return;
        }
        let symbols = self
            .item
            .module
            .iter_items_of_kind(|item_kind| item_kind == kind)
            .filter_map(|item| Some((item.symbol?.to_string(), item.text)));
        let completions =
            symbols.filter(|(name, _)| self.matches_prefix(name)).take(MAX_COMPLETIONS_PER_KIND).map(|(name, text)| {
                let body = text.splitn(2, |&byte| byte == b'=').last().unwrap_or_default();
                Completion::new(
                    name,
                    completion_kind,
                    Some(irlens_ir::format_excerpt(body.split(|&byte| byte == b'\n').next().unwrap_or_default())),
                )
            });
        self.items.extend(completions.collect::<Vec<_>>());
    }

    fn add_globals(&mut self, only_functions: bool) {
        if !self.matches_sigil('@') {
            return;
        }
        let is_candidate = |kind| {
            matches!(kind, ItemKind::Function | ItemKind::Declaration) || (kind == ItemKind::Global && !only_functions)
        };
        let names = self.item.module.iter_items_of_kind(is_candidate).filter_map(|item| match item.symbol? {
            Symbol::Global(name) => Some((format!("@{name}"), name)),
            _ => None,
        });
        let completions =
            names.filter(|(text, _)| self.matches_prefix(text)).take(MAX_COMPLETIONS_PER_KIND).map(|(text, name)| {
                let ty = self.item.scope().get_global(&name).map(|global| global.value_type.clone());
                let kind = if matches!(ty, Some(Type::Function(_))) {
                    CompletionKind::Function
                } else {
                    CompletionKind::Global
                };
                Completion::new(
                    text,
                    kind,
                    demangle_name(&name)
                        .or(ty.map(|ty| ty.to_string()))
                        .map(|detail| truncate_to_single_line(&detail, 120)),
                )
            });
        self.items.extend(completions.collect::<Vec<_>>());
    }

    fn matches_sigil(&self, sigil: char) -> bool {
        self.prefix.is_empty() || self.prefix.starts_with(sigil)
    }

    /// Ranks values by matching `expected_type`, then by dominating the cursor, then by distance from it.
    fn add_local_values(&mut self, expected_type: Option<&Type>) {
        let Some(function) = self.function.as_ref().filter(|_| self.matches_sigil('%')) else { return };
        let start = self.statement_start;
        let (analyses, current_block) = (function.get_analyses(self.item.scope()), function.find_block_at(start));
        let compute_rank = |value: Value| {
            let (is_available, position) = match value.as_inst().map(|inst| &function[inst]) {
                None => (true, 0),
                Some(inst) if Some(inst.block) == current_block => (inst.span.start < start, inst.span.start),
                Some(inst) => (
                    current_block
                        .is_some_and(|current_block| analyses.dominator_tree().dominates(inst.block, current_block)),
                    inst.span.start,
                ),
            };
            (expected_type.is_some_and(|ty| ty != function.get_type(value)), !is_available, start.abs_diff(position))
        };
        let values =
            function.locals().filter(|(value, name)| value.as_block().is_none() && self.matches_local(&name.text));
        let ranked = select_top_ranked(values.map(|(value, _)| (compute_rank(value), value)).collect());
        let completion = |(_, value)| {
            Completion::new(
                function.format_value(value),
                CompletionKind::Value,
                Some(truncate_to_single_line(&function.get_type(value).to_string(), 120)),
            )
        };
        self.items.extend(ranked.into_iter().map(completion));
    }

    fn add_blocks(&mut self, is_candidate: impl Fn(&Function, BlockId) -> bool) {
        let Some(function) = &self.function else { return };
        let blocks = function
            .layout
            .iter()
            .filter(|&&block| self.matches_local(&function[block].name.text) && is_candidate(function, block));
        let ranked = select_top_ranked(
            blocks.map(|&block| (function[block].span.start.abs_diff(self.statement_start), block)).collect(),
        );
        let completion =
            |(_, block)| Completion::new(function.format_value(Value::Block(block)), CompletionKind::Block, None);
        self.items.extend(ranked.into_iter().map(completion));
    }

    /// Adds the predecessors that the phi does not list yet, or all predecessors if it lists them all.
    fn add_predecessors(&mut self) {
        let Some(current_block) =
            self.function.as_ref().and_then(|function| function.find_block_at(self.statement_start))
        else {
            return;
        };
        let PartialStatement { tokens, text, .. } = self.statement;
        let listed: Vec<_> = tokens.iter().map(|token| super::name_references::get_token_name(*token, text)).collect();
        let is_predecessor =
            |function: &Function, block| function.iter_successors(block).any(|successor| successor == current_block);
        let initial_count = self.items.len();
        self.add_blocks(|function, block| {
            is_predecessor(function, block) && !listed.contains(&function[block].name.text)
        });
        if self.items.len() == initial_count {
            self.add_blocks(is_predecessor);
        }
    }
}

/// Returns the smallest `MAX_COMPLETIONS_PER_KIND` elements of `ranked`, sorted.
fn select_top_ranked<T: Ord>(mut ranked: Vec<T>) -> Vec<T> {
    if ranked.len() > MAX_COMPLETIONS_PER_KIND {
        ranked.select_nth_unstable(MAX_COMPLETIONS_PER_KIND);
        ranked.truncate(MAX_COMPLETIONS_PER_KIND);
    }
    ranked.sort_unstable();
    ranked
}

fn get_constant_keywords(ty: Option<&Type>) -> Vec<Keyword> {
    let type_specific: &[Keyword] = match ty {
        Some(Type::Integer(1)) => &[Keyword::True, Keyword::False],
        Some(Type::Integer(_) | Type::Byte(_) | Type::Float(_)) => &[],
        Some(Type::Pointer(..)) => &[Keyword::Null],
        Some(Type::Token) => &[Keyword::None],
        Some(Type::Vector(_)) => &[Keyword::Zeroinitializer, Keyword::Splat],
        _ => &[Keyword::Zeroinitializer],
    };
    [type_specific, &[Keyword::Poison, Keyword::Undef]].concat()
}

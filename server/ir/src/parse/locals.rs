//! The symbol table of a function: numbering, duplicate names, and the resolution of uses.

use std::collections::hash_map::Entry;

use irlens_syntax::{Feature, Name, Span, Token, TokenKind, is_numbered};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::ToSmolStr;

use super::parser::{ParseResult, Parser};
use super::rules;
use crate::{Arg, ArgId, Finding, Function, InstId, LocalName, Opcode, Operand, TextEdit, Type, Value};

/// Limits the definitions of a duplicate name that are compared with the type of a use.
const MAX_CANDIDATE_DEFINITIONS: usize = 64;

struct DuplicateDefinition {
    value: Value,
    /// The next numbered definition has the same number, so this one was probably inserted before it.
    is_inserted: bool,
}

#[derive(Default)]
pub(super) struct LocalSymbolTable {
    definitions: FxHashMap<Name, (Value, Span)>,
    /// Indexed by number while the numbers are consecutive from 0. After a gap, they move to `definitions`.
    numbered_definitions: Vec<(Value, Span)>,
    is_out_of_sequence: bool,
    /// All definitions of each duplicate name, as occurs after a line is inserted or pasted.
    duplicates: FxHashMap<Name, Vec<DuplicateDefinition>>,
    next_number: u64,
    /// The names at the start of lines that failed to parse. Their uses are not reported as undefined.
    pub maybe_defined: FxHashSet<Name>,
    /// Names with several definitions, whose uses are not reported.
    ambiguous: FxHashSet<Name>,
    /// The finding indices of conflicting definitions. Each may be the misspelled definition of an undefined name.
    conflict_findings: Vec<usize>,
    /// An error has made `next_number` unreliable, until an explicit number resets it.
    is_numbering_unknown: bool,
    /// The arguments failed to parse and no explicit number has followed, so an implicit number is only a guess.
    has_unknown_arguments: bool,
    /// The number and value of the last unnamed definition, if no explicit number has followed it.
    last_unnamed: Option<(u64, Value)>,
}

impl LocalSymbolTable {
    pub fn with_capacity(capacity: usize) -> LocalSymbolTable {
        LocalSymbolTable { numbered_definitions: Vec::with_capacity(capacity), ..LocalSymbolTable::default() }
    }

    pub fn define_arguments(&mut self, parser: &mut Parser, mut args: Vec<Arg>) -> Vec<Arg> {
        for (index, arg) in args.iter_mut().enumerate() {
            self.define_local(parser, &mut arg.name, Value::Arg(ArgId::from_u32(index as u32)), arg.span);
        }
        args
    }

    /// Replaces [`LocalSymbolTable::define_arguments`] for a list that failed to parse and contains `names`.
    pub fn define_unknown_arguments(&mut self, names: impl Iterator<Item = Name>) {
        (self.has_unknown_arguments, self.is_numbering_unknown, self.is_out_of_sequence) = (true, true, true);
        for name in names {
            self.next_number = name.parse::<u32>().map_or(self.next_number, |number| u64::from(number) + 1);
            self.maybe_defined.insert(name);
        }
    }

    /// Defines `name`, and assigns it the next number if it is empty. `span` covers the whole definition.
    pub fn define_local(&mut self, parser: &mut Parser, name: &mut LocalName, value: Value, span: Span) {
        let expected_number = self.next_number;
        let number = match name.text.as_str() {
            "" => {
                name.text = expected_number.to_smolstr();
                Some(expected_number)
            }
            digits if is_numbered(digits) => Some(digits.parse().unwrap_or(u64::MAX)),
            _ => None,
        };
        if self.has_unknown_arguments && number.is_some() {
            if name.span.is_empty() {
                self.next_number += 1;
                return;
            }
            self.has_unknown_arguments = false;
        }
        let span = if name.span.is_empty() { span } else { name.span };
        let last_unnamed = self.last_unnamed;
        if number.is_some() {
            self.last_unnamed = name.span.is_empty().then_some((expected_number, value));
        }
        if number == Some(expected_number) && !self.is_out_of_sequence {
            self.numbered_definitions.push((value, span));
            self.next_number += 1;
            self.is_numbering_unknown &= name.span.is_empty();
            return;
        }
        if number.is_some() {
            self.is_out_of_sequence = true;
            self.definitions.extend(
                self.numbered_definitions
                    .drain(..)
                    .enumerate()
                    .map(|(number, definition)| (number.to_smolstr(), definition)),
            );
        } else if self.definitions.is_empty() {
            self.definitions.reserve(self.numbered_definitions.capacity());
        }
        let previous = match self.definitions.entry(name.text.clone()) {
            Entry::Occupied(mut entry) => {
                let previous = if number.is_some() { entry.insert((value, span)) } else { *entry.get() };
                let first = || vec![DuplicateDefinition { value: previous.0, is_inserted: false }];
                let definitions = self.duplicates.entry(name.text.clone()).or_insert_with(first);
                if let Some(last) = definitions.last_mut() {
                    last.is_inserted = number.is_some() && number == expected_number.checked_sub(1);
                }
                definitions.push(DuplicateDefinition { value, is_inserted: false });
                Some(previous.1)
            }
            Entry::Vacant(entry) => {
                entry.insert((value, span));
                None
            }
        };
        // Numbering continues from an incorrect number, to avoid cascading errors.
        self.next_number = number.map_or(expected_number, |number| number.saturating_add(1));
        let (is_written, name) = (!name.span.is_empty(), &name.text);
        let is_cascading_error = number.is_some()
            && (self.is_numbering_unknown || number >= Some(expected_number) && !self.ambiguous.is_empty());
        self.is_numbering_unknown &= number.is_none() || !is_written;
        if previous.is_some() || number.is_some_and(|number| number < expected_number) {
            self.ambiguous.insert(name.clone());
        }
        let (rule, message) = match number {
            _ if is_cascading_error => return,
            Some(number) if number > u32::MAX.into() => {
                (&rules::NUMBERING, "this number does not fit in 32 bits".into())
            }
            Some(number) if number < expected_number => {
                let cause = last_unnamed
                    .map(|(number, value)| format!(", since {} takes `%{number}`", describe_unnamed(value)));
                let cause = cause.unwrap_or_default();
                (
                    &rules::NUMBERING,
                    format!("`%{name}` is out of order: the next free number is {expected_number}{cause}"),
                )
            }
            _ if previous.is_some() => (&rules::DUPLICATE_NAME, format!("`%{name}` is defined twice")),
            Some(number) if number > expected_number => return parser.check_feature(Feature::NUMBER_GAPS, span),
            _ => return,
        };
        if is_written {
            self.conflict_findings.push(parser.findings.len());
        }
        let finding = Finding::new(rule, span, message);
        parser.findings.push(
            previous
                .into_iter()
                .fold(finding, |finding, previous_span| finding.with_related(previous_span, "first defined here")),
        );
    }

    /// `name` must not be a number.
    pub fn is_defined(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    pub fn invalidate_numbering(&mut self) {
        self.is_numbering_unknown = true;
        self.conflict_findings.clear();
    }

    /// Resolves each local operand to its value, after the whole body is parsed.
    pub fn resolve_operands(&mut self, parser: &mut Parser, function: &mut Function) {
        if !self.duplicates.is_empty() {
            self.resolve_duplicate_names(parser, function);
        }
        for index in 0..function.operand_pool.len() {
            parser.poll_cancellation(index);
            if function.operand_pool[index].value == Value::Missing {
                let value = self.resolve_operand(parser, function, &function.operand_pool[index]);
                let operand = &mut function.operand_pool[index];
                operand.value = value;
                function.has_errors |= value == Value::Missing;
                function.is_incomplete |= value == Value::Missing && operand.ty == Type::Label;
            }
        }
    }

    /// Resolves a use of a duplicate name to the nearest preceding definition of its type. A use that precedes all
    /// definitions prefers one that was not inserted.
    fn resolve_duplicate_names(&self, parser: &mut Parser, function: &mut Function) {
        for inst in function.insts.keys() {
            // In reverse order, since a phi's use is at the end of its incoming block, which is the next operand.
            for index in (0..function.get_all_operands(inst).len()).rev() {
                let operand = &function.get_all_operands(inst)[index];
                if operand.value != Value::Missing {
                    continue;
                }
                let name = parser.get_name(Token { kind: TokenKind::Local, span: operand.span });
                let Some(definitions) = self.duplicates.get(&*name) else { continue };
                let incoming = (function[inst].opcode == Opcode::Phi && index % 2 == 0).then(|| {
                    let written = function.get_all_operands(inst).get(index + 1)?;
                    let name = parser.get_name(Token { kind: TokenKind::Local, span: written.span });
                    written.value.as_block().or_else(|| self.get_definition(&name)?.0.as_block())
                });
                let use_offset = incoming.flatten().map_or(operand.span.start, |block| function[block].span.end);
                let is_preceding = |definition: &DuplicateDefinition| match definition.value {
                    Value::Inst(defined) => function[defined].span.end <= use_offset,
                    Value::Block(block) => function[block].span.start <= use_offset,
                    _ => true,
                };
                let (preceding, following) = definitions.split_at(definitions.partition_point(is_preceding));
                let original =
                    following.iter().take(MAX_CANDIDATE_DEFINITIONS).filter(|definition| !definition.is_inserted);
                let mut nearest = preceding
                    .iter()
                    .rev()
                    .take(MAX_CANDIDATE_DEFINITIONS)
                    .chain(original)
                    .chain(following.iter().take(MAX_CANDIDATE_DEFINITIONS));
                if let Some(found) = nearest.find(|definition| *function.get_type(definition.value) == operand.ty) {
                    function.get_all_operands_mut(inst)[index].value = found.value;
                }
            }
        }
    }

    fn get_definition(&self, name: &str) -> Option<&(Value, Span)> {
        if !self.is_out_of_sequence && name.starts_with(|first: char| first.is_ascii_digit()) {
            return self.numbered_definitions.get(name.parse::<usize>().ok()?);
        }
        self.definitions.get(name)
    }

    pub fn resolve_operand(&mut self, parser: &mut Parser, function: &Function, operand: &Operand) -> Value {
        let name = parser.get_name(Token { kind: TokenKind::Local, span: operand.span });

        let Some(&(value, definition_span)) = self.get_definition(&name) else {
            // A line that failed to parse may have defined a number.
            if !self.ambiguous.contains(&*name)
                && !self.maybe_defined.contains(&*name)
                && (self.maybe_defined.is_empty() || !is_numbered(&name))
            {
                let prefix = if operand.ty == Type::Label { "the block " } else { "" };
                let message = format!("{prefix}`%{name}` is not defined");
                let may_define_operand = |conflict_index: &mut usize| {
                    let finding = &parser.findings[*conflict_index];
                    let has_type = |inst: InstId| !function[inst].ty.conflicts_with(&operand.ty);
                    function.find_inst_at(finding.span.start).is_none_or(has_type)
                        || finding
                            .related
                            .first()
                            .and_then(|first| function.find_inst_at(first.span.start))
                            .is_some_and(has_type)
                };
                match self
                    .conflict_findings
                    .pop_if(|conflict_index| prefix.is_empty() && may_define_operand(conflict_index))
                {
                    Some(conflict_index) => {
                        let finding = parser.findings[conflict_index].clone().with_related(operand.span, message);
                        let first = finding.related[0].span;
                        let span =
                            if finding.span < operand.span || first == operand.span { finding.span } else { first };
                        let edit = TextEdit { span, text: parser.get_source_text(operand.span).to_vec() };
                        let can_define_operand = |inst: InstId| {
                            function[inst].ty == operand.ty && !function[inst].span.contains_span(operand.span)
                        };
                        let is_value = function.find_inst_at(span.start).is_some_and(can_define_operand);
                        parser.findings[conflict_index] = if is_value {
                            finding.with_fix(format!("Rename the definition to %{name}"), vec![edit])
                        } else {
                            finding
                        };
                        self.ambiguous.insert(Name::from(name));
                    }
                    None => parser.report_once(Finding::new(&rules::UNDEFINED_NAME, operand.span, message)),
                }
            }
            return Value::Missing;
        };
        let (actual, written) = (function.get_type(value), &operand.ty);
        if actual == written {
            return value;
        }
        let message = match (actual, written) {
            _ if !actual.conflicts_with(written) || self.ambiguous.contains(&*name) => None,
            (Type::Label, _) => Some(format!("`%{name}` is a block, but is used as `{written}`")),
            (_, Type::Label) => Some(format!("`%{name}` is a value of type `{actual}`, not a block")),
            _ => Some(format!("`%{name}` has the type `{actual}`, but is used as `{written}`")),
        };
        if let Some(message) = message {
            parser.report_once(
                Finding::new(&rules::TYPE_MISMATCH, operand.span, message)
                    .with_related(definition_span, "defined here"),
            );
        }
        if *actual == Type::Label || *written == Type::Label { Value::Missing } else { value }
    }
}

fn describe_unnamed(value: Value) -> &'static str {
    match value {
        Value::Block(block) if block.as_u32() == 0 => "the unnamed entry block",
        Value::Block(_) => "an instruction after a terminator starts an unnamed block, which",
        Value::Arg(_) => "an unnamed argument",
        _ => "the unnamed result of an instruction",
    }
}

impl Parser<'_> {
    /// Consumes the current `%name` or label.
    pub fn parse_local_definition(&mut self) -> LocalName {
        let token = self.consume_token();
        LocalName { text: self.get_defined_name(token), span: token.span }
    }

    /// Parses `%name` as an operand, which [`LocalSymbolTable::resolve_operands`] resolves later.
    pub fn parse_local_operand(&mut self, ty: Type, type_span: Span) -> ParseResult<Operand> {
        let previous_span = self.previous;
        let token = self.expect_token(TokenKind::Local)?;
        if self.is_at(TokenKind::Equals) {
            // That name starts the next instruction.
            (self.previous, self.token) = (previous_span, token);
            return Err(self.report_expected("a value"));
        }
        Ok(Operand { value: Value::Missing, ty, span: token.span, type_span })
    }
}

//! Renames locals in bulk: names unnamed values, and renumbers values.

use irlens_ir::parse::find_block_addresses;
use irlens_ir::parse::rules::NUMBERING;
use irlens_ir::{Function, ItemKind, Name, Opcode, Operand, Span, Symbol, Value, is_numbered};
use irlens_rewrite::detect_line_ending;
use irlens_syntax::TokenKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::name_references::{NameRef, NameRefs, NameTarget};
use super::predecessor_comments;
use irlens_db::{ItemView, Snapshot, TextEdit};

/// Applies `renames` to the locals of `item`, and renumbers the remaining unnamed values to close the gaps.
pub(super) fn rename_locals(
    item: &ItemView,
    name_refs: &NameRefs,
    mut renames: FxHashMap<Name, Name>,
) -> Vec<TextEdit> {
    let Some(Symbol::Global(owner)) = &item.symbol else { return Vec::new() };
    let mut edits = Vec::new();
    if let Some(function) = name_refs.function() {
        let numbers: Vec<_> = function.locals().map(|(_, name)| &name.text).filter(|name| is_numbered(name)).collect();
        let are_distinct = numbers.iter().collect::<FxHashSet<_>>().len() == numbers.len();
        if renames.keys().any(|old| is_numbered(old)) && are_distinct && can_renumber(function) {
            let remaining: Vec<_> = numbers.into_iter().filter(|number| !renames.contains_key(*number)).collect();
            let renumbered =
                remaining.into_iter().zip(0_u32..).map(|(old, number)| (old.clone(), Name::from(number.to_string())));
            renames.extend(renumbered.filter(|(old, new)| old != new));
        }
        edits.extend(insert_implicit_names(function, &renames).map(|edit| item.to_file_edit(&edit)));
        edits.extend(predecessor_comments::rename_blocks_in_comments(item, function, &renames));
    }
    let compute_reference_edits = |item: &ItemView, name_refs: &NameRefs| -> Vec<TextEdit> {
        let rename_reference = |NameRef { target, token }| {
            let NameTarget::Local { function, name } = target else { return None };
            let name = renames.get(&name).filter(|_| function == *owner)?;
            let text = if token.kind == TokenKind::Label { format!("{name}:") } else { format!("%{name}") };
            Some(item.create_token_replacement(token.span, &text))
        };
        name_refs.iter().filter_map(rename_reference).collect()
    };
    edits.extend(compute_reference_edits(item, name_refs));
    let (start, address_taken) = (item.start, item.scope().get_address_taken_blocks(owner));
    if address_taken.iter().any(|block| renames.contains_key(block)) {
        edits.extend(item.module.par_flat_map(|other| {
            let has_block_address =
                other.start != start && find_block_addresses(other.text).any(|(function, _)| function == *owner);
            if has_block_address { compute_reference_edits(other, &NameRefs::from_item(other)) } else { Vec::new() }
        }));
    }
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    edits
}

/// Inserts the new name of each definition that had an implicit number.
fn insert_implicit_names<'a>(
    function: &'a Function,
    renames: &'a FxHashMap<Name, Name>,
) -> impl Iterator<Item = irlens_ir::TextEdit> + 'a {
    function.locals().filter(|(_, old)| old.span.is_empty()).filter_map(|(value, old)| {
        let name = renames.get(&old.text).filter(|name| !is_numbered(name))?;
        let (offset, text) = match value {
            Value::Arg(_) => (old.span.start, format!(" %{name}").into_bytes()),
            Value::Inst(_) => (old.span.start, format!("%{name} = ").into_bytes()),
            _ => {
                let before = &function.text[..old.span.start as usize];
                let indent = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
                match before[..before.len() - indent].last() {
                    Some(b'\n' | b'\r') => (
                        old.span.start - indent as u32,
                        [name.as_bytes(), b":", detect_line_ending(&function.text)].concat(),
                    ),
                    _ => (old.span.start, format!("{name}: ").into_bytes()),
                }
            }
        };
        Some(irlens_ir::TextEdit { span: Span::empty_at(offset), text })
    })
}

/// Names each unnamed value after its kind or opcode: `%arg`, `%bb`, `%load`, `%load1`.
pub(super) fn name_numbered_values(item: &ItemView, function: &Function) -> Vec<TextEdit> {
    let mut used_names: FxHashSet<Name> = function.locals().map(|(_, name)| name.text.clone()).collect();
    let mut counters = FxHashMap::<&str, u32>::default();
    let named = function.locals().filter(|(_, old)| is_numbered(&old.text)).map(|(value, old)| {
        let stem = match value {
            Value::Arg(_) => "arg",
            Value::Block(block) if function.entry() == Some(block) => "entry",
            Value::Inst(inst) => match function[inst].opcode {
                Opcode::GetElementPtr => "address",
                Opcode::Alloca => "slot",
                Opcode::ICmp | Opcode::FCmp => "cmp",
                opcode => opcode.as_str(),
            },
            _ => "bb",
        };
        let counter = counters.entry(stem).or_default();
        loop {
            let name = Name::from(if *counter == 0 { stem.to_owned() } else { format!("{stem}{counter}") });
            *counter += 1;
            if used_names.insert(name.clone()) {
                return (old.text.clone(), name);
            }
        }
    });
    let renames = named.collect();
    rename_locals(item, &NameRefs::from_item(item), renames)
}

/// Renumbering is unsafe if the function uses an undefined number, which could then resolve to a value.
pub(super) fn can_renumber(function: &Function) -> bool {
    let is_undefined_number = |operand: &Operand| {
        operand.value == Value::Missing && function.get_source_text(operand.span).get(1).is_some_and(u8::is_ascii_digit)
    };
    !(function.is_incomplete || function.has_errors && function.operand_pool.iter().any(is_undefined_number))
}

pub(super) fn renumber_values(item: &ItemView, function: &Function) -> Vec<TextEdit> {
    irlens_transforms::renumber_values(function, item.scope()).iter().map(|edit| item.to_file_edit(edit)).collect()
}

/// Renumbers without user confirmation, so only if LLVM rejects the numbering and each use has an unambiguous
/// definition. Consecutive duplicates, which inserting a line produces, are allowed; other duplicates are not.
fn renumber_if_unambiguous(item: &ItemView) -> Vec<TextEdit> {
    let is_misnumbered = || item.diagnostics().iter().any(|diagnostic| *diagnostic.finding.rule == NUMBERING);
    let Some(function) = (item.kind == ItemKind::Function && is_misnumbered()).then(|| item.function()).flatten()
    else {
        return Vec::new();
    };
    let mut numbers: Vec<_> = function.locals().map(|(_, name)| &name.text).filter(|name| is_numbered(name)).collect();
    numbers.dedup();
    let is_unambiguous = numbers.iter().collect::<FxHashSet<_>>().len() == numbers.len() && can_renumber(&function);
    if is_unambiguous { renumber_values(item, &function) } else { Vec::new() }
}

/// Renumbers the function that contains `offset`, for on-type formatting.
pub fn renumber_function_at(snapshot: &Snapshot, offset: usize) -> Vec<TextEdit> {
    snapshot.find_item_at(offset).map(|item| renumber_if_unambiguous(&item)).unwrap_or_default()
}

/// Renumbers every misnumbered function, for formatting on save.
pub fn renumber_all_functions(snapshot: &Snapshot) -> Vec<TextEdit> {
    let misnumbered =
        snapshot.compute_diagnostics().into_iter().filter(|diagnostic| *diagnostic.finding.rule == NUMBERING);
    let mut items: Vec<_> =
        misnumbered.filter_map(|diagnostic| snapshot.find_item_at(diagnostic.range().start)).collect();
    items.dedup_by_key(|item| item.start);
    items.iter().flat_map(renumber_if_unambiguous).collect()
}

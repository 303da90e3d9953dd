//! Renames a local, global, type or comdat, or renumbers a metadata node or attribute group.

use std::ops::Range;

use irlens_ir::{Function, ItemKind, Name, Span, Symbol, Value, is_numbered};
use irlens_syntax::{Lexer, TokenKind, canonicalize_name, escape_name, unescape_name};

use super::super::name_references::{NameRef, NameRefs, NameTarget, search_references, strip_label_colon};
use super::{linker_names, local_names};
use irlens_db::{ItemView, ModuleView, Snapshot, TextEdit};

/// LLVM truncates longer local names, which can make them collide.
const MAX_LOCAL_NAME_BYTES: usize = 1024;

fn is_reserved(name: &str) -> bool {
    name.trim_start_matches('"').starts_with("llvm.")
}

fn find_rename_target(snapshot: &Snapshot, offset: usize) -> Result<(ItemView<'_>, NameRef), String> {
    let found = snapshot
        .find_item_at(offset)
        .and_then(|item| Some((NameRefs::from_item(&item).find_at(item.to_item_offset(offset))?, item)));
    let (name_ref, item) = found
        .filter(|(name_ref, _)| !matches!(name_ref.token.kind, TokenKind::Keyword(_)))
        .ok_or("there is no name at this position")?;
    match &name_ref.target {
        NameTarget::Symbol(symbol @ (Symbol::Global(name) | Symbol::NamedMetadata(name))) if is_reserved(name) => {
            Err(format!("`{symbol}` cannot be renamed, because LLVM identifies it by its name"))
        }
        NameTarget::Symbol(Symbol::Global(name))
            if (name.is_empty() || is_numbered(name)) && item.scope().is_defined(&Symbol::Global(Name::default())) =>
        {
            Err("`@\"\"` has an implicit number; replace it with that number first".to_owned())
        }
        _ => Ok((item, name_ref)),
    }
}

/// Returns the editable range of the name at `offset`, which excludes the sigil.
pub fn prepare_rename(snapshot: &Snapshot, offset: usize) -> Result<Range<usize>, String> {
    let (item, NameRef { token, .. }) = find_rename_target(snapshot, offset)?;
    let range = item.to_file_range(strip_label_colon(token.span, item.text));
    Ok(range.start + usize::from(token.kind != TokenKind::Label)..range.end)
}

/// The sigil and the quotes are optional in `new_name`.
pub fn compute_rename_edits(snapshot: &Snapshot, offset: usize, new_name: &str) -> Result<Vec<TextEdit>, String> {
    let (item, NameRef { target, token }) = find_rename_target(snapshot, offset)?;
    let sigil = match &target {
        NameTarget::Local { .. } => '%',
        NameTarget::Symbol(symbol) => symbol.to_string().chars().next().unwrap_or_default(),
    };
    let new_name = new_name.trim();
    let new_name = new_name.strip_prefix(sigil).unwrap_or(new_name);
    let mut edits = match &target {
        NameTarget::Local { function, name } => {
            let position = item.to_file_range(token.span).start;
            let item = item
                .module
                .find_definition(&Symbol::Global(function.clone()))
                .ok_or("the function that contains the block is not defined")?;
            rename_local(&item, name, position, parse_new_name(new_name)?)?
        }
        NameTarget::Symbol(old) => rename_symbol(&item, old, create_renamed_symbol(old, new_name)?)?,
    };
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    Ok(edits)
}

fn parse_new_name(new_name: &str) -> Result<Name, String> {
    let is_quoted =
        new_name.len() > 1 && new_name.match_indices('"').map(|(index, _)| index).eq([0, new_name.len() - 1]);
    let name = if is_quoted { canonicalize_name(new_name.as_bytes()) } else { escape_name(new_name.as_bytes()) };
    if name.is_empty() || name.contains("\\00") {
        return Err("a name must not be empty or contain a NUL character".to_owned());
    }
    if is_numbered(new_name) {
        return Err(format!(
            "numbers are assigned in definition order; write `\"{new_name}\"` for a name made of digits"
        ));
    }
    Ok(name.into())
}

fn create_renamed_symbol(old: &Symbol, new_name: &str) -> Result<Symbol, String> {
    let number = || new_name.parse::<u32>().map_err(|_| format!("`{old}` can only be renamed to another number"));
    Ok(match old {
        Symbol::Global(_) | Symbol::NamedMetadata(_) if is_reserved(&parse_new_name(new_name)?) => {
            return Err("names that start with `llvm.` are reserved for LLVM".to_owned());
        }
        Symbol::Global(_) => Symbol::Global(parse_new_name(new_name)?),
        Symbol::Type(_) => Symbol::Type(parse_new_name(new_name)?),
        Symbol::Comdat(_) => Symbol::Comdat(parse_new_name(new_name)?),
        Symbol::NamedMetadata(_) => match parse_new_name(new_name)? {
            name if name.starts_with('"') => {
                return Err("a metadata name may contain only letters, digits, `-`, `$`, `.` and `_`".to_owned());
            }
            name => Symbol::NamedMetadata(name),
        },
        Symbol::Attributes(_) => Symbol::Attributes(number()?),
        Symbol::Metadata(_) => Symbol::Metadata(number()?),
        Symbol::Summary(_) => Symbol::Summary(number()?),
        Symbol::DataLayout | Symbol::Triple => return Err("there is no name at this position".to_owned()),
    })
}

fn rename_symbol(item: &ItemView, old: &Symbol, new: Symbol) -> Result<Vec<TextEdit>, String> {
    if *old == new {
        return Ok(Vec::new());
    }
    // An undefined attribute group is valid and empty, so its references must not resolve to the renamed group.
    let is_referenced =
        || !search_references(&item.module, &NameTarget::Symbol(new.clone()), |_, tokens| tokens).is_empty();
    if item.scope().is_defined(&new) || matches!(new, Symbol::Attributes(_)) && is_referenced() {
        return Err(format!("`{new}` is already in use"));
    }
    let mut edits = match get_comdat_key_pair(&item.module, old, &new) {
        Some((old, new)) => rename_comdat_with_key(item, old, new)?,
        None => rename_single_symbol(item, old, &new)?,
    };
    match (old, &new) {
        (Symbol::Global(old), _) if is_numbered(old) => edits.extend(renumber_later_globals(&item.module, old)),
        (Symbol::Global(old), Symbol::Global(new)) => edits.extend(rename_in_summaries(&item.module, old, new)),
        (Symbol::Comdat(_), _) if let Some((old, new)) = get_comdat_key_pair(&item.module, old, &new) => {
            edits.extend(rename_in_summaries(&item.module, old, new));
        }
        _ => {}
    }
    Ok(edits)
}

fn rename_single_symbol(item: &ItemView, old: &Symbol, new: &Symbol) -> Result<Vec<TextEdit>, String> {
    if let (Symbol::Global(old), Symbol::Global(new)) = (old, new) {
        require_no_string_reference(&item.module, old, new)?;
    }
    let mut edits = search_references(&item.module, &NameTarget::Symbol(old.clone()), |item, tokens| {
        let text =
            |kind| if matches!(kind, TokenKind::Keyword(_)) { format!("comdat({new})") } else { new.to_string() };
        tokens.into_iter().map(|token| item.create_token_replacement(token.span, &text(token.kind))).collect()
    });
    // A bare `comdat` refers to the comdat with the global's name, and that comdat is not renamed.
    if let (Symbol::Global(name), Some(definition)) = (old, item.module.find_definition(old)) {
        let bare_comdat = NameRefs::from_item(&definition)
            .iter()
            .find(|name_ref| matches!(name_ref.token.kind, TokenKind::Keyword(_)));
        edits.extend(bare_comdat.map(|name_ref| TextEdit {
            range: definition.to_file_range(name_ref.token.span),
            text: format!("comdat(${name})"),
        }));
    }
    Ok(edits)
}

/// Returns the old and the new name if `old` is a comdat or its key global, which must be renamed together.
fn get_comdat_key_pair<'a>(module: &ModuleView, old: &'a Symbol, new: &'a Symbol) -> Option<(&'a Name, &'a Name)> {
    let ((Symbol::Global(old), Symbol::Global(new)) | (Symbol::Comdat(old), Symbol::Comdat(new))) = (old, new) else {
        return None;
    };
    let is_pair = [Symbol::Global, Symbol::Comdat].iter().all(|symbol| module.scope().is_defined(&symbol(old.clone())));
    (is_pair && linker_names::has_comdat_keys(module)).then_some((old, new))
}

fn rename_comdat_with_key(item: &ItemView, old: &Name, new: &Name) -> Result<Vec<TextEdit>, String> {
    if is_reserved(old) || is_reserved(new) {
        return Err("names that start with `llvm.` are reserved for LLVM".to_owned());
    }
    require_no_string_reference(&item.module, old, new)?;
    let mut edits = Vec::new();
    for symbol in [Symbol::Global, Symbol::Comdat] {
        let renamed = symbol(new.clone());
        if item.scope().is_defined(&renamed) {
            return Err(format!(
                "`{renamed}` is already in use, and this target requires a comdat to have its key global's name"
            ));
        }
        edits.extend(search_references(&item.module, &NameTarget::Symbol(symbol(old.clone())), |item, tokens| {
            let explicit_tokens = tokens.into_iter().filter(|token| !matches!(token.kind, TokenKind::Keyword(_)));
            explicit_tokens.map(|token| item.create_token_replacement(token.span, &renamed.to_string())).collect()
        }));
    }
    Ok(edits)
}

/// A word in assembly may be a symbol, a mnemonic or a register, so neither rewriting nor ignoring it is safe.
fn require_no_string_reference(module: &ModuleView, old: &Name, new: &Name) -> Result<(), String> {
    for (name, consequence) in [(old, "would become undefined"), (new, "could resolve to the renamed global")] {
        if !is_numbered(name)
            && let Some(source) = linker_names::find_string_reference(module, name)
        {
            return Err(format!("{source} contains the name `{name}`, which {consequence}"));
        }
    }
    Ok(())
}

/// Decrements the numbers of the unnamed globals after `removed_number`. LLVM accepts gaps only since version 18.
fn renumber_later_globals(module: &ModuleView, removed_number: &str) -> Vec<TextEdit> {
    let removed_number = removed_number.parse::<u32>().unwrap_or(u32::MAX);
    module.par_flat_map(|item| {
        let globals = Lexer::new(item.text).filter(|token| token.kind == TokenKind::Global);
        let edits = globals.filter_map(|token| {
            let number = token.get_name(item.text).parse::<u32>().ok().filter(|&number| number > removed_number)?;
            Some(TextEdit { range: item.to_file_range(token.span), text: format!("@{}", number - 1) })
        });
        edits.collect()
    })
}

/// A summary names its global in a string: `^1 = gv: (name: "f"`.
fn rename_in_summaries(module: &ModuleView, old: &str, new: &str) -> Vec<TextEdit> {
    let edits = module.iter_items_of_kind(|kind| kind == ItemKind::Summary).filter_map(|item| {
        let mut tokens = Lexer::new(item.text);
        tokens.nth(2)?.span.get_text(item.text).starts_with(b"gv").then_some(())?;
        let name = tokens.find(|token| token.kind == TokenKind::String)?.span;
        let text = format!("\"{}\"", new.trim_matches('"'));
        (canonicalize_name(name.get_text(item.text)) == old).then(|| TextEdit { range: item.to_file_range(name), text })
    });
    edits.collect()
}

/// `position` is the file offset of the reference to `old` that the user selected.
fn rename_local(item: &ItemView, old: &Name, position: usize, new: Name) -> Result<Vec<TextEdit>, String> {
    if *old == new {
        return Ok(Vec::new());
    }
    if unescape_name(&new).len() > MAX_LOCAL_NAME_BYTES {
        return Err(format!("LLVM limits a local name to {MAX_LOCAL_NAME_BYTES} bytes"));
    }
    let name_refs = NameRefs::from_item(item);
    let is_defined = |name: &str| match name_refs.function() {
        Some(function) => function.find_local(name).is_some(),
        None => name_refs
            .iter()
            .any(|name_ref| matches!(&name_ref.target, NameTarget::Local { name: other, .. } if other == name)),
    };
    if is_defined(&new) {
        return Err(format!("`%{new}` is already in use in this function"));
    }
    match name_refs.function().filter(|function| function.locals().filter(|(_, name)| name.text == *old).count() > 1) {
        Some(function) => rename_one_definition(item, function, old, position, &new)
            .ok_or_else(|| format!("`%{old}` is defined more than once, and this reference is ambiguous")),
        None => Ok(local_names::rename_locals(item, &name_refs, [(old.clone(), new)].into_iter().collect())),
    }
}

/// For a name with several definitions, renames the one that is referenced at `position`, and its uses.
fn rename_one_definition(
    item: &ItemView,
    function: &Function,
    old: &Name,
    position: usize,
    new: &Name,
) -> Option<Vec<TextEdit>> {
    let definitions = function.locals().map(|(value, name)| (value, name.span));
    let uses = function.operand_pool.iter().map(|operand| (operand.value, operand.span));
    let references: Vec<(Value, Span)> = definitions.chain(uses).collect();
    let &(value, _) =
        references.iter().find(|(_, span)| !span.is_empty() && item.to_file_range(*span).start == position)?;
    let definition = function.get_local_name(value)?.span;
    if definition.is_empty() || item.scope().get_address_taken_blocks(function.name()).contains(old) {
        return None;
    }
    let edits = references.iter().filter(|(other, _)| *other == value).map(|&(_, span)| {
        let is_label = span == definition && value.as_block().is_some();
        item.create_token_replacement(span, &if is_label { format!("{new}:") } else { format!("%{new}") })
    });
    Some(edits.collect())
}

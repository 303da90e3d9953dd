//! Extracts one function into a minimal module, like `llvm-extract`. Other functions become declarations.

use std::collections::BTreeMap;
use std::ops::Range;

use irlens_ir::{
    Global, GlobalKind, Item, ItemKind, Keyword, Module, ModuleItem, Name, Span, Symbol, SymbolTable, TextEdit, Type,
    is_numbered,
};
use irlens_rewrite::{apply_edits, detect_line_ending};
use irlens_syntax::{KeywordCategory, Lexer, TokenKind};
use rustc_hash::FxHashMap;

use super::super::name_references::{NameRefs, NameTarget};
use super::super::outline::find_code_span;
use crate::fixes::use_list_orders::find_module_dependent_directives;
use irlens_db::Snapshot;

/// Returns the name of the function that contains `offset`, and the extracted module.
pub fn extract_function_at(snapshot: &Snapshot, offset: usize) -> Option<(Name, String)> {
    let item = snapshot.find_item_at(offset)?;
    let Some(Symbol::Global(name)) = item.symbol else { return None };
    let text = snapshot.text().get_slice(item.module.section().ir_range.clone());
    let module = extract_function(&Module::new(text.as_bytes()), &name)?;
    Some((name, String::from_utf8_lossy(&module).into_owned()))
}

/// Returns `None` if `module` does not define `function`.
pub fn extract_function(module: &Module, function: &Name) -> Option<Vec<u8>> {
    if module.is_defined(&Symbol::Global(Name::default())) {
        return extract_function(&Module::new(&number_unnamed_globals(module.text())), function);
    }
    let root = Symbol::Global(function.clone());
    module.get_item_text(&root).filter(|(kind, _)| *kind == ItemKind::Function)?;
    let named_metadata = |name: &str| Symbol::NamedMetadata(name.into());
    // Each entry is a symbol and whether its definition is required.
    let mut worklist = vec![
        (Symbol::DataLayout, true),
        (Symbol::Triple, true),
        (named_metadata("llvm.module.flags"), true),
        (root, true),
    ];
    let mut retained = BTreeMap::<usize, (bool, Vec<u8>)>::new();
    // Named metadata and attribute groups may have several definitions.
    let mut redefinitions = FxHashMap::<&Symbol, Vec<usize>>::default();
    for (index, symbol) in module.redefinitions() {
        if matches!(symbol, Symbol::NamedMetadata(_) | Symbol::Attributes(_)) {
            redefinitions.entry(symbol).or_default().push(*index);
        }
    }
    while let Some((symbol, needs_body)) = worklist.pop() {
        for &index in module.get_item_index(&symbol).iter().chain(redefinitions.get(&symbol).into_iter().flatten()) {
            if retained.get(&index).is_some_and(|(has_body, _)| *has_body || !needs_body) {
                continue;
            }
            let item = module.get_item(index);
            let declaration = if needs_body { None } else { create_declaration(module, item, &symbol) };
            // Scanned as a global variable, a declaration's parameter names count as types. At worst, that retains an
            // unused type.
            let kind = if declaration.is_some() { ItemKind::Global } else { item.kind };
            let text = declaration.unwrap_or_else(|| extract_definition(module, item, &mut worklist));
            worklist.extend(NameRefs::new(kind, &text, module).iter().filter_map(|name_ref| match name_ref.target {
                NameTarget::Symbol(symbol) => Some((symbol, false)),
                // A `blockaddress` requires the definition of its function.
                NameTarget::Local { function, .. } => {
                    (Symbol::Global(function.clone()) != symbol).then_some((Symbol::Global(function), true))
                }
            }));
            if item.kind == ItemKind::Metadata && irlens_ir::parse::parse_metadata_kind(&text) == Some("DICompileUnit")
            {
                worklist.push((named_metadata("llvm.dbg.cu"), true));
            }
            retained.insert(index, (needs_body, text));
        }
    }

    // Inline assembly may use the symbols and macros that module assembly defines.
    let is_assembly = |item: &ModuleItem| {
        item.kind == ItemKind::Directive
            && Lexer::new(item.text).next_token().kind == TokenKind::Keyword(Keyword::Module)
    };
    let assembly = module.items().enumerate().filter(|(_, item)| is_assembly(item));
    retained.extend(assembly.map(|(index, item)| (index, (true, get_item_code(module, item)))));

    let (mut output, mut last_kind, line_end) = (Vec::new(), None, detect_line_ending(module.text()));
    for (index, (_, text)) in retained {
        let is_definition = text.starts_with(b"define");
        let kind = Some(module.get_item(index).kind)
            .map(|kind| if kind == ItemKind::Function && !is_definition { ItemKind::Declaration } else { kind });
        if last_kind.is_some() && (kind != last_kind || is_definition) {
            output.extend(line_end);
        }
        output.extend([&text, line_end].concat());
        last_kind = kind;
    }
    Some(renumber_globals(&output))
}

/// Replaces each definition of `@""` with its implicit number, which references to it use.
fn number_unnamed_globals(text: &[u8]) -> Vec<u8> {
    let mut next_number = 0_u64;
    let edits = irlens_syntax::split_items(text).filter_map(|item| {
        let Some(Symbol::Global(name)) = item.symbol else { return None };
        let number = if name.is_empty() { next_number } else { name.parse().ok()? };
        next_number = number.saturating_add(1);
        let Range { start, end } = irlens_check::to_file_range(item.range.start, item.name_span);
        Some(TextEdit { span: Span::new(start, end), text: format!("@{number}").into_bytes() })
    });
    apply_edits(text, &edits.collect::<Vec<_>>())
}

/// Renumbers the unnamed globals from 0, because LLVM accepts gaps only since version 18.
fn renumber_globals(text: &[u8]) -> Vec<u8> {
    let defined = irlens_syntax::split_items(text).filter_map(|item| match item.symbol {
        Some(Symbol::Global(name)) if is_numbered(&name) => Some(name),
        _ => None,
    });
    let numbers: FxHashMap<Name, usize> = defined.zip(0..).collect();
    let global_tokens = Lexer::new(text).filter(|token| token.kind == TokenKind::Global);
    let edits = global_tokens.filter_map(|token| {
        Some(TextEdit { span: token.span, text: format!("@{}", numbers.get(&*token.get_name(text))?).into_bytes() })
    });
    apply_edits(text, &edits.collect::<Vec<_>>())
}

/// Returns the text of `item` without trailing comments and without `uselistorder` directives that count external uses.
fn get_item_code(module: &Module, item: ModuleItem) -> Vec<u8> {
    let deletions =
        find_module_dependent_directives(item.text, module).into_iter().map(|span| TextEdit { span, text: Vec::new() });
    let text = apply_edits(item.text, &deletions.collect::<Vec<_>>());
    find_code_span(&text).get_text(&text).to_vec()
}

/// Returns the text of `item`, and adds to `worklist` the functions that its `llvm.localrecover` calls require.
fn extract_definition(module: &Module, item: ModuleItem, worklist: &mut Vec<(Symbol, bool)>) -> Vec<u8> {
    let function = (item.kind == ItemKind::Function).then(|| module.parse_item(item, &mut Vec::new()).into_function());
    let Some(function) = function.flatten() else { return get_item_code(module, item) };
    let calls = function.all_insts().filter_map(|inst| function.as_call_base(inst));
    for call in calls.filter(|call| call.inst().intrinsic_name() == Some("llvm.localrecover")) {
        let parent =
            function.get_constant(call.get_arg_operand(0)).and_then(|constant| constant.strip_bitcasts().as_global());
        worklist.extend(parent.map(|parent| (Symbol::Global(parent.name.clone()), true)));
    }
    get_item_code(module, item)
}

/// Creates a declaration for a function, alias or ifunc that is only referenced. Variables keep their initializers.
fn create_declaration(module: &Module, item: ModuleItem, symbol: &Symbol) -> Option<Vec<u8>> {
    let Symbol::Global(name) = symbol else { return None };
    let global = module.get_global(name)?;
    match (&global.kind, &global.value_type) {
        (GlobalKind::Function(_), _) if global.is_definition => Some(convert_header_to_declaration(item.text, &global)),
        (GlobalKind::Function(_), _) => {
            let Item::Global { global, .. } = module.parse_item(item, &mut Vec::new()) else { return None };
            let prefix_end =
                global.attachments.last().map_or(Lexer::new(item.text).next_token().span, |last| last.span).end;
            let prefix_length = prefix_end - find_code_span(item.text).start;
            Some([b"declare", get_item_code(module, item).get(prefix_length as usize..)?].concat())
        }
        (GlobalKind::Variable { .. }, _) => None,
        (_, ty) => {
            let address_space =
                if global.address_space == 0 { String::new() } else { format!(" addrspace({})", global.address_space) };
            let text = match ty {
                Type::Function(function) => {
                    let type_text = function.to_string();
                    let convention = get_aliasee_calling_convention(module, item)
                        .map(|number| format!("cc {number} "))
                        .unwrap_or_default();
                    format!(
                        "declare {convention}{} {symbol}{}{address_space}",
                        function.result,
                        &type_text[function.result.to_string().len() + 1..]
                    )
                }
                _ => format!(
                    "{symbol} = external{}{address_space} global {ty}",
                    if global.thread_local { " thread_local" } else { "" }
                ),
            };
            Some(text.into_bytes())
        }
    }
}

/// Returns the calling convention of the aliasee, unless it is the C convention.
fn get_aliasee_calling_convention(module: &Module, alias: ModuleItem) -> Option<u32> {
    let Item::Global { global, value: Some(target) } = module.parse_item(alias, &mut Vec::new()) else { return None };
    let function = target.value.strip_bitcasts().as_global().filter(|_| global.kind == GlobalKind::Alias)?;
    Some(function.signature()?.convention.0).filter(|&number| number != 0)
}

/// Removes the linkage and everything after the attributes from a function header, since only a definition allows them.
fn convert_header_to_declaration(text: &[u8], global: &Global) -> Vec<u8> {
    use Keyword::*;
    let mut tokens = Lexer::new(text).skip(1).peekable();
    while tokens
        .next_if(|token| matches!(token.kind, TokenKind::Keyword(word) if word.category() == KeywordCategory::Linkage))
        .is_some()
    {}
    let start = tokens.peek().map_or(0, |first| first.span.start);
    let mut depth = 0;
    let header_tokens = tokens.take_while(|token| {
        depth += i32::from(token.kind == TokenKind::OpenParen) - i32::from(token.kind == TokenKind::CloseParen);
        let is_header_end = matches!(token.kind, TokenKind::OpenBrace | TokenKind::MetadataName)
            || matches!(token.kind, TokenKind::Keyword(Section | Partition | Comdat | Prefix | Prologue | Personality));
        !(is_header_end && depth == 0 && token.span.start > global.name_span.start)
    });
    let end = header_tokens.last().map_or(start, |last| last.span.end);
    [b"declare ", Span { start, end }.get_text(text)].concat()
}

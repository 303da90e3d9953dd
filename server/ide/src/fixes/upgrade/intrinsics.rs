//! Upgrades `llvm.coro.end` to its `void` signature, and remangles intrinsic names for opaque pointers.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{
    Function, Global, InstId, Item, ItemKind, Module, ModuleContext, ModuleItem, Name, Span, Symbol, SymbolTable,
    TextEdit, Type, Value, is_numbered,
};
use irlens_syntax::{KeywordCategory, Lexer, TokenKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{compute_function_edits, rewrite_items};
use crate::fixes::text::{UniqueNameGenerator, create_replacement, format_indented_newline};

pub(super) fn upgrade_intrinsics(text: &[u8]) -> Vec<u8> {
    let text = rewrite_items(text, |module, item| match parse_declaration(module, item) {
        Some(global) => upgrade_coro_end_declaration(&global),
        None => compute_function_edits(module, item, |function| upgrade_coro_end_calls(function, module)),
    });
    let (renamed, redundant) = compute_remangled_names(&Module::new(&text));
    rewrite_items(&text, |_, item| {
        let mut tokens = Lexer::new(item.text);
        if redundant.contains(&item.start) {
            let end = tokens.last().map_or(0, |last| last.span.end as usize);
            return vec![create_replacement(
                Span::new(0, memchr::memchr(b'\n', &item.text[end..]).map_or(end, |rest| end + rest + 1)),
                "",
            )];
        }
        let global_tokens = tokens.by_ref().filter(|token| token.kind == TokenKind::Global);
        global_tokens
            .filter_map(|token| {
                Some(create_replacement(
                    token.span,
                    format!("@{}", renamed.get(&Symbol::from_token(token, item.text)?)?),
                ))
            })
            .collect()
    })
}

fn parse_declaration(module: &Module, item: ModuleItem) -> Option<std::sync::Arc<Global>> {
    match (item.kind == ItemKind::Declaration).then(|| module.parse_item(item, &mut Vec::new()))? {
        Item::Global { global, .. } => Some(global),
        _ => None,
    }
}

/// Returns the new name of each overloaded intrinsic, and the start offsets of the declarations that become duplicates.
fn compute_remangled_names(module: &Module) -> (FxHashMap<Symbol, Name>, FxHashSet<usize>) {
    let (mut renamed, mut redundant, mut declared) = (FxHashMap::default(), FxHashSet::default(), FxHashSet::default());
    for item in module.items() {
        let Some(global) = parse_declaration(module, item) else { continue };
        let (Some(intrinsic), Some(signature)) = (global.intrinsic(), global.signature()) else { continue };
        // A legacy signature keeps its name, because LLVM's AutoUpgrade identifies it by that name.
        let Ok(overload_types) = intrinsic.match_type(&signature.ty) else { continue };
        let name = Name::from(intrinsic.get_mangled_name(&overload_types));
        let is_available = module.get_global(&name).is_none_or(|other| other.value_type == global.value_type);
        if name != global.name && is_available {
            if module.is_defined(&Symbol::Global(name.clone())) || !declared.insert(name.clone()) {
                redundant.insert(item.start);
            }
            renamed.insert(Symbol::Global(global.name.clone()), name);
        }
    }
    (renamed, redundant)
}

/// If `callee` is a legacy `llvm.coro.end` that returns `i1`, returns whether it also lacks the token parameter.
fn classify_legacy_coro_end(callee: &Global) -> Option<bool> {
    let ty = &callee.signature()?.ty;
    let is_legacy = matches!(callee.name.as_str(), "llvm.coro.end" | "llvm.coro.end.async") && ty.result == Type::I1;
    is_legacy.then_some(ty.parameters.len() == 2 && !ty.variadic)
}

fn upgrade_coro_end_declaration(global: &Global) -> Vec<TextEdit> {
    let Some(lacks_token) = classify_legacy_coro_end(global) else { return Vec::new() };
    let last = global.signature().and_then(|signature| signature.parameter_spans.last()).filter(|_| lacks_token);
    [create_replacement(global.type_span, "void")]
        .into_iter()
        .chain(last.map(|last| create_replacement(Span::empty_at(last.end), ", token")))
        .collect()
}

fn upgrade_coro_end_calls(function: &Function, context: &dyn ModuleContext) -> Vec<TextEdit> {
    let (analyses, mut names, mut edits) = (FunctionAnalyses::new(function, context), None, Vec::new());
    let mut dropped_numbers = FxHashSet::default();
    for id in function.all_insts() {
        let inst = &function[id];
        let (Some(call), Some(lacks_token)) =
            (inst.call(), inst.callee().and_then(|callee| classify_legacy_coro_end(callee)))
        else {
            continue;
        };
        let head = Span { start: inst.span.start, end: call.type_span.start };
        let head_text = function.get_source_text(head);
        // Return attributes are removed together with the result.
        let retained_keywords: Vec<_> = Lexer::new(head_text)
            .filter(
                |token| matches!(token.kind, TokenKind::Keyword(word) if word.category() != KeywordCategory::Attribute),
            )
            .map(|token| token.span.get_text(head_text))
            .collect();
        edits.push(create_replacement(
            Span { start: head.start, end: head.end + "i1".len() as u32 },
            [&retained_keywords.join(&b' ')[..], b" void"].concat(),
        ));
        edits.extend(
            lacks_token.then(|| create_replacement(Span::empty_at(call.arguments_span.end - 1), ", token none")),
        );
        if analyses.uses().get_inst_uses(id).is_empty() {
            dropped_numbers.extend(is_numbered(&inst.name.text).then_some(id));
            continue;
        }
        // The result was true in a resume function and false in the ramp function.
        let in_ramp = names.get_or_insert_with(|| UniqueNameGenerator::new(function)).generate_name("in.ramp");
        let line_break =
            String::from_utf8_lossy(&format_indented_newline(&function.text, inst.span.start)).into_owned();
        let result = &inst.name.text;
        let lines = format!(
            "{line_break}{in_ramp} = call i1 @llvm.coro.is_in_ramp(){line_break}%{result} = xor i1 {in_ramp}, true"
        );
        edits.push(create_replacement(Span::empty_at(inst.span.end), lines));
    }
    edits.extend(insert_explicit_numbers(function, &dropped_numbers));
    edits
}

/// Makes the implicit number after each `dropped` value explicit, because it would otherwise change.
fn insert_explicit_numbers(function: &Function, dropped: &FxHashSet<InstId>) -> Vec<TextEdit> {
    let (mut edits, mut follows_gap) = (Vec::new(), false);
    let values = function.layout.iter().flat_map(|&block| {
        [Value::Block(block)].into_iter().chain(function[block].insts.iter().copied().map(Value::Inst))
    });
    for value in values {
        let Some(name) = function.get_local_name(value).filter(|name| is_numbered(&name.text)) else { continue };
        let is_dropped = value.as_inst().is_some_and(|inst| dropped.contains(&inst));
        if std::mem::replace(&mut follows_gap, is_dropped) && !is_dropped && name.span.is_empty() {
            edits.push(create_replacement(
                name.span,
                if value.as_block().is_some() { format!("{}: ", name.text) } else { format!("%{} = ", name.text) },
            ));
        }
    }
    edits
}

//! Declares the undefined symbols that an item references, inferring their types from their uses.

use irlens_ir::parse::{self, rules};
use irlens_ir::{
    Attachment, CallBase, Constant, ConstantKind, Feature, Finding, Function, InstId, Item, ItemKind, Keyword,
    Metadata, ModuleContext, Name, Opcode, Span, StoreInst, Symbol, TextEdit, Type, is_numbered,
};
use irlens_rewrite::{ExtendedContext, extend_to_separator, extend_to_whole_lines};
use irlens_syntax::{Lexer, TokenKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::struct_inference::InferredStructs;
use super::text::create_replacement;
use super::{FixCandidate, typo_correction};
use irlens_db::ItemView;

pub(super) fn propose_declarations(item: &ItemView, finding: &Finding) -> Vec<FixCandidate> {
    let missing = find_missing_symbols(item);
    let Some((_, target_symbol)) = missing.iter().find(|(span, _)| *span == finding.span) else { return Vec::new() };
    // Declare the missing types as opaque, so that the item parses and their uses can be inspected.
    let mut context = ExtendedContext::new(item.scope());
    for (_, symbol) in missing.iter().filter(|(_, symbol)| matches!(symbol, Symbol::Type(_))) {
        context.add_items(format!("{symbol} = type opaque").as_bytes());
    }
    let parsed = parse::parse_item(item.kind, item.text, &context, &mut Vec::new());
    let function = if let Item::Function(function) = &parsed { Some(&**function) } else { None };
    let (uses, inferred_structs) =
        (function.map(collect_global_uses).unwrap_or_default(), function.map(InferredStructs::new).unwrap_or_default());
    let mut sized_context = ExtendedContext::new(item.scope());
    for (_, symbol) in &missing {
        if let Symbol::Type(name) = symbol {
            sized_context.add_items(inferred_structs.format_definition(name).as_bytes());
        }
    }
    // A new unnamed global could be out of order with the module's existing ones.
    let may_number = !typo_correction::collect_global_names(item).iter().any(|name| is_numbered(name));
    let numbers = missing.iter().filter_map(|(_, symbol)| match symbol {
        Symbol::Global(name) if is_numbered(name) => name.parse::<usize>().ok(),
        _ => None,
    });
    let allows_gaps = item.scope().version().has_feature(Feature::NUMBER_GAPS);
    let may_number = may_number && (allows_gaps || numbers.clone().max() < Some(numbers.count()));
    let declare = |symbol: &Symbol| match symbol {
        Symbol::Global(name) if is_numbered(name) && !may_number => None,
        Symbol::Global(name) => {
            // Not every loadable type is valid for a global, and only intrinsics accept token and metadata arguments.
            let global_use = uses.get(name).cloned().unwrap_or_default();
            let lines = [global_use.clone(), GlobalUse { value_type: None, ..global_use }]
                .map(|candidate| candidate.format_declaration(name));
            lines.into_iter().find(|line| is_valid_declaration(line, &sized_context))
        }
        Symbol::Type(name) => Some(inferred_structs.format_definition(name)),
        Symbol::Comdat(_) => Some(format!("{symbol} = comdat any")),
        _ => None,
    };
    let mut symbols: Vec<_> = missing.iter().map(|(_, symbol)| symbol).collect();
    symbols.sort_by_key(|symbol| match symbol {
        Symbol::Global(name) => (2, name.parse().unwrap_or(u64::MAX)),
        _ => (u8::from(!matches!(symbol, Symbol::Type(_))), 0),
    });
    let declarations: Vec<_> = symbols.iter().copied().filter_map(declare).collect();
    let edits = remove_missing_metadata(item, &parsed, &missing);
    let single_fix = match declare(target_symbol) {
        Some(_)
            if !allows_gaps && matches!(target_symbol, Symbol::Global(name) if is_numbered(name) && name != "0") =>
        {
            None
        }
        // A declaration that references an undefined type would itself be an error.
        Some(line)
            if Lexer::new(line.as_bytes())
                .skip(1)
                .filter_map(|token| Symbol::from_token(token, line.as_bytes()))
                .any(|symbol| symbol != *target_symbol && symbols.contains(&&symbol)) =>
        {
            None
        }
        Some(line) => Some(FixCandidate {
            declarations: vec![line],
            ..FixCandidate::new(format!("Declare {target_symbol}"), Vec::new())
        }),
        None if edits.is_empty() => None,
        None => Some(FixCandidate::new("Remove the references to missing metadata", edits.clone())),
    };
    let title = match edits.is_empty() {
        true => format!("Declare all {} missing names", declarations.len()),
        false => "Declare all missing names and remove missing metadata".to_owned(),
    };
    let has_multiple_fixes = declarations.len() + usize::from(!edits.is_empty()) > 1;
    single_fix
        .into_iter()
        .chain(has_multiple_fixes.then_some(FixCandidate { declarations, ..FixCandidate::new(title, edits) }))
        .collect()
}

fn is_valid_declaration(declaration: &str, context: &dyn ModuleContext) -> bool {
    let kind = if declaration.starts_with('@') { ItemKind::Global } else { ItemKind::Declaration };
    super::collect_errors(kind, declaration.as_bytes(), context).is_empty()
}

/// Returns the undefined module-level symbols, each with the span of its first reference.
fn find_missing_symbols(item: &ItemView) -> Vec<(Span, Symbol)> {
    let mut findings = Vec::new();
    let parsed = parse::parse_item(item.kind, item.text, item.scope(), &mut findings);
    let undefined = findings.iter().filter(|finding| *finding.rule == rules::UNDEFINED_NAME);
    let mut spans: FxHashSet<Span> = undefined.map(|finding| finding.span).collect();
    let item_name = match &parsed {
        Item::Function(function) => {
            let locals =
                function.operand_pool.iter().filter(|operand| function.get_source_text(operand.span).starts_with(b"%"));
            locals.for_each(|operand| _ = spans.remove(&operand.span));
            Some(function.name())
        }
        Item::Global { global, .. } => Some(&global.name),
        _ => None,
    };
    let symbols =
        Lexer::new(item.text).filter(|token| spans.contains(&token.span)).filter_map(|token| match token.kind {
            TokenKind::Keyword(Keyword::Comdat) => Some((token.span, Symbol::Comdat(item_name?.clone()))),
            _ => Some((token.span, Symbol::from_token(token, item.text)?)),
        });
    symbols.filter(|(_, symbol)| !item.scope().is_defined(symbol)).collect()
}

/// The properties of a global that are inferred from its uses.
#[derive(Clone, Default)]
struct GlobalUse {
    /// The text of the declaration before and after the name.
    call_signature: Option<(String, String)>,
    value_type: Option<Type>,
    address_space: u32,
    is_thread_local: bool,
    is_function: bool,
}

impl GlobalUse {
    fn format_declaration(self, name: &Name) -> String {
        let address_space =
            if self.address_space == 0 { String::new() } else { format!(" addrspace({})", self.address_space) };
        let thread_local = if self.is_thread_local { " thread_local" } else { "" };
        match self.call_signature {
            Some((result, parameters)) => format!("declare {result} @{name}{parameters}{address_space}"),
            None if self.is_function => format!("declare void @{name}(){address_space}"),
            None => format!(
                "@{name} = external{thread_local}{address_space} global {}",
                self.value_type.unwrap_or(Type::I8)
            ),
        }
    }
}

fn collect_global_uses(function: &Function) -> FxHashMap<Name, GlobalUse> {
    let mut uses = FxHashMap::<Name, GlobalUse>::default();
    let mut worklist: Vec<&Constant> = function.constants().map(|(_, constant)| constant).collect();
    while let Some(constant) = worklist.pop() {
        worklist.extend(constant.operands());
        if let Some(name) = as_undefined_global(constant) {
            let global_use = uses.entry(name.clone()).or_default();
            global_use.address_space = constant.ty.address_space().unwrap_or(0);
            global_use.is_function |= matches!(constant.kind, ConstantKind::DsoLocalEquivalent(_));
            global_use.value_type = constant.ty.pointee().filter(|ty| ty.is_first_class()).cloned();
        }
    }
    for inst in function.all_insts() {
        for (index, operand) in function.get_operands(inst).iter().enumerate() {
            if let Some(global_use) =
                function.get_constant(operand.value).and_then(as_undefined_global).and_then(|name| uses.get_mut(name))
            {
                record_use(function, inst, index, global_use);
            }
        }
    }
    if let Some(name) = function
        .signature()
        .personality
        .as_ref()
        .and_then(|personality| as_undefined_global(personality.value.strip_bitcasts()))
    {
        uses.entry(name.clone()).or_default().call_signature = Some(("i32".to_owned(), "(...)".to_owned()));
    }
    uses
}

fn as_undefined_global(constant: &Constant) -> Option<&Name> {
    match &constant.kind {
        ConstantKind::Global(global_ref)
        | ConstantKind::DsoLocalEquivalent(global_ref)
        | ConstantKind::NoCfi(global_ref) => global_ref.global.is_none().then_some(&global_ref.name),
        _ => None,
    }
}

/// Updates `global_use` for a use as the operand `operand_index` of `id`.
fn record_use(function: &Function, id: InstId, operand_index: usize, global_use: &mut GlobalUse) {
    let inst = &function[id];
    if let Some(call) = inst.call().filter(|_| operand_index == CallBase::CALLEE_OPERAND_INDEX) {
        let convention =
            call.convention.keyword().map_or(format!("cc {}", call.convention.0), |keyword| keyword.to_string());
        let result = call.ty.result.to_string();
        let parameters = call.ty.to_string()[result.len() + 1..].to_owned();
        let result = if call.convention.0 == 0 { result } else { format!("{convention} {result}") };
        global_use.call_signature.get_or_insert((result, parameters));
    }
    let accessed = get_pointee_type(function, id, operand_index);
    global_use.value_type = global_use.value_type.take().or_else(|| accessed.cloned());
    global_use.is_thread_local |= inst.intrinsic_name() == Some("llvm.threadlocal.address");
}

/// Returns the type that `id` accesses or indexes through its operand `operand_index`, if that is its pointer operand.
fn get_pointee_type(function: &Function, id: InstId, operand_index: usize) -> Option<&Type> {
    if let Some(store) = function.as_store(id) {
        return (operand_index == StoreInst::POINTER_OPERAND_INDEX).then(|| store.value_type());
    }
    // In the other instructions, the pointer is the first operand.
    if operand_index != 0 {
        return None;
    }
    match function[id].opcode {
        Opcode::GetElementPtr => {
            function.as_gep(id).filter(|gep| gep.indices().len() > 1).map(|gep| gep.source_element_type())
        }
        Opcode::Load => Some(&function[id].ty),
        Opcode::AtomicRmw | Opcode::CmpXchg => function.get_operands(id).get(1).map(|value| &value.ty),
        _ => None,
    }
}

/// A missing node has no valid placeholder, but removing attachments and debug records preserves semantics.
fn remove_missing_metadata(item: &ItemView, parsed: &Item, missing: &[(Span, Symbol)]) -> Vec<TextEdit> {
    let numbers: FxHashSet<_> = missing
        .iter()
        .filter_map(|(_, symbol)| if let Symbol::Metadata(number) = symbol { Some(*number) } else { None })
        .collect();
    let is_missing = |metadata: &Metadata| metadata.as_reference().is_some_and(|number| numbers.contains(&number));
    let (function, global) = match parsed {
        Item::Function(function) => (Some(function), &function.global),
        Item::Global { global, .. } => (None, global),
        _ => return Vec::new(),
    };
    let find_attachment_spans = |attachments: &[Attachment], from: u32| -> Vec<Span> {
        let dangling = attachments.iter().filter(|attachment| is_missing(&attachment.value));
        dangling.flat_map(|attachment| extend_to_separator(item.text, from, attachment.span)).collect()
    };
    let mut spans = find_attachment_spans(&global.attachments, 0);
    for (function, inst) in
        function.into_iter().flat_map(|function| function.all_insts().map(move |inst| (function, inst)))
    {
        let mut constants =
            function.get_operands(inst).iter().filter_map(|operand| function.get_constant(operand.value));
        let is_removable = function[inst].is_debug()
            || function[inst].intrinsic_name() == Some("llvm.experimental.noalias.scope.decl");
        if is_removable
            && constants.any(|constant| matches!(&constant.kind, ConstantKind::Metadata(node) if is_missing(node)))
        {
            spans.push(extend_to_whole_lines(item.text, function[inst].span));
        } else {
            spans.extend(find_attachment_spans(function.get_attachments(inst), function[inst].span.start));
        }
    }
    spans.into_iter().map(|span| create_replacement(span, "")).collect()
}

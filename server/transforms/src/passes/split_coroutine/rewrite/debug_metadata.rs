//! A `DISubprogram` describes one function, so each clone gets a copy of the coroutine's and of every node that is
//! scoped in it. Types, files and the scopes of inlined callees remain shared.

use irlens_ir::{
    DebugRecordKind, Function, Inst, InstData, Metadata, MetadataNode, ModuleContext, Name, Span, Symbol, TextEdit,
};
use irlens_rewrite::{Rewriter, apply_edits};
use irlens_syntax::Lexer;
use rustc_hash::{FxHashMap, FxHashSet};

/// The kinds of node that are cloned if they refer to a cloned one. The empty kind is a tuple, such as a loop id.
const LOCAL_KINDS: &[&str] =
    &["", "DILocation", "DILexicalBlock", "DILexicalBlockFile", "DILocalVariable", "DILabel", "DIImportedEntity"];

/// Whether `inst` is a `#dbg_declare` or a call of `llvm.dbg.declare`.
pub fn is_declare(inst: &Inst) -> bool {
    inst.data == InstData::Record(DebugRecordKind::Declare)
        || inst.callee().is_some_and(|callee| callee.name == "llvm.dbg.declare")
}

/// The number of the function's `!dbg` attachment.
pub fn get_subprogram(function: &Function) -> Option<u32> {
    function.global.attachments.iter().rfind(|attachment| attachment.name == "dbg")?.value.as_reference()
}

/// Adds the nodes of `text`, a copy of the rewriter's function named `name`, and returns the text that refers to them.
pub fn clone_for_function(rewriter: &mut Rewriter, text: &[u8], name: &Name) -> Vec<u8> {
    let context = rewriter.context;
    let subprogram =
        get_subprogram(rewriter).and_then(|number| Some((number, print_subprogram(rewriter, number, name)?)));
    let get_definition = |number: u32| match &subprogram {
        Some((subprogram, definition)) if *subprogram == number => Some(&definition[..]),
        _ if LOCAL_KINDS.contains(&context.get_metadata_kind(number)?) => get_node_text(context, number),
        _ => None,
    };

    let mut cloned: Vec<_> = subprogram.iter().map(|(number, _)| *number).collect();
    let mut users: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
    let mut visited = FxHashSet::default();
    let mut worklist: Vec<_> = iter_references(text).map(|(_, number)| number).collect();
    while let Some(number) = worklist.pop() {
        if !visited.insert(number) {
            continue;
        }
        // An assignment id links instructions of one function.
        cloned.extend((context.get_metadata_kind(number) == Some("DIAssignID")).then_some(number));
        for (_, operand) in iter_references(get_definition(number).unwrap_or_default()) {
            users.entry(operand).or_default().push(number);
            worklist.push(operand);
        }
    }
    let mut index = 0;
    while let Some(number) = cloned.get(index) {
        cloned.extend(users.remove(number).unwrap_or_default());
        index += 1;
    }
    cloned.sort_unstable();
    cloned.dedup();

    let first_number = rewriter.extended_context().unused_metadata_number();
    let remap = |text: &[u8]| {
        let edits = iter_references(text).filter_map(|(span, number)| {
            let clone = first_number.saturating_add(cloned.binary_search(&number).ok()? as u32);
            Some(TextEdit { span, text: format!("!{clone}").into_bytes() })
        });
        apply_edits(text, &edits.collect::<Vec<_>>())
    };
    for &number in &cloned {
        let definition = get_definition(number).or_else(|| get_node_text(context, number)).unwrap_or_default();
        rewriter.add_item(remap(&[format!("!{number} = ").as_bytes(), definition].concat()));
    }
    remap(text)
}

/// Each `!7` in `text`.
fn iter_references(text: &[u8]) -> impl Iterator<Item = (Span, u32)> {
    Lexer::new(text).filter_map(|token| {
        let digits = token.span.get_text(text).strip_prefix(b"!")?;
        Some((token.span, str::from_utf8(digits).ok()?.parse().ok()?))
    })
}

/// The definition of a node, without `!7 =` and the comments around it.
fn get_node_text(context: &dyn ModuleContext, number: u32) -> Option<&[u8]> {
    let item = context.get_interface(&Symbol::Metadata(number))?;
    let mut spans = Lexer::new(item).map(|token| token.span).skip_while(|span| span.get_text(item) != b"=").skip(1);
    let first = spans.next()?;
    Some(first.extend_to(spans.last().unwrap_or(first)).get_text(item))
}

/// The definition of a subprogram with another linkage name. It retains only nodes that are cloned with it.
fn print_subprogram(rewriter: &mut Rewriter, number: u32, name: &Name) -> Option<Vec<u8>> {
    let context = rewriter.context;
    let node = context.parse_metadata_node(number).filter(|node| node.kind == "DISubprogram")?;
    let mut overrides = Vec::new();
    if let Some(retained) = node.get_field("retainedNodes").and_then(|list| context.resolve_metadata_node(list)) {
        let is_local =
            |&number: &u32| context.get_metadata_kind(number).is_some_and(|kind| LOCAL_KINDS.contains(&kind));
        let numbers = retained.operands().filter_map(Metadata::as_reference).filter(is_local);
        let references: Vec<_> = numbers.map(|number| format!("!{number}")).collect();
        overrides.push(("retainedNodes", format!("!{{{}}}", references.join(", "))));
    }
    // A definition and its declaration must have the same linkage name.
    let linkage_name = ("linkageName", format!("\"{}\"", name.trim_matches('"')));
    if let Some(declaration) = node.get_field("declaration").and_then(Metadata::as_reference) {
        let text = print_with_fields(
            context,
            declaration,
            &context.parse_metadata_node(declaration)?,
            std::slice::from_ref(&linkage_name),
        )?;
        overrides.push(("declaration", rewriter.add_metadata(text)));
    }
    overrides.push(linkage_name);
    print_with_fields(context, number, &node, &overrides)
}

/// The definition of the specialized `node`, with the fields in `overrides` replaced or added.
fn print_with_fields(
    context: &dyn ModuleContext,
    number: u32,
    node: &MetadataNode,
    overrides: &[(&str, String)],
) -> Option<Vec<u8>> {
    let item = context.get_interface(&Symbol::Metadata(number))?;
    let unchanged = node.fields.iter().filter(|field| overrides.iter().all(|(name, _)| field.name != *name));
    let changed = overrides.iter().map(|(name, value)| format!("{name}: {value}").into_bytes());
    let fields: Vec<_> = unchanged.map(|field| field.span.get_text(item).to_vec()).chain(changed).collect();
    let head = format!("{}!{}(", if node.distinct { "distinct " } else { "" }, node.kind);
    Some([head.as_bytes(), &fields.join(&b", "[..]), b")"].concat())
}

//! Derives and canonicalizes the names of new values.

use irlens_ir::{Function, Name, Value, is_numbered};
use irlens_syntax::{escape_name, unescape_string};

/// The placeholder name of a new unnamed value until it is numbered.
const UNNUMBERED: &str = "0";

/// The name of `value` plus `suffix`, as in LLVM: `body.lr.ph`, or `.lr.ph` for a numbered block.
pub fn derive_name(function: &Function, value: Value, suffix: &str) -> String {
    let name = match function.get_constant(value).and_then(|constant| constant.as_global()) {
        Some(global) => &global.name,
        None => function.get_local_name(value).map_or("", |name| name.text.as_str()),
    };
    format!("{}{suffix}", if is_numbered(name) { "" } else { name })
}

/// The canonical form of a name that was concatenated from canonical names, numbers and suffixes.
pub(crate) fn sanitize_name(name: &str) -> Name {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'.';
    if name.starts_with(|first: char| !first.is_ascii_digit()) && name.bytes().all(is_plain) {
        return name.into();
    }
    let unquoted = name.trim_start_matches(|character: char| character.is_ascii_digit()).replace('"', "");
    if unquoted.is_empty() { UNNUMBERED.into() } else { escape_name(&unescape_string(unquoted.as_bytes())).into() }
}

/// The name of `value` before the rewrite, or `None` if the value is new.
pub(crate) fn get_original_name(original: &Function, value: Value) -> Option<&irlens_ir::LocalName> {
    match value {
        Value::Arg(arg) => original.args.get(arg).map(|arg| &arg.name),
        Value::Inst(inst) => original.insts.get(inst).map(|inst| &inst.name),
        Value::Block(block) => original.blocks.get(block).map(|block| &block.name),
        Value::Const(_) | Value::Missing => None,
    }
}

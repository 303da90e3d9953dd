//! Resolves the value of `--function` to the name of a function in the IR.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use irlens_check::{demangle_name, matches_demangled_name, split_sections};
use irlens_ir::{ItemKind, Name, Symbol};
use rayon::prelude::*;

const MAX_LISTED_CANDIDATES: usize = 20;

/// Resolves `argument` among the functions in `text` whose item satisfies `is_candidate`. An IR name takes precedence
/// over a demangled name. If nothing matches, the result is `argument` as an IR name, for the caller to report.
pub fn resolve_function_name(argument: &str, text: &[u8], is_candidate: impl Fn(&[u8]) -> bool) -> Result<Name> {
    let ir_name = parse_ir_name(argument);
    let mut names = BTreeSet::new();
    for ir in split_sections(text).into_iter().map(|section| &text[section.ir_range]) {
        for item in irlens_syntax::split_items(ir).filter(|item| item.kind == ItemKind::Function) {
            match item.symbol {
                Some(Symbol::Global(name)) if name == ir_name => return Ok(name),
                Some(Symbol::Global(name)) if is_candidate(&ir[item.range]) => _ = names.insert(name),
                _ => {}
            }
        }
    }
    let mut matches: Vec<_> = names.into_par_iter().filter(|name| matches_demangled_name(argument, name)).collect();
    if matches.len() > 1 {
        let format_candidate = |name: &Name| {
            format!("\n  @{name}: {}", demangle_name(name).unwrap_or_default().replace(char::is_control, "?"))
        };
        let listed: String = matches.iter().take(MAX_LISTED_CANDIDATES).map(format_candidate).collect();
        let ellipsis = if matches.len() > MAX_LISTED_CANDIDATES { "\n  …" } else { "" };
        bail!("--function `{argument}` is ambiguous; it matches {} functions:{listed}{ellipsis}", matches.len());
    }
    Ok(matches.pop().unwrap_or(ir_name))
}

/// The `@` and quotes are optional.
fn parse_ir_name(argument: &str) -> Name {
    let bare = argument.strip_prefix('@').unwrap_or(argument);
    if bare.starts_with('"') || irlens_ir::is_numbered(bare) {
        irlens_syntax::canonicalize_name(bare.as_bytes()).into()
    } else {
        irlens_syntax::escape_name(bare.as_bytes()).into()
    }
}

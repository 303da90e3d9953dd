//! The LLVM version that a module's producer string names.

use irlens_syntax::{Lexer, LlvmVersion, Symbol, TokenKind};
use rustc_hash::FxHashSet;

use crate::ModuleContext;

/// The latest version in `!llvm.ident`, or else in the compile units. This only lexes, since parsing needs the version.
pub fn find_producer_version(context: &dyn ModuleContext) -> Option<LlvmVersion> {
    let find_in_node = |text: &[u8]| {
        let strings = Lexer::new(text).filter(|token| token.kind == TokenKind::String);
        strings.filter_map(|token| LlvmVersion::from_producer(&token.span.get_text(text)[1..])).next()
    };
    ["llvm.ident", "llvm.dbg.cu"].into_iter().find_map(|name| {
        let list = context.get_interface(&Symbol::NamedMetadata(name.into()))?;
        let references = Lexer::new(list).filter(|token| token.kind == TokenKind::MetadataNumber);
        let nodes: FxHashSet<Symbol> = references.filter_map(|token| Symbol::from_token(token, list)).collect();
        nodes.iter().filter_map(|node| find_in_node(context.get_interface(node)?)).max()
    })
}

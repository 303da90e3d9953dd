//! Parses the text of new and edited instructions and of module-level items, so that the in-memory function and its
//! printed form cannot disagree.

use std::io::Write;

use bstr::ByteSlice;
use irlens_ir::{
    BlockId, Inst, InstId, Keyword, ModuleContext, ModuleProperties, Opcode, Span, Symbol, SymbolTable, TextEdit, Type,
    Value, format_excerpt, parse,
};
use irlens_syntax::{Lexer, TokenKind};

use crate::names::sanitize_name;
use crate::{InsertPosition, RewriteError, Rewriter};

/// The locals of an instruction that is printed for the parser, where they are named `%v0`, `%v1` and so on.
#[derive(Default)]
pub(crate) struct Placeholders(Vec<Value>);

impl Placeholders {
    pub fn write_placeholder(&mut self, out: &mut Vec<u8>, value: Value) {
        let _ = write!(out, "%v{}", self.0.len());
        self.0.push(value);
    }

    fn resolve_placeholder(&self, name: &str) -> Option<Value> {
        self.0.get(name.strip_prefix('v')?.parse::<usize>().ok()?).copied()
    }
}

impl<'a> Rewriter<'a> {
    /// Parses `text`, which has no result name, and inserts the instruction at `position`.
    pub(crate) fn insert_from_text(
        &mut self,
        position: InsertPosition,
        name: &str,
        text: Vec<u8>,
        placeholders: &Placeholders,
    ) -> InstId {
        let text = self.restore_mmx_type(text);
        let (block, index) = self.resolve_position(position);
        let parsed = self.parse_instruction(&text, block, placeholders);
        let inst = parsed.unwrap_or_else(|| self.function.insts.push(Inst::new(Opcode::Invalid, Type::Unknown, block)));
        self.link_operands(inst);
        if self[inst].ty != Type::Void {
            self.function[inst].name.text = sanitize_name(name);
        }
        self.attach_insts_at(&[inst], block, index);
        inst
    }

    /// Parses a constant with its type, such as `ptr null` or `ptr @f.resume`.
    pub(crate) fn parse_constant(&mut self, typed_constant: impl AsRef<[u8]>) -> Value {
        let text = [b"freeze ", typed_constant.as_ref()].concat();
        let parsed = self.entry().and_then(|entry| self.parse_instruction(&text, entry, &Placeholders::default()));
        parsed.map_or(Value::Missing, |inst| self.get_operand(inst, 0))
    }

    /// Changes `inst` by applying `edits` to its text. An operand that an edit covers is removed, and the others keep
    /// their values. The result type must not change.
    pub fn edit_text(&mut self, inst: InstId, edits: Vec<TextEdit>) {
        if edits.is_empty() {
            return;
        }
        let (mut placeholders, mut text) = (Placeholders::default(), Vec::new());
        self.write_instruction(&mut text, inst, &edits, &mut |out, value, _| {
            placeholders.write_placeholder(out, value)
        });
        let Some(parsed) = self.parse_instruction(&text, self[inst].block, &placeholders) else { return };
        self.unlink_operands(inst);
        let mut edited = self[parsed].clone();
        (edited.name.text, edited.name.span) = (self[inst].name.text.clone(), Span::default());
        if self[inst].opcode.is_terminator() {
            self.function.invalidate_cfg();
        }
        self.function[inst] = edited;
        self.link_operands(inst);
        self.phi_lists.remove(&inst);
        self.record_change(&[inst]);
    }

    /// Adds a type, a global, a declaration, a function or an attribute group, which new instructions may then refer
    /// to. The lines of `text` end in `\n` or in the file's line ending.
    pub fn add_item(&mut self, text: impl Into<Vec<u8>>) {
        let text = text.into();
        self.extended.add_items(&text);
        self.new_items.push(text);
        self.revision += 1;
    }

    /// Adds a metadata node and returns its name `!N`. In `node`, `$self` expands to that name.
    pub fn add_metadata(&mut self, node: impl AsRef<[u8]>) -> String {
        let node = node.as_ref();
        if let Some(number) = self.new_metadata.get(node) {
            return format!("!{number}");
        }
        let number = self.extended.unused_metadata_number();
        let name = format!("!{number}");
        if !node.starts_with(b"distinct") {
            self.new_metadata.insert(node.to_vec(), number);
        }
        self.add_item([name.as_bytes(), b" = ", &node.replace("$self", &name)].concat());
        name
    }

    /// The module context, including the items added so far.
    pub fn extended_context(&self) -> &(dyn ModuleContext + 'a) {
        &self.extended
    }

    /// Whether the module, or an item added to it, defines `symbol`.
    pub fn is_defined(&self, symbol: &Symbol) -> bool {
        self.extended.is_defined(symbol)
    }

    /// `x86_mmx` is parsed as `<1 x i64>`, which replaced it, but the LLVM versions that have it distinguish the two.
    pub(crate) fn restore_mmx_type(&mut self, text: Vec<u8>) -> Vec<u8> {
        const MMX: &str = "x86_mmx";
        const VECTOR: &str = "<1 x i64>";
        if !text.contains_str(VECTOR) {
            return text;
        }
        let source = &self.original.text;
        let has_mmx = || Lexer::new(source).any(|token| token.kind == TokenKind::Keyword(Keyword::X86Mmx));
        match *self.has_mmx_and_vector.get_or_init(|| (has_mmx(), source.contains_str(VECTOR))) {
            (true, false) => return text.replace(VECTOR, MMX),
            (true, true) => self.abort_with_error(format!("a new instruction could need either `{MMX}` or `{VECTOR}`")),
            (false, _) => {}
        }
        text
    }

    /// Parses an instruction into the function, without adding it to a block or to the use lists.
    fn parse_instruction(&mut self, text: &[u8], block: BlockId, placeholders: &Placeholders) -> Option<InstId> {
        let parsed = parse::parse_instruction(&mut self.function, block, text, &self.extended, &mut |name| {
            placeholders.resolve_placeholder(name)
        });
        self.uses.sync_with_operand_pool(&self.function);
        let create_error = |error: &str| RewriteError::InvalidResult(format!("in `{}`: {error}", format_excerpt(text)));
        parsed.inspect_err(|error| _ = self.error.get_or_insert(create_error(&error.message))).ok()
    }
}

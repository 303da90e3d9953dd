//! Splits text into top-level items without parsing them.
//!
//! Whether a line starts an item depends only on that line: no line inside a function or a constant starts like an
//! item. So an unclosed `{` or `"` ends at the next item, and an edit moves only the adjacent boundaries. The one
//! exception is a closed `/* */` comment, whose lines are skipped. Items that share a line are found by lexing.

use std::collections::VecDeque;
use std::ops::Range;

use memchr::{memchr, memchr2, memchr3, memmem};

use crate::lexer::BYTE_ORDER_MARK;
use crate::name::is_name_byte;
use crate::{Keyword, Lexer, Span, Symbol, Token, TokenKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemKind {
    /// The text before the first item.
    Preamble,
    /// The header line of a dump in a pass log, or of a part of a `split-file` test.
    Banner,
    /// `define`
    Function,
    /// `declare`
    Declaration,
    /// A variable, alias or ifunc.
    Global,
    Type,
    Comdat,
    Attributes,
    Metadata,
    NamedMetadata,
    Summary,
    DataLayout,
    Triple,
    /// `source_filename` and `module asm`, which define no name.
    Directive,
}

/// An item extends to the start of the next one, so the items partition the text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RawItem {
    pub kind: ItemKind,
    pub range: Range<usize>,
    pub symbol: Option<Symbol>,
    /// The span of the symbol's name, relative to the item.
    pub name_span: Span,
    /// The length of the prefix that other items may depend on: a function's header, or all of any other item.
    pub interface_len: u32,
    /// Incremental splitting may start at such an item, and stops at the first one after the edit.
    pub starts_line: bool,
    /// The item has an unterminated `/*`, so inserting `*/` anywhere after it changes the item.
    pub has_open_comment: bool,
}

/// The items of `text`, which starts at the start of a line.
pub fn split_items(text: &[u8]) -> impl Iterator<Item = RawItem> + '_ {
    let mut splitter = Splitter {
        text,
        offset: 0,
        next_kind: classify_line(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)).unwrap_or(ItemKind::Preamble),
        comment_start: 0,
        has_no_comment_terminator: false,
        pending: VecDeque::new(),
    };
    std::iter::from_fn(move || splitter.pending.pop_front().or_else(|| splitter.split_next_lines()))
}

struct Splitter<'a> {
    text: &'a [u8],
    offset: usize,
    next_kind: ItemKind,
    /// There is no `/*` between the last one that was scanned and this offset.
    comment_start: usize,
    has_no_comment_terminator: bool,
    pending: VecDeque<RawItem>,
}

impl Splitter<'_> {
    /// Scans up to the next line that starts an item, and returns the first item in the scanned lines.
    fn split_next_lines(&mut self) -> Option<RawItem> {
        let (text, start, kind) = (self.text, self.offset, self.next_kind);
        if start == text.len() {
            return None;
        }
        let mut last_code = start..start;
        let (mut has_open_comment, mut closing_lines) = (false, 0);
        loop {
            let line = self.offset..self.find_line_end(self.offset, &mut has_open_comment);
            if let Some(&first) = text[line.clone()].trim_ascii_start().first().filter(|&&first| first != b';') {
                closing_lines += usize::from(first == b'}');
                last_code = line.clone();
            }
            self.offset = line.end;
            if self.offset == text.len() {
                break;
            }
            if let Some(next) = classify_line(&text[self.offset..]) {
                self.next_kind = next;
                break;
            }
        }
        let (code, last_line) = (&text[start..last_code.end], &text[last_code.clone()]);
        let is_single_item = match kind {
            ItemKind::Function => {
                closing_lines == 1 && last_line.trim_ascii() == b"}" && memmem::find_iter(code, b"define").count() == 1
            }
            ItemKind::Metadata => {
                let rest = &code[memchr(b'=', code).map_or(0, |equals| equals + 1)..];
                last_code.start == start && memchr3(b'=', b'@', b'\r', rest.trim_ascii_end()).is_none()
            }
            _ => false,
        };
        let mut first = None;
        let mut previous = (start, kind);
        let inner = if is_single_item { Vec::new() } else { find_inner_item_starts(&text[start..self.offset], kind) };
        for next in inner.into_iter().map(|(offset, kind)| (start + offset, kind)).chain([(self.offset, kind)]) {
            let item = create_raw_item(text, previous.0..next.0, previous.1, previous.0 == start, has_open_comment);
            match first {
                None => first = Some(item),
                Some(_) => self.pending.push_back(item),
            }
            previous = next;
        }
        first
    }

    /// The offset after the line break, or after a later one if a block comment spans it.
    fn find_line_end(&mut self, mut offset: usize, has_open_comment: &mut bool) -> usize {
        let text = self.text;
        let line_end = |from: usize| memchr(b'\n', &text[from..]).map_or(text.len(), |length| from + length + 1);
        let mut end = line_end(offset);
        if self.comment_start < end {
            // The window is bounded, so that incremental splitting does not scan the rest of the file.
            let window = &text[offset..text.len().min(end + 4096)];
            self.comment_start = offset + memmem::find(window, b"/*").unwrap_or(window.len() - 1);
        }
        while self.comment_start < end
            && let Some(found) = memchr3(b'"', b';', b'/', &text[offset..end])
        {
            offset += found + 1;
            match (text[offset - 1], text.get(offset)) {
                (b'"', _) => offset = memchr(b'"', &text[offset..end]).map_or(end, |length| offset + length + 1),
                (b';', _) => break,
                (_, Some(b'*')) => {
                    let length =
                        if self.has_no_comment_terminator { None } else { memmem::find(&text[offset + 1..], b"*/") };
                    let Some(length) = length else {
                        (self.has_no_comment_terminator, *has_open_comment) = (true, true);
                        break;
                    };
                    offset += length + 3;
                    if offset >= end {
                        end = line_end(offset);
                    }
                }
                _ => {}
            }
        }
        end
    }
}

/// The kind of item that starts on the first line of `text`.
fn classify_line(text: &[u8]) -> Option<ItemKind> {
    let line = skip_blanks(text);
    let defines = |kind| strip_name_and_equals(line).map(|_| kind);
    match line {
        [b'%', ..] => strip_keyword(strip_name_and_equals(line)?, b"type").map(|_| ItemKind::Type),
        [b'!', b'0'..=b'9', ..] => defines(ItemKind::Metadata),
        [b'!', ..] => defines(ItemKind::NamedMetadata),
        [b'@', ..] => defines(ItemKind::Global),
        [b'$', ..] => defines(ItemKind::Comdat),
        [b'^', ..] => defines(ItemKind::Summary),
        [b'd', ..] => strip_keyword(line, b"define")
            .map(|_| ItemKind::Function)
            .or_else(|| strip_keyword(line, b"declare").map(|_| ItemKind::Declaration)),
        [b'a', ..] => strip_keyword(line, b"attributes").map(|_| ItemKind::Attributes),
        [b's', ..] => strip_keyword(line, b"source_filename").map(|_| ItemKind::Directive),
        [b'm', ..] => strip_keyword(strip_keyword(line, b"module")?, b"asm").map(|_| ItemKind::Directive),
        [b't', ..] => {
            let rest = strip_keyword(line, b"target")?;
            let triple = strip_keyword(rest, b"triple").map(|_| ItemKind::Triple);
            triple.or_else(|| strip_keyword(rest, b"datalayout").map(|_| ItemKind::DataLayout))
        }
        _ => {
            const BANNERS: [&[u8]; 5] = [b"; *** IR ", b"*** IR ", b"# *** IR ", b";--- ", b"//--- "];
            BANNERS.iter().any(|banner| text.starts_with(banner)).then_some(ItemKind::Banner)
        }
    }
}

fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

fn strip_keyword<'a>(text: &'a [u8], word: &[u8]) -> Option<&'a [u8]> {
    let rest = text.strip_prefix(word)?;
    (!rest.first().is_some_and(|&next| is_name_byte(next) || next == b':')).then(|| skip_blanks(rest))
}

fn strip_name_and_equals(line: &[u8]) -> Option<&[u8]> {
    let rest = match &line[1..] {
        [b'"', quoted @ ..] => quoted[memchr2(b'"', b'\n', quoted)?..].strip_prefix(b"\"")?,
        bare => &bare[bare.iter().position(|&byte| !is_name_byte(byte) && byte != b'\\')?..],
    };
    skip_blanks(rest).strip_prefix(b"=").map(skip_blanks)
}

/// The offset and kind of each item in `lines` except the first.
fn find_inner_item_starts(lines: &[u8], kind: ItemKind) -> Vec<(usize, ItemKind)> {
    use TokenKind::{Equals, Keyword as Word};
    let mut lexer = Lexer::new(lines);
    match kind {
        ItemKind::Preamble => {}
        ItemKind::Banner => lexer.seek_to(memchr(b'\n', lines).unwrap_or(lines.len())),
        _ => drop(lexer.next_token()),
    }
    let mut starts = Vec::new();
    let mut window = [lexer.next_token(), lexer.next_token(), lexer.next_token()];
    while window[0].kind != TokenKind::End {
        let found = match window.map(|token| token.kind) {
            [Word(Keyword::Define), ..] => Some(ItemKind::Function),
            [Word(Keyword::Declare), ..] => Some(ItemKind::Declaration),
            [Word(Keyword::Attributes), TokenKind::AttributeGroup, _] => Some(ItemKind::Attributes),
            [Word(Keyword::SourceFilename), ..] => Some(ItemKind::Directive),
            [Word(Keyword::Module), Word(Keyword::Asm), _] => Some(ItemKind::Directive),
            [Word(Keyword::Target), Word(Keyword::Triple), _] => Some(ItemKind::Triple),
            [Word(Keyword::Target), Word(Keyword::Datalayout), _] => Some(ItemKind::DataLayout),
            [TokenKind::Local, Equals, Word(Keyword::Type)] => Some(ItemKind::Type),
            [TokenKind::Global, Equals, _] => Some(ItemKind::Global),
            [TokenKind::Comdat, Equals, _] => Some(ItemKind::Comdat),
            [TokenKind::MetadataNumber, Equals, _] => Some(ItemKind::Metadata),
            [TokenKind::MetadataName, Equals, _] => Some(ItemKind::NamedMetadata),
            [TokenKind::Summary, Equals, _] => Some(ItemKind::Summary),
            _ => None,
        };
        starts.extend(found.map(|kind| (window[0].span.start as usize, kind)));
        window = [window[1], window[2], lexer.next_token()];
    }
    starts
}

fn create_raw_item(
    text: &[u8],
    range: Range<usize>,
    kind: ItemKind,
    starts_line: bool,
    has_open_comment: bool,
) -> RawItem {
    let item_text = &text[range.clone()];
    let mut lexer = Lexer::new(item_text);
    let is_name = |token: &Token| token.kind == TokenKind::Global;
    let name = match kind {
        ItemKind::Preamble | ItemKind::Banner | ItemKind::Directive => None,
        ItemKind::Function | ItemKind::Declaration => {
            lexer.find(|token| is_name(token) || token.kind == TokenKind::Label).filter(is_name)
        }
        ItemKind::Attributes | ItemKind::DataLayout | ItemKind::Triple => lexer.nth(1),
        _ => lexer.next(),
    };
    let symbol = match kind {
        ItemKind::DataLayout => Some(Symbol::DataLayout),
        ItemKind::Triple => Some(Symbol::Triple),
        ItemKind::Attributes if name.is_none_or(|token| token.kind != TokenKind::AttributeGroup) => None,
        _ => name.and_then(|token| Symbol::from_token(token, item_text)),
    };
    let mut depth = 0;
    let opens_body = |token: &Token| {
        depth += i32::from(token.kind == TokenKind::OpenParen) - i32::from(token.kind == TokenKind::CloseParen);
        token.kind == TokenKind::OpenBrace && depth <= 0
    };
    let body = if kind == ItemKind::Function { lexer.find(opens_body) } else { None };
    let interface_len = body.map_or(item_text.len() as u32, |brace| brace.span.end);
    let name_span = name.map_or(Span::default(), |token| token.span);
    RawItem { kind, range, symbol, name_span, interface_len, starts_line, has_open_comment }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_symbols(text: &str) -> String {
        let items: Vec<_> = split_items(text.as_bytes()).collect();
        let joined: String = items.iter().map(|item| &text[item.range.clone()]).collect();
        assert_eq!(joined, text, "items cover the text");
        items.iter().filter_map(|item| Some(item.symbol.as_ref()?.to_string())).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn every_kind_of_item_is_named() {
        let text = "; c\n%T = type {}\n$c = comdat any\n@\"g\" = global i8 0\ndefine {i8} @f() {\n%x = add i8 0, 0\n}\n\
                    declare void @d()\nattributes #0 = {}\n!n = !{}\n!1 = !{}\n^0 = flags: 8";
        assert_eq!(format_symbols(text), "%T $c @g @f @d #0 !n !1 ^0");
    }

    #[test]
    fn unterminated_construct_ends_at_next_item() {
        for opener in ["{", "\"", "/*", "(["] {
            assert_eq!(format_symbols(&format!("define void @f() {{\n {opener}\ndeclare void @g()\n")), "@f @g");
        }
    }

    #[test]
    fn items_may_share_a_line() {
        assert_eq!(
            format_symbols("define void @f() { ret void } @g = global i8 0 !0 = !{}\n!1 = !{} !2 = !{}"),
            "@f @g !0 !1 !2"
        );
        assert_eq!(format_symbols("!0 = !{}\r!1 = !{}\rdeclare void @f()\r"), "!0 !1 @f");
    }

    #[test]
    fn item_after_function_may_have_line_break_before_equals() {
        assert_eq!(format_symbols("define void @f() {\nret void\n}\n!0\n= !{\n}\n"), "@f !0");
    }

    #[test]
    fn block_comments_hide_items_except_in_strings_and_line_comments() {
        assert_eq!(format_symbols("/*\n@a = global i8 0\n*/ @b = global i8 0\n@c = global i8 0"), "@b @c");
        assert_eq!(format_symbols("; /*\n@a = constant [2 x i8] c\"/*\"\n@b = global i8 0 ; */"), "@a @b");
    }

    #[test]
    fn a_label_is_not_an_item() {
        assert_eq!(format_symbols("\u{feff}define void @f() {\r\ndefine:\r\ndeclare.x:\r\n ret void\r\n}"), "@f");
    }

    #[test]
    fn only_the_header_of_a_function_is_its_interface() {
        let text = "define { i8 } @f({ i8 } %x) #0 {\n ret void\n}\n";
        let item = split_items(text.as_bytes()).next().unwrap();
        assert_eq!(&text[..item.interface_len as usize], "define { i8 } @f({ i8 } %x) #0 {");
    }
}

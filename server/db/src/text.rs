//! A document's text, addressed by byte offset, and conversion to the editor's lines and columns.

use std::borrow::Cow;
use std::ops::Range;

use ropey::{Rope, str_utils};

/// The unit of a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

/// Both count from zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub range: Range<usize>,
    pub text: String,
}

impl TextEdit {
    pub fn with_offset(self, offset: usize) -> TextEdit {
        TextEdit { range: self.range.start + offset..self.range.end + offset, ..self }
    }
}

/// Cheap to clone. Offsets past the end mean the end, and one inside a character means its start.
#[derive(Clone, Debug, Default)]
pub struct DocumentText {
    rope: Rope,
}

impl DocumentText {
    pub fn new(text: &str) -> Self {
        Self { rope: Rope::from_str(text) }
    }

    pub fn len(&self) -> usize {
        self.rope.len_bytes()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get_slice(&self, range: Range<usize>) -> Cow<'_, str> {
        self.rope.slice(self.to_char_range(range)).into()
    }

    pub fn get_line_index(&self, offset: usize) -> usize {
        self.rope.byte_to_line(offset.min(self.len()))
    }

    /// The bytes of a line, without its line end.
    pub fn get_line_range(&self, line: usize) -> Range<usize> {
        let Some(text) = self.rope.get_line(line) else { return self.len()..self.len() };
        let line_end =
            text.bytes_at(text.len_bytes()).reversed().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let start = self.rope.line_to_byte(line);
        start..start + text.len_bytes() - line_end
    }

    pub fn offset_to_position(&self, offset: usize, encoding: Encoding) -> Position {
        let offset = offset.min(self.len());
        // One descent of the rope usually finds the start of the line too.
        let (chunk, chunk_start, _, first_line) = self.rope.chunk_at_byte(offset);
        let lines = str_utils::byte_to_line_idx(chunk, offset - chunk_start);
        let line = first_line + lines;
        let column = match (encoding, lines) {
            (Encoding::Utf8, 0) => offset - self.rope.line_to_byte(line),
            (Encoding::Utf16, 0) => {
                let start = self.rope.char_to_utf16_cu(self.rope.line_to_char(line));
                self.rope.char_to_utf16_cu(self.rope.byte_to_char(offset)) - start
            }
            _ => {
                let (before, after) = chunk.split_at(chunk.floor_char_boundary(offset - chunk_start));
                let whole_line_ends = before.strip_suffix('\r').filter(|_| after.starts_with('\n')).unwrap_or(before);
                let before =
                    &before[memchr::memrchr2(b'\r', b'\n', whole_line_ends.as_bytes()).map_or(0, |index| index + 1)..];
                if encoding == Encoding::Utf8 || before.is_ascii() {
                    before.len()
                } else {
                    before.encode_utf16().count()
                }
            }
        };
        Position { line: line as u32, column: column as u32 }
    }

    /// A column past the end of its line means the end of that line.
    pub fn position_to_offset(&self, position: Position, encoding: Encoding) -> usize {
        let line = self.get_line_range(position.line as usize);
        let characters = self.to_char_range(line.clone());
        let character = match encoding {
            Encoding::Utf8 => self.rope.byte_to_char(line.end.min(line.start + position.column as usize)),
            Encoding::Utf16 => {
                let [start, end] = [characters.start, characters.end].map(|index| self.rope.char_to_utf16_cu(index));
                self.rope.utf16_cu_to_char(end.min(start + position.column as usize))
            }
        };
        self.rope.char_to_byte(character)
    }

    pub fn replace_range(&mut self, range: Range<usize>, new: &str) {
        let characters = self.to_char_range(range);
        self.rope.remove(characters.clone());
        self.rope.insert(characters.start, new);
    }

    fn to_char_range(&self, range: Range<usize>) -> Range<usize> {
        let end = range.end.min(self.len());
        self.rope.byte_to_char(range.start.min(end))..self.rope.byte_to_char(end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lsp_line_terminators_break_lines() {
        assert_eq!(DocumentText::new("a\u{b}b\u{c}c\u{85}d\u{2028}e\r\nf\rg\nh").get_line_index(usize::MAX), 3);
    }

    #[test]
    fn positions_and_offsets_round_trip_across_rope_chunks() {
        let lines = (0..200).map(|n| "é😀 x".repeat(n % 7 * (1 + n / 190 * 40)) + ["\n", "\r\n", "x\r"][n % 3]);
        let source = String::from_iter(lines);
        let text = DocumentText::new(&source);
        for (offset, _) in
            source.char_indices().filter(|&(index, character)| character != '\n' || !source[..index].ends_with('\r'))
        {
            for encoding in [Encoding::Utf8, Encoding::Utf16] {
                assert_eq!(text.position_to_offset(text.offset_to_position(offset, encoding), encoding), offset);
            }
        }
    }

    #[test]
    fn positions_out_of_bounds_are_clamped() {
        let text = DocumentText::new("a😀b\r\nc");
        let offset = |line, column, encoding| text.position_to_offset(Position { line, column }, encoding);
        assert_eq!(offset(0, 3, Encoding::Utf16), 5);
        assert_eq!(offset(0, 2, Encoding::Utf16), 1);
        assert_eq!(offset(0, 3, Encoding::Utf8), 1);
        assert_eq!(offset(0, 99, Encoding::Utf16), 6);
        assert_eq!(offset(9, 0, Encoding::Utf8), 9);
        assert_eq!(text.offset_to_position(5, Encoding::Utf16), Position { line: 0, column: 3 });
    }
}

use std::ops::Range;

/// A range of bytes, counted from the start of its item, so that moving the item changes no span.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    /// The empty span at an offset.
    pub fn empty_at(offset: u32) -> Span {
        Span { start: offset, end: offset }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_empty(self) -> bool {
        self.start >= self.end
    }

    /// From the start of this span to the end of `last`.
    pub fn extend_to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    /// Whether `offset` is in the span or at its end.
    pub fn contains_inclusive(self, offset: u32) -> bool {
        self.start <= offset && offset <= self.end
    }

    pub fn contains_span(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    pub fn get_text(self, text: &[u8]) -> &[u8] {
        text.get(self.range()).unwrap_or_default()
    }
}

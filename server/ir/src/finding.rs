//! Rules and their findings.

use std::fmt;

use irlens_syntax::{Name, Span, Symbol};

/// The single definition of a rule, from which hovers, `irlens explain`, SARIF, rule pages and examples are generated.
#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub kind: RuleKind,
    pub severity: Severity,
    /// One sentence.
    pub summary: &'static str,
    /// Markdown.
    pub explanation: &'static str,
    /// A module that has a finding of this rule.
    pub failing: &'static str,
    /// A minimally different module that has no such finding.
    pub passing: &'static str,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Rule) -> bool {
        self.id == other.id
    }
}

impl Eq for Rule {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuleKind {
    Invalid,
    Blocked,
    Hazard,
}

/// Ordered from the highest severity to the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Info,
    Hint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// The transformation is unsafe, or is not proved safe.
    Required,
    /// LLVM does not apply the transformation, but this instance is proved safe.
    Conservative,
}

/// Spans are relative to the item that the finding is in.
///
/// Messages put names and IR in backticks, quote the file only through canonical names and [`format_excerpt`], and
/// give line numbers only through [`Line`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub span: Span,
    /// One line.
    pub message: String,
    pub related: Vec<RelatedLocation>,
    /// Markdown for the hover, in addition to `message`.
    pub explanation: Option<String>,
    pub function: Option<Name>,
    pub transform: Option<&'static str>,
    pub verdict: Option<Verdict>,
    pub fixes: Vec<Fix>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelatedLocation {
    /// The item that `span` is in, if not the finding's own.
    pub item: Option<Symbol>,
    pub span: Span,
    pub message: String,
}

/// A quick fix that is computed together with its finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<TextEdit>,
}

/// A change to the text of an item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub span: Span,
    pub text: Vec<u8>,
}

impl Finding {
    pub fn new(rule: &'static Rule, span: Span, message: impl Into<String>) -> Finding {
        Finding {
            rule,
            severity: rule.severity,
            span,
            message: message.into(),
            related: Vec::new(),
            explanation: None,
            function: None,
            transform: None,
            verdict: None,
            fixes: Vec::new(),
        }
    }

    /// Adds a related location in the same item.
    pub fn with_related(mut self, span: Span, message: impl Into<String>) -> Finding {
        self.related.push(RelatedLocation { item: None, span, message: message.into() });
        self
    }

    /// Adds a related location in the item that defines `symbol`.
    pub fn with_related_in(mut self, symbol: Symbol, span: Span, message: impl Into<String>) -> Finding {
        self.related.push(RelatedLocation { item: Some(symbol), span, message: message.into() });
        self
    }

    pub fn with_fix(mut self, title: impl Into<String>, edits: Vec<TextEdit>) -> Finding {
        self.fixes.push(Fix { title: title.into(), edits });
        self
    }

    /// A copy without fixes, in which `map_offset` is applied to every offset in the finding's own item.
    pub fn map_offsets(&self, map_offset: impl Fn(u32) -> u32) -> Finding {
        let span = |span: Span| Span { start: map_offset(span.start), end: map_offset(span.end) };
        let text = |text: &String| resolve_lines(text, |offset| Line(Span::empty_at(map_offset(offset))));
        let related = self.related.iter().map(|related| RelatedLocation {
            item: related.item.clone(),
            span: if related.item.is_some() { related.span } else { span(related.span) },
            message: text(&related.message),
        });
        Finding {
            span: span(self.span),
            message: text(&self.message),
            related: related.collect(),
            explanation: self.explanation.as_ref().map(text),
            function: self.function.clone(),
            fixes: Vec::new(),
            ..*self
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Formats as a placeholder for the line number of a span's start. [`resolve_lines`] substitutes the number at display
/// time, so that a cached finding stays valid when its item moves.
#[derive(Clone, Copy, Debug)]
pub struct Line(pub Span);

const LINE_DELIMITER: char = '\u{1}';

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{LINE_DELIMITER}{}{LINE_DELIMITER}", self.0.start)
    }
}

/// Replaces each [`Line`] in `text` with the result of `get_line` for its offset in the item.
pub fn resolve_lines<T: ToString>(text: &str, mut get_line: impl FnMut(u32) -> T) -> String {
    let parts = text.split(LINE_DELIMITER).enumerate().map(|(index, part)| match part.parse() {
        Ok(offset) if index % 2 == 1 => get_line(offset).to_string(),
        _ => part.to_owned(),
    });
    parts.collect()
}

/// Truncates source `text` and sanitizes it for use between backticks.
pub fn format_excerpt(text: &[u8]) -> String {
    const MAX_EXCERPT_CHARS: usize = 60;
    let start = String::from_utf8_lossy(&text[..text.len().min(MAX_EXCERPT_CHARS * 8)]);
    let words = start.split_whitespace().collect::<Vec<_>>().join(" ");
    let sanitized = words.chars().map(|character| {
        if character.is_control() || character == '`' { char::REPLACEMENT_CHARACTER } else { character }
    });
    let is_truncated = words.chars().count() > MAX_EXCERPT_CHARS || text.len() > MAX_EXCERPT_CHARS * 8;
    sanitized.take(MAX_EXCERPT_CHARS).chain(is_truncated.then_some('…')).collect()
}

/// `1 byte`, `2 bytes`
pub fn format_count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

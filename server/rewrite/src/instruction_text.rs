//! Prints an instruction as its source text with the operands replaced, which preserves the rest of its syntax.

use std::io::Write;

use irlens_ir::{ConstId, ConstantKind, InstId, Span, TextEdit, Type, Value};
use irlens_syntax::needs_separator;
use smallvec::SmallVec;

use crate::Rewriter;

/// Writes a reference to a local. The last argument is the operand's source text, if the operand is unchanged.
pub(crate) type WriteLocal<'a> = dyn FnMut(&mut Vec<u8>, Value, Option<&[u8]>) + 'a;

/// The replacement for a span of an instruction's text.
enum Replacement<'a> {
    Text(&'a [u8]),
    /// With the operand's source text, if the operand is unchanged.
    Operand(Value, Option<&'a [u8]>),
    /// The whole incoming list of a phi.
    Incoming,
}

impl Rewriter<'_> {
    /// The instruction without `%name = `.
    pub(crate) fn get_body_span(&self, inst: InstId) -> Span {
        compute_body_span(&self.text, self[inst].span, self[inst].name.span)
    }

    /// Writes [`Rewriter::get_body_span`], changed by `edits`.
    pub(crate) fn write_instruction(
        &self,
        out: &mut Vec<u8>,
        inst: InstId,
        edits: &[TextEdit],
        write_local: &mut WriteLocal,
    ) {
        let (source, body) = (&self.text, self.get_body_span(inst));
        let mut replacements: SmallVec<_, 8> =
            edits.iter().map(|edit| (edit.span, Replacement::Text(&edit.text))).collect();
        if let Some(list) = self.phi_lists.get(&inst) {
            replacements.push((list.span, Replacement::Incoming));
        } else {
            for (operand, pool_index) in self.get_all_operands(inst).iter().zip(self[inst].operands.clone()) {
                let source_text =
                    (operand.value == self.uses.get_parsed_value(pool_index)).then(|| operand.span.get_text(source));
                if source_text.is_none() || !matches!(operand.value, Value::Const(_)) {
                    replacements.push((operand.span, Replacement::Operand(operand.value, source_text)));
                }
            }
        }
        // The sort is stable, so a caller's edit takes precedence over an operand that starts at the same offset.
        replacements.sort_by_key(|(span, _)| span.start);
        let mut write_value = |out: &mut Vec<u8>, value: Value, source_text: Option<&[u8]>| match value {
            Value::Const(constant) => self.write_constant(out, constant),
            _ => write_local(out, value, source_text),
        };
        let mut copied = body.start;
        for (span, replacement) in &replacements {
            if span.start < copied {
                continue;
            }
            out.extend_from_slice(Span { start: copied, end: span.start }.get_text(source));
            copied = span.end;
            match *replacement {
                Replacement::Text(text) => out.extend_from_slice(text),
                Replacement::Operand(value, source_text) => {
                    let start = out.len();
                    write_value(out, value, source_text);
                    // `i32%x` needs no space, and `i32 4` does.
                    if source_text != Some(&out[start..]) {
                        out.extend(
                            needs_separator(out, Span { start: span.end, ..body }.get_text(source)).then_some(b' '),
                        );
                        if needs_separator(&out[..start], &out[start..]) {
                            out.insert(start, b' ');
                        }
                    }
                }
                Replacement::Incoming => {
                    for (index, (value, from)) in self.iter_incoming(inst).enumerate() {
                        out.extend_from_slice(if index == 0 { b"[ " } else { b", [ " });
                        write_value(out, value, None);
                        out.extend_from_slice(b", ");
                        write_value(out, Value::Block(from), None);
                        out.extend_from_slice(b" ]");
                    }
                }
            }
        }
        out.extend_from_slice(Span { start: copied, end: body.end }.get_text(source));
    }

    /// Writes a constant without its type.
    pub(crate) fn write_constant(&self, out: &mut Vec<u8>, constant: ConstId) {
        let source_text = self.get_source_text(self.get_constant_span(constant));
        let _ = match (&self[constant].kind, &self[constant].ty) {
            (ConstantKind::Integer(value), Type::Integer(1)) => write!(out, "{}", *value != 0),
            (ConstantKind::Integer(value), _) => write!(out, "{value}"),
            (ConstantKind::Undef, _) => write!(out, "undef"),
            (ConstantKind::Poison, _) => write!(out, "poison"),
            (ConstantKind::None, _) => write!(out, "none"),
            (ConstantKind::Zero, _) => write!(out, "zeroinitializer"),
            _ => out.write_all(source_text),
        };
    }
}

pub(crate) fn compute_body_span(source: &[u8], inst_span: Span, name: Span) -> Span {
    if name.is_empty() {
        return inst_span;
    }
    let after_name = Span { start: name.end, end: inst_span.end };
    if matches!(after_name.get_text(source), [b' ', b'=', b' ', b'a'..=b'z', ..]) {
        return Span { start: name.end + 3, end: inst_span.end };
    }
    let first = irlens_syntax::Lexer::new(after_name.get_text(source)).nth(1);
    Span { start: after_name.start + first.map_or(0, |token| token.span.start), end: inst_span.end }
}

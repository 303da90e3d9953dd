//! Prints a modified clone of the function as a new function.

use irlens_ir::{Arg, LocalName, Span, Type, Value};

use crate::Rewriter;
use crate::final_names::{FinalNames, Numbering};
use crate::print::{PREDECESSORS_COLUMN, detect_indentation, format_predecessor_comment, has_predecessor_comments};

impl Rewriter<'_> {
    /// Adds a parameter that the header passed to [`Rewriter::print_clone`] must declare with exactly this `name`.
    pub fn add_parameter(&mut self, name: &str, ty: Type) -> Value {
        let name = LocalName { text: name.into(), span: Span::default() };
        Value::Arg(self.function.args.push(Arg { name, ty, span: Span::default() }))
    }

    /// The text of `clone` with a new `header`, which is everything before the `{`. Comments are omitted. If `clone`
    /// has an error, this rewriter records it and the result is `None`.
    pub fn print_clone(&mut self, clone: &Rewriter, header: &[u8]) -> Option<Vec<u8>> {
        let Some(error) = &clone.error else { return Some(clone.print_function(header)) };
        self.error.get_or_insert_with(|| error.clone());
        None
    }

    fn print_function(&self, header: &[u8]) -> Vec<u8> {
        let names = FinalNames::assign_names(self, Numbering::Consecutive, false);
        let (cfg, indent) =
            (has_predecessor_comments(self.original).then(|| self.cfg()), detect_indentation(self.original));
        let mut out = [header.trim_ascii_end(), b" {"].concat();
        for &block in &self.layout {
            let (start, label) = (out.len(), names.get_name(Value::Block(block)));
            out.push(b'\n');
            out.extend_from_slice(label.as_bytes());
            out.push(b':');
            if let Some(cfg) = cfg.filter(|_| self.entry() != Some(block)) {
                let predecessor_names: Vec<_> =
                    cfg.get_predecessors(block).iter().rev().map(|&from| names.get_name(Value::Block(from))).collect();
                let padding = PREDECESSORS_COLUMN.saturating_sub(out.len() - start - 1);
                out.extend_from_slice(format_predecessor_comment(&predecessor_names, padding).as_bytes());
            }
            out.push(b'\n');
            for &inst in &self[block].insts {
                out.extend_from_slice(indent);
                if self.get_local_name(Value::Inst(inst)).is_some() {
                    names.write_name(&mut out, Value::Inst(inst));
                    out.extend_from_slice(b" = ");
                }
                self.write_instruction(&mut out, inst, &[], &mut |out, local, _| names.write_name(out, local));
                out.push(b'\n');
            }
        }
        out.push(b'}');
        out
    }
}

//! Runs a rewrite, verifies its result and converts it to text edits.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{Finding, Function, InstId, ItemKind, ModuleContext, Opcode, Span, TextEdit, Value};

use crate::final_names::{FinalNames, Numbering};
use crate::print::{Printer, convert_line_endings, detect_line_ending};
use crate::{RewriteError, Rewriter};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionEdit {
    /// The edits to the function's text, sorted and non-overlapping.
    pub edits: Vec<TextEdit>,
    /// Whole lines to append to the module: metadata nodes and attribute groups.
    pub appended: Vec<u8>,
    /// The text of every item that `edits` and `appended` add.
    pub new_items: Vec<Vec<u8>>,
}

impl FunctionEdit {
    /// The item's text after the edits.
    pub fn apply_to(&self, item: &[u8]) -> Vec<u8> {
        apply_edits(item, &self.edits)
    }

    /// Maps an offset in the original item to the edited item.
    pub fn map_offset(&self, offset: u32) -> usize {
        let preceding_edits = self.edits.iter().take_while(|edit| edit.span.start < offset || edit.span.end == offset);
        preceding_edits.fold(offset as usize, |mapped, edit| match edit.span.end <= offset {
            true => mapped + edit.text.len() - edit.span.range().len(),
            false => mapped - (offset - edit.span.start) as usize,
        })
    }
}

/// Applies sorted, non-overlapping `edits` to `text`.
pub fn apply_edits(text: &[u8], edits: &[TextEdit]) -> Vec<u8> {
    let (mut out, mut copied) = (Vec::with_capacity(text.len()), 0);
    for edit in edits {
        out.extend_from_slice(Span { start: copied, end: edit.span.start }.get_text(text));
        out.extend_from_slice(&edit.text);
        copied = edit.span.end;
    }
    out.extend_from_slice(text.get(copied as usize..).unwrap_or_default());
    out
}

/// Runs `rewrite` on a copy of `function`, and returns the edits if both the input and the result pass verification.
pub fn rewrite_function(
    function: &Function,
    context: &dyn ModuleContext,
    rewrite: impl FnOnce(&mut Rewriter),
) -> Result<FunctionEdit, RewriteError> {
    require_valid(function, context)?;
    rewrite_verified_function(function, context, rewrite)
}

/// [`rewrite_function`] for a caller that has verified the function.
pub fn rewrite_verified_function(
    function: &Function,
    context: &dyn ModuleContext,
    rewrite: impl FnOnce(&mut Rewriter),
) -> Result<FunctionEdit, RewriteError> {
    let mut rewriter = Rewriter::new(function, context);
    rewrite(&mut rewriter);
    rewriter.into_function_edit()
}

/// The edits that number the unnamed values of `function` consecutively from 0. The existing numbers may be invalid,
/// but the whole function must have been parsed.
pub fn renumber_values(function: &Function, context: &dyn ModuleContext) -> Vec<TextEdit> {
    if function.is_incomplete {
        return Vec::new();
    }
    let rewriter = Rewriter::new(function, context);
    let names = FinalNames::assign_names(&rewriter, Numbering::Consecutive, true);
    rewriter.check_block_addresses(&names).map_or(Vec::new(), |()| rewriter.compute_text_edits(&names))
}

/// Fails if the function has errors.
pub fn require_valid(function: &Function, context: &dyn ModuleContext) -> Result<(), RewriteError> {
    let mut findings = Vec::new();
    if !function.has_errors {
        irlens_verify::verify_function(&FunctionAnalyses::new(function, context), &mut findings);
    }
    if function.has_errors || findings.iter().any(Finding::is_error) { Err(RewriteError::InvalidInput) } else { Ok(()) }
}

impl Rewriter<'_> {
    fn into_function_edit(self) -> Result<FunctionEdit, RewriteError> {
        if let Some(error) = self.error {
            return Err(error);
        }
        if self.revision == 0 {
            return Err(RewriteError::NoChange);
        }
        let names = FinalNames::assign_names(&self, self.numbering(), true);
        self.check_block_addresses(&names)?;
        self.check_use_list_orders()?;
        self.check_token_like_phis()?;
        let mut function_edit =
            FunctionEdit { edits: self.compute_text_edits(&names), appended: Vec::new(), new_items: Vec::new() };
        if function_edit.edits.is_empty() {
            return Err(RewriteError::NoChange);
        }
        let new_text = function_edit.apply_to(&self.original.text);
        let added = self
            .new_items
            .iter()
            .flat_map(|text| irlens_syntax::split_items(text).map(|item| (item.kind, &text[item.range])));
        let items: Vec<_> = std::iter::once((ItemKind::Function, &new_text[..])).chain(added).collect();
        self.check_result(&items)?;
        self.insert_new_items(&items[1..], &mut function_edit);
        Ok(FunctionEdit { new_items: self.new_items, ..function_edit })
    }

    fn compute_text_edits(&self, names: &FinalNames) -> Vec<TextEdit> {
        let renamed = self.original.args.iter().filter_map(|(id, arg)| {
            let name = names.get_name(Value::Arg(id));
            let is_changed = name != arg.name.text && !arg.name.span.is_empty();
            is_changed.then(|| TextEdit { span: arg.name.span, text: format!("%{name}").into_bytes() })
        });
        let mut edits: Vec<_> = renamed.chain(self.header_edits.iter().cloned()).collect();
        edits.sort_by_key(|edit| edit.span);
        edits.extend(Printer::compute_body_edits(self, names));
        edits
    }

    /// A `blockaddress` may appear anywhere in the module, so its block must keep its name.
    fn check_block_addresses(&self, names: &FinalNames) -> Result<(), RewriteError> {
        let is_removed_or_renamed = |block| {
            self.is_block_erased(block) || names.get_name(Value::Block(block)) != self.original[block].name.text
        };
        match self.original.layout.iter().find(|&&block| is_removed_or_renamed(block) && self.is_address_taken(block)) {
            Some(&block) => Err(RewriteError::Unsupported(format!(
                "a `blockaddress` refers to `%{}`, which would be removed or renumbered",
                self.original[block].name.text
            ))),
            None => Ok(()),
        }
    }

    /// The SSA updater merges values of any type, but a phi must not have a token-like type such as a DirectX handle.
    fn check_token_like_phis(&self) -> Result<(), RewriteError> {
        let is_token_like_phi = |&inst: &InstId| {
            self[inst].opcode == Opcode::Phi && !self.is_erased(inst) && super::is_token_like(&self[inst].ty)
        };
        match self.insts.keys().skip(self.original.insts.len()).find(is_token_like_phi) {
            Some(phi) => {
                Err(RewriteError::Unsupported(format!("a `{}` would have to pass through a phi", self[phi].ty)))
            }
            None => Ok(()),
        }
    }

    /// Types and globals are inserted before the function, functions after it, and the rest at the end of the module.
    fn insert_new_items(&self, added: &[(ItemKind, &[u8])], function_edit: &mut FunctionEdit) {
        let (text, body_end) = (&*self.original.text, self.original.body_span.end as usize);
        let line_ending = detect_line_ending(text);
        let (mut before_function, mut after_function) = (Vec::new(), Vec::new());
        for (kind, text) in added {
            let lines = convert_line_endings(text.trim_ascii(), line_ending);
            let (out, parts): (_, &[&[u8]]) = match kind {
                ItemKind::Function | ItemKind::Declaration => {
                    (&mut after_function, &[line_ending, line_ending, &lines])
                }
                ItemKind::Metadata | ItemKind::Attributes => (&mut function_edit.appended, &[&lines, line_ending]),
                _ => (&mut before_function, &[&lines, line_ending, line_ending]),
            };
            parts.iter().for_each(|part| out.extend_from_slice(part));
        }
        if !before_function.is_empty() {
            let start = irlens_syntax::Lexer::new(text).next_token().span.start;
            function_edit.edits.insert(0, TextEdit { span: Span::empty_at(start), text: before_function });
        }
        if !after_function.is_empty() {
            let rest_of_line_len = memchr::memchr2(b'\r', b'\n', &text[body_end..]).unwrap_or(text.len() - body_end);
            let has_comment = text[body_end..].trim_ascii_start().starts_with(b";");
            let offset = body_end + if has_comment { rest_of_line_len } else { 0 };
            function_edit.edits.push(TextEdit { span: Span::empty_at(offset as u32), text: after_function });
        }
    }
}

//! A `uselistorder` directive must list exactly the uses of its value. It has no semantics, so a directive inside the
//! function is dropped when it becomes invalid. Invalidating one outside the function aborts the rewrite.

use irlens_analysis::Uses;
use irlens_ir::{Constant, ConstantKind, Function, InstId, Opcode, Span, Value};
use irlens_syntax::{Lexer, TokenKind, canonicalize_name};
use rustc_hash::FxHashMap;

use crate::final_names::FinalNames;
use crate::{RewriteError, Rewriter};

impl Rewriter<'_> {
    /// The function's directives that are still valid, keyed by their original spans, with the new value names.
    pub(crate) fn collect_valid_use_list_orders(&self, names: &FinalNames) -> FxHashMap<Span, Vec<u8>> {
        let original = self.original;
        if original.use_list_orders.is_empty() {
            return FxHashMap::default();
        }
        let arguments = original.args.keys().map(Value::Arg);
        let locals =
            arguments.chain(original.blocks.keys().map(Value::Block)).chain(original.insts.keys().map(Value::Inst));
        let locals: FxHashMap<_, _> =
            locals.filter_map(|value| Some((original.get_local_name(value)?.text.as_str(), value))).collect();
        let old_uses = Uses::new(original);
        let update_directive = |span: Span| {
            let text = original.get_source_text(span);
            let last_name =
                Lexer::new(text).filter(|token| matches!(token.kind, TokenKind::Local | TokenKind::Global)).last();
            let Some(local) = last_name.filter(|token| token.kind == TokenKind::Local) else {
                return (last_name.is_some() || self.revision == 0).then(|| text.to_vec());
            };
            let value = *locals.get(&*canonicalize_name(&local.span.get_text(text)[1..]))?;
            let (before, after) = (&text[..local.span.start as usize], &text[local.span.end as usize..]);
            self.has_same_use_count(&old_uses, value)
                .then(|| [before, b"%", names.get_name(value).as_bytes(), after].concat())
        };
        original.use_list_orders.iter().filter_map(|&span| Some((span, update_directive(span)?))).collect()
    }

    fn has_same_use_count(&self, old_uses: &Uses, value: Value) -> bool {
        // In LLVM, the incoming blocks of a phi are not uses.
        let is_counted =
            |function: &Function, user: InstId| value.as_block().is_none() || function[user].opcode != Opcode::Phi;
        let before = old_uses.get_value_uses(value).iter().filter(|used| is_counted(self.original, used.user)).count();
        !self.erased.contains(value)
            && before == self.iter_uses(value).filter(|used| is_counted(self, used.user)).count()
    }

    pub(crate) fn check_use_list_orders(&self) -> Result<(), RewriteError> {
        let mut use_count_changes = vec![0_isize; self.constants().count()];
        for (function, sign) in [(self.original, -1), (&*self.function, 1)] {
            for operand in function.all_insts().flat_map(|inst| function.get_operands(inst)) {
                if let Value::Const(constant) = operand.value {
                    use_count_changes[constant.as_u32() as usize] += sign;
                }
            }
        }
        let mut worklist: Vec<&Constant> = self
            .constants()
            .zip(use_count_changes)
            .filter(|&(_, change)| change != 0)
            .map(|((_, constant), _)| constant)
            .collect();
        let mut ordered_name = None;
        while let Some(constant) = worklist.pop().filter(|_| ordered_name.is_none()) {
            worklist.extend(constant.operands());
            if let ConstantKind::Global(global) = &constant.kind {
                ordered_name = self.context.has_use_list_order(&global.name).then(|| format!("@{}", global.name));
            }
        }
        // `uselistorder_bb` names the function, and counts as taking the address of its block.
        if ordered_name.is_none() && self.context.has_use_list_order(self.name()) {
            let old_uses = Uses::new(self.original);
            let mut blocks =
                self.original.layout.iter().copied().filter(|&block| self.is_address_taken(block)).map(Value::Block);
            ordered_name =
                blocks.find(|&block| !self.has_same_use_count(&old_uses, block)).map(|block| self.format_value(block));
        }
        ordered_name.map_or(Ok(()), |name| {
            Err(RewriteError::Unsupported(format!(
                "a `uselistorder` directive lists the uses of `{name}`, whose use count would change"
            )))
        })
    }
}

//! Formatting of values, blocks and instructions for remarks.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, InstId, Line, Value};

use crate::plan::Site;

#[derive(Clone, Copy)]
pub struct OperandFormatter<'a> {
    pub analyses: &'a FunctionAnalyses<'a>,
    prefers_operand_names: bool,
}

impl<'a> OperandFormatter<'a> {
    /// A formatter that names an instruction by its result, if it has one.
    pub fn new(analyses: &'a FunctionAnalyses<'a>) -> Self {
        OperandFormatter { analyses, prefers_operand_names: false }
    }

    /// A formatter for remarks about memory, which names a load by its pointer and a direct call by its callee.
    pub fn with_operand_names(analyses: &'a FunctionAnalyses<'a>) -> Self {
        OperandFormatter { analyses, prefers_operand_names: true }
    }

    /// A loop is named by its header.
    pub fn format_site(self, site: Site) -> String {
        match site {
            Site::Function => self.format_function(),
            Site::Loop(block) | Site::Block(block) => self.format_block(block),
            Site::Inst(inst) => self.format_inst(inst),
        }
    }

    pub fn format_function(self) -> String {
        format!("`@{}`", self.analyses.function.name())
    }

    pub fn format_value(self, value: Value) -> String {
        format!("`{}`", self.analyses.function.format_value(value))
    }

    pub fn format_block(self, block: BlockId) -> String {
        self.format_value(Value::Block(block))
    }

    pub fn format_parent_block(self, inst: InstId) -> String {
        self.format_block(self.analyses.function[inst].block)
    }

    /// "`%x`", "the call of `@f`", "the load of `%p`", "the store to `%p`" or "the `fence`".
    pub fn format_inst(self, inst: InstId) -> String {
        let (function, data) = (self.analyses.function, &self.analyses.function[inst]);
        if self.prefers_operand_names {
            if let Some(load) = function.as_load(inst) {
                return format!("the load of {}", self.format_value(load.pointer_operand()));
            } else if let Some(callee) = self.format_direct_callee(inst) {
                return format!("the call of {callee}");
            }
        }
        if !data.name.text.is_empty() {
            self.format_value(Value::Inst(inst))
        } else if let Some(callee) = data.callee() {
            format!("the {} of `@{}`", data.opcode, callee.name)
        } else if let Some(store) = function.as_store(inst) {
            format!("the store to {}", self.format_value(store.pointer_operand()))
        } else {
            format!("the `{}`", data.opcode)
        }
    }

    pub fn get_line(self, inst: InstId) -> Line {
        Line(self.analyses.function[inst].span)
    }

    /// "`%x` (line 12)"
    pub fn format_inst_with_line(self, inst: InstId) -> String {
        format!("{} (line {})", self.format_inst(inst), self.get_line(inst))
    }

    /// [`Self::format_inst_with_line`], capitalized.
    pub fn format_sentence_subject(self, inst: InstId) -> String {
        capitalize_first(self.format_inst_with_line(inst))
    }

    /// Where an attribute would be added: the callee's name, or "the call" if `call` is indirect.
    pub fn format_callee(self, call: InstId) -> String {
        self.format_direct_callee(call).unwrap_or_else(|| "the call".to_owned())
    }

    fn format_direct_callee(self, inst: InstId) -> Option<String> {
        let call = self.analyses.function.as_call_base(inst).filter(|call| call.inst().callee().is_some())?;
        Some(self.format_value(call.called_operand()))
    }
}

fn capitalize_first(mut text: String) -> String {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

//! Hovers for arguments, instruction results and basic blocks.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, ModuleContext, Value, format_count};

use super::super::markdown::{format_inline_code, format_ir_block};
use super::types;
use irlens_check::Body;

const MAX_LISTED_BLOCKS: usize = 20;

pub(super) fn describe_local(function: &Body, context: &dyn ModuleContext, name: &str) -> Vec<String> {
    let Some(value) = function.find_local(name) else { return Vec::new() };
    let analyses = function.get_analyses(context);
    let use_count = analyses.uses().get_value_uses(value).len();
    let describe_value = |subject: String| match function.get_type(value) {
        ty if ty.has_unknown() => format!("{subject}, with {}.", format_count(use_count as u64, "use")),
        ty => format!("{subject} of type {}, with {}.", format_inline_code(ty), format_count(use_count as u64, "use")),
    };
    match value {
        Value::Arg(arg) => {
            vec![
                format_ir_block(function.get_source_text(function[arg].span)),
                describe_value(format!("Argument {}", arg.as_u32())),
            ]
        }
        Value::Inst(inst) => {
            let location =
                format!("Defined in {}", format_inline_code(function.format_value(Value::Block(function[inst].block))));
            let parts = [
                Some(format_ir_block(function.get_source_text(function[inst].span))),
                Some(format!("{} {location}.", describe_value("A value".into()))),
            ];
            parts.into_iter().chain([types::describe_gep_target(function, context, inst)]).flatten().collect()
        }
        Value::Block(block) => {
            vec![format_ir_block(format!("{name}:").as_bytes()), render_block_control_flow(&analyses, block)]
        }
        Value::Const(_) | Value::Missing => Vec::new(),
    }
}

fn render_block_control_flow(analyses: &FunctionAnalyses, block: BlockId) -> String {
    let (function, cfg, loops) = (analyses.function, analyses.cfg(), analyses.loop_info());
    let format_block = |block: BlockId| format_inline_code(function.format_value(Value::Block(block)));
    let format_block_list = |blocks: &[BlockId]| {
        let mut distinct = blocks.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let overflow_note =
            distinct.len().checked_sub(MAX_LISTED_BLOCKS + 1).map(|extra| format!("and {} more", extra + 1));
        let names: Vec<_> =
            distinct.into_iter().take(MAX_LISTED_BLOCKS).map(format_block).chain(overflow_note).collect();
        if names.is_empty() { "none".to_owned() } else { names.join(", ") }
    };
    let mut lines = vec![
        format!("- Predecessors: {}", format_block_list(cfg.get_predecessors(block))),
        format!("- Successors: {}", format_block_list(cfg.get_successors(block))),
    ];
    lines.push(match analyses.dominator_tree().get_immediate_dominator(block) {
        _ if !cfg.is_reachable(block) => "- Unreachable from the entry block".to_owned(),
        Some(dominator) => format!("- Immediate dominator: {}", format_block(dominator)),
        None => "- Entry block".to_owned(),
    });
    if let Some(loop_id) = loops.get_loop_for(block) {
        let (header, depth) = (loops.get_header(loop_id), loops.get_loop_depth(loop_id));
        if header == block {
            lines.push(format!(
                "- Header of a loop at depth {depth}, with {}",
                format_count(loops.get_blocks(loop_id).len() as u64, "block")
            ));
            lines.push(format!(
                "- Latches: {}; exits: {}",
                format_block_list(&loops.get_latches(cfg, loop_id)),
                format_block_list(&loops.get_unique_exit_blocks(cfg, loop_id))
            ));
        } else {
            lines.push(format!("- In the loop with header {}, at depth {depth}", format_block(header)));
        }
    }
    lines.join("\n")
}

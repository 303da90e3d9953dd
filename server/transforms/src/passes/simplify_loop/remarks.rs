//! The text of `simplify-loop`'s steps and blockers.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{InstId, Value};

use super::SimplifyLoop;
use super::legality::{SimplifyBlocker, SimplifyBlockerKind, SimplifySkipReason, SimplifyStep};
use crate::pass_manager::{get_loop_header, render_depth_limit};
use crate::plan::Site;
use crate::remarks::{OperandFormatter, Remark, RemarkRenderer};

impl RemarkRenderer for SimplifyLoop {
    type Step = SimplifyStep;
    type Blocker = SimplifyBlocker;
    type SkipReason = SimplifySkipReason;

    fn render_step(analyses: &FunctionAnalyses, site: Site, inst: InstId, step: &SimplifyStep) -> String {
        let formatter = OperandFormatter::new(analyses);
        let (header, result) = (formatter.format_block(get_loop_header(site)), Value::Inst(inst));
        match *step {
            SimplifyStep::InsertCleanupExit { exit } => {
                format!("would insert a dedicated cleanup exit that unwinds to {}", formatter.format_block(exit))
            }
            SimplifyStep::InsertPreheader => format!("would give {header} a preheader"),
            SimplifyStep::InsertDedicatedExit { exit } => {
                format!("would insert a dedicated exit block before {}", formatter.format_block(exit))
            }
            SimplifyStep::MergeBackedges { backedge_count } => {
                format!("would replace the {backedge_count} backedges to {header} with a single one")
            }
            SimplifyStep::MergeExitTest => {
                format!("would merge the exit test of {} into its predecessor's", formatter.format_parent_block(inst))
            }
            SimplifyStep::ReplaceTrivialPhi { value } => {
                format!("would replace {} by {}", formatter.format_value(result), formatter.format_value(value))
            }
            SimplifyStep::InsertLcssaPhi => format!("would insert an LCSSA phi for {}", formatter.format_value(result)),
        }
    }

    fn render_blocker(analyses: &FunctionAnalyses, site: Site, inst: InstId, blocker: &SimplifyBlocker) -> Remark {
        let (function, formatter, edge) = (analyses.function, OperandFormatter::new(analyses), blocker.edge);
        let (header, opcode) = (get_loop_header(site), function[inst].opcode);
        let (source, target) = (formatter.format_block(edge.from), formatter.format_block(edge.to));
        let headline = if edge.to == header {
            format!("Simplify loop cannot give {target} a preheader")
        } else {
            let header = formatter.format_block(header);
            format!("Simplify loop cannot give the loop at {header} a dedicated exit before {target}")
        };
        let SimplifyBlockerKind::FuncletPad { can_insert_cleanup } = blocker.kind else {
            let remark = Remark::new(format!("{headline}: the edge comes from an `{opcode}`"))
                .with_rationale(format!(
                    "{source} jumps to the `blockaddress` of {target}, which any code may hold, so the jump would \
                     bypass a block inserted on that edge. Transforms that need simplified form skip the loop."
                ))
                .with_suggestion("Make it jump to a separate block that only contains a branch.");
            let first_inst = function.get_first_non_phi(edge.to);
            return first_inst.into_iter().fold(remark, |remark, inst| remark.with_evidence(inst, "the jump target"));
        };
        let constraint = format!("Only unwind edges may enter {target}, so an ordinary block cannot branch to it.");
        let remark = Remark::new(format!("{headline}: that block starts with a `{opcode}`"));
        let remark = if can_insert_cleanup {
            remark
                .with_rationale(format!(
                    "{constraint} An empty cleanup that unwinds to it would be valid, but LLVM does not create one."
                ))
                .with_suggestion("\"Simplify loop, beyond LLVM\" creates it.")
        } else {
            remark.with_rationale(format!(
                "{constraint} A new EH pad could give a funclet two unwind destinations, which is invalid."
            ))
        };
        let terminator = function.get_terminator(edge.from);
        terminator.into_iter().fold(remark, |remark, inst| remark.with_evidence(inst, "this unwinds to the EH pad"))
    }

    fn render_skip_reason(analyses: &FunctionAnalyses, site: Site, reason: &SimplifySkipReason) -> String {
        match reason {
            SimplifySkipReason::NestTooDeep => render_depth_limit(),
            SimplifySkipReason::AlreadySimplified => {
                let header = OperandFormatter::new(analyses).format_block(get_loop_header(site));
                format!("finds the loop at {header} in simplified form already")
            }
        }
    }
}

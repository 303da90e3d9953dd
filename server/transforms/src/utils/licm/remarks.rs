//! The remark text that `hoist-invariant` and `promote-scalar` share.

use irlens_analysis::memory::MAX_USES_TO_EXPLORE;
use irlens_ir::InstId;

use super::{LicmSkipReason, may_throw};
use crate::remarks::{OperandFormatter, Remark};

impl OperandFormatter<'_> {
    pub(crate) fn describe_implicit_control_flow(self, inst: InstId) -> &'static str {
        if may_throw(self.analyses, inst) { "may unwind" } else { "may not return" }
    }

    /// A sentence on the frame size if the value that `inst` computes or stores is live across a suspend.
    pub(crate) fn format_frame_cost(self, inst: InstId) -> String {
        let analyses = self.analyses;
        let ty = analyses.get_accessed_type(inst).unwrap_or(&analyses.function[inst].ty);
        analyses.get_type_layout(ty).map_or(String::new(), |layout| {
            format!(" The value is then live across the suspend, and may add {} bytes to the frame.", layout.alloc_size)
        })
    }

    /// Completes `remark` for a `call` that [`super::LoopBody::find_clobber_due_to_use_limit`] returned.
    pub(crate) fn render_use_limit_remark(self, remark: Remark, call: InstId) -> Remark {
        remark
            .with_rationale(format!(
                "LLVM's capture tracking explores {MAX_USES_TO_EXPLORE} uses of a pointer, and then assumes that {} \
                 may write through it. None of the uses captures it.",
                self.format_inst_with_line(call)
            ))
            .with_suggestion("`--beyond-llvm` ignores this limit.")
            .with_evidence(call, "LLVM assumes that this writes the memory")
    }

    pub(crate) fn render_skip_reason(self, reason: LicmSkipReason) -> String {
        let (requirement, inst) = match reason {
            LicmSkipReason::Disabled => return "skips this loop because it has `llvm.licm.disable`".to_owned(),
            LicmSkipReason::NoPreheader(inst) => ("a preheader", inst),
            LicmSkipReason::NoDedicatedExits(inst) => ("dedicated exits", inst),
        };
        format!("needs the loop to have {requirement}, which {} prevents", self.format_inst_with_line(inst))
    }
}

//! The text of the blockers that several passes share.

use irlens_analysis::{MetadataBlocker, MetadataConflict, Preservation};
use irlens_ir::{InstId, Keyword, RelatedLocation, Symbol};

use super::{OperandFormatter, Remark};

/// The number of identical instructions that one finding lists as related locations.
const MAX_RELATED_INSTS: usize = 20;

impl OperandFormatter<'_> {
    /// Describes all instructions of `group` except the first.
    pub fn format_identical_insts(self, group: &[InstId]) -> String {
        match group {
            [_, other] => format!("the identical instruction in {}", self.format_parent_block(*other)),
            _ => format!("{} identical instructions", group.len() - 1),
        }
    }

    pub fn render_nomerge_blocker(self, remark: Remark, call: InstId) -> Remark {
        let (remark, owner) = self.add_attribute_location(remark, call, Keyword::Nomerge);
        remark
            .with_rationale(format!(
                "`nomerge` on {owner} requires each call to keep its own address. After merging, a crash report or a \
                 profile could not distinguish the call sites."
            ))
            .with_suggestion(format!("It does not apply without `nomerge` on {owner}."))
    }

    /// `branch` is the terminator whose successors contain the calls.
    pub fn render_convergent_blocker(
        self,
        remark: Remark,
        call: InstId,
        branch: Option<InstId>,
        is_uniform: bool,
    ) -> Remark {
        let (remark, owner) = self.add_attribute_location(remark, call, Keyword::Convergent);
        match branch {
            Some(branch) if is_uniform => {
                remark.with_evidence(branch, "this branch is uniform").with_rationale(format!(
                    "{} is computed only from constants and the kernel's arguments, so all threads take the same \
                     successor, and the merged call communicates with the same set of threads.",
                    self.format_value(self.analyses.function.get_operand(branch, 0))
                ))
            }
            _ => branch
                .into_iter()
                .fold(remark, |remark, branch| remark.with_evidence(branch, "threads may diverge here"))
                .with_rationale(
                    "Threads may diverge. The merged call would let diverged threads communicate with each other.",
                )
                .with_suggestion(format!(
                    "It does not apply without `convergent` on {owner}. LLVM 16 and older do not have this rule."
                )),
        }
    }

    /// `create_remark` builds the message from its last clause, the cause.
    pub fn render_metadata_blocker(
        self,
        blocker: MetadataBlocker,
        create_remark: impl FnOnce(&str) -> Remark,
    ) -> Remark {
        let attachment = &self.analyses.function.get_attachments(blocker.inst)[blocker.index];
        let kind = format!("`!{}`", attachment.name);
        let drop_reason = match self.analyses.get_metadata_preservation(attachment) {
            Preservation::Unknown => format!("irlens does not know the semantics of {kind}, so it cannot drop it"),
            _ => format!("{kind} changes the generated code, so it cannot be dropped"),
        };
        let (cause, conflict, exception) = match blocker.cause {
            MetadataConflict::DiffersIn(other) => (
                "differs",
                format!("{} does not have the same node", self.format_inst_with_line(other)),
                "all instructions have the same node",
            ),
            MetadataConflict::OperandsDiffer => {
                ("is unknown", "it may not hold for a phi of the operands".to_owned(), "the operands are the same")
            }
            MetadataConflict::Promoted => {
                ("is unknown", "it may not hold for an access outside the loop".to_owned(), "no access has it")
            }
            MetadataConflict::Speculated => (
                "is unknown",
                "it may not hold if the instruction is speculated".to_owned(),
                "the instruction is guaranteed to execute",
            ),
        };
        create_remark(&format!("{kind} {cause}"))
            .with_rationale(format!("{drop_reason}, and {conflict}."))
            .with_suggestion(format!("It does not apply if {exception}."))
            .with_evidence(blocker.inst, format!("this has {kind}"))
    }

    pub fn render_returns_twice_blocker(self, remark: Remark, call: InstId) -> Remark {
        remark
            .with_rationale(format!(
                "A `longjmp` resumes directly after {}. Only that location identifies the path that the program took, \
                 and the code after it must execute again. LLVM has no such rule, and can miscompile this.",
                self.format_inst_with_line(call)
            ))
            .with_evidence(call, "this may return twice")
    }

    /// Adds the location of the attribute `kind`, on `call` or on its callee. Also returns the name of that owner.
    fn add_attribute_location(self, remark: Remark, call: InstId, kind: Keyword) -> (Remark, String) {
        let data = &self.analyses.function[call];
        let message = format!("this is `{}`", kind.as_str());
        match data.callee().filter(|_| data.call().is_some_and(|call| !call.attributes.function.has_attribute(kind))) {
            Some(callee) if callee.name_span.is_empty() => (remark, format!("`@{}`", callee.name)),
            Some(callee) => {
                let item = Some(Symbol::Global(callee.name.clone()));
                let location = RelatedLocation { item, span: callee.name_span, message };
                (remark.with_related(location), format!("`@{}`", callee.name))
            }
            None => (remark.with_evidence(call, message), self.format_inst_with_line(call)),
        }
    }
}

/// Adds the instructions of `group` after the first as evidence.
pub fn add_identical_insts(remark: Remark, group: &[InstId]) -> Remark {
    let others = group[1..].iter().take(MAX_RELATED_INSTS);
    others.fold(remark, |remark, &inst| remark.with_evidence(inst, "the identical instruction"))
}

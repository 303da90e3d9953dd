//! The result of a pass's legality analysis: typed steps and typed blockers, without any text.

use irlens_analysis::{FunctionAnalyses, Loop};
use irlens_ir::{BlockId, InstId, Rule, Severity, Verdict};

/// What a pass can do at one site, and what blocks the rest.
pub struct Plan<Step, Blocker, SkipReason> {
    /// In the order in which they are shown, each with the instruction that it is shown at.
    pub steps: Vec<(InstId, Step)>,
    /// Each instruction that is not transformed, with every reason.
    pub blocked: Vec<(InstId, Vec<Blocker>)>,
    /// Why there may be nothing to do although no rule applies. It is shown only without steps and findings.
    pub skip_reason: Option<SkipReason>,
}

impl<Step, Blocker, SkipReason> Default for Plan<Step, Blocker, SkipReason> {
    fn default() -> Self {
        Plan { steps: Vec::new(), blocked: Vec::new(), skip_reason: None }
    }
}

impl<Step, Blocker, SkipReason> Plan<Step, Blocker, SkipReason> {
    pub fn skipped(reason: SkipReason) -> Self {
        Plan { skip_reason: Some(reason), ..Plan::default() }
    }
}

/// One rule that blocks one step. Its fields are the evidence.
pub trait Blocker {
    fn rule(&self) -> &'static Rule;
    fn verdict(&self) -> Verdict;

    /// The pass that takes the blocked step anyway.
    fn superseding_pass(&self) -> Option<SupersedingPass> {
        None
    }
}

/// A pass of LLVM's pipeline that makes a blocker irrelevant, so that its finding is only a hint.
#[derive(Clone, Copy, Debug)]
pub enum SupersedingPass {
    /// It removes this alloca, which the blocked instruction accesses.
    Sroa(InstId),
    /// It hoists the blocked instruction.
    Licm,
}

/// What the caller uses of a plan, so that a pass can return early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlanMode {
    /// Only the blockers.
    Diagnostics { hints: bool },
    /// Only the steps.
    Steps,
    /// Steps, blockers and the skip reason, for a hover.
    Explanation,
}

impl PlanMode {
    pub fn needs_steps(self) -> bool {
        !matches!(self, PlanMode::Diagnostics { .. })
    }

    /// Whether a finding that `rule` leads could be shown.
    pub fn is_rule_enabled(self, rule: &Rule) -> bool {
        self.is_severity_enabled(rule.severity)
    }

    pub fn is_severity_enabled(self, severity: Severity) -> bool {
        match self {
            PlanMode::Diagnostics { hints } => hints || severity != Severity::Hint,
            PlanMode::Steps => false,
            PlanMode::Explanation => true,
        }
    }
}

#[derive(Debug)]
pub struct TransformInfo {
    /// `rotate-loop`
    pub id: &'static str,
    /// `Rotate loop`
    pub title: &'static str,
    /// LLVM's name for it: `loop-rotate`.
    pub llvm_pass: &'static str,
    pub rules: &'static [&'static Rule],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Site {
    Function,
    /// The loop with this header.
    Loop(BlockId),
    Block(BlockId),
    Inst(InstId),
}

impl Site {
    pub fn as_loop(self, analyses: &FunctionAnalyses) -> Option<Loop> {
        if let Site::Loop(header) = self { analyses.loop_info().get_loop_with_header(header) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selection {
    All,
    One(Site),
}

impl Selection {
    pub fn includes_site(self, site: Site) -> bool {
        self == Selection::All || self == Selection::One(site)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// Also take the steps that LLVM declines and irlens proves safe.
    pub beyond_llvm: bool,
}

//! The text that a pass provides for the parts of its plan.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{InstId, RelatedLocation};

use crate::plan::{Blocker, Plan, Site};

/// Each method is called only for what is shown.
pub trait RemarkRenderer {
    type Step;
    type Blocker: Blocker;
    type SkipReason;

    /// Follows the transform's title: "would hoist `%x` out of `%head`".
    fn render_step(analyses: &FunctionAnalyses, site: Site, inst: InstId, step: &Self::Step) -> String;

    fn render_blocker(analyses: &FunctionAnalyses, site: Site, inst: InstId, blocker: &Self::Blocker) -> Remark;

    /// Follows the transform's title: "finds nothing to hoist".
    fn render_skip_reason(analyses: &FunctionAnalyses, site: Site, reason: &Self::SkipReason) -> String;
}

pub type PlanOf<P> =
    Plan<<P as RemarkRenderer>::Step, <P as RemarkRenderer>::Blocker, <P as RemarkRenderer>::SkipReason>;

/// The text of one blocker.
#[derive(Clone, Debug, Default)]
pub struct Remark {
    pub(super) message: String,
    pub(super) rationale: String,
    pub(super) suggestion: String,
    pub(super) evidence: Vec<(InstId, String)>,
    pub(super) related: Vec<RelatedLocation>,
}

impl Remark {
    /// `message` is one line that starts with the transform's title and says what it does not do.
    pub fn new(message: impl Into<String>) -> Remark {
        Remark { message: message.into(), ..Remark::default() }
    }

    /// Markdown: the miscompilation that the rule prevents, or for a conservative verdict why there is none.
    pub fn with_rationale(self, rationale: impl Into<String>) -> Remark {
        Remark { rationale: rationale.into(), ..self }
    }

    /// Markdown: what would unblock the step.
    pub fn with_suggestion(self, suggestion: impl Into<String>) -> Remark {
        Remark { suggestion: suggestion.into(), ..self }
    }

    pub fn with_evidence(mut self, inst: InstId, message: impl Into<String>) -> Remark {
        self.evidence.push((inst, message.into()));
        self
    }

    /// Evidence other than an instruction: an argument, a label, or a part of another item.
    pub fn with_related(mut self, location: RelatedLocation) -> Remark {
        self.related.push(location);
        self
    }
}

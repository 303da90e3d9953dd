//! The object-safe interface through which actions, hovers and `irlens apply` use a pass.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::InstId;
use irlens_rewrite::Rewriter;

use crate::plan::{Options, PlanMode, Selection, Site, TransformInfo};
use crate::remarks::PlanReport;

/// Each method is that of `Pass`, with the plan rendered as a report.
pub trait Transform: Sync {
    fn info(&self) -> &'static TransformInfo;

    fn find_sites(&self, analyses: &FunctionAnalyses) -> Vec<Site>;

    fn find_site_at(&self, analyses: &FunctionAnalyses, inst: InstId) -> Option<Site>;

    /// Plans `site`, and renders as much of the plan as `mode` shows.
    fn compute_report(&self, analyses: &FunctionAnalyses, site: Site, options: Options, mode: PlanMode) -> PlanReport;

    fn run_on_function(&self, rewriter: &mut Rewriter, selection: Selection, options: Options);

    fn shows_full_plan_at(
        &self,
        analyses: &FunctionAnalyses,
        inst: Option<InstId>,
        site: Site,
        report: &PlanReport,
    ) -> bool;

    fn is_optimization(&self) -> bool;
}

//! The trait that a pass implements.

use std::marker::PhantomData;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::InstId;
use irlens_rewrite::Rewriter;

use super::Transform;
use crate::plan::{Options, PlanMode, Selection, Site, TransformInfo};
use crate::remarks::{PlanOf, PlanReport, RemarkRenderer};

/// A pass is only given functions without errors.
pub trait Pass: RemarkRenderer + 'static {
    const INFO: &'static TransformInfo;
    /// Whether the action that runs all transforms includes it. Lowering and canonicalization are excluded.
    const IS_OPTIMIZATION: bool = true;

    /// The sites where it might apply. This runs on every function that is checked, so it must be cheap.
    fn find_sites(analyses: &FunctionAnalyses) -> Vec<Site>;

    /// The site that contains a cursor on `inst`.
    fn find_site_at(analyses: &FunctionAnalyses, inst: InstId) -> Option<Site>;

    /// The legality analysis, which both diagnostics and rewrites come from.
    fn plan_site(analyses: &FunctionAnalyses, site: Site, options: Options, mode: PlanMode) -> PlanOf<Self>;

    /// Plans each selected site and applies the steps, as one run of LLVM's pass would. A remark-only pass has none.
    fn run_on_function(_rewriter: &mut Rewriter, _selection: Selection, _options: Options) {}

    /// Whether a hover on `inst`, or else on the function's name, shows the whole report. If not, it shows only the
    /// findings that refer to `inst`.
    fn shows_full_plan_at(
        _analyses: &FunctionAnalyses,
        inst: Option<InstId>,
        _site: Site,
        _report: &PlanReport,
    ) -> bool {
        inst.is_some()
    }
}

/// Erases the types of a pass's plan, so that all passes fit in one list.
pub struct PassModel<P>(PhantomData<fn() -> P>);

impl<P: Pass> PassModel<P> {
    pub const NEW: Self = PassModel(PhantomData);
}

impl<P: Pass> Transform for PassModel<P> {
    fn info(&self) -> &'static TransformInfo {
        P::INFO
    }

    fn find_sites(&self, analyses: &FunctionAnalyses) -> Vec<Site> {
        P::find_sites(analyses)
    }

    fn find_site_at(&self, analyses: &FunctionAnalyses, inst: InstId) -> Option<Site> {
        P::find_site_at(analyses, inst)
    }

    fn compute_report(&self, analyses: &FunctionAnalyses, site: Site, options: Options, mode: PlanMode) -> PlanReport {
        PlanReport::from_plan::<P>(analyses, P::INFO, site, &P::plan_site(analyses, site, options, mode), mode)
    }

    fn run_on_function(&self, rewriter: &mut Rewriter, selection: Selection, options: Options) {
        P::run_on_function(rewriter, selection, options);
    }

    fn shows_full_plan_at(
        &self,
        analyses: &FunctionAnalyses,
        inst: Option<InstId>,
        site: Site,
        report: &PlanReport,
    ) -> bool {
        P::shows_full_plan_at(analyses, inst, site, report)
    }

    fn is_optimization(&self) -> bool {
        P::IS_OPTIMIZATION
    }
}

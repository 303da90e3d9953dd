//! Checks that depend on the LLVM version.

use std::cell::RefCell;

use irlens_ir::{Feature, Finding, ModuleContext, ModuleVersion, Span, check_feature};

use super::CheckResult;

/// Collects the `older-ir` infos of one item separately from its errors, so that an info does not abort a check.
pub struct FeatureChecker {
    version: ModuleVersion,
    infos: RefCell<Vec<Finding>>,
}

impl FeatureChecker {
    pub fn new(module: &dyn ModuleContext) -> FeatureChecker {
        FeatureChecker { version: module.version(), infos: RefCell::default() }
    }

    /// Reports a use of `feature` at `span`. It fails only if the selected version rejects the feature.
    pub fn require_feature(&self, feature: Feature, span: Span) -> CheckResult {
        self.require_feature_with(feature, span, |finding| finding)
    }

    /// Like [`FeatureChecker::require_feature`], but applies `amend` to the error or info.
    pub fn require_feature_with(
        &self,
        feature: Feature,
        span: Span,
        amend: impl FnOnce(Finding) -> Finding,
    ) -> CheckResult {
        match check_feature(self.version, feature, span).map(amend) {
            Some(finding) if finding.is_error() => return Err(finding.into()),
            info => self.infos.borrow_mut().extend(info),
        }
        Ok(())
    }

    /// `result` comes from a check that the versions with `feature` do not have, so a failure is a use of `feature`.
    pub fn gate_on_feature(&self, feature: Feature, result: CheckResult) -> CheckResult {
        let Err(failure) = result else { return Ok(()) };
        self.require_feature_with(feature, failure.span, |finding| Finding {
            message: format!("{} ({})", failure.message, finding.message),
            related: failure.related,
            ..finding
        })
    }

    /// Adds an `older-ir` info that no single `Feature` describes.
    pub fn record_info(&self, info: Finding) {
        self.infos.borrow_mut().push(info);
    }

    /// Whether a use of `feature` is free of errors.
    pub fn accepts_feature(&self, feature: Feature) -> bool {
        self.version.accepts_feature(feature)
    }

    /// Moves the infos to `findings`.
    pub fn flush_infos(&self, findings: &mut Vec<Finding>) {
        findings.append(&mut self.infos.borrow_mut());
    }
}

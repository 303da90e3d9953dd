//! How a frame layout relates to the one that LLVM's pipeline builds from the same IR.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::FieldSharing;
use irlens_ir::{Keyword, Name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LayoutAccuracy {
    /// The coroutine is `optnone` and shares no field, so this is its frame at `-O0`.
    Exact,
    /// The same, except that this `alwaysinline` callee is inlined before the split.
    BeforeAlwaysInline(Name),
    /// The coroutine has allocas that `sroa` removes, so it is a front end's output.
    BeforeOptimization,
    Unknown,
}

impl LayoutAccuracy {
    pub(super) fn new(analyses: &FunctionAnalyses, sharing: FieldSharing) -> LayoutAccuracy {
        let function = analyses.function;
        match (analyses.is_optnone(), sharing) {
            (true, FieldSharing::NoReuse) => {
                find_always_inline_callee(analyses).map_or(Self::Exact, Self::BeforeAlwaysInline)
            }
            (false, _)
                if function
                    .all_insts()
                    .any(|inst| function.as_alloca(inst).is_some() && analyses.is_removed_by_sroa(inst)) =>
            {
                Self::BeforeOptimization
            }
            _ => Self::Unknown,
        }
    }

    /// Its name in JSON.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::BeforeAlwaysInline(_) => "before-always-inline",
            Self::BeforeOptimization => "before-optimization",
            Self::Unknown => "unknown",
        }
    }

    pub(super) fn format_note(&self) -> String {
        const CURRENT_FORM: &str = "This is the frame if the coroutine were split as it stands";
        match self {
            Self::Exact => {
                "This is the frame at -O0: the coroutine is `optnone`, and its allocas share no field.".into()
            }
            Self::BeforeAlwaysInline(callee) => format!(
                "{CURRENT_FORM}. Even at -O0, LLVM first inlines the `alwaysinline` function `@{callee}`, which can add fields."
            ),
            Self::BeforeOptimization => format!(
                "{CURRENT_FORM}. The IR is not yet optimized, and optimization will change the size: \
                 `-mllvm -print-before=coro-split` prints the IR that LLVM splits."
            ),
            Self::Unknown => format!("{CURRENT_FORM}; later optimization changes it."),
        }
    }
}

fn find_always_inline_callee(analyses: &FunctionAnalyses) -> Option<Name> {
    analyses.function.all_insts().find_map(|inst| {
        let callee = analyses.function[inst].callee()?;
        analyses.get_call_site(inst)?.has_function_attribute(Keyword::Alwaysinline).then(|| callee.name.clone())
    })
}

//! One warning for an instruction that blocks several transforms.

use std::fmt::Write;

use irlens_ir::{Finding, Severity};
use rustc_hash::FxHashMap;

/// Turns every finding into a hint whose instruction has another, earlier warning. That warning names their transforms.
pub fn demote_duplicate_warnings(findings: &mut [Finding]) {
    let mut warning_indices = FxHashMap::default();
    for (index, finding) in findings.iter().enumerate().filter(|(_, finding)| finding.severity == Severity::Warning) {
        warning_indices.entry(finding.span.start).or_insert(index);
    }
    let mut other_transforms = FxHashMap::<usize, Vec<&str>>::default();
    for index in 0..findings.len() {
        let Some(&warning_index) = warning_indices.get(&findings[index].span.start) else { continue };
        if index == warning_index || findings[index].severity == Severity::Hint {
            continue;
        }
        findings[index].severity = Severity::Hint;
        // A store in a nest of loops blocks the same transform once in each loop.
        if let Some(transform) = findings[index].transform.filter(|&id| Some(id) != findings[warning_index].transform) {
            let transforms = other_transforms.entry(warning_index).or_default();
            transforms.extend((!transforms.contains(&transform)).then_some(transform));
        }
    }
    for (warning_index, transforms) in other_transforms {
        let (warning, names) = (&mut findings[warning_index], format!("`{}`", transforms.join("`, `")));
        let _ = write!(warning.message, " (also blocks {names})");
        let _ = write!(warning.explanation.get_or_insert_default(), "\n\nThe same instruction also blocks {names}.");
    }
}

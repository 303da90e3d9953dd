//! A pass log repeats an error after every pass. It is reported once, with the pass after which it first appears.

use std::cell::LazyCell;

use irlens_ir::{Name, format_excerpt};
use rustc_hash::FxHashMap;

use super::Diagnostic;
use crate::{Dump, DumpScope, Section};

/// Of the loop passes that may have introduced an error, only the last few are listed.
const MAX_LISTED_LOOP_PASSES: usize = 4;

pub(super) fn retain_first_occurrences(diagnostics: &mut Vec<Diagnostic>, sections: &[Section]) {
    let mut first_section = FxHashMap::default();
    let first_dumps = LazyCell::new(|| FirstDumpIndices::new(sections));
    diagnostics.retain_mut(|diagnostic| {
        let Some(dump) = sections[diagnostic.section_index].dump() else { return true };
        let finding = &diagnostic.finding;
        // Passes rename and renumber values, so within a function only the rule identifies an error.
        let subject = finding.function.clone().unwrap_or_else(|| Name::from(&finding.message));
        let is_first = *first_section.entry((finding.rule.id, subject)).or_insert(diagnostic.section_index)
            == diagnostic.section_index;
        if is_first {
            let function = finding.function.as_ref();
            let prefix = match function {
                _ if first_dumps.has_earlier_dump(diagnostic.section_index, function) => "first seen",
                Some(_) => "already in the function's first dump,",
                None => "already in the first dump,",
            };
            let first_seen = format!("{prefix} {}", format_excerpt(dump.format_phase().as_bytes()));
            diagnostic.pass_attribution =
                Some(append_candidate_loop_passes(first_seen, &sections[..diagnostic.section_index], function));
        }
        is_first
    });
}

/// The indices of the sections that first show each function. A pass is named only if an earlier dump lacks the error.
#[derive(Default)]
struct FirstDumpIndices {
    by_function: FxHashMap<Name, usize>,
    /// The first dump of a module, or with a banner that names no function.
    whole_module: Option<usize>,
}

impl FirstDumpIndices {
    fn new(sections: &[Section]) -> FirstDumpIndices {
        let mut first = FirstDumpIndices::default();
        for (index, section) in sections.iter().enumerate().filter(|(_, section)| !section.ir_range.is_empty()) {
            let Some(dump) = section.dump() else { continue };
            let Some(functions) = dump.function_names() else {
                first.whole_module = Some(index);
                break;
            };
            for function in functions {
                first.by_function.entry(irlens_syntax::escape_name(function.as_bytes()).into()).or_insert(index);
            }
        }
        first
    }

    /// Whether a dump before `section` shows the function, or without one the module.
    fn has_earlier_dump(&self, section: usize, function: Option<&Name>) -> bool {
        let own = function.and_then(|function| self.by_function.get(function));
        own.into_iter().chain(&self.whole_module).any(|&first| first < section)
    }
}

fn append_candidate_loop_passes(first_seen: String, earlier: &[Section], function: Option<&Name>) -> String {
    let in_function = |fragment: &&Dump| function.is_none_or(|function| fragment.may_be_in_function(function));
    let fragments = earlier.iter().rev().map_while(Section::dump).take_while(|dump| dump.scope == DumpScope::Loop);
    let mut candidates: Vec<String> = Vec::new();
    for fragment in fragments.filter(in_function) {
        let pass = format_excerpt(fragment.pass.as_bytes());
        if !candidates.contains(&pass) && candidates.len() < MAX_LISTED_LOOP_PASSES {
            candidates.insert(0, pass);
        }
    }
    if candidates.is_empty() {
        return first_seen;
    }
    format!(
        "{first_seen}; before it, {} printed only a loop: `-print-loop-func-scope` distinguishes them",
        candidates.join(", ")
    )
}

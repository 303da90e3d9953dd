//! Fuzzes the database and every editor feature: nothing panics, and diagnostics after an edit equal a full check's.

use fastrand::Rng;
use irlens_analysis::FunctionAnalyses;
use irlens_check::{Diagnostic, Settings, check_file};
use irlens_db::{Document, Snapshot, TextEdit};
use irlens_ide::cfg_view::{CfgGraph, InstructionFilter};
use irlens_ide::features::{self, InlayHintConfig};
use irlens_ide::pass_history::PassHistory;
use irlens_ide::{ActionEffect, frames};

use crate::mutation::generate_mutation;

/// Running every query on each input would leave time for few inputs.
const QUERIES_PER_INPUT: usize = 2;

pub fn fuzz_editor(bytes: &[u8]) {
    crate::use_single_thread();
    let mut rng = crate::create_rng_for(bytes);
    let mut text = String::from_utf8_lossy(bytes).into_owned();
    let settings = Settings::default();
    let mut document = Document::new(text.clone(), settings.clone());
    // The parser and the verifier run on every input, so that invalid IR which adds coverage is kept.
    document.snapshot().compute_diagnostics();

    let mut offset = rng.usize(..=text.len());
    if rng.u8(..4) == 0
        && let Some((range, new)) = generate_mutation(text.as_bytes(), &mut rng)
    {
        let range = text.floor_char_boundary(range.start)..text.floor_char_boundary(range.end);
        let new = String::from_utf8_lossy(&new);
        offset = range.start;
        document.apply_edit(range.clone(), &new);
        text.replace_range(range, &new);
        let fresh = check_file(text.as_bytes(), &settings, settings.check_level());
        assert_eq!(
            describe_diagnostics(&document.snapshot().compute_diagnostics()),
            describe_diagnostics(&fresh.diagnostics)
        );
    }
    for _ in 0..QUERIES_PER_INPUT {
        run_random_query(&document.snapshot(), text.floor_char_boundary(offset), &mut rng);
    }
}

fn describe_diagnostics(diagnostics: &[Diagnostic]) -> Vec<String> {
    diagnostics.iter().map(|diagnostic| format!("{:?} {}", diagnostic.range(), diagnostic.finding.message)).collect()
}

fn run_random_query(snapshot: &Snapshot, offset: usize, rng: &mut Rng) {
    let whole_file = 0..snapshot.text().len();
    let hints = InlayHintConfig { demangled_names: true, source_lines: true, loop_headers: true };
    // The features with the most code have the highest probability.
    match rng.u8(..30) {
        0..6 => assert_disjoint(resolve_random_action(snapshot, offset, rng).unwrap_or_default()),
        6..10 => _ = irlens_ide::compute_hover(snapshot, offset),
        10..13 => _ = features::compute_completions(snapshot, offset),
        13 => _ = features::find_definition(snapshot, offset),
        14 => _ = features::find_occurrences(snapshot, offset),
        15 => _ = features::find_nearby_occurrences(snapshot, offset),
        16 => _ = features::compute_selection_ranges(snapshot, offset),
        17 => _ = features::compute_signature_help(snapshot, offset),
        18 => _ = (features::find_incoming_calls(snapshot, offset), features::find_outgoing_calls(snapshot, offset)),
        19 => _ = features::extract_function_at(snapshot, offset),
        20 => _ = features::renumber_function_at(snapshot, offset),
        21 => _ = (features::compute_outline(snapshot), features::compute_folding_ranges(snapshot)),
        22 => _ = features::compute_highlights(snapshot, whole_file),
        23 => _ = features::compute_inlay_hints(snapshot, whole_file, hints),
        24 => _ = frames::compute_code_lenses(snapshot),
        25 => _ = snapshot.find_item_at(offset).and_then(|item| frames::compute_frame_view(&item)),
        26 => _ = PassHistory::from_offset(snapshot, offset),
        27 => _ = render_graph(snapshot, offset),
        28 => assert_disjoint(features::compute_rename_edits(snapshot, offset, "fresh").unwrap_or_default()),
        _ => assert_disjoint(features::format_range(snapshot, whole_file)),
    }
}

/// Returns the edits of a random action at `offset` or, with equal probability, at a random diagnostic.
fn resolve_random_action(snapshot: &Snapshot, offset: usize, rng: &mut Rng) -> Option<Vec<TextEdit>> {
    let selected = rng.choice(snapshot.compute_diagnostics()).filter(|_| rng.bool());
    let offset = selected.map_or(offset, |diagnostic| diagnostic.range().start);
    match rng.choice(irlens_ide::compute_code_actions(snapshot, offset..offset, |_| true))?.effect {
        ActionEffect::Edits(edits) => Some(edits),
        ActionEffect::Deferred { offset, request } => {
            irlens_ide::resolve_deferred_action(snapshot, offset, &request).ok()
        }
        ActionEffect::Disabled(_) => None,
    }
}

fn render_graph(snapshot: &Snapshot, offset: usize) -> Option<String> {
    let item = snapshot.find_item_at(offset)?;
    let function = item.function()?;
    let analyses = FunctionAnalyses::new(&function, item.scope());
    Some(
        CfgGraph::new(&analyses, item.start, &snapshot.compute_diagnostics(), InstructionFilter::SuspendsAndFindings)
            .to_dot(),
    )
}

fn assert_disjoint(mut edits: Vec<TextEdit>) {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    assert!(edits.is_sorted_by(|previous, next| previous.range.end <= next.range.start), "edits overlap: {edits:?}");
}

//! A function's blocks and edges, with their labels and display styles.

use std::ops::Range;

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::Intrinsic;
use irlens_ir::{BlockId, Flags, Function, InstId, Opcode, Severity, Span, format_excerpt};
use rustc_hash::FxHashMap;

use super::finding_path::{self, FindingPath};
use irlens_check::{Diagnostic, to_file_range};

/// An edge with more `switch` cases than this is labeled with the case count.
const MAX_LABELED_CASES: usize = 3;

/// Blocks, edges and rows refer to each other by index. Ranges are file offsets.
#[derive(Debug)]
pub struct CfgGraph {
    /// The function name, including the `@`.
    pub function: String,
    pub range: Range<usize>,
    /// In source order.
    pub blocks: Vec<CfgNode>,
    /// Parallel edges between two blocks are merged into one.
    pub edges: Vec<CfgEdge>,
    pub rows: Vec<InstructionRow>,
    pub findings: Vec<(Diagnostic, FindingPath)>,
}

#[derive(Debug)]
pub struct CfgNode {
    pub name: String,
    pub range: Range<usize>,
    /// The instruction count, and whether the block is a loop header or unreachable.
    pub annotation: String,
    pub style: DisplayStyle,
    pub rows: Range<usize>,
    /// The length of the longest path of forward edges from the entry block.
    pub(super) depth: usize,
}

#[derive(Debug)]
pub struct CfgEdge {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub style: DisplayStyle,
}

/// An instruction that is shown in its block.
#[derive(Debug)]
pub struct InstructionRow {
    pub text: String,
    pub range: Range<usize>,
    pub style: DisplayStyle,
}

/// How a block, edge or row is highlighted. If several styles apply, the greatest is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DisplayStyle {
    Plain,
    /// A block in a loop, or a back edge.
    Loop,
    Unwind,
    Suspend,
    /// An instruction with a finding that is not an error.
    Blocked,
    Error,
}

impl DisplayStyle {
    /// The CSS class, the stroke color and the fill color.
    pub(super) fn css_class_and_colors(self) -> (&'static str, &'static str, &'static str) {
        match self {
            DisplayStyle::Plain => ("plain", "#59636e", "#f6f8fa"),
            DisplayStyle::Loop => ("loop", "#0969da", "#e8f2fd"),
            DisplayStyle::Unwind => ("unwind", "#cf222e", "#fdefef"),
            DisplayStyle::Suspend => ("suspend", "#8250df", "#f4eefd"),
            DisplayStyle::Blocked => ("blocked", "#9a6700", "#fff8e0"),
            DisplayStyle::Error => ("error", "#cf222e", "#fdefef"),
        }
    }
}

/// Which instructions the blocks show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionFilter {
    /// Suspend points, and instructions that a finding refers to.
    SuspendsAndFindings,
    All,
}

impl CfgGraph {
    /// Builds the graph of the function at the file offset `start`. `diagnostics` are those of the whole file.
    pub fn new(
        analyses: &FunctionAnalyses,
        start: usize,
        diagnostics: &[Diagnostic],
        filter: InstructionFilter,
    ) -> CfgGraph {
        let function = analyses.function;
        let range = to_file_range(start, Span::empty_at(0).extend_to(function.body_span));
        let diagnostics = irlens_check::get_item_diagnostics(diagnostics, start);
        let highlighted = find_highlighted_instructions(function, diagnostics);
        let block_indices: FxHashMap<BlockId, usize> = function.layout.iter().copied().zip(0..).collect();
        let depths = compute_block_depths(analyses);

        let (mut blocks, mut edges, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        let mut row_indices = FxHashMap::default();
        for &block in &function.layout {
            let first_row = rows.len();
            let insts: Vec<_> = function[block].insts.iter().filter(|&&inst| !function[inst].is_debug()).collect();
            for &&inst in &insts {
                let style =
                    highlighted.get(&inst).copied().max(analyses.is_suspend(inst).then_some(DisplayStyle::Suspend));
                if style.is_some() || filter == InstructionFilter::All {
                    row_indices.insert(inst, rows.len());
                    let (text, range) =
                        (format_instruction_row(function, inst, filter), to_file_range(start, function[inst].span));
                    rows.push(InstructionRow { text, range, style: style.unwrap_or(DisplayStyle::Plain) });
                }
            }
            blocks.push(CfgNode {
                name: format_excerpt(function[block].name.text.as_bytes()),
                range: to_file_range(start, function[block].span),
                annotation: format_block_annotation(analyses, block, insts.len()),
                style: get_block_style(analyses, block),
                rows: first_row..rows.len(),
                depth: depths.get(&block).copied().unwrap_or(0),
            });
            edges.extend(collect_outgoing_edges(analyses, block).into_iter().filter_map(|(to, label, style)| {
                Some(CfgEdge { from: block_indices[&block], to: *block_indices.get(&to)?, label, style })
            }));
        }

        let edge_indices = edges.iter().map(|edge| (edge.from, edge.to)).zip(0..).collect();
        let indices = finding_path::GraphIndices { blocks: block_indices, edges: edge_indices, rows: row_indices };
        let attach_path =
            |diagnostic: &Diagnostic| (diagnostic.clone(), FindingPath::new(analyses, &diagnostic.finding, &indices));
        let findings = diagnostics.iter().map(attach_path).collect();
        CfgGraph { function: format!("@{}", function.name()), range, blocks, edges, rows, findings }
    }
}

/// Returns the style of each instruction at a primary or related location of `diagnostics`.
fn find_highlighted_instructions(function: &Function, diagnostics: &[Diagnostic]) -> FxHashMap<InstId, DisplayStyle> {
    let mut highlighted = FxHashMap::default();
    for Diagnostic { finding, severity, .. } in diagnostics {
        let primary =
            (finding.span, if *severity == Severity::Error { DisplayStyle::Error } else { DisplayStyle::Blocked });
        for (span, style) in
            finding_path::iter_related_spans(finding).map(|span| (span, DisplayStyle::Plain)).chain([primary])
        {
            if let Some(inst) = function.find_inst_at(span.start) {
                let current_style = highlighted.entry(inst).or_insert(style);
                *current_style = style.max(*current_style);
            }
        }
    }
    highlighted
}

/// For a call, omits the attributes and the type before the callee, which would often fill the row.
fn format_instruction_row(function: &Function, inst: InstId, filter: InstructionFilter) -> String {
    let (data, callee) = (&function[inst], function.get_operands(inst).first());
    let Some((call, callee)) = data.call().zip(callee) else {
        return format_excerpt(function.get_source_text(data.span));
    };
    let rest = if filter == InstructionFilter::All { callee.span.extend_to(call.arguments_span) } else { callee.span };
    format_excerpt(
        &[function.get_source_text(data.span.extend_to(data.opcode_span)), b" ", function.get_source_text(rest)]
            .concat(),
    )
}

fn format_block_annotation(analyses: &FunctionAnalyses, block: BlockId, inst_count: usize) -> String {
    let loops = analyses.loop_info();
    let prefix = match loops.get_loop_with_header(block).map(|loop_id| loops.get_loop_depth(loop_id)) {
        Some(1) => "loop header, ".to_owned(),
        Some(depth) => format!("loop header at depth {depth}, "),
        None if analyses.cfg().is_reachable(block) => String::new(),
        None => "unreachable, ".to_owned(),
    };
    format!("{prefix}{inst_count} inst{}", if inst_count == 1 { "" } else { "s" })
}

fn get_block_style(analyses: &FunctionAnalyses, block: BlockId) -> DisplayStyle {
    let function = analyses.function;
    if analyses.find_suspend_in(&[block]).is_some() {
        DisplayStyle::Suspend
    } else if function.get_first_non_phi(block).is_some_and(|first| function[first].opcode.is_eh_pad()) {
        DisplayStyle::Unwind
    } else if analyses.loop_info().get_loop_for(block).is_some() {
        DisplayStyle::Loop
    } else {
        DisplayStyle::Plain
    }
}

fn compute_block_depths(analyses: &FunctionAnalyses) -> FxHashMap<BlockId, usize> {
    let cfg = analyses.cfg();
    let mut depths = FxHashMap::default();
    for &block in cfg.reverse_post_order() {
        // The sources of back edges have no depth yet.
        let max_depth = cfg.get_predecessors(block).iter().filter_map(|source| depths.get(source)).max();
        depths.insert(block, max_depth.map_or(0, |depth| depth + 1));
    }
    depths
}

/// Returns the unique successors of `block`, each with the label and style of its edge.
fn collect_outgoing_edges(analyses: &FunctionAnalyses, block: BlockId) -> Vec<(BlockId, String, DisplayStyle)> {
    let (function, loops) = (analyses.function, analyses.loop_info());
    let Some(terminator) = function.get_terminator(block) else { return Vec::new() };
    let successors = analyses.cfg().get_successors(block);
    let (mut edges, mut edge_indices) = (Vec::<(BlockId, Vec<String>, DisplayStyle)>::new(), FxHashMap::default());
    for (index, &to) in successors.iter().enumerate() {
        let (label, style) = describe_successor_edge(analyses, terminator, index, successors.len());
        let is_back_edge = loops.get_loop_with_header(to).is_some_and(|loop_id| loops.contains(loop_id, block));
        let edge_index = *edge_indices.entry(to).or_insert(edges.len());
        if edge_index == edges.len() {
            edges.push((to, Vec::new(), if is_back_edge { DisplayStyle::Loop } else { DisplayStyle::Plain }));
        }
        let (_, labels, edge_style) = &mut edges[edge_index];
        labels.extend(label);
        *edge_style = style.max(*edge_style);
    }
    let join_labels = |labels: Vec<String>| match labels.len() {
        ..=MAX_LABELED_CASES => labels.join(", "),
        count => format!("{count} cases"),
    };
    edges.into_iter().map(|(to, labels, style)| (to, join_labels(labels), style)).collect()
}

/// Returns the label and style of the edge to successor `index` of `terminator`.
fn describe_successor_edge(
    analyses: &FunctionAnalyses,
    terminator: InstId,
    index: usize,
    successor_count: usize,
) -> (Option<String>, DisplayStyle) {
    let function = analyses.function;
    let data = &function[terminator];
    let create_label = |label: &str, style| (Some(label.to_owned()), style);
    match data.opcode {
        Opcode::Br if successor_count == 2 => {
            create_label(if index == 0 { "true" } else { "false" }, DisplayStyle::Plain)
        }
        Opcode::Invoke | Opcode::CleanupRet | Opcode::CatchSwitch => {
            let unwinds = index + 1 == successor_count && !data.flags.contains(Flags::UNWIND_TO_CALLER);
            if unwinds { create_label("unwind", DisplayStyle::Unwind) } else { (None, DisplayStyle::Plain) }
        }
        Opcode::Switch if let Some(switch) = function.as_switch(terminator) => {
            // Successor 0 is the default destination.
            let case = index.checked_sub(1).map(|case_index| switch.get_case_value(case_index));
            let condition_intrinsic = switch.condition().as_inst().and_then(|inst| analyses.get_coro_intrinsic(inst));
            let follows_suspend = condition_intrinsic == Some(Intrinsic::Suspend);
            match case.map(|case| (case, function.get_constant_int(case))) {
                None | Some((_, Some(-1))) if follows_suspend => create_label("suspend", DisplayStyle::Suspend),
                Some((_, Some(0))) if follows_suspend => create_label("resume", DisplayStyle::Suspend),
                Some((_, Some(1))) if follows_suspend => create_label("destroy", DisplayStyle::Suspend),
                Some((case, _)) => create_label(&function.format_value(case), DisplayStyle::Plain),
                None => create_label("default", DisplayStyle::Plain),
            }
        }
        _ => (None, DisplayStyle::Plain),
    }
}

//! Every definition must dominate its uses.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use irlens_analysis::{FunctionAnalyses, Use};
use irlens_ir::parse::rules::NUMBERING;
use irlens_ir::{BlockId, Finding, Function, InstId, Opcode, Value, is_numbered};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rules;
use super::suspect_edges::{SuspectEdges, get_edge_span};

/// A path search traverses the whole CFG, so only this many errors include a path.
const MAX_PATH_SEARCH_COUNT: usize = 20;

pub fn verify_dominates_uses(analyses: &FunctionAnalyses, suspects: &SuspectEdges, findings: &mut Vec<Finding>) {
    let function = analyses.function;
    let (ambiguous, mut search_count) = (find_ambiguous_definitions(function, findings), 0);
    let entry = function.entry();
    let mut visited = FixedBitSet::with_capacity(function.insts.len());
    let mut reported = FxHashSet::default();
    for user in function.all_insts() {
        let (block, is_phi) = (function[user].block, function[user].opcode == Opcode::Phi);
        for (index, operand) in function.get_operands(user).iter().enumerate() {
            let Value::Inst(def) = operand.value else { continue };
            let def_block = function[def].block;
            let trivially_dominates = visited[def.index()]
                && (def_block == block && !is_phi
                    || Some(def_block) == entry && function[def].opcode != Opcode::Invoke);
            let usage = Use { user, index };
            if trivially_dominates
                || function[def].ty.conflicts_with(&operand.ty)
                || !analyses.cfg().is_reachable(usage.get_block(function))
                || analyses.def_dominates_use(def, usage)
                || ambiguous.contains(&def)
                || reported.contains(&def)
                || may_be_cascading_error(analyses, suspects, def, usage, &mut search_count)
            {
                continue;
            }
            reported.insert(def);
            findings.push(create_dominance_error(analyses, def, usage, reported.len() <= MAX_PATH_SEARCH_COUNT));
        }
        visited.insert(user.index());
    }
}

/// The instructions that a use may refer to by mistake: those with a duplicate name, and all numbered ones if the
/// parser's `findings` include a numbering error.
fn find_ambiguous_definitions(function: &Function, findings: &[Finding]) -> FxHashSet<InstId> {
    if !function.has_errors {
        return FxHashSet::default();
    }
    let is_misnumbered = findings.iter().any(|finding| *finding.rule == NUMBERING);
    let mut counts = FxHashMap::<_, usize>::default();
    function.locals().for_each(|(_, name)| *counts.entry(&name.text).or_default() += 1);
    let ambiguous =
        function.locals().filter(|(_, name)| counts[&name.text] > 1 || is_misnumbered && is_numbered(&name.text));
    ambiguous.filter_map(|(value, _)| value.as_inst()).collect()
}

/// Whether `def` may dominate `usage` once an already reported phi, EH pad or edge is fixed. `search_count` counts the
/// CFG searches.
fn may_be_cascading_error(
    analyses: &FunctionAnalyses,
    suspects: &SuspectEdges,
    def: InstId,
    usage: Use,
    search_count: &mut usize,
) -> bool {
    let (function, cfg) = (analyses.function, analyses.cfg());
    let (opcode, def_block, use_block) = (function[def].opcode, function[def].block, usage.get_block(function));
    let is_phi_use = usage.get_incoming_block(function).is_some();
    if function[usage.user].opcode == Opcode::Phi && !is_phi_use {
        // The incoming block is undefined.
        return true;
    }
    if def_block == use_block && !is_phi_use {
        // A phi or an EH pad that is not first in its block has already been reported.
        return def != usage.user && (opcode == Opcode::Phi || opcode.is_eh_pad());
    }
    let Some(entry) = function.entry().filter(|_| !suspects.is_empty()) else { return false };
    let has_invalid_incoming_block = is_phi_use
        && (suspects.contains_block(use_block) || !cfg.get_successors(use_block).contains(&function[usage.user].block));
    *search_count += 1;
    if has_invalid_incoming_block
        || !cfg.is_reachable(def_block)
        || opcode == Opcode::Invoke && (suspects.contains_block(def_block) || suspects.has_duplicate_labels())
        || *search_count > MAX_PATH_SEARCH_COUNT
    {
        return true;
    }
    // The error is independent if a path without suspect edges bypasses the definition. An edge that dominates its
    // target is not suspect, unless the target is ambiguous.
    let has_suspect_edge = |block| {
        let is_only_entry =
            |&successor: &BlockId| analyses.dominator_tree().edge_dominates(cfg, block, successor, successor);
        suspects.is_ambiguous(block)
            || suspects.contains_block(block) && !cfg.get_successors(block).iter().all(is_only_entry)
    };
    let get_successors =
        |block| if block == def_block || has_suspect_edge(block) { &[][..] } else { cfg.get_successors(block) };
    opcode != Opcode::Invoke && cfg.find_shortest_path_by(entry, |block| block == use_block, get_successors).is_none()
}

fn create_dominance_error(analyses: &FunctionAnalyses, def: InstId, usage: Use, with_path: bool) -> Finding {
    let function = analyses.function;
    let (name, span) = (function.format_value(Value::Inst(def)), function.get_operands(usage.user)[usage.index].span);
    let (def_block, use_block) = (function[def].block, usage.get_block(function));
    let finding = |message: String| {
        let def_span = if function[def].name.span.is_empty() { function[def].span } else { function[def].name.span };
        Finding::new(&rules::DOMINANCE, span, message).with_related(def_span, format!("`{name}` is defined here"))
    };
    if def == usage.user && function[def].opcode != Opcode::Phi {
        return Finding::new(
            &rules::DOMINANCE,
            span,
            format!("`{name}` references its own value, which only a `phi` may do"),
        );
    }
    if def_block == use_block && usage.get_incoming_block(function).is_none() {
        return finding(format!("`{name}` does not dominate this use: it is defined later in the same block"));
    }
    let search =
        |entry| analyses.cfg().find_shortest_path(entry, |block| block == use_block, |block| block != def_block);
    let path = match function.entry().filter(|&entry| with_path && entry != def_block) {
        Some(entry) if entry == use_block => Some(vec![entry]),
        entry => entry.and_then(search),
    };
    let Some(path) = path else {
        let reason = if function[def].opcode == Opcode::Invoke {
            ": an `invoke` defines its result only on the normal edge"
        } else {
            ""
        };
        return finding(format!("`{name}` does not dominate this use{reason}"));
    };
    let finding = finding(format!(
        "`{name}` does not dominate this use: the path {} bypasses its definition",
        format_path(analyses, &path)
    ));
    let can_reach_definition = |edge: &&[BlockId]| analyses.dominator_tree().dominates(edge[0], def_block);
    match path.windows(2).rfind(can_reach_definition) {
        Some(edge) => {
            finding.with_related(get_edge_span(function, edge[0], edge[1]), "this edge bypasses the definition")
        }
        None => finding,
    }
}

fn format_path(analyses: &FunctionAnalyses, path: &[BlockId]) -> String {
    let name = |&block: &BlockId| format!("`{}`", analyses.function.format_value(Value::Block(block)));
    let names: Vec<_> = match path {
        [first, _, _, .., third, second, last] => vec![name(first), "…".into(), name(third), name(second), name(last)],
        _ => path.iter().map(name).collect(),
    };
    names.join(" → ")
}

//! Finds the `invoke`s that share a landing pad and can be merged.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, Function, InstId, Opcode, Value};
use rustc_hash::FxHashMap;

use super::blockers::{are_identical_up_to_operands, find_blockers};
use super::plan::SinkBlockerKind;
use crate::utils::simplify_cfg::{CfgView, InstGroup, collect_incoming_values};
use irlens_rewrite::is_cycle_heart;

/// The number of groups with the same [`InvokeKey`] that one `invoke` is compared with.
const MAX_COMPARED_GROUPS: usize = 16;

#[derive(Default)]
pub struct InvokeGroups {
    pub groups: Vec<InstGroup>,
    /// Pairs that are identical up to operands, and are not merged.
    pub blocked_pairs: Vec<(InstGroup, Vec<SinkBlockerKind>)>,
}

/// What the invokes of a group must have in common, besides being identical up to operands.
#[derive(PartialEq, Eq, Hash)]
struct InvokeKey {
    /// `None` for an indirect call.
    callee: Option<Value>,
    /// `None` if the callee cannot return.
    normal_destination: Option<BlockId>,
    /// The incoming values of the phis in both destinations. `None` is the invoke's own result.
    incoming_values: Vec<Option<Value>>,
}

impl InvokeGroups {
    pub fn new(analyses: &FunctionAnalyses, cfg: &impl CfgView, landing_pad: BlockId) -> InvokeGroups {
        let function = analyses.function;
        if !analyses.context.version().has_invoke_merging() {
            return InvokeGroups::default();
        }
        let predecessors = cfg.get_predecessors(landing_pad);
        let invokes = predecessors
            .iter()
            .filter(|&&block| cfg.is_reachable(block))
            .filter_map(|&block| function.get_terminator(block));
        let mut invokes: Vec<InstId> = invokes.filter(|&inst| function[inst].opcode == Opcode::Invoke).collect();
        invokes.sort_unstable();

        let mut invokes_by_destination: FxHashMap<Option<BlockId>, Vec<InstId>> = FxHashMap::default();
        for &invoke in &invokes {
            invokes_by_destination.entry(get_live_normal_destination(function, invoke)).or_default().push(invoke);
        }
        invokes_by_destination.retain(|&destination, invokes| {
            invokes.len() > 1
                && !destination.into_iter().chain([landing_pad]).any(|block| is_cycle_heart(function, block))
        });
        let mut keys: FxHashMap<InstId, InvokeKey> = FxHashMap::default();
        for (&normal_destination, invokes) in &invokes_by_destination {
            for &invoke in invokes.iter().filter(|&&invoke| is_used_only_by_successor_phis(function, cfg, invoke)) {
                let callee = function.as_call_base(invoke).map(|call| call.called_operand());
                let callee = callee.filter(|&callee| function.get_constant(callee).is_some());
                keys.insert(invoke, InvokeKey { callee, normal_destination, incoming_values: Vec::new() });
            }
        }
        let destinations = invokes_by_destination.iter().filter_map(|(&block, invokes)| Some((block?, invokes)));
        for (block, invokes) in
            destinations.chain([(landing_pad, &invokes)]).filter(|_| !invokes_by_destination.is_empty())
        {
            let blocks: Vec<BlockId> = invokes.iter().map(|&invoke| function[invoke].block).collect();
            for (_, values) in collect_incoming_values(function, block, &blocks) {
                for (&invoke, value) in invokes.iter().zip(values) {
                    keys.entry(invoke)
                        .and_modify(|key| key.incoming_values.push((value != Value::Inst(invoke)).then_some(value)));
                }
            }
        }

        let mut result = InvokeGroups::default();
        let mut group_indices: FxHashMap<&InvokeKey, Vec<usize>> = FxHashMap::default();
        for &invoke in &invokes {
            if let Some(key) = keys.get(&invoke) {
                result.add_invoke(analyses, cfg, invoke, group_indices.entry(key).or_default());
            }
        }
        result.groups.retain(|group| group.len() > 1);
        result
    }

    fn add_invoke(
        &mut self,
        analyses: &FunctionAnalyses,
        cfg: &impl CfgView,
        invoke: InstId,
        group_indices: &mut Vec<usize>,
    ) {
        let mut blocked_pair = None;
        for &group_index in group_indices.iter().rev().take(MAX_COMPARED_GROUPS) {
            let pair = InstGroup::from([self.groups[group_index][0], invoke]);
            if are_identical_up_to_operands(analyses.function, pair[0], invoke) {
                let blockers = find_blockers(analyses, cfg, &pair);
                if blockers.is_empty() {
                    return self.groups[group_index].push(invoke);
                }
                // With statepoints nearly every invoke returns a token, so token blockers are not reported here.
                if !blockers.iter().any(|blocker| blocker.is_token_blocker()) {
                    blocked_pair = Some((pair, blockers));
                }
            }
        }
        self.blocked_pairs.extend(blocked_pair);
        group_indices.push(self.groups.len());
        self.groups.push(InstGroup::from([invoke]));
    }
}

/// The normal destination, unless it contains only `unreachable`.
fn get_live_normal_destination(function: &Function, invoke: InstId) -> Option<BlockId> {
    let is_live = |&block: &BlockId| {
        let first = function[block].insts.iter().find(|&&inst| !function[inst].is_debug());
        first.is_some_and(|&first| function[first].opcode != Opcode::Unreachable)
    };
    function.as_invoke(invoke)?.normal_dest().filter(is_live)
}

/// Any other use would observe the result of whichever invoke of the group executed last.
fn is_used_only_by_successor_phis(function: &Function, cfg: &impl CfgView, invoke: InstId) -> bool {
    cfg.get_inst_uses(invoke)
        .iter()
        .all(|invoke_use| invoke_use.get_incoming_block(function) == Some(function[invoke].block))
}

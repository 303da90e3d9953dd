//! What the passes that clone blocks share: they do not clone a block that defines a token used in another block.

use std::collections::BTreeSet;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{BlockId, InstId, Type, Verdict};

use crate::plan::Site;
use crate::remarks::{OperandFormatter, Remark};

/// The rationale of a conservative verdict for a loop pass.
pub const ALL_USERS_IN_LOOP: &str =
    "All its users are in the loop and would be cloned with it, so no phi of tokens is needed.";

/// A token that is used outside its block.
pub struct LiveOutToken {
    token: InstId,
    /// A user that could not be cloned together with the token.
    uncloned_user: Option<InstId>,
}

impl LiveOutToken {
    /// `is_cloned` tells whether a block could be cloned together with that of `token`.
    pub fn new(analyses: &FunctionAnalyses, token: InstId, is_cloned: impl Fn(BlockId) -> bool) -> Self {
        let uncloned_user =
            iter_users_outside_block(analyses, token).find(|&user| !is_cloned(analyses.function[user].block));
        LiveOutToken { token, uncloned_user }
    }

    pub fn verdict(&self) -> Verdict {
        if self.uncloned_user.is_none() { Verdict::Conservative } else { Verdict::Required }
    }

    /// Adds the evidence, rationale and suggestion to `remark`. `safe_rationale` is used if the verdict is
    /// conservative.
    pub fn complete_remark(&self, analyses: &FunctionAnalyses, remark: Remark, safe_rationale: &str) -> Remark {
        let formatter = OperandFormatter::new(analyses);
        let (name, block) = (formatter.format_inst(self.token), formatter.format_parent_block(self.token));
        let user = self.uncloned_user.or_else(|| iter_users_outside_block(analyses, self.token).next());
        let remark = remark
            .with_evidence(user.unwrap_or(self.token), "used here, in another block")
            .with_suggestion(format!("It does not apply if all users of {name} are in the block {block}."));
        match self.uncloned_user {
            Some(user) => remark.with_rationale(format!(
                "The clones of {name} would need a phi for {}, and a phi cannot have token type.",
                formatter.format_inst_with_line(user)
            )),
            None => remark.with_rationale(safe_rationale),
        }
    }
}

pub fn iter_live_out_tokens<'a>(analyses: &'a FunctionAnalyses, block: BlockId) -> impl Iterator<Item = InstId> + 'a {
    analyses.function[block].insts.iter().copied().filter(|&inst| {
        matches!(analyses.function[inst].ty, Type::Token) && iter_users_outside_block(analyses, inst).next().is_some()
    })
}

pub fn iter_blocks_with_live_out_tokens<'a>(analyses: &'a FunctionAnalyses) -> impl Iterator<Item = BlockId> + 'a {
    let blocks = analyses.function.layout.iter().copied();
    blocks.filter(|&block| iter_live_out_tokens(analyses, block).next().is_some() && analyses.cfg().is_reachable(block))
}

/// The innermost loop of each live-out token, and with `includes_outer_loops` the loops that contain those.
pub fn collect_loops_with_live_out_tokens(analyses: &FunctionAnalyses, includes_outer_loops: bool) -> Vec<Site> {
    let loop_info = analyses.loop_info();
    let mut loops = BTreeSet::new();
    for block in iter_blocks_with_live_out_tokens(analyses) {
        let mut next_loop = loop_info.get_loop_for(block);
        while let Some(loop_id) = next_loop.filter(|&loop_id| loops.insert(loop_id)) {
            next_loop = loop_info.get_parent_loop(loop_id).filter(|_| includes_outer_loops);
        }
    }
    loops.into_iter().map(|loop_id| Site::Loop(loop_info.get_header(loop_id))).collect()
}

fn iter_users_outside_block<'a>(analyses: &'a FunctionAnalyses, token: InstId) -> impl Iterator<Item = InstId> + 'a {
    let users = analyses.uses().get_inst_uses(token).iter().map(|token_use| token_use.user);
    users.filter(move |&user| analyses.function[user].block != analyses.function[token].block)
}

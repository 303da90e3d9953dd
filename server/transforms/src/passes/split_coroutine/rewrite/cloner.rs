//! Clones the lowered body into the resume, destroy and cleanup functions, and turns the original into the ramp.

use irlens_analysis::Use;
use irlens_analysis::coroutine::{FieldRole, Intrinsic};
use irlens_ir::{BlockId, CallingConvention, InstId, Keyword, Name, Opcode, Symbol, Type, Value};
use irlens_rewrite::{InsertPosition, Rewriter, derive_name};
use rustc_hash::FxHashSet;

use super::control_flow::{
    copy_debug_location, fold_branches, get_insertion_point_after_def, remove_infeasible_edges, replace_with_integer,
    terminate_block_before,
};
use super::frame_type::{
    create_resume_call, create_unique_name, get_byte_pointer_type, get_resume_convention, get_resume_pointer_type,
};
use super::lower::LoweredCoroutine;
use super::{debug_metadata, debug_records, reload};

/// The result of `llvm.coro.suspend`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SuspendResult {
    Suspending = -1,
    Resumed = 0,
    Destroyed = 1,
}

/// Adds the resume, destroy and cleanup functions, and returns their names.
pub fn create_clones(ramp: &mut Rewriter, lowered: &LoweredCoroutine, attributes: &[u8]) -> [Name; 3] {
    let (analyses, layout) = (lowered.analyses, &lowered.frame.layout);
    let add_clone = |ramp: &mut Rewriter, body: &Rewriter, suffix: &str| {
        let (name, ty) = (create_unique_name(ramp, suffix, Symbol::Global), get_byte_pointer_type(ramp, 0));
        let parameter = format!("{ty} nonnull align {} dereferenceable({}) %handle", layout.align, layout.size);
        let convention = if get_resume_convention(ramp) == CallingConvention::FAST { "fastcc " } else { "" };
        let header = format!("define internal {convention}void @{name}({parameter}) ");
        if let Some(text) = ramp.print_clone(body, &[header.as_bytes(), attributes].concat()) {
            let text = debug_metadata::clone_for_function(ramp, &text, &name);
            ramp.add_item(text);
        }
        name
    };
    let phis = analyses.function.layout.iter().flat_map(|&block| analyses.function.iter_phis(block));
    let crosses = |phi| {
        analyses.uses().get_inst_uses(phi).iter().any(|&used| analyses.find_suspend_before_use(phi, used).is_some())
    };
    let local_phis = phis.filter(|&phi| !crosses(phi)).collect();

    let mut body = create_clone_body(ramp, lowered, SuspendResult::Resumed, &local_phis);
    replace_coro_free(&mut body, lowered);
    let resume = add_clone(ramp, &body, ".resume");
    drop(body);

    let mut body = create_clone_body(ramp, lowered, SuspendResult::Destroyed, &local_phis);
    let free_uses = replace_coro_free(&mut body, lowered);
    let destroy = add_clone(ramp, &body, ".destroy");
    // The cleanup function destroys a frame whose allocation was elided, so it frees nothing.
    for used in free_uses {
        let pointer_type = body.get_operands(used.user)[used.index].ty.clone();
        let null = body.intern_null(&pointer_type);
        body.set_operand(used.user, used.index, null);
    }
    [resume, destroy, add_clone(ramp, &body, ".cleanup")]
}

/// The body of the clone in which the suspends return `suspend_result`. No use of `local_phis` crosses a suspend.
fn create_clone_body<'a>(
    ramp: &Rewriter<'a>,
    lowered: &LoweredCoroutine,
    suspend_result: SuspendResult,
    local_phis: &FxHashSet<InstId>,
) -> Rewriter<'a> {
    let (analyses, coroutine, frame) = (lowered.analyses, lowered.coroutine, &lowered.frame);
    let mut body = ramp.clone();
    let rewriter = &mut body;
    let handle = rewriter.add_parameter("handle", get_byte_pointer_type(rewriter, 0));
    let entry = rewriter.create_block_before("entry.resumed", rewriter.layout[0]);
    let invalid = rewriter.create_block_after("not.suspended", entry);
    rewriter.builder(InsertPosition::End(invalid)).create_unreachable();

    // In reverse order, so that splitting a block with many suspends takes linear time.
    let mut resume_blocks = Vec::new();
    for (suspend_index, &suspend) in coroutine.suspends.iter().enumerate().rev() {
        if suspend_result == SuspendResult::Resumed && analyses.is_final_suspend(suspend) {
            replace_with_integer(rewriter, suspend, SuspendResult::Suspending as i128);
        } else {
            resume_blocks.push((
                suspend_index as u64,
                create_resume_block(rewriter, lowered, suspend, suspend_index, suspend_result),
            ));
        }
    }
    let index = frame.get_role_field(FieldRole::Index);

    let pointer = frame.cast_handle(rewriter, InsertPosition::End(entry), handle);
    let loaded = frame.create_load(rewriter, InsertPosition::End(entry), pointer, index, "index");
    resume_blocks.reverse();
    rewriter.builder(InsertPosition::End(entry)).create_switch(Value::Inst(loaded), invalid, &resume_blocks);
    rewriter.replace_all_uses(lowered.frame_pointer, pointer);
    rewriter.replace_all_uses(Value::Inst(coroutine.begin), handle);

    lower_clone_exits(rewriter, lowered);
    fold_branches(rewriter, local_phis);
    reload::insert_reloads(rewriter, lowered, entry, handle, pointer);
    debug_records::salvage_debug_info(rewriter, lowered, entry, handle);
    body
}

/// Creates the block at which the clone resumes after `suspend`. Paths that reach `suspend` itself take the suspending
/// edge.
fn create_resume_block(
    rewriter: &mut Rewriter,
    lowered: &LoweredCoroutine,
    suspend: InstId,
    suspend_index: usize,
    suspend_result: SuspendResult,
) -> BlockId {
    let (analyses, block) = (lowered.analyses, rewriter[suspend].block);
    let prefix = if suspend_result == SuspendResult::Resumed { "resume" } else { "destroy" };
    let resume_block = rewriter.create_block_after(&format!("{prefix}.{suspend_index}"), block);
    if let Some(resumed) = analyses
        .get_suspend_switch(suspend)
        .and_then(|switch| analyses.get_switch_successor(switch, suspend_result as i128))
    {
        rewriter.copy_phi_entries(block, resume_block, resumed, |value| value);
        rewriter.append_branch(resume_block, resumed);
        replace_with_integer(rewriter, suspend, SuspendResult::Suspending as i128);
    } else if let Some(first) = get_insertion_point_after_def(rewriter, suspend) {
        let name = derive_name(rewriter, Value::Inst(suspend), "");
        let rest = rewriter.split_block(first, &format!("after.suspend.{suspend_index}"));
        let [suspending, resumed] = [SuspendResult::Suspending, suspend_result]
            .map(|result| rewriter.intern_constant_int(Type::I8, result as i128));
        let state = rewriter.create_phi(rest, &name, Type::I8, &[(suspending, block), (resumed, resume_block)]);
        rewriter.append_branch(resume_block, rest);
        rewriter.replace_and_erase(suspend, Value::Inst(state));
    }
    resume_block
}

/// Replaces the coroutine's own `llvm.coro.free` calls with the frame pointer, and returns their uses.
fn replace_coro_free(rewriter: &mut Rewriter, lowered: &LoweredCoroutine) -> Vec<Use> {
    let (analyses, mut uses) = (lowered.analyses, Vec::new());
    for call in analyses.iter_coro_calls(Intrinsic::Free) {
        let is_own = analyses.get_call_argument(call, 0).as_inst().is_none_or(|id| id == lowered.coroutine.id);
        if is_own
            && !rewriter.is_erased(call)
            && let Some(free) = rewriter.as_call_base(call)
        {
            let frame = free.get_arg_operand(1);
            uses.extend(rewriter.iter_uses(Value::Inst(call)));
            rewriter.replace_and_erase(call, frame);
        }
    }
    uses
}

/// Replaces `call` with its `result` in a clone. A spilled call is not folded, since a reload may yield the
/// ramp's result.
fn replace_call_result(rewriter: &mut Rewriter, lowered: &LoweredCoroutine, call: InstId, result: bool) {
    if lowered.frame_data.get_spill(Value::Inst(call)).is_none() {
        return replace_with_integer(rewriter, call, result.into());
    }
    let name = derive_name(rewriter, Value::Inst(call), "");
    let constant = rewriter.intern_constant_int(Type::I1, result.into());
    let frozen = rewriter.builder(InsertPosition::Before(call)).create_freeze(constant, &name);
    rewriter.replace_and_erase(call, Value::Inst(frozen));
}

/// Rewrites the returns, symmetric transfers and `llvm.coro.end` calls for a clone, which returns `void`.
fn lower_clone_exits(rewriter: &mut Rewriter, lowered: &LoweredCoroutine) {
    let analyses = lowered.analyses;
    let terminators = rewriter.layout.iter().filter_map(|&block| rewriter.get_terminator(block));
    for ret in terminators.filter(|&terminator| rewriter[terminator].opcode == Opcode::Ret).collect::<Vec<_>>() {
        let ret_void = rewriter.builder(InsertPosition::Before(ret)).create_ret_void();
        copy_debug_location(rewriter, ret, ret_void);
        rewriter.erase_inst(ret);
    }
    // Without a guaranteed tail call, a long chain of transfers would overflow the stack.
    let triple = &rewriter.context.target().triple;
    let tail_kind =
        if triple.starts_with("wasm") || triple.starts_with("powerpc") { Keyword::Tail } else { Keyword::Musttail };
    for &transfer in &lowered.symmetric_transfers {
        let Some(call) = rewriter.as_call_base(transfer) else { continue };
        let (callee, handle) = (call.called_operand(), call.get_arg_operand(0));
        let tail_call = create_resume_call(rewriter, InsertPosition::Before(transfer), callee, handle, Some(tail_kind));
        copy_debug_location(rewriter, transfer, tail_call);
        terminate_block_before(rewriter, transfer, |builder| builder.create_ret_void());
    }
    for &(call, kind) in analyses.coro_calls() {
        match kind {
            // It would let a caller elide a frame that this function frees unconditionally.
            Intrinsic::Dead => {}
            Intrinsic::IsInRamp => replace_call_result(rewriter, lowered, call, false),
            Intrinsic::End if !analyses.is_exiting_coro_end(call) => replace_call_result(rewriter, lowered, call, true),
            Intrinsic::End => match rewriter.as_call_base(call).and_then(|terminator| terminator.funclet_pad()) {
                Some(pad) => terminate_block_before(rewriter, call, |builder| builder.create_cleanup_ret(pad, None)),
                None => terminate_block_before(rewriter, call, |builder| builder.create_ret_void()),
            },
            _ => continue,
        }
        rewriter.erase_inst(call);
    }
}

/// Turns the original function into the ramp, which initializes the frame header and runs until the first suspend.
///
/// As in LLVM, `llvm.coro.id`, `llvm.coro.alloc`, `llvm.coro.begin` and `llvm.coro.free` remain, so that `coro-elide`
/// can still remove the allocation.
pub fn finish_ramp(rewriter: &mut Rewriter, lowered: &LoweredCoroutine, names: &[Name; 3]) {
    let (analyses, coroutine, frame) = (lowered.analyses, lowered.coroutine, &lowered.frame);
    let (resume_pointer_type, byte_pointer_type) =
        (get_resume_pointer_type(rewriter), get_byte_pointer_type(rewriter, 0));
    let resumers = create_unique_name(rewriter, ".resumers", Symbol::Global);
    let table = Type::new_array(3, resume_pointer_type.clone());
    let entries = names.each_ref().map(|name| format!("{resume_pointer_type} @{name}"));
    rewriter.add_item(format!("@{resumers} = private constant {table} [{}]\n", entries.join(", ")));
    let ramp_name = rewriter.name().clone();
    // The last two operands of `llvm.coro.id` are the coroutine itself and its table of clones.
    for (index, ty, name) in [(3, &analyses.function.global.value_type, ramp_name), (4, &table, resumers)] {
        let constant = rewriter.intern_global_address_as(&frame.get_pointer_type(ty), &name, &byte_pointer_type);
        rewriter.set_operand(coroutine.id, index, constant);
    }

    let Some(position) = lowered
        .frame_pointer
        .as_inst()
        .and_then(|pointer| get_insertion_point_after_def(rewriter, pointer))
        .map(InsertPosition::Before)
    else {
        return;
    };
    let [resume, mut destroy, cleanup] =
        names.each_ref().map(|name| rewriter.intern_global_address(&resume_pointer_type, name));
    let mut users = analyses.uses().get_inst_uses(coroutine.id).iter().map(|used| used.user);
    let is_alloc = |&user: &InstId| analyses.get_coro_intrinsic(user) == Some(Intrinsic::Alloc);
    if let Some(alloc) = users.find(|user| is_alloc(user) && analyses.inst_dominates(*user, coroutine.begin)) {
        destroy = Value::Inst(rewriter.builder(position).create_select(
            &resume_pointer_type,
            Value::Inst(alloc),
            destroy,
            cleanup,
            "destroy",
        ));
    }
    frame.create_store(
        rewriter,
        position,
        lowered.frame_pointer,
        frame.get_role_field(FieldRole::Resume),
        resume,
        "resume",
    );
    frame.create_store(
        rewriter,
        position,
        lowered.frame_pointer,
        frame.get_role_field(FieldRole::Destroy),
        destroy,
        "destroy",
    );

    for &suspend in &coroutine.suspends {
        replace_with_integer(rewriter, suspend, SuspendResult::Suspending as i128);
    }
    for &(call, kind) in
        analyses.coro_calls().iter().filter(|(_, kind)| matches!(kind, Intrinsic::End | Intrinsic::IsInRamp))
    {
        replace_with_integer(rewriter, call, (kind == Intrinsic::IsInRamp).into());
    }
    remove_infeasible_edges(rewriter);

    let allocas = lowered.frame_data.allocas.iter().map(|alloca_info| alloca_info.alloca);
    let copies = lowered.originals.keys().copied().filter(|&copy| rewriter[copy].call().is_none());
    let mut cleanup_candidates: Vec<_> = allocas.chain(lowered.addresses.iter().copied()).chain(copies).collect();
    cleanup_candidates.sort_unstable();
    for inst in cleanup_candidates.into_iter().rev() {
        let has_debug_uses =
            rewriter[inst].opcode != Opcode::Alloca && !rewriter.get_debug_uses(Value::Inst(inst)).is_empty();
        if !has_debug_uses && rewriter.iter_uses(Value::Inst(inst)).next().is_none() {
            rewriter.erase_inst(inst);
        }
    }
}

//! The lowering that the ramp and the clones share: it moves the coroutine's state into the frame.

use irlens_analysis::FunctionAnalyses;
use irlens_analysis::coroutine::{AllocaInfo, CoroutineShape, FieldRole, FrameData, Intrinsic};
use irlens_ir::{Flags, InstId, Keyword, Symbol, Type, Value};
use irlens_rewrite::{AccessOptions, CallOptions, Callee, InsertPosition, Rewriter, derive_name, get_operand_type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::abort_split;
use super::control_flow::{copy_debug_location, erase_call, get_insertion_point_after_def, replace_with_integer};
use super::debug_metadata::is_declare;
use super::frame_type::{
    FrameType, create_pointer_cast, create_resume_call, get_byte_pointer_type, get_resume_pointer_type,
};
use crate::passes::split_coroutine::legality::SplitFailure;

pub struct LoweredCoroutine<'a, 'f> {
    /// The analyses of the coroutine before lowering. Its instruction ids remain valid.
    pub analyses: &'a FunctionAnalyses<'f>,
    pub coroutine: &'a CoroutineShape,
    pub frame_data: &'a FrameData,
    pub frame: FrameType,
    /// The frame pointer in the ramp, cast to a pointer to [`FrameType`].
    pub frame_pointer: Value,
    /// The instructions that compute a field address from `frame_pointer` alone, each after its operand.
    pub addresses: Vec<InstId>,
    /// Maps each replacement instruction to the original one.
    pub originals: FxHashMap<InstId, InstId>,
    /// The calls that resume another coroutine immediately before a suspend.
    pub symmetric_transfers: Vec<InstId>,
    /// The stores of the suspend index, after which another thread may resume the coroutine.
    pub index_stores: Vec<InstId>,
    /// The insertion point of the code that initializes the frame.
    setup_position: InsertPosition,
}

impl<'a, 'f> LoweredCoroutine<'a, 'f> {
    pub fn new(
        rewriter: &mut Rewriter,
        analyses: &'a FunctionAnalyses<'f>,
        coroutine: &'a CoroutineShape,
        frame: FrameType,
        redirected_arguments: &FxHashSet<Value>,
    ) -> Self {
        // A temporary instruction keeps the insertion point valid while its neighbours are erased.
        let placeholder = rewriter.intern_constant_int(Type::I1, 0);
        let anchor = rewriter.builder(InsertPosition::After(coroutine.begin)).create_freeze(placeholder, "anchor");
        let setup_position = InsertPosition::Before(anchor);
        let pointer = frame.cast_handle(rewriter, setup_position, Value::Inst(coroutine.begin));
        let mut lowered = LoweredCoroutine {
            analyses,
            coroutine,
            frame_data: coroutine.get_frame_data(analyses),
            frame,
            frame_pointer: pointer,
            addresses: Vec::new(),
            originals: FxHashMap::default(),
            symmetric_transfers: Vec::new(),
            index_stores: Vec::new(),
            setup_position,
        };
        lowered.move_allocas(rewriter);
        lowered.copy_byval_arguments(rewriter, redirected_arguments);
        lowered.lower_intrinsics(rewriter);
        lowered.insert_spills(rewriter);
        lowered.insert_state_stores(rewriter);
        rewriter.erase_inst(anchor);
        lowered
    }

    fn move_allocas(&mut self, rewriter: &mut Rewriter) {
        // A lifetime marker must refer to an alloca, and a sunk lifetime start invalidates the original markers.
        let alloca_infos = self.frame_data.allocas.iter().filter(|alloca_info| {
            alloca_info.frame_reason.is_some() || alloca_info.lifetime_start_sunk_after.is_some()
        });
        let users = alloca_infos.flat_map(|alloca_info| &alloca_info.uses).map(|used| used.user);
        rewriter.erase_insts(&users.filter(|&user| self.analyses.is_lifetime_marker(user)).collect::<Vec<_>>());
        if self.coroutine.promise.is_some() {
            let null = rewriter.intern_null(&get_byte_pointer_type(rewriter, 0));
            rewriter.set_operand(self.coroutine.id, 2, null);
            rewriter.drop_attributes(self.coroutine.id, |_| true);
        }
        let frame_data = self.frame_data;
        let is_copied = |value: &&Value| {
            let alloca_info = value.as_inst().and_then(|alloca| frame_data.get_alloca_info(alloca));
            alloca_info
                .is_some_and(|alloca_info| alloca_info.find_write_before_begin(self.analyses, self.coroutine).is_some())
        };
        let shared = self.frame.layout.fields.iter().filter(|field| field.values.len() > 1);
        if let Some(&second) = shared.filter_map(|field| field.values.iter().filter(is_copied).nth(1)).next() {
            abort_split(rewriter, SplitFailure::SharedFieldCopy(second));
        }
        // Without the lifetime markers, type-based alias analysis would reorder accesses to allocas that share a field.
        let shared = self.frame.layout.fields.iter().filter(|field| field.values.len() > 1);
        let shared_allocas =
            shared.flat_map(|field| &field.values).filter_map(|value| frame_data.get_alloca_info(value.as_inst()?));
        for used in shared_allocas.flat_map(|alloca_info| &alloca_info.uses) {
            if !rewriter.is_erased(used.user) {
                rewriter.drop_attachments(used.user, |name| matches!(name, "tbaa" | "tbaa.struct"));
            }
        }
        let addresses = frame_data
            .iter_frame_allocas()
            .map(|alloca_info| (Value::Inst(alloca_info.alloca), self.move_alloca(rewriter, alloca_info)))
            .collect();
        self.recreate_aliases(rewriter, addresses);
    }

    /// Returns the alloca's address in the frame.
    fn move_alloca(&mut self, rewriter: &mut Rewriter, alloca_info: &AllocaInfo) -> Value {
        let (analyses, alloca) = (self.analyses, Value::Inst(alloca_info.alloca));
        let is_before_begin = |inst| !analyses.inst_dominates(self.coroutine.begin, inst);
        let remains_on_stack = alloca_info
            .uses
            .iter()
            .any(|used| is_before_begin(used.user) && used.user != self.coroutine.id && !rewriter.is_erased(used.user));
        let name = if remains_on_stack {
            derive_name(rewriter, alloca, ".frame")
        } else {
            get_replacement_name(rewriter, alloca)
        };
        let field = self.frame.get_value_field(alloca);
        let address = match field {
            Some(field) => {
                self.frame.create_field_address(rewriter, self.setup_position, self.frame_pointer, field, &name)
            }
            // A zero-sized alloca has no field, but `llvm.coro.promise` expects the promise after the header.
            None => {
                let header = self.frame.layout.fields[self.frame.get_role_field(FieldRole::Destroy)].end();
                let is_promise = self.coroutine.promise == Some(alloca_info.alloca);
                let offset = if is_promise { header.next_multiple_of(alloca_info.get_alignment(analyses)) } else { 0 };
                let handle = (get_byte_pointer_type(rewriter, 0), Value::Inst(self.coroutine.begin));
                let indices = [rewriter.intern_constant_int(Type::Integer(64), offset.into())];
                let mut builder = rewriter.builder(self.setup_position);
                Value::Inst(builder.create_gep(&Type::I8, handle, &indices, Flags::empty(), &name))
            }
        };
        let cast_address = create_pointer_cast(
            rewriter,
            self.setup_position,
            address,
            &get_operand_type(analyses.function, alloca),
            &name,
        );
        self.addresses.extend([address, cast_address].iter().filter_map(|value| value.as_inst()));
        self.addresses.dedup();
        if field.is_some() && alloca_info.find_write_before_begin(analyses, self.coroutine).is_some() {
            let size = alloca_info
                .get_field_type(analyses)
                .and_then(|ty| analyses.get_type_layout(&ty))
                .map_or(0, |layout| layout.alloc_size);
            self.insert_memcpy(rewriter, cast_address, alloca, size, alloca_info.get_alignment(analyses));
        }
        self.replace_uses_after_begin(rewriter, alloca, cast_address);

        cast_address
    }

    /// Recreates the aliases that precede `llvm.coro.begin`. `new_addresses` maps each alloca to its frame address.
    fn recreate_aliases(&mut self, rewriter: &mut Rewriter, mut new_addresses: FxHashMap<Value, Value>) {
        let (analyses, coroutine) = (self.analyses, self.coroutine);
        let alloca_infos = self
            .frame_data
            .iter_frame_allocas()
            .filter(|alloca_info| !alloca_info.find_aliases_before_begin(analyses, coroutine).is_empty());
        let aliases = alloca_infos
            .flat_map(|alloca_info| &alloca_info.aliases)
            .filter(|alias| !alias.is_indirect)
            .map(|alias| alias.inst);
        let mut early_aliases: Vec<_> =
            aliases.filter(|&alias| analyses.inst_dominates(alias, coroutine.begin)).collect();
        early_aliases.sort_by_key(|&alias| analyses.get_rpo_position(alias));
        early_aliases.dedup();
        for alias in early_aliases {
            let copy = rewriter.clone_to(alias, self.setup_position);
            for (index, operand) in analyses.function.get_operands(alias).iter().enumerate() {
                new_addresses.get(&operand.value).into_iter().for_each(|&base| rewriter.set_operand(copy, index, base));
            }
            self.replace_uses_after_begin(rewriter, Value::Inst(alias), Value::Inst(copy));
            new_addresses.insert(Value::Inst(alias), Value::Inst(copy));
            self.originals.insert(copy, alias);
        }
    }

    /// Replaces the uses of `old` that `llvm.coro.begin` dominates.
    fn replace_uses_after_begin(&self, rewriter: &mut Rewriter, old: Value, new: Value) {
        let (analyses, begin) = (self.analyses, self.coroutine.begin);
        let mut redirected_uses = rewriter.get_debug_uses(old);
        redirected_uses.retain(|used| analyses.inst_dominates(begin, used.user) || is_declare(&rewriter[used.user]));
        redirected_uses.sort_unstable_by_key(|used| used.user);
        // A `#dbg_declare` applies to the whole function, so one before `llvm.coro.begin` moves to the new address.
        let is_before_begin = |&user: &InstId| !analyses.inst_dominates(begin, user);
        rewriter.move_insts(
            &redirected_uses.iter().map(|used| used.user).filter(is_before_begin).collect::<Vec<_>>(),
            self.setup_position,
        );
        redirected_uses.extend(
            analyses.uses().get_value_uses(old).iter().filter(|&&used| analyses.def_dominates_use(begin, used)),
        );
        redirected_uses.retain(|used| !rewriter.is_erased(used.user));
        redirected_uses.into_iter().for_each(|used| rewriter.set_operand(used.user, used.index, new));
    }

    fn insert_memcpy(&self, rewriter: &mut Rewriter, destination: Value, source: Value, size: u64, align: u64) {
        let [(destination, destination_type, destination_suffix), (source, source_type, source_suffix)] =
            [destination, source].map(|pointer| {
                let address_space = rewriter.get_type(pointer).address_space().unwrap_or(0);
                let (ty, pointee) = (
                    get_byte_pointer_type(rewriter, address_space),
                    if rewriter.has_typed_pointers { "i8" } else { "" },
                );
                (
                    create_pointer_cast(rewriter, self.setup_position, pointer, &ty, "bytes"),
                    ty,
                    format!("p{address_space}{pointee}"),
                )
            });
        let name = format!("llvm.memcpy.{destination_suffix}.{source_suffix}.i64");
        if !rewriter.is_defined(&Symbol::Global(name.as_str().into())) {
            rewriter.add_item(format!("declare void @{name}({destination_type}, {source_type}, i64, i1)\n"));
        }
        rewriter.builder(self.setup_position).create_memcpy(
            &name,
            (destination_type, destination),
            (source_type, source),
            size,
            align,
        );
    }

    /// Copies each `byval` argument that has a field. The ramp also uses the copy of the `redirected_arguments`.
    fn copy_byval_arguments(&mut self, rewriter: &mut Rewriter, redirected_arguments: &FxHashSet<Value>) {
        let fields = self.frame.layout.fields.iter().enumerate();
        for (index, field) in fields.filter(|(_, field)| field.role == FieldRole::Byval) {
            let argument = field.values[0];
            let name = derive_name(rewriter, argument, ".spill.addr");
            let address =
                self.frame.create_field_address(rewriter, self.setup_position, self.frame_pointer, index, &name);
            self.insert_memcpy(rewriter, address, argument, field.size, field.align);
            if redirected_arguments.contains(&argument) {
                let cast_address = create_pointer_cast(
                    rewriter,
                    self.setup_position,
                    address,
                    self.analyses.function.get_type(argument),
                    &name,
                );
                self.addresses.extend([address, cast_address].iter().filter_map(|value| value.as_inst()));
                self.addresses.dedup();
                self.replace_uses_after_begin(rewriter, argument, cast_address);
            }
        }
    }

    fn lower_intrinsics(&mut self, rewriter: &mut Rewriter) {
        for &(call, kind) in self.analyses.coro_calls() {
            let result = match kind {
                Intrinsic::Size => self.frame.layout.size,
                Intrinsic::Align => self.frame.layout.align,
                Intrinsic::Frame => {
                    rewriter.replace_and_erase(call, Value::Inst(self.coroutine.begin));
                    continue;
                }
                _ if kind.is_await_suspend() => {
                    self.lower_await_suspend(rewriter, call, kind);
                    continue;
                }
                _ => continue,
            };
            let constant = rewriter.intern_constant_int(rewriter[call].ty.clone(), result.into());
            rewriter.replace_and_erase(call, constant);
        }
    }

    /// Replaces `llvm.coro.await.suspend.*` with a call of its wrapper function.
    fn lower_await_suspend(&mut self, rewriter: &mut Rewriter, call: InstId, kind: Intrinsic) {
        let Some(site) = rewriter.as_call_base(call) else { return };
        let arguments = [0, 1].map(|index| (Type::PTR, site.get_arg_operand(index)).into());
        let callee = Callee::Value(site.get_arg_operand(2));
        let return_type = if kind == Intrinsic::AwaitHandle { Type::PTR } else { site.inst().ty.clone() };
        let is_nounwind =
            self.analyses.get_call_site(call).is_some_and(|site| site.has_function_attribute(Keyword::Nounwind));
        let options = CallOptions {
            function_attributes: if is_nounwind { &[Keyword::Nounwind] } else { &[] },
            funclet_pad: site.funclet_pad(),
            ..CallOptions::default()
        };
        let destinations =
            rewriter.as_invoke(call).and_then(|invoke| Some([invoke.normal_dest()?, invoke.unwind_dest()?]));
        let name = if kind == Intrinsic::AwaitHandle {
            "next".to_owned()
        } else {
            get_replacement_name(rewriter, Value::Inst(call))
        };
        let mut builder = rewriter.builder(InsertPosition::Before(call));
        let wrapper = match destinations {
            Some(destinations) => builder.create_invoke(&return_type, callee, destinations, &arguments, options, &name),
            None => builder.create_call(&return_type, callee, &arguments, options, &name),
        };
        rewriter.copy_attachments(call, wrapper, |_| true);
        rewriter.replace_and_erase(call, Value::Inst(wrapper));
        self.originals.insert(wrapper, call);
        if kind == Intrinsic::AwaitHandle
            && let Some(after) = get_insertion_point_after_def(rewriter, wrapper)
        {
            let (position, next) = (InsertPosition::Before(after), Value::Inst(wrapper));
            let resume = rewriter.builder(position).create_load(
                &Type::PTR,
                (Type::PTR, next),
                AccessOptions::default(),
                "next.resume",
            );
            let transfer = create_resume_call(rewriter, position, Value::Inst(resume), next, None);
            copy_debug_location(rewriter, wrapper, transfer);
            self.symmetric_transfers.push(transfer);
        }
    }

    /// Spills each value that crosses a suspend, at the first point where both it and the frame are available.
    fn insert_spills(&self, rewriter: &mut Rewriter) {
        let replacements: FxHashMap<_, _> =
            self.originals.iter().map(|(&new, &old)| (Value::Inst(old), Value::Inst(new))).collect();
        for original in self.frame_data.spills.iter().map(|spill| spill.value) {
            let value = replacements.get(&original).copied().unwrap_or_else(|| rewriter.resolve_replacements(original));
            let Some(field) = self.frame.get_value_field(original).filter(|_| rewriter.get_constant(value).is_none())
            else {
                continue;
            };
            if self.frame.layout.fields[field].role == FieldRole::Byval {
                continue;
            }
            let name = derive_name(rewriter, value, ".spill");
            let is_after_begin =
                original.as_inst().is_some_and(|inst| self.analyses.inst_dominates(self.coroutine.begin, inst));
            let position = match value.as_inst().filter(|_| is_after_begin) {
                Some(inst) => get_insertion_point_after_def(rewriter, inst).map(InsertPosition::Before),
                None => Some(self.setup_position),
            };
            match position {
                Some(position) => {
                    _ = self.frame.create_store(rewriter, position, self.frame_pointer, field, value, &name)
                }
                None => abort_split(rewriter, SplitFailure::NoSpillPoint(value)),
            }
        }
    }

    /// Stores the suspend index at each save, and marks the coroutine as done at the final suspend and on unwinding.
    fn insert_state_stores(&mut self, rewriter: &mut Rewriter) {
        let (analyses, coroutine) = (self.analyses, self.coroutine);
        let [index, resume] = [FieldRole::Index, FieldRole::Resume].map(|role| self.frame.get_role_field(role));
        let mut store_state = |rewriter: &mut Rewriter, anchor: InstId, suspend_index: Option<usize>, is_done: bool| {
            if is_done {
                let null = rewriter.intern_null(&get_resume_pointer_type(rewriter));
                self.frame.create_store(
                    rewriter,
                    InsertPosition::Before(anchor),
                    self.frame_pointer,
                    resume,
                    null,
                    "resume",
                );
            }
            if let Some(suspend_index) = suspend_index {
                let suspend_index =
                    rewriter.intern_constant_int(self.frame.layout.fields[index].ty.clone(), suspend_index as i128);
                self.index_stores.push(self.frame.create_store(
                    rewriter,
                    InsertPosition::Before(anchor),
                    self.frame_pointer,
                    index,
                    suspend_index,
                    "index",
                ));
            }
        };
        for (suspend_index, &suspend) in coroutine.suspends.iter().enumerate() {
            store_state(
                rewriter,
                analyses.get_coro_save(suspend).unwrap_or(suspend),
                Some(suspend_index),
                analyses.is_final_suspend(suspend),
            );
        }
        let final_index = coroutine.suspends.iter().position(|&suspend| analyses.is_final_suspend(suspend));
        for end in analyses.iter_coro_calls(Intrinsic::End) {
            if analyses.is_unwind_end(end) && analyses.inst_dominates(coroutine.begin, end) {
                store_state(rewriter, end, final_index, true);
            }
        }
        for simplifiable in &coroutine.simplifiable_suspends {
            replace_with_integer(rewriter, simplifiable.suspend, simplifiable.result.into());
            erase_call(rewriter, simplifiable.call);
        }
        rewriter.erase_insts(&analyses.iter_coro_calls(Intrinsic::Save).collect::<Vec<_>>());
    }
}

/// The name for the replacement of `value`. A numbered name is not reused, as it would be out of order.
fn get_replacement_name(rewriter: &Rewriter, value: Value) -> String {
    derive_name(rewriter, value, "")
}

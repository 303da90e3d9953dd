//! Typed views of instructions, named after LLVM's instruction classes: `function.as_load(inst)` is
//! `dyn_cast<LoadInst>`.
//!
//! A view is a function reference and an [`InstId`]. It hides the operand order that [`Inst`] documents. A successor
//! is `None`, and a value is [`Value::Missing`], only in a function with errors.

use irlens_syntax::Keyword;

use crate::{BlockId, Flags, Function, Inst, InstData, InstId, Opcode, Operand, Type, Value};

/// Defines each view with its `Function::as_*` conversion, and a getter for each operand that has a fixed index.
macro_rules! define_views {
    ($(
        $(#[$documentation:meta])*
        $view:ident = $conversion:ident(|$inst:ident| $is_match:expr) { $($getter:ident: $index:expr),* $(,)? }
    )*) => {$(
        $(#[$documentation])*
        #[derive(Clone, Copy)]
        pub struct $view<'a> {
            function: &'a Function,
            id: InstId,
        }

        impl Function {
            #[inline]
            pub fn $conversion(&self, id: InstId) -> Option<$view<'_>> {
                let $inst = &self[id];
                $is_match.then_some($view { function: self, id })
            }
        }

        impl<'a> $view<'a> {
            #[inline]
            pub fn id(self) -> InstId {
                self.id
            }

            #[inline]
            pub fn inst(self) -> &'a Inst {
                &self.function[self.id]
            }

            #[inline]
            pub fn operands(self) -> &'a [Operand] {
                self.function.get_operands(self.id)
            }

            $(#[inline]
            pub fn $getter(self) -> Value {
                self.function.get_operand(self.id, $index)
            })*
        }
    )*};
}

define_views! {
    LoadInst = as_load(|inst| inst.opcode == Opcode::Load) { pointer_operand: 0 }
    StoreInst = as_store(|inst| inst.opcode == Opcode::Store) { value_operand: 0, pointer_operand: 1 }
    AllocaInst = as_alloca(|inst| inst.opcode == Opcode::Alloca) {}
    AtomicRmwInst = as_atomic_rmw(|inst| inst.opcode == Opcode::AtomicRmw) { value_operand: 1 }
    AtomicCmpXchgInst = as_cmpxchg(|inst| inst.opcode == Opcode::CmpXchg) { new_value_operand: 2 }
    GetElementPtrInst = as_gep(|inst| inst.opcode == Opcode::GetElementPtr) { pointer_operand: 0 }

    CondBrInst = as_cond_br(|inst| inst.opcode == Opcode::Br && inst.operands.len() == 3) { condition: 0 }
    UncondBrInst = as_uncond_br(|inst| inst.opcode == Opcode::Br && inst.operands.len() == 1) {}
    SwitchInst = as_switch(|inst| inst.opcode == Opcode::Switch) { condition: 0 }
    ReturnInst = as_return(|inst| inst.opcode == Opcode::Ret) {}

    SelectInst = as_select(|inst| inst.opcode == Opcode::Select) { condition: 0, true_value: 1, false_value: 2 }
    /// `icmp` or `fcmp`.
    CmpInst = as_cmp(|inst| inst.opcode.is_compare()) { lhs: 0, rhs: 1 }
    ICmpInst = as_icmp(|inst| inst.opcode == Opcode::ICmp) { lhs: 0, rhs: 1 }
    BinaryOperator = as_binary_operator(|inst| inst.opcode.is_binary()) { lhs: 0, rhs: 1 }
    CastInst = as_cast(|inst| inst.opcode.is_cast()) { source: 0 }
    /// `fneg` or `freeze`.
    UnaryInstruction = as_unary(|inst| matches!(inst.opcode, Opcode::FNeg | Opcode::Freeze)) { operand: 0 }
    PhiNode = as_phi(|inst| inst.opcode == Opcode::Phi) {}

    /// `call`, `invoke` or `callbr`.
    CallBase = as_call_base(|inst| inst.opcode.is_call()) { called_operand: 0 }
    InvokeInst = as_invoke(|inst| inst.opcode == Opcode::Invoke) {}

    LandingPadInst = as_landing_pad(|inst| inst.opcode == Opcode::LandingPad) {}
    /// `catchpad` or `cleanuppad`.
    FuncletPadInst = as_funclet_pad(|inst| matches!(inst.opcode, Opcode::CatchPad | Opcode::CleanupPad)) {
        parent_pad: 0,
    }
    CatchSwitchInst = as_catch_switch(|inst| inst.opcode == Opcode::CatchSwitch) { parent_pad: 0 }
    CatchReturnInst = as_catch_return(|inst| inst.opcode == Opcode::CatchRet) { catch_pad: 0 }
    CleanupReturnInst = as_cleanup_return(|inst| inst.opcode == Opcode::CleanupRet) { cleanup_pad: 0 }
}

impl Function {
    /// The parent pad of a `catchswitch`, `catchpad` or `cleanuppad`.
    pub fn get_parent_pad(&self, inst: InstId) -> Option<Value> {
        let funclet_parent = self.as_funclet_pad(inst).map(FuncletPadInst::parent_pad);
        funclet_parent.or_else(|| self.as_catch_switch(inst).map(CatchSwitchInst::parent_pad))
    }

    /// The condition of a conditional `br` or of a `switch`.
    pub fn get_branch_condition(&self, inst: InstId) -> Option<Value> {
        self.as_cond_br(inst).map(CondBrInst::condition).or_else(|| self.as_switch(inst).map(SwitchInst::condition))
    }
}

impl<'a> StoreInst<'a> {
    pub const VALUE_OPERAND_INDEX: usize = 0;
    pub const POINTER_OPERAND_INDEX: usize = 1;

    pub fn value_type(self) -> &'a Type {
        &self.operands()[Self::VALUE_OPERAND_INDEX].ty
    }
}

impl<'a> AllocaInst<'a> {
    pub fn allocated_type(self) -> &'a Type {
        if let InstData::Alloca { allocated, .. } = &self.inst().data { allocated } else { &Type::Unknown }
    }

    /// The explicit alignment in bytes.
    pub fn align(self) -> Option<u64> {
        if let InstData::Alloca { align, .. } = self.inst().data { align } else { None }
    }

    /// The explicit element count.
    pub fn array_size(self) -> Option<Value> {
        self.operands().first().map(|operand| operand.value)
    }
}

impl<'a> GetElementPtrInst<'a> {
    pub fn source_element_type(self) -> &'a Type {
        if let InstData::Gep(source_type) = &self.inst().data { source_type } else { &Type::Unknown }
    }

    pub fn indices(self) -> &'a [Operand] {
        &self.operands()[1..]
    }

    pub fn has_all_zero_indices(self) -> bool {
        self.indices().iter().all(|index| self.function.get_constant_int(index.value) == Some(0))
    }
}

impl CondBrInst<'_> {
    pub const CONDITION_INDEX: usize = 0;

    pub fn true_successor(self) -> Option<BlockId> {
        self.get_taken_successor(true)
    }

    pub fn false_successor(self) -> Option<BlockId> {
        self.get_taken_successor(false)
    }

    /// The successor that is taken if the condition has the value `condition`.
    pub fn get_taken_successor(self, condition: bool) -> Option<BlockId> {
        self.function.get_operand(self.id, if condition { 1 } else { 2 }).as_block()
    }
}

impl UncondBrInst<'_> {
    pub fn successor(self) -> Option<BlockId> {
        self.function.get_operand(self.id, 0).as_block()
    }
}

impl SwitchInst<'_> {
    pub fn default_dest(self) -> Option<BlockId> {
        self.function.get_operand(self.id, 1).as_block()
    }

    pub fn case_count(self) -> usize {
        (self.operands().len() / 2).saturating_sub(1)
    }

    /// The value of case `index`; the default is not a case.
    pub fn get_case_value(self, index: usize) -> Value {
        self.function.get_operand(self.id, 2 * index + 2)
    }

    fn get_case_successor(self, index: usize) -> Option<BlockId> {
        self.function.get_operand(self.id, 2 * index + 3).as_block()
    }

    /// The value and successor of each case whose successor is defined.
    pub fn cases(self) -> impl DoubleEndedIterator<Item = (Value, BlockId)> + Clone {
        (0..self.case_count())
            .filter_map(move |index| Some((self.get_case_value(index), self.get_case_successor(index)?)))
    }
}

impl ReturnInst<'_> {
    pub fn return_value(self) -> Option<Value> {
        self.operands().first().map(|operand| operand.value)
    }
}

impl CmpInst<'_> {
    pub fn predicate(self) -> Keyword {
        self.inst().predicate().expect("a compare instruction has a predicate")
    }
}

impl ICmpInst<'_> {
    pub fn predicate(self) -> Keyword {
        CmpInst { function: self.function, id: self.id }.predicate()
    }
}

impl BinaryOperator<'_> {
    pub fn opcode(self) -> Opcode {
        self.inst().opcode
    }
}

impl CastInst<'_> {
    pub fn opcode(self) -> Opcode {
        self.inst().opcode
    }
}

impl PhiNode<'_> {
    pub fn incoming_count(self) -> usize {
        self.operands().len() / 2
    }

    pub fn get_incoming_value(self, index: usize) -> Value {
        self.function.get_operand(self.id, 2 * index)
    }

    pub fn get_incoming_block(self, index: usize) -> Option<BlockId> {
        self.function.get_operand(self.id, 2 * index + 1).as_block()
    }

    /// The incoming value of the first edge from `block`.
    pub fn get_incoming_value_for_block(self, block: BlockId) -> Option<Value> {
        self.function.iter_incoming(self.id).find(|&(_, incoming)| incoming == block).map(|(value, _)| value)
    }

    /// The incoming value of the edge that the operand at `operand_index`, a value or a block, belongs to.
    pub fn get_incoming_value_for_operand(self, operand_index: usize) -> Value {
        self.get_incoming_value(operand_index / 2)
    }

    /// The incoming block of the edge that the operand at `operand_index`, a value or a block, belongs to.
    pub fn get_incoming_block_for_operand(self, operand_index: usize) -> Option<BlockId> {
        self.get_incoming_block(operand_index / 2)
    }
}

impl CallBase<'_> {
    pub const CALLEE_OPERAND_INDEX: usize = 0;

    /// [`Value::Missing`] if the call has no argument `index`.
    pub fn get_arg_operand(self, index: usize) -> Value {
        self.function.get_call_arguments(self.id).get(index).map_or(Value::Missing, |argument| argument.value)
    }

    /// The pad that the `funclet` bundle names.
    pub fn funclet_pad(self) -> Option<Value> {
        Some(self.function.get_operand(self.id, self.inst().call()?.get_operand_bundle("funclet")?.operands.start))
    }
}

impl InvokeInst<'_> {
    pub fn normal_dest(self) -> Option<BlockId> {
        self.operands().iter().nth_back(1)?.value.as_block()
    }

    pub fn unwind_dest(self) -> Option<BlockId> {
        self.operands().last()?.value.as_block()
    }
}

impl<'a> LandingPadInst<'a> {
    pub fn is_cleanup(self) -> bool {
        self.inst().flags.contains(Flags::CLEANUP)
    }

    pub fn clauses(self) -> &'a [Operand] {
        self.operands()
    }
}

impl CatchSwitchInst<'_> {
    /// `None` for `unwind to caller`.
    pub fn unwind_dest(self) -> Option<BlockId> {
        self.operands().last().filter(|_| !self.inst().flags.contains(Flags::UNWIND_TO_CALLER))?.value.as_block()
    }
}

impl CleanupReturnInst<'_> {
    /// `None` for `unwind to caller`.
    pub fn unwind_dest(self) -> Option<BlockId> {
        self.function.get_operand(self.id, 1).as_block()
    }
}

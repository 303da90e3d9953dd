//! The allocas that LLVM's `sroa` replaces with SSA values.

use irlens_ir::{InstId, Opcode, StoreInst, Value};
use rustc_hash::FxHashSet;

use crate::{FunctionAnalyses, Use};

/// An address that is stored to an alloca with more uses counts as escaped, since tracking the loads is quadratic.
const MAX_ALLOCA_USES: usize = 1024;

/// An alloca with more derived pointers is assumed to stay in memory.
const MAX_DERIVED_POINTERS: usize = 1024;

impl FunctionAnalyses<'_> {
    /// Whether `alloca` is static, and only has non-volatile accesses at constant offsets. Its address may pass through
    /// other allocas, which `sroa` promotes first.
    pub fn is_removed_by_sroa(&self, alloca: InstId) -> bool {
        if let Some(&is_removed) = self.memory.sroa_results.borrow().get(&alloca) {
            return is_removed;
        }
        let is_removed = self.is_entry_scalar_alloca(alloca) && self.has_only_splittable_uses(alloca);
        self.memory.sroa_results.borrow_mut().insert(alloca, is_removed);
        is_removed
    }

    /// The loads from `address`, if it is an alloca that is only loaded from and stored to.
    pub(crate) fn find_loads_of_simple_alloca(&self, address: Value) -> Option<Vec<InstId>> {
        let function = self.function;
        let mut worklist = vec![address.as_inst().filter(|&alloca| function[alloca].opcode == Opcode::Alloca)?];
        let mut loads = Vec::new();
        while let Some(pointer) = worklist.pop() {
            let uses = self.uses().get_inst_uses(pointer);
            for used in Some(uses).filter(|uses| loads.len() + uses.len() <= MAX_ALLOCA_USES)? {
                match function[used.user].opcode {
                    Opcode::Load if function[used.user].ty.is_pointer() => loads.push(used.user),
                    Opcode::BitCast => worklist.push(used.user),
                    Opcode::Store if used.index == StoreInst::POINTER_OPERAND_INDEX => {}
                    _ if function[used.user].intrinsic_name().is_some_and(is_lifetime_intrinsic) => {}
                    _ => return None,
                }
            }
        }
        Some(loads)
    }

    fn is_entry_scalar_alloca(&self, inst: InstId) -> bool {
        let function = self.function;
        let has_one_element = |size: Option<Value>| size.is_none_or(|size| function.get_constant_int(size) == Some(1));
        function.entry() == Some(function[inst].block)
            && function.as_alloca(inst).is_some_and(|alloca| has_one_element(alloca.array_size()))
    }

    fn has_only_splittable_uses(&self, alloca: InstId) -> bool {
        let (mut worklist, mut derived_pointers) = (vec![alloca], FxHashSet::default());
        while let Some(pointer) = worklist.pop() {
            for &used in self.uses().get_inst_uses(pointer) {
                let Some(pointers) = self.collect_pointers_from_splittable_use(used) else { return false };
                worklist.extend(pointers.into_iter().filter(|&pointer| derived_pointers.insert(pointer)));
                if derived_pointers.len() > MAX_DERIVED_POINTERS {
                    return false;
                }
            }
        }
        true
    }

    /// The pointers that the use derives from an alloca, or `None` if the use keeps the alloca in memory.
    fn collect_pointers_from_splittable_use(&self, Use { user, index }: Use) -> Option<Vec<InstId>> {
        let function = self.function;
        let is_constant = |value| function.get_constant_int(value).is_some();
        match function[user].opcode {
            _ if self.is_volatile(user) => None,
            Opcode::Store if index == StoreInst::VALUE_OPERAND_INDEX => {
                self.find_loads_of_simple_alloca(function.as_store(user)?.pointer_operand())
            }
            Opcode::Load | Opcode::Store => Some(Vec::new()),
            Opcode::BitCast | Opcode::AddrSpaceCast => Some(vec![user]),
            _ if let Some(gep) = function.as_gep(user) => {
                gep.indices().iter().all(|index| is_constant(index.value)).then(|| vec![user])
            }
            _ => {
                let name = function[user].intrinsic_name()?;
                let has_constant_length = ["llvm.memcpy", "llvm.memmove", "llvm.memset"].contains(&name)
                    && is_constant(function.as_call_base(user)?.get_arg_operand(2));
                (has_constant_length || is_lifetime_intrinsic(name)).then(Vec::new)
            }
        }
    }
}

fn is_lifetime_intrinsic(name: &str) -> bool {
    matches!(name, "llvm.lifetime.start" | "llvm.lifetime.end")
}

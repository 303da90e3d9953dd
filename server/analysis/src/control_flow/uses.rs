//! Use lists.

use cranelift_entity::EntityRef;
use irlens_ir::{ArgId, BlockId, Function, InstId, Value};

use super::CompactLists;

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub user: InstId,
    /// The index among the operands of `user`.
    pub index: usize,
}

impl Use {
    /// The block in which the value is used: that of the user, or the incoming block if the user is a phi.
    pub fn get_block(self, function: &Function) -> BlockId {
        self.get_incoming_block(function).unwrap_or(function[self.user].block)
    }

    /// The incoming block of this operand, if the user is a phi.
    pub fn get_incoming_block(self, function: &Function) -> Option<BlockId> {
        function.as_phi(self.user)?.get_incoming_block_for_operand(self.index)
    }
}

/// The uses of each value, in layout order. A reference from metadata, as in a debug record, or from another constant
/// is not a use.
#[derive(Clone, Debug)]
pub struct Uses {
    lists: CompactLists<Use>,
    /// The keys of `lists` are the instructions, then the arguments, the blocks and the constants.
    first_arg: usize,
    first_block: usize,
    first_constant: usize,
}

impl Uses {
    pub fn new(function: &Function) -> Self {
        let first_arg = function.insts.len();
        let first_block = first_arg + function.args.len();
        let first_constant = first_block + function.blocks.len();
        let mut uses = Self { lists: CompactLists::from_pairs(0, &[]), first_arg, first_block, first_constant };
        let mut pairs = Vec::with_capacity(function.operand_pool.len());
        let mut key_count = 0;
        for user in function.all_insts() {
            for (index, operand) in function.get_operands(user).iter().enumerate() {
                let Some(key) = uses.get_key(operand.value) else { continue };
                key_count = key_count.max(key + 1);
                pairs.push((key as u32, Use { user, index }));
            }
        }
        uses.lists = CompactLists::from_pairs(key_count, &pairs);
        uses
    }

    /// Also `None` for a value that was added to the function after the lists were built.
    #[inline]
    fn get_key(&self, value: Value) -> Option<usize> {
        let (key, end) = match value {
            Value::Inst(inst) => (inst.index(), self.first_arg),
            Value::Arg(arg) => (self.first_arg + arg.index(), self.first_block),
            Value::Block(block) => (self.first_block + block.index(), self.first_constant),
            Value::Const(constant) => (self.first_constant + constant.index(), usize::MAX),
            Value::Missing => return None,
        };
        (key < end).then_some(key)
    }

    #[inline]
    pub fn get_value_uses(&self, value: Value) -> &[Use] {
        self.get_key(value).map_or(&[], |key| self.lists.get(key))
    }

    #[inline]
    pub fn get_inst_uses(&self, inst: InstId) -> &[Use] {
        self.get_value_uses(Value::Inst(inst))
    }

    pub fn get_argument_uses(&self, arg: ArgId) -> &[Use] {
        self.get_value_uses(Value::Arg(arg))
    }
}

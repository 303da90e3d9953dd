//! Recognizes branches on which all threads of a GPU kernel take the same successor.

use irlens_ir::{Function, InstId, Keyword, Opcode, Value};

/// The number of values that are visited before a condition is assumed to be divergent.
const MAX_VISITED_VALUES: usize = 64;

/// Whether the condition of a `br` or `switch` is computed only from constants and the arguments of a kernel.
pub fn is_uniform_branch(function: &Function, branch: InstId) -> bool {
    is_uniform_with_phis(function, branch, |_| false)
}

/// Like [`is_uniform_branch`], given that all threads take the same edge into each phi that `has_uniform_edge` accepts.
pub fn is_uniform_with_phis(function: &Function, branch: InstId, has_uniform_edge: impl Fn(InstId) -> bool) -> bool {
    let mut visited_phis = Vec::new();
    let convention = function.signature().convention.keyword();
    let is_kernel = matches!(convention, Some(Keyword::AmdgpuKernel | Keyword::PtxKernel | Keyword::SpirKernel));
    let mut worklist = vec![function.get_operand(branch, 0)];
    for _ in 0..MAX_VISITED_VALUES {
        let Some(value) = worklist.pop() else { return true };
        match value {
            Value::Const(constant) if function[constant].as_integer().is_some() => {}
            // A pointer to a `byval` copy is private to each thread.
            Value::Arg(arg) if is_kernel && !function[arg].ty.is_pointer() => {}
            Value::Inst(inst) if is_arithmetic(function[inst].opcode) => {
                worklist.extend(function.get_operands(inst).iter().map(|operand| operand.value));
            }
            Value::Inst(phi) if visited_phis.contains(&phi) => {}
            Value::Inst(phi) if function[phi].opcode == Opcode::Phi && has_uniform_edge(phi) => {
                visited_phis.push(phi);
                worklist.extend(function.iter_incoming(phi).map(|entry| entry.0));
            }
            _ => return false,
        }
    }
    false
}

fn is_arithmetic(opcode: Opcode) -> bool {
    opcode.is_binary() || opcode.is_cast() || opcode.is_compare() || matches!(opcode, Opcode::Select | Opcode::FNeg)
}

//! Properties of constants.

use irlens_ir::{Constant, Function, Value};

/// Whether `value` is a constant that depends on the address of a thread-local variable.
pub fn is_thread_dependent_constant(function: &Function, value: Value) -> bool {
    fn is_thread_dependent(constant: &Constant) -> bool {
        constant.as_global().is_some_and(|global| global.thread_local)
            || constant.operands().iter().any(is_thread_dependent)
    }
    function.get_constant(value).is_some_and(is_thread_dependent)
}

//! The signature that an attribute list is verified against.

use irlens_ir::{CallingConvention, Type};

/// The function or call site whose attribute list is verified.
pub struct AttributeOwner<'a> {
    pub return_type: &'a Type,
    pub get_parameter_type: &'a dyn Fn(usize) -> Option<&'a Type>,
    /// A call to a variadic function may have more arguments.
    pub fixed_parameter_count: usize,
    pub is_variadic: bool,
    /// `None` for a call.
    pub convention: Option<CallingConvention>,
    pub is_intrinsic: bool,
    pub is_inline_asm: bool,
}

//! The rules of the verifier.

mod calls;
mod instructions;
mod module;

pub use calls::*;
pub use instructions::*;
use irlens_ir::Rule;
pub use module::*;

pub static ALL: &[&Rule] = &[
    &OPERAND,
    &TYPE,
    &CAST,
    &INDEX,
    &CONTROL_FLOW,
    &PHI,
    &DOMINANCE,
    &CALL,
    &INTRINSIC,
    &ATTRIBUTE,
    &ATOMIC,
    &MUSTTAIL,
    &TOKEN,
    &EXCEPTIONS,
    &BUNDLE,
    &INLINE_ASM,
    &GLOBAL,
    &METADATA,
    &TBAA,
    &DEBUG_INFO,
];

//! Attributes of functions, call sites, return values and parameters.

pub mod function;
pub mod owner;
pub mod parameters;
pub mod position;
pub mod sets;
pub mod strings;
mod vector_abi;

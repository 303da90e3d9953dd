//! The in-memory representation of LLVM IR, and a parser that builds it one item at a time.

mod constant;
mod constant_fold;
mod context;
mod data_layout;
mod finding;
mod float;
mod function;
mod instruction;
pub mod intrinsics;
mod item;
pub mod layout;
mod module;
mod opcode;
pub mod parse;
mod producer;
mod types;
mod value;
mod views;

pub use constant::*;
pub use context::*;
pub use data_layout::DataLayout;
pub use finding::*;
pub use float::FloatLiteral;
pub use function::*;
pub use instruction::*;
pub use intrinsics::Intrinsic;
pub use irlens_syntax::{
    Feature, ItemKind, Keyword, LlvmVersion, ModuleVersion, Name, RawItem, Span, Symbol, VersionRange, VersionSetting,
    is_numbered,
};
pub use item::*;
pub use module::*;
pub use opcode::*;
pub use parse::check_feature;
pub use producer::find_producer_version;
pub use types::*;
pub use value::*;
pub use views::*;

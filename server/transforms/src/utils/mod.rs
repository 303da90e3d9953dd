//! Code that several passes share.

pub mod instructions;
pub mod lcssa;
pub mod licm;
pub mod loop_simplify;
pub mod simplify_cfg;

//! The LLVM passes that irlens explains but does not run. irlens models only their coroutine and
//! token rules, so it reports where one of those blocks a pass, and nothing about the pass's other conditions.
//!
//! `call_sites` and `live_out_tokens` contain what several of these passes share.

mod call_cse;
mod call_sites;
mod coro_elide;
mod inline;
mod jump_threading;
mod live_out_tokens;
mod loop_unroll;
mod rules;
mod simple_loop_unswitch;

pub use call_cse::{EarlyCse, Gvn};
pub use coro_elide::CoroElide;
pub use inline::Inline;
pub use jump_threading::JumpThreading;
pub use loop_unroll::Unroll;
pub use simple_loop_unswitch::Unswitch;

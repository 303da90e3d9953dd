//! The traits of a pass, and the drivers that run one over a function's sites.

mod loop_pass;
mod pass;
mod transform;

pub use loop_pass::{
    LoopPassDriver, find_loop_or_function_site_at, find_loop_site_at, find_loop_sites, get_loop_header,
    render_depth_limit,
};
pub use pass::{Pass, PassModel};
pub use transform::Transform;

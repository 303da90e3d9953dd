//! The bodies of the fuzz targets. They are in a library so that every build compiles them.

pub mod editor;
pub mod module;
pub mod mutation;

use std::hash::{DefaultHasher, Hasher};
use std::sync::Once;

use fastrand::Rng;

/// Seeds an RNG from `text`, so that an input always gets the same expensive checks and a failure is reproducible.
fn create_rng_for(text: &[u8]) -> Rng {
    let mut hasher = DefaultHasher::new();
    hasher.write(text);
    Rng::with_seed(hasher.finish())
}

/// Sending a small input to another thread takes longer than checking it.
fn use_single_thread() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());
}

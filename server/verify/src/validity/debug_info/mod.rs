//! Debug info. Metadata that LLVM cannot parse is an error; debug info that LLVM would strip is a warning.

mod dwarf;
mod expressions;
mod fields;
pub mod globals;
pub mod lists;
pub mod locations;
mod node_view;
mod nodes;
mod records;
pub mod schema;
mod scopes;
pub mod specialized_nodes;

use irlens_ir::{Feature, ModuleContext, Symbol, find_producer_version};

/// Longer chains of scopes, inlined calls or derived types are assumed to be valid.
const MAX_CHAIN_LENGTH: usize = 256;

/// Whether debug info that uses `feature` is invalid. Without a selected version, it is invalid only if the module's
/// producer is an LLVM version that no longer has the feature.
fn is_invalid_debug_info(feature: Feature, module: &dyn ModuleContext) -> bool {
    let version = module.version();
    if version.is_exact {
        return !version.has_feature(feature);
    }
    let list = Symbol::NamedMetadata("llvm.ident".into());
    version.version > feature.last
        && *module.get_or_compute(list, |module, _| find_producer_version(module)) > Some(feature.last)
}

//! Whether an exit block may store the initial value back when the loop has executed no store.

use irlens_analysis::memory::{LocationSize, MemoryLocation, UnderlyingObject, UseCaptureKind};
use irlens_analysis::{FunctionAnalyses, Use};
use irlens_ir::{InstId, Keyword, ModRef, Type, Value};
use rustc_hash::FxHashSet;

use super::candidates::PromotionCandidate;
use crate::utils::licm::{LoopBody, MemoryAccess};

/// What such a speculative store could break.
#[derive(Clone, Copy, Debug)]
pub enum StoreSpeculationHazard {
    /// It could race or fault. With the capture, if that is why the memory is shared.
    Shared(Option<InstId>),
    /// Only metadata shows that this write does not alias, and that of an access that never executes guarantees
    /// nothing.
    OverwritesStore(InstId),
    /// The type has padding bits, which an access of another type may have written.
    LosesPadding,
    /// The alloca may be dead, and another alloca may occupy its stack slot.
    OutsideLifetime,
}

/// `is_store_only` tells that the location is loaded neither in the loop nor in the preheader.
pub(super) fn find_store_speculation_hazard<'f>(
    body: &LoopBody<'_, 'f>,
    candidate: &PromotionCandidate<'_, 'f>,
    is_always_accessed: bool,
    is_store_only: bool,
) -> Option<StoreSpeculationHazard> {
    let (analyses, location) = (body.analyses, candidate.location);
    let attributes = analyses.get_parameter_attributes(location.object);
    let is_writable = analyses.is_local_allocation(location.object)
        || (attributes.has_attribute(Keyword::Writable)
            && attributes.has_attribute(Keyword::Noalias)
            && matches!(location.size, LocationSize::Precise(size) if analyses.is_dereferenceable_at_definition(location.pointer, size)));
    let (UnderlyingObject::Local(object), true) = (location.object, is_writable) else {
        return Some(StoreSpeculationHazard::Shared(None));
    };
    let capture = analyses.find_capture_before(object, body.header);
    if capture.is_some() || is_store_only {
        return Some(StoreSpeculationHazard::Shared(capture));
    }
    if analyses.may_be_outside_lifetime(location.object, body.header) {
        return Some(StoreSpeculationHazard::OutsideLifetime);
    }
    let ty = analyses.get_accessed_type(candidate.store)?;
    if may_have_padding(analyses, ty) && !is_only_accessed_as(analyses, object, ty) {
        return Some(StoreSpeculationHazard::LosesPadding);
    }
    if is_always_accessed {
        return None;
    }
    let without_metadata = analyses.create_memory_location(location.pointer, location.size);
    let is_noalias_only_by_metadata = |access: &&MemoryAccess<'f>| {
        let writes = |location: &MemoryLocation<'f>| {
            analyses.get_mod_ref_info_for(body.get_accessed_locations(access), location).contains(ModRef::WRITE)
        };
        writes(&without_metadata) && !candidate.distinct_locations.iter().copied().any(writes)
    };
    // The object is not captured before the loop, so only users of pointers that are based on it can write it.
    let users = (!analyses.has_too_many_uses(location.object)).then(|| {
        let mut users = FxHashSet::default();
        analyses.visit_pointer_uses(object, |value_use, _| _ = users.insert(value_use.user));
        users
    });
    let may_reach =
        |access: &&MemoryAccess| access.may_write && users.as_ref().is_none_or(|users| users.contains(&access.inst));
    body.accesses()
        .iter()
        .filter(may_reach)
        .find(is_noalias_only_by_metadata)
        .map(|access| StoreSpeculationHazard::OverwritesStore(access.inst))
}

fn may_have_padding(analyses: &FunctionAnalyses, ty: &Type) -> bool {
    matches!(ty, Type::Struct(_) | Type::Named(_) | Type::Array(_))
        || analyses.get_type_layout(ty).is_none_or(|layout| !layout.bits.is_multiple_of(8))
}

/// Whether `object` is an alloca that is only accessed directly and with type `ty`.
fn is_only_accessed_as(analyses: &FunctionAnalyses, object: Value, ty: &Type) -> bool {
    let is_whole = |&value_use: &Use| {
        analyses.get_use_capture_kind(value_use) == UseCaptureKind::NoCapture
            && (analyses.get_accessed_type(value_use.user) == Some(ty) || analyses.is_lifetime_marker(value_use.user))
    };
    analyses.is_alloca(UnderlyingObject::Local(object))
        && !analyses.has_too_many_uses(UnderlyingObject::Local(object))
        && analyses.uses().get_value_uses(object).iter().all(is_whole)
}

//! Predicates for the semantics, pass behaviour and intrinsic verification that differ between LLVM versions.

use super::ModuleVersion;

/// Defines a predicate of [`ModuleVersion`] for each row, which is true for the versions in the row's range.
macro_rules! define_predicates {
    ($($(#[$documentation:meta])* $name:ident: $versions:expr;)*) => {
        impl ModuleVersion {
            $($(#[$documentation])*
            pub fn $name(self) -> bool {
                ($versions).contains(&self.version.0)
            })*
        }
    };
}

define_predicates! {
    // Semantics.

    /// A violation of `!range`, `!nonnull` or `!align` yields poison, where it was undefined behaviour.
    has_poison_generating_metadata: 17..;
    /// `dereferenceable` holds only where the pointer is defined, so the object may be freed later.
    has_point_in_time_dereferenceable: 23..;
    /// A volatile load may trap, as a volatile store always could.
    has_trapping_volatile_loads: 23..;
    /// A volatile access captures only the address of its pointer, not its provenance.
    has_address_only_volatile_capture: 23..;
    /// A `monotonic` access orders only its own location, and synchronization affects only captured objects.
    has_precise_synchronization_effects: 23..;

    // Scalar and loop passes.

    /// `mem2reg` needs all accesses to have one type, which may differ from the allocated type.
    has_access_typed_mem2reg: 23..;
    /// `licm` hoists a store above the reads that it does not alias, and above those that it dominates.
    has_alias_aware_store_hoisting: 23..;
    /// `loop-rotate` rotates a loop whose latch exits to a deoptimization, if another exit does not.
    has_deoptimizing_latch_rotation: ..=21;
    /// `simplifycfg` merges the compatible `invoke`s of a landing pad.
    has_invoke_merging: 15..;
    /// `simplifycfg` hoists common instructions past ones that differ.
    has_hoisting_past_differences: 16..;
    /// `simplifycfg` hoists from the cases of a `switch`.
    has_switch_hoisting: 18..;
    /// `simplifycfg` hoists memory accesses past `llvm.pseudoprobe`.
    has_hoisting_past_pseudo_probes: 23..;

    // Coroutine lowering.

    /// No value crosses a suspend into a block that only a true `llvm.coro.is_in_ramp` leads to.
    has_ramp_only_blocks: 23..;
    /// `coro-split` also rematerializes `fneg` and some arithmetic intrinsics.
    has_intrinsic_rematerialization: 23..;
    /// `coro-split` copies an `alloca T, N` to the frame instead of aborting.
    has_array_alloca_copy: 23..;
    /// The resume and destroy functions of the switch ABI are `fastcc`, not `ccc`.
    has_fastcc_resume_functions: ..=22;

    // Verification of intrinsic calls. It runs for one version at a time, so these need no `Feature`.

    /// The signature of a declaration is verified even if nothing calls it.
    verifies_unused_intrinsics: 23..;
    /// An undeclared `llvm.*` function is declared implicitly even if it is not an intrinsic.
    declares_unknown_intrinsics: 18..=18;
    /// A legacy name or signature is upgraded even if it has no declaration.
    upgrades_undeclared_intrinsics: 22..;
    /// A lifetime marker that has a size and no pointer is dropped.
    upgrades_pointerless_lifetime: 23..;
    has_void_coro_end: 22..;
    has_intrinsic_callbr: 22..;
    has_invokable_wasm_throw: 21..;
    has_invokable_fake_use: 20..;
    verifies_funclet_bundles: 17..;

    verifies_assume_condition: 22..;
    has_separate_storage_assumption: 16..;
    /// The size of a `dereferenceable` assumption need not be constant.
    has_variable_dereferenceable_assumption: 21..;
    /// Only a few attributes can be assumed, with integers of at most 64 bits.
    has_fixed_assumption_tags: 23..;

    verifies_coro_arguments: 23..;
    verifies_element_types: 15..;
    has_undefined_statepoint_token: 15..;
    verifies_relocated_pointers: 16..;
    verifies_va_start: 19..;
    verifies_ptrmask: 18..;
    verifies_threadlocal_address: 19..;
    verifies_thread_pointer: 21..;
    verifies_dynamic_area_offset: 21..;
    verifies_sponentry: 23..;
    verifies_prefetch_cache_type: 16..;
    verifies_matrix_operands: 17..;
    verifies_matrix_stride_width: 22..;
    verifies_vp_operands: 15..;
    verifies_vp_splice: 21..;
    /// The offset of `llvm.vector.splice.left` and `.right` is a constant within the vector.
    verifies_splice_offset: 22..=22;
    verifies_arbitrary_float_width: 23..;
    has_vector_lround: 20..;
    has_vector_lrint: 18..;

    /// Every shader but a pixel shader may call `llvm.amdgcn.cs.chain`.
    has_graphics_shader_chains: 22..;
    verifies_chain_terminator: 21..;
    verifies_chain_flags: 23..;
    verifies_init_exec_input: 19..;
    verifies_lds_load_size: 23..;
}

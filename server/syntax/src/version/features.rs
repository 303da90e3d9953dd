//! Constructs that only some LLVM versions parse or verify, grouped by subject.
//!
//! The signatures and attributes of intrinsics are in the generated intrinsic table instead.

use super::LlvmVersion;
use crate::Keyword;

/// A construct that only a range of versions accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Feature {
    pub first: LlvmVersion,
    pub last: LlvmVersion,
    /// A noun phrase that completes "LLVM 22 does not accept ...".
    pub description: &'static str,
}

impl Feature {
    const fn from_range(first: u8, last: u8, description: &'static str) -> Feature {
        Feature { first: LlvmVersion(first), last: LlvmVersion(last), description }
    }

    /// Outside this module it is only for generated tables, such as that of the DWARF constants.
    pub const fn from_first_version(first: u8, description: &'static str) -> Feature {
        Feature::from_range(first, LlvmVersion::LATEST.0, description)
    }

    pub(super) const fn from_last_version(last: u8, description: &'static str) -> Feature {
        Feature::from_range(LlvmVersion::OLDEST.0, last, description)
    }

    const fn from_only_version(version: u8, description: &'static str) -> Feature {
        Feature::from_range(version, version, description)
    }

    pub fn is_accepted_by(self, version: LlvmVersion) -> bool {
        (self.first..=self.last).contains(&version)
    }
}

/// Defines a constant for each row. `since` and `until` are inclusive.
macro_rules! define_features {
    (@range since) => { Feature::from_first_version };
    (@range until) => { Feature::from_last_version };
    (@range only) => { Feature::from_only_version };
    ($($(#[$documentation:meta])* $name:ident: $range:ident $version:literal, $description:literal;)*) => {
        impl Feature {
            $($(#[$documentation])*
            pub const $name: Feature = define_features!(@range $range)($version, $description);)*
        }
    };
}

define_features! {
    // Comments and value numbering.
    BLOCK_COMMENTS: since 20, "`/* */` comments";
    NUMBER_GAPS: since 18, "a gap in the numbers of unnamed values";
    GLOBAL_NUMBER_GAPS: since 19, "a gap in the numbers of unnamed globals";

    // Types.
    /// The parser does not check this, since LLVM 14 accepts it with `-opaque-pointers`.
    OPAQUE_POINTERS: since 15, "the type `ptr`";
    BYTE_TYPE: since 23, "the byte type";
    RECURSIVE_STRUCT: until 19, "a struct that contains itself";
    OPAQUE_STRUCT_VALUE: until 20, "a value whose type is an opaque struct";
    LABEL_PARAMETER: until 20, "a parameter of type `label`";

    // Target extension types.
    TARGET_TYPES: since 16, "target extension types";
    TARGET_TYPE_PARAMETER_COUNT: until 19, "this number of parameters for the target type";
    STRIDE_MARK_PARAMETERS: until 22, "a type or several integers as parameters of `amdgpu.stridemark`";
    NON_GLOBAL_TYPE_IN_AGGREGATE: until 19, "a global variable that contains this target type";
    ORDINARY_DIRECTX_HANDLE: until 21, "a DirectX handle in a `phi` or in an ordinary function's signature";
    ORDINARY_STRIDE_MARK: until 22, "`amdgpu.stridemark` in a `phi` or in an ordinary function's signature";
    WASM_REFERENCE_VALUES: since 23, "a WebAssembly reference in memory or as `zeroinitializer`";
    PADDING_ON_STACK: until 21, "a padding type on the stack";
    SPIRV_LITERAL_VALUES: until 20, "a value of an inline SPIR-V type";
    ZERO_SPIRV_IMAGE: until 17, "`zeroinitializer` of a SPIR-V image";

    // Data layout and address spaces.
    SYMBOLIC_ADDRESS_SPACES: since 16, "a symbolic address space";
    OVERSIZED_ADDRESS_SPACE: until 15, "an address space of 2^24 or more";
    NAMED_ADDRESS_SPACES: since 22, "named address spaces";
    NON_INTEGRAL_POINTER_FLAGS: since 22, "the pointer flags `u` and `e`";
    NULL_POINTER_FLAGS: since 23, "the pointer flags `z` and `o`";
    REPLACED_DATA_LAYOUT: since 16, "an invalid data layout that a later one replaces";
    ELEMENT_ALIGNED_VECTORS: since 23, "the data layout specification `ve`";

    // Constants.
    FLOAT_LITERAL_SYNTAX: since 23, "this form of floating-point literal";
    ROUNDED_FLOAT_LITERALS: since 23, "a decimal literal that its type must round";
    WIDE_DECIMAL_FLOATS: since 23, "a decimal literal of a type wider than `double`";
    FOREIGN_FLOAT_PREFIX: since 23, "the hexadecimal prefix of another type";
    OUT_OF_RANGE_FLOATS: until 22, "a literal that overflows or underflows its type";
    OVERSIZED_HALF_BITS: until 21, "more than 16 bits after `0xH` or `0xR`";
    SCALABLE_CONSTANT_GEP: until 21, "a constant `getelementptr` on a scalable type";
    INRANGE_INDEX: until 18, "`inrange` on an index";
    INRANGE_OFFSETS: since 19, "`inrange` with offsets";
    PTRAUTH_DEACTIVATION_SYMBOL: since 22, "a deactivation symbol in `ptrauth`";

    // Globals and module assembly.
    GLOBAL_SANITIZER_PROPERTIES: since 15, "sanitizer properties on a global variable";
    IFUNC_ATTACHMENTS: since 22, "a metadata attachment on an ifunc";
    UNSIZED_INITIALIZER: until 20, "an initializer of a type without a size";
    INVISIBLE_DLLEXPORT: until 15, "`dllexport` on a `hidden`, `internal` or `private` global";
    COMPUTED_RESOLVER: until 15, "an expression as the resolver of an ifunc";
    OVERSIZED_GLOBAL: until 22, "a variable that is larger than its address space";
    SIGNED_CONSTRUCTOR: until 22, "a `ptrauth` constant as a global constructor or destructor";
    USE_OF_INTRINSIC_LIST: until 16, "a use of `@llvm.used`, `@llvm.global_ctors` or a list like them";
    SUMMARY_NO_RENAME_FLAG: since 23, "the summary flag `noRenameOnPromotion`";
    MODULE_ASM_PROPERTIES: since 23, "properties on `module asm`";
    MODULE_ASM_STRINGS: since 23, "several strings in one `module asm`";

    // Instructions.
    TRUNC_WRAP_FLAGS: since 19, "`nuw` or `nsw` on `trunc`";
    GEP_WRAP_FLAGS: since 19, "`nuw` or `nusw` on `getelementptr`";
    UITOFP_NNEG: since 19, "`nneg` on `uitofp`";
    FAST_FLOAT_CASTS: since 20, "fast-math flags on `fptrunc` or `fpext`";
    FAST_INTEGER_TO_FLOAT: since 23, "fast-math flags on `uitofp` or `sitofp`";
    AMDGPU_GENERIC_ALLOCA: until 20, "an `alloca` outside `addrspace(5)` on AMDGPU";
    SCALABLE_MASK_EXPRESSION: until 21, "a constant expression as the mask of a scalable shuffle";
    GEP_INTO_PACKED_VECTOR: until 22, "an index into a vector whose elements are not whole bytes";
    NON_LOGICAL_POINTERS: until 22, "`alloca` or `getelementptr` under the module flag `require-logical-pointer`";
    COMPUTED_CATCHPAD_ARGUMENT: until 22, "a `catchpad` argument that is neither a constant nor an `alloca`";
    ATOMIC_VECTOR_ACCESS: since 22, "an atomic `load` or `store` of a vector";
    ATOMIC_FLOAT_VECTOR_OPERATION: since 19, "`atomicrmw` on a floating-point vector";
    ATOMIC_INTEGER_VECTOR_OPERATION: since 23, "`atomicrmw` on an integer vector";

    // Calls.
    UNDECLARED_INTRINSICS: since 18, "a call to an undeclared intrinsic";
    LABEL_ARGUMENT: until 20, "a call argument of type `label`";
    MISMATCHED_DEBUG_CALL: since 21, "a call to `llvm.dbg.*` whose arguments differ from the declaration";
    MISMATCHED_REMANGLED_RESULT: only 15, "a call whose return type differs from that of the intrinsic";
    INVALID_PTRAUTH_BUNDLE: until 14, "an invalid `ptrauth` operand bundle";
    INVALID_KCFI_BUNDLE: until 15, "an invalid `kcfi` operand bundle";
    INVALID_CONVERGENCE_BUNDLE: until 16, "an invalid `convergencectrl` operand bundle";
    ENTRY_POINT_CALL: until 20, "a call with the convention of a kernel or a shader";
    MUSTTAIL_BITCAST: until 22, "a `bitcast` after a `musttail` call";
    UNLABELED_CALLBR: until 14, "a `callbr` without `!i` constraints";
    LABEL_CONSTRAINT: since 15, "a label constraint";
    OVERALIGNED_ARGUMENT: until 14, "an argument or result aligned to over 4 GiB";
    TOKEN_ON_NON_CONVERGENT_CALL: since 20, "a convergence token on a call that is not `convergent`";

    // Attributes.
    UNWIND_TABLE_KINDS: since 15, "an argument of `uwtable`";
    EMPTY_RANGE: since 20, "an empty `range`";
    DEAD_ON_RETURN_SIZE: since 23, "a size on `dead_on_return`";
    NAKED_ARGUMENT_USE: until 19, "a use of an argument of a `naked` function";
    ELEMENTTYPE_ON_RESULT: since 23, "`elementtype` on a result";
    HUGE_ARGUMENT: until 18, "an argument of 4 GiB or more in memory";
    UNEVEN_VSCALE_RANGE: until 16, "a bound of `vscale_range` that is not a power of two";
    CONFLICTING_SME_ATTRIBUTES: until 19, "two attributes for one part of the SME state";
    ZT0_UNDEF_FUNCTION: since 23, "`aarch64_zt0_undef` on a function";
    NON_BOOLEAN_FP_MATH: since 23, "a value of this attribute other than `true` or `false`";
    NON_BOOLEAN_BRANCH_PROTECTION: until 18, "a value of this attribute other than `true` or `false`";
    UNRESERVED_FRAME_POINTER: since 22, "the frame pointer kind `non-leaf-no-reserve`";
    EMPTY_NAME_ATTRIBUTE: until 20, "an empty name as this attribute's value";
    INVALID_SIGNING: until 17, "an unknown scope or key for signing return addresses";
    LONE_SIGNING_KEY: until 18, "`sign-return-address-key` without `sign-return-address`";
    INVALID_DENORMAL_MODE: since 23, "an unknown denormal mode";
    UNSIGNED_TARGET_FEATURE: until 21, "a target feature that does not start with `+` or `-`";
    INVALID_VECTOR_VARIANT: until 17, "a vector variant whose name does not describe the function";
    INVALID_MODULAR_FORMAT: until 21, "a `modular-format` without five valid fields";
    INCOMPLETE_MODULAR_FORMAT: until 22, "a `modular-format` without a format index or a name";
    MODULAR_FORMAT_WITHOUT_ARGUMENTS: since 23, "a `modular-format` whose first argument is 0";
    MISMATCHED_ZEROED_VARIANT: until 20, "a zeroed variant without `zeroed`, or of another type or `alloc-family`";
    ZEROED_VARIANT_CONVENTION: until 22, "a zeroed variant with another calling convention";

    // Metadata attachments and module-level metadata.
    MIN_MODULE_FLAG: since 15, "the module flag behaviour `min`";
    VECTOR_RANGE_METADATA: since 17, "`!range` on a vector";
    EXPECTED_BRANCH_WEIGHTS: since 19, "`!\"expected\"` in branch weights";
    UNKNOWN_PROFILE_WITHOUT_PASS: only 21, "`!\"unknown\"` without a pass name in `!prof`";
    UNKNOWN_ENTRY_COUNT: since 22, "`!\"unknown\"` as a function's `!prof`";
    CALLEE_TYPE_WITHOUT_OFFSET: since 23, "a `!callee_type` entry without an offset";
    AGGREGATE_FPMATH: since 23, "`!fpmath` on an aggregate";
    INVALID_ACCESS_GROUP: until 14, "an invalid `!llvm.access.group`";
    INVALID_MEMPROF: until 14, "an invalid `!memprof` or `!callsite`";
    NON_EMPTY_NONNULL: until 15, "a `!nonnull` that is not empty";
    INVALID_KCFI_TYPE: until 15, "an invalid `!kcfi_type`";
    INVALID_ASSOCIATED: until 16, "an invalid `!associated`";
    INVALID_ABSOLUTE_SYMBOL: until 16, "an invalid `!absolute_symbol`";
    INVALID_MMRA: until 18, "an invalid `!mmra`";
    UNPAIRED_PAUTH_ABI_FLAG: until 18, "an unpaired `aarch64-elf-pauthabi-*` module flag";
    INVALID_NOALIAS_ADDRSPACE: until 19, "an invalid `!noalias.addrspace`";
    ARBITRARY_PROFILE: until 20, "an arbitrary `!prof` on an instruction";
    MEMPROF_EXTRA_STRINGS: until 21, "several strings in a `!memprof` entry";
    INVALID_CALLEE_TYPE: until 21, "an invalid `!callee_type`";
    INVALID_ALLOC_TOKEN: until 21, "an invalid `!alloc_token`";
    INVALID_CAPTURES_METADATA: until 21, "an invalid `!captures`";
    INVALID_NOFREE_METADATA: until 21, "an invalid `!nofree`";
    INVALID_IMPLICIT_REF: until 21, "an invalid `!implicit.ref`";
    INVALID_ERRNO_TBAA: until 21, "an invalid `!llvm.errno.tbaa`";
    INVALID_ESTIMATED_TRIP_COUNT: until 21, "an invalid `llvm.loop.estimated_trip_count`";
    CALLEE_TYPE_WITH_OFFSET: until 22, "a `!callee_type` entry with an offset";
    MEMPROF_WITHOUT_CALLSITE: until 22, "`!memprof` without `!callsite`";
    REPEATED_PROFILE_VALUE: until 22, "a value profile with a repeated or non-integer value";
    UNCONDITIONAL_BRANCH_PROFILE: until 22, "`!prof` on an unconditional branch";
    INVALID_NOUNDEF_METADATA: until 22, "an invalid `!noundef`";
    INVALID_NOFPCLASS_METADATA: until 22, "an invalid `!nofpclass`";
    INVALID_INVARIANT_LOAD: until 22, "a misplaced `!invariant.load`";
    INVALID_INLINE_HISTORY: until 22, "an invalid `!inline_history`";
    INVALID_CACHE_HINT: until 22, "an invalid `!mem.cache_hint`";
    INVALID_ACTIVE_LANES: until 22, "an invalid `!amdgpu.expected.active.lanes`";
    INVALID_SECTION_PROPERTIES: until 22, "an invalid `!elf_section_properties`";
    INVALID_WORK_GROUP_SIZE: until 22, "an invalid `!reqd_work_group_size`";
    INVALID_TARGET_MODULE_FLAG: until 22, "an invalid module flag for pointer authentication or AMDGPU";

    // Debug info that the other versions fail to parse.
    DEBUG_RECORDS: since 19, "debug records";
    DECLARE_VALUE_RECORD: since 22, "`#dbg_declare_value`";
    DI_TARGET_FUNCTION_NAME: since 15, "the field `targetFuncName`";
    DI_UNNAMED_GLOBAL_VARIABLE: since 15, "a `DIGlobalVariable` without a `name`";
    DI_ASSIGN_ID: since 16, "`DIAssignID`";
    DI_APPLE_NAME_TABLE: since 17, "`nameTableKind: Apple`";
    DI_POINTER_AUTHENTICATION: since 19, "the `ptrAuth*` fields";
    DI_EXTRA_INHABITANTS: since 20, "the field `num_extra_inhabitants`";
    DI_TYPE_SPECIFICATION: since 20, "the field `specification`";
    DI_KEY_INSTRUCTIONS: since 21, "the fields `atomGroup`, `atomRank` and `keyInstructions`";
    DI_ENUM_KIND: since 21, "the field `enumKind`";
    DI_BIT_STRIDE: since 21, "the field `bitStride`";
    DI_LABEL_DETAILS: since 21, "`column`, `isArtificial` or `coroSuspendIdx` in a `DILabel`";
    DI_SUBRANGE_TYPE: since 21, "`DISubrangeType`";
    DI_FIXED_POINT_TYPE: since 21, "`DIFixedPointType`";
    DI_METADATA_SIZE: since 21, "metadata as a `size` or an `offset`";
    DI_DATA_SIZE: since 22, "the field `dataSize`";
    DI_SOURCE_LANGUAGE_NAME: since 22, "the fields `sourceLanguageName` and `sourceLanguageVersion`";
    DI_BASIC_TYPE_LOCATION: since 23, "`scope`, `file` or `line` in a basic or fixed-point type";
    DI_LANGUAGE_DIALECT: since 23, "the field `dialect`";
    DI_NUMBERED_ARGUMENT_LIST: until 17, "a numbered `DIArgList`";
    DI_OPENCL_KERNEL_CONVENTION: until 20, "`DW_CC_LLVM_OpenCLKernel`, which is now `DW_CC_LLVM_DeviceKernel`";
    DI_ARBITRARY_LOCATION: until 22, "a debug location that is not a `DILocation`";
    DI_UNTYPED_SUBPROGRAM: until 22, "a `DISubprogram` without a `type`";

    // Debug info that the other versions parse, warn about and strip.
    DI_COMPARISON_OPERATIONS: since 17, "comparisons in a `DIExpression`";
    DI_RETAINED_IMPORT: since 17, "a `DIImportedEntity` in `retainedNodes`";
    DI_STATIC_MEMBER_TAG: since 18, "`DW_TAG_variable` for a static member";
    DI_TEMPLATE_ALIAS_TAG: since 19, "`DW_TAG_template_alias`";
    DI_VARIANT_TAG: since 21, "`DW_TAG_variant`";
    DI_NEG_ABS_ROT_OPERATIONS: since 22, "`DW_OP_neg`, `DW_OP_abs` and `DW_OP_rot`";
    DI_RETAINED_TYPE_OR_GLOBAL: since 23, "a type or a global variable in `retainedNodes`";
    DI_NESTED_DECLARATION: until 16, "a `declaration` in a subprogram that is not a definition";
    DI_ARRAY_WITHOUT_BASE_TYPE: until 17, "an array without a `baseType`";
    DI_NULL_ELEMENT: until 19, "`null` in `elements`";
    DI_NON_ADDRESS_DECLARE: until 20, "a declared location that is not a pointer or an integer";
    DI_FOREIGN_RETAINED_NODE: until 21, "a retained node of another scope";
    DI_ARBITRARY_EXTRA_DATA: until 21, "any node as `extraData`";
    DI_REPEATED_RETAINED_ARGUMENT: until 22, "two retained variables for one argument";
    DI_LOCAL_NODE_IN_UNIT: until 22, "a function-local node in a compile unit's list";
    DI_UNCHECKED_TYPE_LOCATION: until 22, "a type with an invalid `scope`, `file` or `line`";
}

impl Feature {
    /// The versions that have `keyword`, unless all do.
    #[inline]
    pub fn from_keyword(keyword: Keyword) -> Option<Feature> {
        use Keyword::*;
        let first = match keyword {
            WebkitJscc => return Some(Feature::from_last_version(17, keyword.as_quoted_str())),
            X86Mmx => return Some(Feature::from_last_version(19, keyword.as_quoted_str())),
            UselistorderBb => return Some(Feature::from_last_version(22, keyword.as_quoted_str())),
            Allocalign | Allockind | Allocptr | FnRetThunkExtern | NosanitizeBounds | Presplitcoroutine | Fmax
            | Fmin => 15,
            Memory
            | Skipprofile
            | UincWrap
            | UdecWrap
            | Aarch64SmePreservemostFromX0
            | Aarch64SmePreservemostFromX2 => 16,
            Nofpclass | AmdgpuCsChain | AmdgpuCsChainPreserve => 17,
            CoroOnlyDestroyWhenComplete
            | DeadOnUnwind
            | Optdebug
            | Writable
            | Nneg
            | Disjoint
            | M68kRtdcc
            | Graalcc
            | CodeModel
            | Splat => 18,
            Range
            | Initializes
            | HybridPatchable
            | SanitizeNumericalStability
            | PreserveNonecc
            | RiscvVectorCc
            | Aarch64SmePreservemostFromX1
            | Ptrauth => 19,
            Captures
            | CoroElideSafe
            | Nodivergencesource
            | Noext
            | SanitizeRealtime
            | SanitizeRealtimeBlocking
            | SanitizeType
            | Samesign
            | UsubCond
            | UsubSat => 20,
            DeadOnReturn | Errnomem | Fmaximum | Fminimum | RiscvVlsCc => 21,
            Nocreateundeforpoison
            | SanitizeAllocToken
            | TargetMem0
            | TargetMem1
            | Ptrtoaddr
            | AmdgpuGfxWholeWave
            | CheriotCompartmentcallcc
            | CheriotCompartmentcalleecc
            | CheriotLibrarycallcc => 22,
            DenormalFpenv | Flatten | Noipa | Nooutline | TargetMem | Prefalign | Elementwise | Fmaximumnum
            | Fminimumnum => 23,
            _ => return Option::None,
        };
        Some(Feature::from_first_version(first, keyword.as_quoted_str()))
    }

    /// The versions that have a constant expression with the opcode `keyword`, if it was removed.
    pub fn from_removed_expression(keyword: Keyword) -> Option<Feature> {
        macro_rules! match_removed {
            ($($last:literal: $($opcode:ident $text:literal)*,)*) => {
                match keyword {
                    $($(Keyword::$opcode => {
                        Some(Feature::from_last_version($last, concat!("`", $text, "` as a constant expression")))
                    })*)*
                    _ => None,
                }
            };
        }
        match_removed! {
            14: Extractvalue "extractvalue" Insertvalue "insertvalue" Udiv "udiv" Sdiv "sdiv" Urem "urem" Srem "srem"
                Fadd "fadd" Fsub "fsub" Fmul "fmul" Fdiv "fdiv" Frem "frem",
            15: Fneg "fneg",
            16: Select "select",
            17: And "and" Or "or" Lshr "lshr" Ashr "ashr" Zext "zext" Sext "sext" Fptrunc "fptrunc" Fpext "fpext"
                Fptoui "fptoui" Fptosi "fptosi" Uitofp "uitofp" Sitofp "sitofp",
            18: Icmp "icmp" Fcmp "fcmp" Shl "shl",
            20: Mul "mul",
        }
    }
}

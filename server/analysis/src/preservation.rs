//! Which metadata kinds and attributes are preserved by speculation, merging and cloning.

use irlens_ir::{Attachment, InstId, Keyword, Metadata, ModuleVersion};

use crate::FunctionAnalyses;

/// The semantics of an attachment or a call-site attribute, which determine how a transform must treat it.
///
/// | Class | Speculation | Merging | Cloning, or moving to another iteration |
/// | --- | --- | --- | --- |
/// | `Hint`, `Poison` | kept | kept if all have it | kept |
/// | `UndefinedBehavior` | dropped | kept if all have it | kept |
/// | `PerIteration` | dropped | kept if all have it | dropped in another iteration |
/// | `Union` | kept | the union | kept |
/// | `Required` | kept | blocked unless all have it | kept |
/// | `Unknown` | blocked | blocked unless all have it and the same operands | kept |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preservation {
    /// It has no effect on behaviour.
    Hint,
    /// A violation makes a value poison.
    Poison,
    /// A violation is undefined behaviour.
    UndefinedBehavior,
    /// As `UndefinedBehavior`, and it relates the accesses of one loop iteration.
    PerIteration,
    /// A list that must cover everything that the instruction does.
    Union,
    /// Dropping it miscompiles the code or makes it invalid.
    Required,
    /// Either dropping it or keeping it under another condition may be wrong.
    Unknown,
}

impl Preservation {
    /// `kind` is the attachment's name, without `!`.
    pub fn from_metadata_kind(kind: &str, version: ModuleVersion) -> Preservation {
        match kind {
            "dbg"
            | "DIAssignID"
            | "call_target"
            | "srcloc"
            | "heapallocsite"
            | "inlined.from"
            | "inline_history"
            | "annotation"
            | "prof"
            | "unpredictable"
            | "irr_loop"
            | "block.uniformity.profile"
            | "memprof"
            | "callsite"
            | "alloc_token"
            | "make.implicit"
            | "nontemporal"
            | "mem.cache_hint"
            | "fpmath" => Self::Hint,
            "range" | "nonnull" | "align" | "nofpclass" if version.has_poison_generating_metadata() => Self::Poison,
            "range"
            | "nonnull"
            | "align"
            | "nofpclass"
            | "noundef"
            | "dereferenceable"
            | "dereferenceable_or_null"
            | "nofree"
            | "captures"
            | "tbaa"
            | "tbaa.struct"
            | "invariant.load"
            | "invariant.group"
            | "noalias.addrspace"
            | "callees"
            | "llvm.loop" => Self::UndefinedBehavior,
            // Not in LLVM's fixed list, but its backends and clang define them as permissions to optimize.
            "amdgpu.no.fine.grained.memory"
            | "amdgpu.no.remote.memory"
            | "amdgpu.ignore.denormal.mode"
            | "clang.imprecise_release"
            | "clang.arc.no_objc_arc_exceptions" => Self::UndefinedBehavior,
            "alias.scope" | "noalias" | "llvm.access.group" | "llvm.mem.parallel_loop_access" => Self::PerIteration,
            "callee_type" => Self::Union,
            "llvm.preserve.access.index" | "coro.outside.frame" | "mmra" | "nosanitize" | "pcsections" => {
                Self::Required
            }
            // LLVM defines these for globals only.
            "type"
            | "section_prefix"
            | "absolute_symbol"
            | "associated"
            | "callback"
            | "vcall_visibility"
            | "func_sanitize"
            | "exclude"
            | "kcfi_type"
            | "implicit.ref"
            | "elf_section_properties"
            | "guid"
            | "callgraph" => Self::Required,
            _ => Self::Unknown,
        }
    }

    /// For an attribute at a call site. Those that select an ABI or a code generation option are `Required`, as are
    /// all string attributes and any attribute that a later LLVM adds.
    pub fn from_attribute_kind(kind: Keyword) -> Preservation {
        use Keyword::*;
        match kind {
            Cold | Hot | Inlinehint | Allocalign | Allocptr => Self::Hint,
            Align | Nofpclass | Nonnull | Range => Self::Poison,
            Argmemonly
            | Captures
            | DeadOnReturn
            | DeadOnUnwind
            | Dereferenceable
            | DereferenceableOrNull
            | InaccessiblememOrArgmemonly
            | Inaccessiblememonly
            | Memory
            | Mustprogress
            | Noalias
            | Nocallback
            | Nocapture
            | Nocreateundeforpoison
            | Nodivergencesource
            | Nofree
            | Norecurse
            | Noreturn
            | Nosync
            | Noundef
            | Nounwind
            | Readnone
            | Readonly
            | Returned
            | Speculatable
            | Willreturn
            | Writable
            | Writeonly => Self::UndefinedBehavior,
            _ => Self::Required,
        }
    }

    pub fn is_dropped_by_speculation(self) -> bool {
        matches!(self, Self::UndefinedBehavior | Self::PerIteration)
    }

    /// Whether instructions that disagree on it may be merged.
    pub fn may_differ_in_merge(self) -> bool {
        !matches!(self, Self::Required | Self::Unknown)
    }
}

/// An attachment that blocks a merge.
#[derive(Clone, Copy, Debug)]
pub struct MetadataBlocker {
    pub inst: InstId,
    /// The index among the attachments of `inst`.
    pub index: usize,
    pub cause: MetadataConflict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetadataConflict {
    /// This instruction lacks the attachment, or has another node.
    DiffersIn(InstId),
    /// The kind is unknown, and an operand would become a phi.
    OperandsDiffer,
    /// The kind is unknown, and the instruction would be speculated.
    Speculated,
    /// The kind is unknown, and new accesses outside a loop would replace the instruction.
    Promoted,
}

impl FunctionAnalyses<'_> {
    pub fn get_metadata_preservation(&self, attachment: &Attachment) -> Preservation {
        Preservation::from_metadata_kind(&attachment.name, self.context.version())
    }

    /// The index of the first attachment of `inst` whose kind is unknown.
    pub fn find_unknown_metadata(&self, inst: InstId) -> Option<usize> {
        let mut attachments = self.function.get_attachments(inst).iter();
        attachments.position(|attachment| self.get_metadata_preservation(attachment) == Preservation::Unknown)
    }

    /// An attachment that a merge of `insts` could neither keep nor drop. `conflict_if_unknown` returns any other
    /// change that the merge makes; that blocks an unknown kind even if all of `insts` have the same node.
    pub fn find_metadata_blocker(
        &self,
        insts: &[InstId],
        conflict_if_unknown: impl FnOnce() -> Option<MetadataConflict>,
    ) -> Option<MetadataBlocker> {
        let (&first, rest) = insts.split_first()?;
        let find_difference = |(inst, other): (InstId, InstId)| {
            let index = self.function.get_attachments(inst).iter().position(|attachment| {
                !self.get_metadata_preservation(attachment).may_differ_in_merge()
                    && !self.is_same_node(&attachment.value, self.function.get_metadata(other, &attachment.name))
            })?;
            Some(MetadataBlocker { inst, index, cause: MetadataConflict::DiffersIn(other) })
        };
        rest.iter().flat_map(|&other| [(first, other), (other, first)]).find_map(find_difference).or_else(|| {
            let index = self.find_unknown_metadata(first)?;
            Some(MetadataBlocker { inst: first, index, cause: conflict_if_unknown()? })
        })
    }

    /// LLVM uniques nodes that are not `distinct`, so two numbers may name one node.
    fn is_same_node(&self, lhs: &Metadata, rhs: Option<&Metadata>) -> bool {
        rhs.is_some_and(|rhs| {
            lhs == rhs
                || self
                    .context
                    .resolve_metadata_node(lhs)
                    .is_some_and(|node| !node.distinct && Some(node) == self.context.resolve_metadata_node(rhs))
        })
    }

    /// Whether `inst` or its callee states that a pointer is dereferenceable, which holds only at that position.
    pub fn has_dereferenceable_attribute_or_metadata(&self, inst: InstId) -> bool {
        [Keyword::Dereferenceable, Keyword::DereferenceableOrNull].into_iter().any(|kind| {
            match self.get_call_site(inst) {
                Some(call) => {
                    call.get_return_attribute_integer(kind).is_some()
                        || (0..call.arguments().len()).any(|index| call.has_param_attribute(index, kind))
                }
                None => self.function.get_metadata(inst, kind.as_str()).is_some(),
            }
        })
    }

    /// Whether the proof that `inst` is safe to speculate may use an attribute or attachment of an instruction for
    /// which `is_speculated` holds. Such a guarantee is valid only at that instruction's original position.
    pub fn depends_on_speculated_attributes(&self, inst: InstId, is_speculated: impl Fn(InstId) -> bool) -> bool {
        let base = self
            .function
            .get_pointer_operand(inst)
            .and_then(|address| self.strip_constant_offsets(address.value).0.as_inst());
        base.is_some_and(is_speculated)
    }
}

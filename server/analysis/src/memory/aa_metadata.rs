//! Alias analysis metadata: `!tbaa`, `!alias.scope` and `!noalias`.

use std::rc::Rc;

use irlens_ir::{InstId, Metadata, MetadataNode, ModuleContext};
use rustc_hash::FxHashMap;

use crate::FunctionAnalyses;

/// A deeper or cyclic TBAA type tree is ignored.
const MAX_TYPE_DEPTH: usize = 64;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct AaMetadata {
    tbaa: Option<TbaaAccessTag>,
    alias_scopes: Option<AliasScopeList>,
    noalias_scopes: Option<AliasScopeList>,
}

impl AaMetadata {
    pub fn drop_alias_scopes(&mut self) {
        (self.alias_scopes, self.noalias_scopes) = (None, None);
    }

    pub fn is_immutable(&self) -> bool {
        self.tbaa.is_some_and(|tag| tag.is_immutable)
    }
}

/// An access of `access_type` at `offset` in `base_type`. Types are indices into [`AaMetadataTable::types`].
#[derive(Clone, Copy, Debug, PartialEq)]
struct TbaaAccessTag {
    base_type: usize,
    access_type: usize,
    offset: i128,
    is_immutable: bool,
}

/// A scalar has its parent as its one member, and a root has none.
#[derive(Clone, PartialEq, Eq, Hash)]
struct TbaaTypeNode {
    name: Metadata,
    members: Vec<(usize, i128)>,
}

/// The interned `(domain, scope)` indices of each scope, sorted.
type AliasScopeList = Rc<[(usize, usize)]>;

/// The nodes parsed so far. They are compared by content, because LLVM uniques equal nodes with different numbers.
#[derive(Default)]
pub(super) struct AaMetadataTable {
    access_tags: FxHashMap<Metadata, Option<TbaaAccessTag>>,
    node_type_indices: FxHashMap<Metadata, Option<usize>>,
    types: Vec<TbaaTypeNode>,
    type_indices: FxHashMap<TbaaTypeNode, usize>,
    scope_lists: FxHashMap<Metadata, Option<AliasScopeList>>,
    scope_indices: FxHashMap<Vec<Metadata>, usize>,
}

impl FunctionAnalyses<'_> {
    pub(super) fn get_aa_metadata(&self, inst: InstId) -> AaMetadata {
        let mut metadata = AaMetadata::default();
        for attachment in self.function.get_attachments(inst) {
            let table = || self.memory.aa_metadata.borrow_mut();
            match attachment.name.as_str() {
                "tbaa" if !self.has_type_sanitizer() => {
                    metadata.tbaa = table().get_access_tag(&attachment.value, self.context)
                }
                "alias.scope" => metadata.alias_scopes = table().get_alias_scope_list(&attachment.value, self.context),
                "noalias" => metadata.noalias_scopes = table().get_alias_scope_list(&attachment.value, self.context),
                _ => {}
            }
        }
        metadata
    }

    fn has_type_sanitizer(&self) -> bool {
        self.function.signature().attributes.function.has_attribute(irlens_ir::Keyword::SanitizeType)
    }

    /// Whether the metadata guarantees that two accesses do not alias.
    pub(super) fn is_noalias_by_metadata(&self, first: &AaMetadata, second: &AaMetadata) -> bool {
        first
            .tbaa
            .zip(second.tbaa)
            .is_some_and(|(first, second)| self.memory.aa_metadata.borrow().is_noalias_by_tbaa(first, second))
            || is_noalias_by_scopes(first, second)
            || is_noalias_by_scopes(second, first)
    }
}

/// Whether, in some domain, the `!noalias` list of `other` contains every alias scope of `access`.
fn is_noalias_by_scopes(access: &AaMetadata, other: &AaMetadata) -> bool {
    let (Some(scopes), Some(noalias_scopes)) = (&access.alias_scopes, &other.noalias_scopes) else { return false };
    scopes
        .chunk_by(|lhs, rhs| lhs.0 == rhs.0)
        .any(|domain| domain.iter().all(|scope| noalias_scopes.binary_search(scope).is_ok()))
}

impl AaMetadataTable {
    fn get_access_tag(&mut self, tag: &Metadata, context: &dyn ModuleContext) -> Option<TbaaAccessTag> {
        if let Some(&cached) = self.access_tags.get(tag) {
            return cached;
        }
        let access_tag = context.resolve_metadata_node(tag).and_then(|node| self.parse_access_tag(tag, &node, context));
        self.access_tags.insert(tag.clone(), access_tag);
        access_tag
    }

    fn parse_access_tag(
        &mut self,
        tag: &Metadata,
        node: &MetadataNode,
        context: &dyn ModuleContext,
    ) -> Option<TbaaAccessTag> {
        let get_integer = |index| node.get_operand(index).and_then(Metadata::as_integer);
        // In the legacy scalar format, the tag is the type node itself.
        if node.get_operand(0)?.as_bytes().is_some() {
            let ty = self.intern_type_node(tag, context, 0).filter(|_| get_integer(2).is_none_or(|flag| flag == 0))?;
            return Some(TbaaAccessTag { base_type: ty, access_type: ty, offset: 0, is_immutable: false });
        }
        let (base_type, access_type) = (
            self.intern_type_node(node.get_operand(0)?, context, 0)?,
            self.intern_type_node(node.get_operand(1)?, context, 0)?,
        );
        Some(TbaaAccessTag { base_type, access_type, offset: get_integer(2)?, is_immutable: get_integer(3) == Some(1) })
    }

    fn intern_type_node(&mut self, ty: &Metadata, context: &dyn ModuleContext, depth: usize) -> Option<usize> {
        if let Some(&cached) = self.node_type_indices.get(ty) {
            return cached;
        }
        self.node_type_indices.insert(ty.clone(), None);
        let node = context.resolve_metadata_node(ty).filter(|_| depth < MAX_TYPE_DEPTH)?;
        let name = match node.get_operand(0) {
            Some(Metadata::String(_)) if node.distinct => ty.clone(),
            Some(name @ Metadata::String(_)) => name.clone(),
            // The new struct-path format with sizes, which clang emits only on request, is not supported.
            _ if node.fields.len() >= 2 => return None,
            _ => ty.clone(),
        };
        let mut members = Vec::new();
        for pair in node.fields.get(1..).unwrap_or_default().chunks(2) {
            let offset = pair.get(1).map_or(Some(0), |offset| offset.value.as_integer())?;
            members.push((self.intern_type_node(&pair[0].value, context, depth + 1)?, offset));
        }
        let type_index = *self.type_indices.entry(TbaaTypeNode { name, members }).or_insert_with_key(|node| {
            self.types.push(node.clone());
            self.types.len() - 1
        });
        self.node_type_indices.insert(ty.clone(), Some(type_index));
        Some(type_index)
    }

    fn is_noalias_by_tbaa(&self, first: TbaaAccessTag, second: TbaaAccessTag) -> bool {
        let ancestors =
            |ty| std::iter::successors(Some(ty), |&ty: &usize| self.types[ty].members.first().map(|member| member.0));
        // Types with different roots may alias.
        let Some(common_type) =
            ancestors(first.access_type).find(|&ty| ancestors(second.access_type).any(|other| other == ty))
        else {
            return false;
        };
        self.may_access_subobject(first, second, common_type)
            .or_else(|| self.may_access_subobject(second, first, common_type))
            != Some(true)
    }

    /// Whether the accesses overlap, or `None` if the base of `inner` is not a subobject of the base of `outer`.
    fn may_access_subobject(&self, outer: TbaaAccessTag, inner: TbaaAccessTag, common_type: usize) -> Option<bool> {
        if outer.base_type == outer.access_type && outer.access_type == common_type {
            return Some(true);
        }
        let member = |&(ty, offset): &(usize, i128)| {
            let &(member, start) = self.types[ty].members.iter().rfind(|member| member.1 <= offset)?;
            Some((member, offset.wrapping_sub(start)))
        };
        let (ty, offset) = std::iter::successors(Some((outer.base_type, outer.offset)), member)
            .find(|step| step.0 == inner.base_type)?;
        Some(offset == inner.offset || ty == outer.access_type || inner.base_type == inner.access_type)
    }

    fn get_alias_scope_list(&mut self, list: &Metadata, context: &dyn ModuleContext) -> Option<AliasScopeList> {
        if let Some(cached) = self.scope_lists.get(list) {
            return cached.clone();
        }
        let parsed = context
            .resolve_metadata_node(list)
            .and_then(|node| node.operands().map(|operand| self.intern_alias_scope(operand, context)).collect());
        let scopes = parsed.map(|mut scopes: Vec<_>| {
            scopes.sort_unstable();
            AliasScopeList::from(scopes)
        });
        self.scope_lists.insert(list.clone(), scopes.clone());
        scopes
    }

    /// A `distinct` scope or domain is identified by its node, and any other by its operands.
    fn intern_alias_scope(&mut self, member: &Metadata, context: &dyn ModuleContext) -> Option<(usize, usize)> {
        let node = context.resolve_metadata_node(member)?;
        let domain = node.get_operand(1)?;
        let mut intern_node = |reference: &Metadata, node: &MetadataNode, skipped_index: Option<usize>| {
            let operands = node.operands().enumerate().filter(|&(index, _)| Some(index) != skipped_index);
            let name = if node.distinct {
                vec![reference.clone()]
            } else {
                operands.map(|operand| operand.1.clone()).collect()
            };
            let next = self.scope_indices.len();
            *self.scope_indices.entry(name).or_insert(next)
        };
        // The domain operand is skipped, because the domain's interned index is compared instead.
        Some((intern_node(domain, &*context.resolve_metadata_node(domain)?, None), intern_node(member, &node, Some(1))))
    }
}

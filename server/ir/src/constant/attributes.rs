//! Attributes as written. Legacy syntax (`readnone` on a function, `nocapture`) is not upgraded.

use std::sync::Arc;

use irlens_syntax::{Keyword, KeywordCategory, Span};

use crate::{Constant, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub kind: Keyword,
    pub value: AttributeValue,
    /// Relative to the item that contains the attribute, which may be an attribute group.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AttributeValue {
    None,
    /// `align`, `alignstack`, `dereferenceable`, `dereferenceable_or_null`, `dead_on_return(N)`; `nofpclass` as LLVM's
    /// mask.
    Integer(u64),
    /// `allocsize`, `vscale_range`
    Pair(u32, Option<u32>),
    /// `byval`, `byref`, `sret`, `inalloca`, `preallocated`, `elementtype`
    Type(Type),
    Memory(MemoryEffects),
    /// `denormal_fpenv`
    DenormalModes {
        default: DenormalMode,
        float: DenormalMode,
    },
    /// The components that are captured through the return value, and those that are captured otherwise.
    Captures {
        other: Captures,
        returned: Captures,
    },
    /// `range`, with bounds that are truncated to the type and sign-extended.
    Range(Box<(Type, i128, i128)>),
    /// `range` with a bound outside the range of `i128`.
    WideRange(Box<(Constant, Constant)>),
    /// `initializes`
    Ranges(Box<[(i64, i64)]>),
    /// `allockind`; `uwtable(sync)`
    Text(Box<[u8]>),
}

/// How denormal results and operands are treated: `ieee`, `preservesign`, `positivezero` or `dynamic`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DenormalMode {
    pub output: Keyword,
    pub input: Keyword,
}

/// `"key"="value"`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StringAttribute {
    pub key: Box<[u8]>,
    pub value: Box<[u8]>,
    pub span: Span,
}

/// A reference such as `#0`. LLVM ignores a reference to an undefined group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupRef {
    pub number: u32,
    pub span: Span,
    pub attributes: Option<Arc<Attributes>>,
}

/// The attribute set of one function, return value or parameter. Queries include the referenced groups.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    /// One bit for each kind that is present inline or in a group.
    kind_bits: [u64; 2],
    inline_attributes: Vec<Attribute>,
    extra: Option<Box<ExtraAttributes>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct ExtraAttributes {
    strings: Vec<StringAttribute>,
    groups: Vec<GroupRef>,
}

const FIRST_KIND: usize = Keyword::Align as usize;
const _: () = assert!(Keyword::Zeroext as usize - FIRST_KIND < 128);

/// Returns the word index and the mask of `kind` in [`Attributes::kind_bits`].
fn get_kind_mask(kind: Keyword) -> (usize, u64) {
    debug_assert_eq!(kind.category(), KeywordCategory::Attribute);
    let index = (kind as usize).wrapping_sub(FIRST_KIND) % 128;
    (index / 64, 1 << (index % 64))
}

/// Reserves one element at first: most lists have only one, and memory use dominates the time to parse calls.
fn push_with_exact_capacity<T>(list: &mut Vec<T>, element: T) {
    list.reserve_exact(usize::from(list.is_empty()));
    list.push(element);
}

impl Attributes {
    pub const EMPTY: &Attributes = &Attributes { kind_bits: [0; 2], inline_attributes: Vec::new(), extra: None };

    pub fn is_empty(&self) -> bool {
        self.inline_attributes.is_empty() && self.extra.is_none()
    }

    pub fn has_attribute(&self, kind: Keyword) -> bool {
        let (word, mask) = get_kind_mask(kind);
        self.kind_bits[word] & mask != 0
    }

    /// The last attribute of `kind`, which overrides earlier ones.
    pub fn get_attribute(&self, kind: Keyword) -> Option<&Attribute> {
        if self.has_attribute(kind) { self.iter().filter(|attribute| attribute.kind == kind).last() } else { None }
    }

    pub fn get_integer(&self, kind: Keyword) -> Option<u64> {
        if let AttributeValue::Integer(value) = self.get_attribute(kind)?.value { Some(value) } else { None }
    }

    pub fn get_type(&self, kind: Keyword) -> Option<&Type> {
        if let AttributeValue::Type(ty) = &self.get_attribute(kind)?.value { Some(ty) } else { None }
    }

    pub fn get_string(&self, key: &str) -> Option<&[u8]> {
        self.strings().filter(|attribute| *attribute.key == *key.as_bytes()).last().map(|attribute| &*attribute.value)
    }

    /// The keyword attributes: the inline ones, then those of the groups.
    pub fn iter(&self) -> impl Iterator<Item = &Attribute> {
        self.iter_with_groups().flat_map(|set| &set.inline_attributes)
    }

    /// The string attributes: the inline ones, then those of the groups.
    pub fn strings(&self) -> impl Iterator<Item = &StringAttribute> {
        self.iter_with_groups().flat_map(Attributes::inline_strings)
    }

    pub fn inline_attributes(&self) -> &[Attribute] {
        &self.inline_attributes
    }

    pub fn inline_strings(&self) -> &[StringAttribute] {
        self.extra.as_ref().map_or(&[], |rest| &rest.strings)
    }

    pub fn groups(&self) -> &[GroupRef] {
        self.extra.as_ref().map_or(&[], |rest| &rest.groups)
    }

    fn iter_with_groups(&self) -> impl Iterator<Item = &Attributes> {
        std::iter::once(self).chain(self.groups().iter().filter_map(|group| group.attributes.as_deref()))
    }

    pub fn add_attribute(&mut self, attribute: Attribute) {
        let (word, mask) = get_kind_mask(attribute.kind);
        self.kind_bits[word] |= mask;
        push_with_exact_capacity(&mut self.inline_attributes, attribute);
    }

    pub fn add_string_attribute(&mut self, attribute: StringAttribute) {
        self.extra.get_or_insert_default().strings.push(attribute);
    }

    pub fn add_group(&mut self, group: GroupRef) {
        if let Some(group_attributes) = &group.attributes {
            self.kind_bits = [0, 1].map(|word| self.kind_bits[word] | group_attributes.kind_bits[word]);
        }
        push_with_exact_capacity(&mut self.extra.get_or_insert_default().groups, group);
    }

    /// Removes the inline keyword attributes for which `predicate` is false. Groups are not modified.
    pub fn retain_attributes(&mut self, mut predicate: impl FnMut(&Attribute) -> bool) {
        self.inline_attributes.retain(|attribute| predicate(attribute));
        let mut kind_bits = [0; 2];
        self.iter().map(|attribute| get_kind_mask(attribute.kind)).for_each(|(word, mask)| kind_bits[word] |= mask);
        self.kind_bits = kind_bits;
    }
}

/// All the attributes of a function or a call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AttributeList {
    pub function: Attributes,
    pub result: Attributes,
    /// Ends at the last parameter that has attributes.
    pub parameters: Vec<Attributes>,
}

impl AttributeList {
    pub fn get_param_attrs(&self, index: usize) -> &Attributes {
        self.parameters.get(index).unwrap_or(Attributes::EMPTY)
    }

    pub fn get_param_attrs_mut(&mut self, index: usize) -> &mut Attributes {
        if self.parameters.len() <= index {
            self.parameters.resize_with(index + 1, Attributes::default);
        }
        &mut self.parameters[index]
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct ModRef: u8 {
        const READ = 1;
        const WRITE = 2;
    }

    /// Each wider component includes the narrower one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Captures: u8 {
        const ADDRESS_IS_NULL = 1;
        const ADDRESS = 3;
        const READ_PROVENANCE = 4;
        const PROVENANCE = 12;
    }
}

/// `memory(...)`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects {
    pub argument: ModRef,
    /// Includes the two target memory locations, which are also inaccessible from IR.
    pub inaccessible: ModRef,
    pub errno: ModRef,
    pub other: ModRef,
}

impl MemoryEffects {
    pub const fn from_mod_ref(mod_ref: ModRef) -> MemoryEffects {
        MemoryEffects { argument: mod_ref, inaccessible: mod_ref, errno: mod_ref, other: mod_ref }
    }
}

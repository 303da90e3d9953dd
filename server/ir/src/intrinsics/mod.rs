//! The intrinsics of every supported LLVM version: their names, attributes and signatures.
//!
//! The table is sorted text that is searched in place, so it needs no initialization. See `table/README.md`.

mod legacy_names;
mod pattern;
mod signature;

use std::fmt;

use irlens_syntax::{LlvmVersion, ModuleVersion};

use crate::FunctionType;
pub use legacy_names::is_legacy_name;
pub use signature::SignatureMismatch;

const NAMES: &str = include_str!("table/names.txt");
const REVISIONS: &str = include_str!("table/revisions.txt");
const SIGNATURES: &str = include_str!("table/signatures.txt");
const ATTRIBUTES: &str = include_str!("table/attributes.txt");

/// An intrinsic, or a family of overloaded ones, as a range of LLVM versions defines it. Ordered by name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Intrinsic {
    entry: Entry,
    first_version: LlvmVersion,
    last_version: LlvmVersion,
    signature_offset: u32,
    attributes_offset: u32,
}

/// A parameter that is `immarg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Immediate {
    pub index: usize,
    /// The bounds of its `range` attribute.
    pub range: Option<(i128, i128)>,
}

impl Intrinsic {
    /// Looks up the function name `name` in the latest version that defines it.
    pub fn from_name(name: &str) -> Option<Intrinsic> {
        Intrinsic::from_name_in(name, LlvmVersion::LATEST).or_else(|| {
            Entry::iter_prefixes(name).flat_map(Entry::iter_revisions).find(|intrinsic| intrinsic.accepts_name(name))
        })
    }

    /// Looks up the function name `name` as LLVM `version` does: the longest intrinsic name that is a dot-delimited
    /// prefix matches. Only an overloaded intrinsic may have a suffix.
    pub fn from_name_in(name: &str, version: LlvmVersion) -> Option<Intrinsic> {
        Entry::iter_prefixes(name)
            .find_map(|entry| entry.get_revision(version))
            .filter(|intrinsic| intrinsic.accepts_name(name))
    }

    /// The definition that gives a function its attributes: that of the module's version, or for a legacy signature
    /// that of the latest version which has the signature.
    pub fn resolve_declaration(name: &str, ty: &FunctionType, module: ModuleVersion) -> Option<Intrinsic> {
        let current = Intrinsic::from_name_in(name, module.version);
        if current.map_or(module.is_exact, |intrinsic| intrinsic.match_type(ty).is_ok()) {
            return current;
        }
        let mut revisions = Entry::iter_prefixes(name).flat_map(Entry::iter_revisions);
        let matching = revisions.find(|intrinsic| intrinsic.accepts_name(name) && intrinsic.match_type(ty).is_ok());
        matching.or(current).or_else(|| Intrinsic::from_name(name))
    }

    /// The intrinsics of the latest version whose names start with `prefix`, in order.
    pub fn iter_with_prefix(prefix: &str) -> impl Iterator<Item = Intrinsic> {
        Intrinsic::iter_with_prefix_in(prefix, LlvmVersion::LATEST)
    }

    /// The intrinsics of `version` whose names start with `prefix`, in order.
    pub fn iter_with_prefix_in(prefix: &str, version: LlvmVersion) -> impl Iterator<Item = Intrinsic> {
        let get_entry = |offset| (offset < NAMES.len()).then(|| Entry::from_byte_offset(offset));
        std::iter::successors(get_entry(find_partition_point(|name| name >= prefix)), move |entry| {
            get_entry(entry.next_line_offset())
        })
        .take_while(move |entry| entry.name().starts_with(prefix))
        .filter_map(move |entry| entry.get_revision(version))
    }

    /// The name without a suffix, such as `llvm.memcpy`.
    #[inline]
    pub fn name(self) -> &'static str {
        self.entry.name()
    }

    /// Whether LLVM `version` has this signature and these attributes.
    pub fn is_defined_by(self, version: LlvmVersion) -> bool {
        (self.first_version..=self.last_version).contains(&version)
    }

    fn accepts_name(self, name: &str) -> bool {
        self.name().len() == name.len() || self.is_overloaded()
    }

    /// Whether the name takes a suffix for each overloaded type.
    pub fn is_overloaded(self) -> bool {
        self.signature_text().split(['|', ';']).any(|pattern| pattern.starts_with('$') && pattern != "$unencoded")
    }

    /// The attributes that every declaration has, written or not, as IR text.
    pub fn function_attributes(self) -> &'static str {
        self.get_attribute_text(0)
    }

    pub fn return_attributes(self) -> &'static str {
        self.get_attribute_text(1)
    }

    pub fn get_parameter_attributes(self, index: usize) -> &'static str {
        self.get_attribute_text(index + 2)
    }

    pub fn iter_immediates(self) -> impl Iterator<Item = Immediate> {
        let parse_range = |attributes: &str| {
            let (_, bounds) = attributes.split_once("range(")?.1.split_once(')')?.0.split_once(' ')?;
            let (start, end) = bounds.split_once(", ")?;
            Some((start.parse().ok()?, end.parse().ok()?))
        };
        let parameters = get_line(ATTRIBUTES, self.attributes_offset as usize).split(';').skip(2).enumerate();
        let immediates = parameters.filter(|(_, attributes)| attributes.contains("immarg"));
        immediates.map(move |(index, attributes)| Immediate { index, range: parse_range(attributes) })
    }

    fn get_attribute_text(self, position: usize) -> &'static str {
        get_line(ATTRIBUTES, self.attributes_offset as usize).split(';').nth(position).unwrap_or("")
    }

    fn signature_text(self) -> &'static str {
        get_line(SIGNATURES, self.signature_offset as usize)
    }
}

/// A line of `names.txt`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Entry {
    offset: u32,
    name_length: u8,
}

impl Entry {
    /// The entries whose names are `name` or a dot-delimited prefix of it, longest first.
    fn iter_prefixes(name: &str) -> impl Iterator<Item = Entry> {
        let mut prefix = name;
        std::iter::from_fn(move || {
            while prefix.starts_with("llvm.") {
                let candidate =
                    Entry::from_byte_offset(find_partition_point(|entry_name| entry_name > prefix).checked_sub(1)?);
                let candidate_name = candidate.name();
                let common_length =
                    candidate_name.bytes().zip(prefix.bytes()).take_while(|(lhs, rhs)| lhs == rhs).count();
                let is_prefix = common_length == candidate_name.len()
                    && matches!(prefix.as_bytes().get(common_length), None | Some(b'.'));
                let searched =
                    prefix.as_bytes().get(..common_length + usize::from(!is_prefix)).unwrap_or(prefix.as_bytes());
                prefix = &prefix[..memchr::memrchr(b'.', searched).unwrap_or(0)];
                if is_prefix {
                    return Some(candidate);
                }
            }
            None
        })
    }

    #[inline]
    fn name(self) -> &'static str {
        &NAMES[self.offset as usize..][..self.name_length as usize]
    }

    /// Yields the latest revision first.
    fn iter_revisions(self) -> impl Iterator<Item = Intrinsic> {
        let parse_number = |digits: &str| digits.parse::<u32>().expect("the generator writes decimal numbers");
        let offset = parse_number(get_line(NAMES, self.offset as usize + self.name_length as usize + 1));
        get_line(REVISIONS, offset as usize).split(';').map(move |revision| {
            let mut fields = revision.split(' ');
            let [first, last, signature_offset, attributes_offset] =
                [(); 4].map(|()| parse_number(fields.next().unwrap_or("")));
            let [first_version, last_version] = [first, last].map(LlvmVersion::clamp_major);
            Intrinsic { entry: self, first_version, last_version, signature_offset, attributes_offset }
        })
    }

    fn get_revision(self, version: LlvmVersion) -> Option<Intrinsic> {
        self.iter_revisions().find(|intrinsic| intrinsic.is_defined_by(version))
    }

    /// The entry whose line contains `byte_offset`.
    fn from_byte_offset(byte_offset: usize) -> Entry {
        let offset = memchr::memrchr(b'\n', &NAMES.as_bytes()[..byte_offset]).map_or(0, |end| end + 1);
        let name_length = memchr::memchr(b' ', &NAMES.as_bytes()[offset..]).unwrap_or(0);
        Entry { offset: offset as u32, name_length: name_length as u8 }
    }

    fn next_line_offset(self) -> usize {
        self.offset as usize + get_line(NAMES, self.offset as usize).len() + 1
    }
}

impl fmt::Debug for Intrinsic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

fn get_line(file: &'static str, offset: usize) -> &'static str {
    let rest = &file[offset..];
    &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())]
}

/// The offset of the first line whose name satisfies the monotonic `predicate`, or the table's length.
fn find_partition_point(predicate: impl Fn(&str) -> bool) -> usize {
    let (mut low, mut high) = (0, NAMES.len());
    while low < high {
        let middle = Entry::from_byte_offset((low + high) / 2);
        if predicate(middle.name()) {
            high = middle.offset as usize;
        } else {
            low = middle.next_line_offset();
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lookup_finds_every_name() {
        for version in [LlvmVersion::OLDEST, LlvmVersion::LATEST] {
            let intrinsics: Vec<_> = Intrinsic::iter_with_prefix_in("", version).collect();
            assert!(intrinsics.len() > 10_000);
            for intrinsic in intrinsics {
                assert_eq!(Intrinsic::from_name_in(intrinsic.name(), version), Some(intrinsic));
            }
        }
    }

    #[test]
    fn lookup_ignores_the_names_of_other_versions() {
        for (name, major, expected) in [
            ("llvm.memset.inline.p0.i64", 14, Some("llvm.memset")),
            ("llvm.memset.inline.p0.i64", 15, Some("llvm.memset.inline")),
            ("llvm.vector.splice.v4i8", 21, Some("llvm.vector.splice")),
            ("llvm.vector.splice.v4i8", 22, None),
            ("llvm.scmp.i8.i8", 18, None),
        ] {
            let found = Intrinsic::from_name_in(name, LlvmVersion::clamp_major(major));
            assert_eq!(found.map(Intrinsic::name), expected, "{name} in LLVM {major}");
        }
    }

    #[test]
    fn a_legacy_signature_has_the_attributes_of_its_own_parameters() {
        use crate::Type;
        let ty = FunctionType { result: Type::Void, parameters: vec![Type::I64, Type::PTR], variadic: false };
        let start = Intrinsic::resolve_declaration("llvm.lifetime.start.p0", &ty, ModuleVersion::default()).unwrap();
        assert_eq!(
            (start.get_parameter_attributes(0), start.get_parameter_attributes(1)),
            ("immarg", "captures(none)")
        );
    }

    #[test]
    fn lookup_selects_longest_dotted_prefix() {
        for (name, expected) in [
            ("llvm.memcpy.p0.p0.i64", Some("llvm.memcpy")),
            ("llvm.memcpy.inline.p0.p0.i64", Some("llvm.memcpy.inline")),
            ("llvm.memcpy.inlined", Some("llvm.memcpy")),
            ("llvm.memcpy.é", Some("llvm.memcpy")),
            ("llvm.memcpyx", None),
            ("llvm.coro.save.i32", None),
            ("llvm.", None),
            ("llvm.zzz", None),
            ("memcpy", None),
        ] {
            assert_eq!(Intrinsic::from_name(name).map(Intrinsic::name), expected, "{name}");
        }
    }

    #[test]
    fn attributes_come_from_the_table() {
        let save = Intrinsic::from_name("llvm.coro.save").unwrap();
        assert_eq!(save.function_attributes(), "nomerge nounwind");
        let memcpy = Intrinsic::from_name("llvm.memcpy").unwrap();
        assert_eq!((memcpy.get_parameter_attributes(3), memcpy.get_parameter_attributes(4)), ("immarg", ""));
    }
}

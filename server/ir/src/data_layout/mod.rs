//! The `target datalayout` specification. [`crate::layout`] derives the sizes of types from it.

mod parse;
mod triples;

use irlens_syntax::Feature;

/// A parsed data layout. The default is that of an empty layout string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    pub program_address_space: u32,
    pub alloca_address_space: u32,
    pub globals_address_space: u32,
    /// `integers`, `floats` and `vectors` are sorted by bit width.
    pub(crate) integers: Vec<PrimitiveSpec>,
    pub(crate) floats: Vec<PrimitiveSpec>,
    pub(crate) vectors: Vec<PrimitiveSpec>,
    pub(crate) has_element_aligned_vectors: bool,
    pub(crate) aggregate: Alignment,
    /// Sorted by address space. Address space 0 is always present.
    pointers: Vec<PointerSpec>,
    named_address_spaces: Vec<(Box<[u8]>, u32)>,
    /// The version-dependent features that the string uses.
    pub(crate) features: Vec<Feature>,
}

/// In bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Alignment {
    pub abi: u64,
    pub preferred: u64,
}

impl Alignment {
    pub const fn from_bytes(bytes: u64) -> Alignment {
        Alignment { abi: bytes, preferred: bytes }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PrimitiveSpec {
    pub bits: u32,
    pub alignment: Alignment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PointerSpec {
    address_space: u32,
    pub bits: u32,
    index_bits: u32,
    pub alignment: Alignment,
}

const DEFAULT_POINTER: PointerSpec =
    PointerSpec { address_space: 0, bits: 64, index_bits: 64, alignment: Alignment::from_bytes(8) };

impl Default for DataLayout {
    fn default() -> DataLayout {
        let natural = |bits: u32| PrimitiveSpec { bits, alignment: Alignment::from_bytes(u64::from(bits / 8)) };
        let i64_spec = PrimitiveSpec { bits: 64, alignment: Alignment { abi: 4, preferred: 8 } };
        DataLayout {
            program_address_space: 0,
            alloca_address_space: 0,
            globals_address_space: 0,
            integers: vec![natural(8), natural(16), natural(32), i64_spec],
            floats: [16, 32, 64, 128].map(natural).into(),
            vectors: [64, 128].map(natural).into(),
            has_element_aligned_vectors: false,
            aggregate: Alignment { abi: 1, preferred: 8 },
            pointers: vec![DEFAULT_POINTER],
            named_address_spaces: Vec::new(),
            features: Vec::new(),
        }
    }
}

impl DataLayout {
    /// The layout that `opt` infers for a module with this triple and no `target datalayout`.
    pub fn for_triple(triple: &[u8]) -> DataLayout {
        DataLayout::parse_layout_string(triples::compute_layout_string(&String::from_utf8_lossy(triple)).as_bytes())
            .unwrap_or_default()
    }

    /// Resolves `addrspace("name")` to a number.
    pub fn get_named_address_space(&self, name: &[u8]) -> Option<u32> {
        match name {
            b"A" => Some(self.alloca_address_space),
            b"G" => Some(self.globals_address_space),
            b"P" => Some(self.program_address_space),
            _ => self.named_address_spaces.iter().find(|(candidate, _)| **candidate == *name).map(|&(_, space)| space),
        }
    }

    pub fn get_pointer_size_in_bits(&self, address_space: u32) -> u32 {
        self.get_pointer_spec(address_space).bits
    }

    /// The bit width of `getelementptr` offset arithmetic.
    pub fn get_index_size_in_bits(&self, address_space: u32) -> u32 {
        self.get_pointer_spec(address_space).index_bits
    }

    /// An address space without a specification uses that of address space 0.
    pub(crate) fn get_pointer_spec(&self, address_space: u32) -> &PointerSpec {
        let index = self.pointers.binary_search_by_key(&address_space, |pointer| pointer.address_space).unwrap_or(0);
        self.pointers.get(index).unwrap_or(&DEFAULT_POINTER)
    }
}

//! Parses a data layout string, accepting what LLVM 23 accepts.

use irlens_syntax::Feature;

use super::{Alignment, DataLayout, PointerSpec, PrimitiveSpec};

type ParseResult<T> = Result<T, String>;

impl DataLayout {
    /// The error names the first invalid specification and the reason.
    pub fn parse_layout_string(text: &[u8]) -> ParseResult<DataLayout> {
        let mut layout = DataLayout::default();
        if text.is_empty() {
            return Ok(layout);
        }
        for specification in String::from_utf8_lossy(text).split('-') {
            if specification.is_empty() {
                return Err("the data layout has an empty specification before or after a `-`".into());
            }
            layout
                .parse_specification(specification)
                .map_err(|reason| format!("`{specification}` in the data layout: {reason}"))?;
        }
        Ok(layout)
    }

    fn parse_specification(&mut self, specification: &str) -> ParseResult<()> {
        if let Some(spaces) = specification.strip_prefix("ni") {
            for space in spaces.strip_prefix(':').ok_or("expected `ni:SPACE[:SPACE]...`")?.split(':') {
                check_non_integral(parse_address_space(space)?)?;
            }
            return Ok(());
        }
        let mut characters = specification.chars();
        let (kind, rest) = (characters.next().unwrap_or_default(), characters.as_str());
        match kind {
            'e' | 'E' if rest.is_empty() => {}
            'e' | 'E' => return Err(format!("the specification `{kind}` takes no arguments")),
            'v' if rest == "e" => {
                self.has_element_aligned_vectors = true;
                self.features.push(Feature::ELEMENT_ALIGNED_VECTORS);
            }
            'i' | 'f' | 'v' => self.parse_primitive_spec(kind, rest)?,
            'a' => self.parse_aggregate_spec(rest)?,
            'p' => self.parse_pointer_spec(rest)?,
            'P' => self.program_address_space = parse_address_space(rest)?,
            'A' => self.alloca_address_space = parse_address_space(rest)?,
            'G' => self.globals_address_space = parse_address_space(rest)?,
            'n' => rest.split(':').try_for_each(|width| parse_bit_width(width).map(drop))?,
            'S' => parse_alignment(rest).map(drop)?,
            'F' => {
                parse_alignment(rest.strip_prefix(['i', 'n']).ok_or("expected `FiALIGN` or `FnALIGN`")?).map(drop)?
            }
            'm' if matches!(rest, ":e" | ":l" | ":m" | ":o" | ":x" | ":w" | ":a") => {}
            'm' => return Err("expected `m:` and one of the letters `aelmowx`".into()),
            // An obsolete stack alignment, which LLVM ignores.
            's' => {}
            _ => return Err(format!("unknown specifier `{kind}`")),
        }
        Ok(())
    }

    fn parse_primitive_spec(&mut self, kind: char, text: &str) -> ParseResult<()> {
        let (bits, alignment) = match *text.split(':').collect::<Vec<_>>() {
            [bits, abi] => (parse_bit_width(bits)?, Alignment::from_bytes(parse_alignment(abi)?)),
            [bits, abi, preferred] => {
                (parse_bit_width(bits)?, parse_preferred_alignment(parse_alignment(abi)?, preferred)?)
            }
            _ => return Err(format!("expected `{kind}BITS:ALIGN[:PREFERRED]`")),
        };
        let table = match kind {
            'i' if bits == 8 && alignment.abi != 1 => return Err("the alignment of `i8` must be 8 bits".into()),
            'i' => &mut self.integers,
            'f' => &mut self.floats,
            _ => &mut self.vectors,
        };
        insert_sorted(table, PrimitiveSpec { bits, alignment }, |scalar| scalar.bits);
        Ok(())
    }

    fn parse_aggregate_spec(&mut self, text: &str) -> ParseResult<()> {
        let is_zero = |text| parse_number(text, 32) == Some(0);
        let abi_alignment = |text| if is_zero(text) { Ok(1) } else { parse_alignment(text) };
        self.aggregate = match *text.split(':').collect::<Vec<_>>() {
            [size, ..] if !size.is_empty() && !is_zero(size) => {
                return Err("the size of an aggregate specification must be 0 or absent".into());
            }
            [_, abi] => Alignment::from_bytes(abi_alignment(abi)?),
            [_, abi, preferred] => parse_preferred_alignment(abi_alignment(abi)?, preferred)?,
            _ => return Err("expected `a:ALIGN[:PREFERRED]`".into()),
        };
        Ok(())
    }

    fn parse_pointer_spec(&mut self, text: &str) -> ParseResult<()> {
        let (space, bits, abi, preferred, index) = match *text.split(':').collect::<Vec<_>>() {
            [space, bits, abi] => (space, bits, abi, abi, bits),
            [space, bits, abi, preferred] => (space, bits, abi, preferred, bits),
            [space, bits, abi, preferred, index] => (space, bits, abi, preferred, index),
            _ => return Err("expected `p[SPACE]:BITS:ALIGN[:PREFERRED[:INDEX_BITS]]`".into()),
        };
        let (flagged, name) = space.split_once('(').map_or((space, None), |(flagged, name)| (flagged, Some(name)));
        let digits = flagged.trim_start_matches(['u', 'e', 'z', 'o']);
        let flags = &flagged[..flagged.len() - digits.len()];
        let address_space = if digits.is_empty() { 0 } else { parse_address_space(digits)? };
        if flags.contains(['u', 'e']) {
            check_non_integral(address_space)?;
            self.features.push(Feature::NON_INTEGRAL_POINTER_FLAGS);
        }
        match flags.matches(['z', 'o']).count() {
            0 => {}
            1 => self.features.push(Feature::NULL_POINTER_FLAGS),
            _ => return Err("only one of the flags `z` and `o` may be given".into()),
        }
        if let Some(name) = name {
            self.define_address_space_name(name, address_space)?;
        }
        let (bits, index_bits) = (parse_bit_width(bits)?, parse_bit_width(index)?);
        if index_bits > bits {
            return Err("the index is wider than the pointer".into());
        }
        let pointer = PointerSpec {
            address_space,
            bits,
            index_bits,
            alignment: parse_preferred_alignment(parse_alignment(abi)?, preferred)?,
        };
        insert_sorted(&mut self.pointers, pointer, |pointer| pointer.address_space);
        Ok(())
    }

    fn define_address_space_name(&mut self, text: &str, address_space: u32) -> ParseResult<()> {
        let name = text.strip_suffix(')').filter(|name| !name.is_empty()).ok_or("expected a name in parentheses")?;
        if self.get_named_address_space(name.as_bytes()).is_some() {
            return Err(format!("`{name}` already names an address space"));
        }
        self.features.push(Feature::NAMED_ADDRESS_SPACES);
        self.named_address_spaces.push((name.as_bytes().into(), address_space));
        Ok(())
    }
}

fn check_non_integral(address_space: u32) -> ParseResult<()> {
    if address_space == 0 { Err("address space 0 cannot be non-integral".into()) } else { Ok(()) }
}

/// Adds an entry, replacing one with the same key.
fn insert_sorted<T>(table: &mut Vec<T>, entry: T, key: impl Fn(&T) -> u32) {
    match table.binary_search_by_key(&key(&entry), &key) {
        Ok(index) => table[index] = entry,
        Err(index) => table.insert(index, entry),
    }
}

fn parse_number(text: &str, bits: u32) -> Option<u32> {
    text.parse().ok().filter(|&value| !text.starts_with('+') && u64::from(value) < 1 << bits)
}

fn parse_address_space(text: &str) -> ParseResult<u32> {
    parse_number(text, 24).ok_or_else(|| "an address space must be an integer less than 2^24".into())
}

fn parse_bit_width(text: &str) -> ParseResult<u32> {
    parse_number(text, 24)
        .filter(|&bits| bits > 0)
        .ok_or_else(|| "a bit width must be an integer from 1 to 2^24 - 1".into())
}

/// Written in bits, returned in bytes.
fn parse_alignment(text: &str) -> ParseResult<u64> {
    let bits = parse_number(text, 16).filter(|&bits| bits >= 8 && bits.is_power_of_two());
    bits.map(|bits| u64::from(bits / 8))
        .ok_or_else(|| "an alignment must be a power of two from 8 to 32768 bits".into())
}

fn parse_preferred_alignment(abi: u64, preferred: &str) -> ParseResult<Alignment> {
    let preferred = parse_alignment(preferred)?;
    if preferred < abi {
        return Err("the preferred alignment is less than the ABI alignment".into());
    }
    Ok(Alignment { abi, preferred })
}

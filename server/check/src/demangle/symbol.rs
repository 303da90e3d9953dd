//! Demangles C++ (Itanium and MSVC) and Rust symbol names.

use irlens_syntax::unescape_name;

/// A few hundred bytes of back-references can expand to gigabytes, so longer results are truncated.
const MAX_DEMANGLED_BYTES: usize = 2000;
/// The MSVC demangler limits neither its recursion nor its output, so its input is limited.
const MAX_MSVC_NAME_BYTES: usize = 1024;

/// Demangles a global's canonical `name`. Returns `None` if it is not mangled.
pub fn demangle_name(name: &str) -> Option<String> {
    demangle_with_limit(name, MAX_DEMANGLED_BYTES)
}

pub(super) fn demangle_with_limit(name: &str, max_bytes: usize) -> Option<String> {
    let bytes = unescape_name(name);
    // A leading `\01` suppresses the target's symbol prefix.
    let name = std::str::from_utf8(bytes.strip_prefix(b"\x01").unwrap_or(&bytes)).ok()?;
    let mut writer = TruncatingWriter { text: String::new(), max_bytes };
    if name.starts_with('?') && name.len() <= MAX_MSVC_NAME_BYTES {
        return msvc_demangler::demangle(name, msvc_demangler::DemangleFlags::llvm()).ok();
    } else if !name.starts_with('_') {
        return None;
    } else if let Some(rust) = rustc_demangle::try_demangle(name).ok().filter(|_| is_rust_symbol(name)) {
        _ = std::fmt::write(&mut writer, format_args!("{rust:#}"));
    } else if let Some(encoding) = name.trim_start_matches('_').strip_prefix('Z') {
        let is_complete = match cpp_demangle::Symbol::new(name) {
            Ok(symbol) => symbol.structured_demangle(&mut writer, &Default::default()).is_ok(),
            Err(_) => false,
        };
        if !is_complete && !writer.is_full() {
            writer.text.clear();
            super::cxx20::write_demangled(encoding, &mut writer).or(writer.is_full().then_some(()))?;
        }
    }
    Some(writer.text).filter(|text| !text.is_empty())
}

/// Rust's legacy mangling is Itanium mangling with a hash as the last component.
fn is_rust_symbol(name: &str) -> bool {
    name.trim_start_matches('_').starts_with('R') || name.contains("17h")
}

struct TruncatingWriter {
    text: String,
    max_bytes: usize,
}

impl TruncatingWriter {
    fn is_full(&self) -> bool {
        self.text.len() >= self.max_bytes
    }
}

impl std::fmt::Write for TruncatingWriter {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.text.push_str(text);
        if !self.is_full() {
            return Ok(());
        }
        self.text.push('…');
        Err(std::fmt::Error)
    }
}

#[cfg(test)]
mod tests {
    use super::demangle_name;

    #[test]
    fn demangles_itanium_msvc_and_rust_names() {
        assert_eq!(demangle_name("_ZN4shop4Cart3addEi").unwrap(), "shop::Cart::add(int)");
        assert_eq!(demangle_name("_Z4stepv.resume").unwrap(), "step() [clone .resume]");
        assert_eq!(demangle_name("\"?add@@YAHH@Z\"").unwrap(), "int __cdecl add(int)");
        assert_eq!(demangle_name("_ZN4shop3add17h0123456789abcdefE").unwrap(), "shop::add");
        assert_eq!(demangle_name("_RNvCs1234_4shop3add").unwrap(), "shop::add");
    }

    #[test]
    fn demangles_constraints_and_modules() {
        for (name, expected) in [
            ("_Z4takeITk5SmalliEvT_", "void take<int>(int)"),
            (
                "_ZN4shop3sumITpTkNS_5PriceEJiRdEEEDaDpOT_.resume",
                "auto shop::sum<int, double&>(int&&, double&) [clone .resume]",
            ),
            ("_Z4takeIiEvT_QrqXcldtfp_4sizeEE", "void take<int>(int)"),
            ("_ZZ4takeITk5SmalliEvT_ENKUlvE_clEv", "take<int>(int)::{lambda()}::operator()() const"),
            ("_ZW4shopWP4cart5totali", "total@shop:cart(int)"),
            ("_ZNW4shop4CartC2ERKS0_", "Cart@shop::Cart(Cart@shop const&)"),
        ] {
            assert_eq!(demangle_name(name).as_deref(), Some(expected));
        }
    }

    #[test]
    fn recursion_depth_is_limited() {
        for nested in ["P", "J", "Tt", "Xnt", "Z", "L_Z", "1aI"] {
            assert_eq!(demangle_name(&format!("_ZW1m1fI{}", nested.repeat(10_000))), None, "{nested}");
        }
    }

    #[test]
    fn unmangled_names_are_not_demangled_as_types() {
        for name in ["f", "i", "main", "_start", "_Z", "_Zebra"] {
            assert_eq!(demangle_name(name), None, "{name}");
        }
    }
}

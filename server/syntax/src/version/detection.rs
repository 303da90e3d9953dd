//! Detects a module's LLVM version from its producer string and its syntax.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::{Feature, LlvmVersion, ModuleVersion, VersionSetting};
use crate::Lexer;
use crate::name::is_name_byte;

/// The first minor version of rustc that shipped each LLVM, from 15 on.
const RUSTC_MINOR_VERSIONS: [u32; 9] = [65, 70, 73, 78, 82, 87, 91, 95, 99];

/// Token prefixes that only some versions parse. LLVM prints them often enough to distinguish 23 from earlier
/// versions, whose semantics differ.
const MARKERS: &[(Feature, &[&str])] = &[
    (Feature::FLOAT_LITERAL_SYNTAX, &["f0x", "+inf", "-inf", "+qnan", "-qnan", "+snan(", "-snan(", "+nan(", "-nan("]),
    (Feature::BYTE_TYPE, &[" b8 ", " b16 ", " b32 ", " b64 ", " b8,", " b16,", " b32,", " b64,"]),
    (
        Feature::from_first_version(23, "the attributes of LLVM 23"),
        &["denormal_fpenv(", "dead_on_return(", "target_mem:"],
    ),
    (Feature::from_first_version(18, "`splat`"), &["splat ("]),
    (Feature::from_last_version(21, "`llvm.coro.end` with a result"), &["i1 @llvm.coro.end"]),
    (Feature::from_last_version(19, "`x86_mmx`"), &["x86_mmx"]),
];

/// The versions that accept the markers in a text. The range is empty if the markers conflict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VersionRange {
    first: LlvmVersion,
    last: LlvmVersion,
}

impl VersionRange {
    pub const ALL: VersionRange = VersionRange { first: LlvmVersion::OLDEST, last: LlvmVersion::LATEST };

    pub fn intersect_with(self, other: VersionRange) -> VersionRange {
        VersionRange { first: self.first.max(other.first), last: self.last.min(other.last) }
    }

    /// Whether `version` predates one of the markers.
    pub fn starts_after(self, version: LlvmVersion) -> bool {
        version < self.first
    }

    /// Markers in comments, strings and names are ignored.
    pub fn from_syntax(text: &[u8]) -> VersionRange {
        static SEARCHER: LazyLock<(AhoCorasick, Vec<Feature>)> = LazyLock::new(|| {
            let rows = MARKERS.iter().flat_map(|(feature, markers)| markers.iter().map(|marker| (*marker, *feature)));
            let (markers, features): (Vec<_>, Vec<_>) = rows.unzip();
            // Only leftmost matching uses the vectorized search.
            let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(markers);
            (searcher.expect("the markers are few and short"), features)
        });
        let (searcher, features) = &*SEARCHER;
        let mut range = VersionRange::ALL;
        // Only lines with a match are lexed, and each at most once.
        let (mut lexer, mut token_start, mut line_end, mut line_start) = (Lexer::new(b""), 0, 0, 0);
        for found in searcher.find_iter(text) {
            let Feature { first, last, .. } = features[found.pattern()];
            let narrowed = range.intersect_with(VersionRange { first, last });
            let start = found.start() + usize::from(text[found.start()] == b' ');
            if narrowed == range {
                continue;
            }
            if start >= line_end {
                line_start = memchr::memrchr2(b'\n', b'\r', &text[..start]).map_or(0, |index| index + 1);
                line_end = memchr::memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |index| start + index);
                lexer = Lexer::new(&text[line_start..line_end]);
                token_start = lexer.next().map_or(line_end, |token| line_start + token.span.start as usize);
            }
            while token_start < start {
                token_start = lexer.next().map_or(line_end, |token| line_start + token.span.start as usize);
            }
            let word_end = start + 1 + text[start + 1..].iter().take_while(|&&byte| is_name_byte(byte)).count();
            let is_label = || text.get(word_end) == Some(&b':') && word_end >= found.end();
            if token_start == start && !is_label() {
                range = narrowed;
            }
        }
        range
    }
}

impl LlvmVersion {
    /// The LLVM version of a `!llvm.ident` string or a compile unit's `producer`. Apple clang's numbering is unrelated.
    pub fn from_producer(producer: &[u8]) -> Option<LlvmVersion> {
        let find_number_after = |prefix: &str| -> Option<u32> {
            let rest = &producer[memchr::memmem::find(producer, prefix.as_bytes())? + prefix.len()..];
            str::from_utf8(&rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()]).ok()?.parse().ok()
        };
        if let Some(minor) = find_number_after("rustc version 1.") {
            let upgrade_count = RUSTC_MINOR_VERSIONS.partition_point(|&first| first <= minor);
            return Some(LlvmVersion::clamp_major(u32::from(LlvmVersion::OLDEST.0) + upgrade_count as u32));
        }
        let major = find_number_after("clang version ").or_else(|| find_number_after("flang version "))?;
        (!producer.starts_with(b"Apple ")).then(|| LlvmVersion::clamp_major(major))
    }
}

impl VersionSetting {
    /// `detect` returns the producer's version and the range that the syntax allows. The range takes precedence, since
    /// a
    /// module keeps its producer string when a later `opt` prints it.
    pub fn resolve_version(self, detect: impl FnOnce() -> (Option<LlvmVersion>, VersionRange)) -> ModuleVersion {
        match self {
            VersionSetting::Exact(version) => ModuleVersion { version, is_exact: true },
            VersionSetting::Auto => {
                let (producer, VersionRange { first, last }) = detect();
                ModuleVersion { version: producer.unwrap_or(last).min(last).max(first), is_exact: false }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detect_major(producer: &str, text: &str) -> u8 {
        let detect = || (LlvmVersion::from_producer(producer.as_bytes()), VersionRange::from_syntax(text.as_bytes()));
        VersionSetting::Auto.resolve_version(detect).version.0
    }

    #[test]
    fn the_producer_gives_the_version() {
        for (producer, expected) in [
            ("Debian clang version 22.1.8 (1~deb12u1)", 22),
            ("clang version 3.9.0", 14),
            ("clang version 99.0.0git", 23),
            ("clang LLVM (rustc version 1.95.0 (59807616e 2026-04-14))", 22),
            ("rustc version 1.94.1", 21),
            ("rustc version 1.100.1", 23),
            ("Apple clang version 17.0.0", 23),
            ("", 23),
        ] {
            assert_eq!(detect_major(producer, ""), expected, "{producer}");
        }
    }

    #[test]
    fn syntax_overrides_the_producer() {
        assert_eq!(detect_major("clang version 22.1.0", "@g = global float +inf"), 23);
        assert_eq!(detect_major("clang version 22.1.0", "  %x = load b8, ptr %p"), 23);
        assert_eq!(detect_major("", "declare i1 @llvm.coro.end(ptr, i1, token)"), 21);
    }

    #[test]
    fn markers_in_comments_strings_and_names_do_not_count() {
        let text = "; CHECK: float +inf\n@f0x = constant [4 x i8] c\"+inf\" ; f0x\nf0x1:\n  br label %a-inf\n";
        assert_eq!(detect_major("clang version 22.1.0", text), 22);
    }
}

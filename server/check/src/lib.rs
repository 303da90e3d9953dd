//! From text to diagnostics. Each item is checked alone, and then the findings of a file are combined.
//!
//! [`check_file`] checks a file once. The database runs the same [`check_item`] incrementally.

mod body;
mod debug_info;
mod demangle;
mod diagnostic;
mod file;
mod item;
mod partial_check;
mod pass_attribution;
mod report;
mod rules;
mod sections;
mod suppression;
mod unused;

pub use body::Body;
pub use debug_info::{SourceIndex, SourceLocation, SourceOrigin, collect_inlined_at_chain, find_source_location};
pub use demangle::{demangle_name, demangle_quoted_names, format_display_name, matches_demangled_name};
pub use diagnostic::{Diagnostic, SourceMap, get_item_diagnostics, to_file_range};
pub use file::{CheckedFile, check_file, split_modules};
pub use item::{CheckLevel, ItemCheckResult, check_item, check_redefinition, find_name_span};
pub use partial_check::{LastCheckedFunction, MIN_PARTIAL_CHECK_BYTES};
pub use report::{ItemFindings, Settings, collect_diagnostics};
pub use rules::{
    INTERNAL_ERROR, find_rule, find_rule_including_unlisted, get_all_rules, get_rule_kind_name, get_severity_name,
    get_verdict_name, parse_severity, render_rule_page,
};
pub use sections::{
    Dump, DumpPhase, DumpScope, Section, SectionKind, SectionMarker, find_line_range, split_in_parallel,
    split_pass_log, split_sections, strip_byte_order_mark, synthesize_attribute_groups,
};
pub use unused::{MAX_UNUSED_FINDINGS, MAX_UNUSED_SCAN_BYTES, UNUSED, find_unused};

pub const MAX_FILE_BYTES: usize = 1 << 30;

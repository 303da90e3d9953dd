//! The batch check of a whole file, in parallel and without a database.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use irlens_ir::{Module, RawItem, Symbol, VersionSetting};
use irlens_transforms::InvalidItems;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{
    CheckLevel, Diagnostic, ItemCheckResult, ItemFindings, Settings, SourceMap, check_item, check_redefinition,
    collect_diagnostics,
};
use crate::debug_info::{SourceOrigin, collect_finding_sources};
use crate::sections::{split_in_parallel, synthesize_attribute_groups};
use crate::{Section, split_sections};

/// A module of this size is freed on another thread, so that the findings are not delayed.
const MIN_BACKGROUND_DROP_BYTES: usize = 1 << 20;

pub struct CheckedFile<'a> {
    pub text: &'a [u8],
    pub diagnostics: Vec<Diagnostic>,
    /// For each section, the offsets of the items that its related locations are in.
    item_starts: Vec<FxHashMap<Symbol, usize>>,
    /// For each section.
    pub invalid_items: Vec<InvalidItems>,
    /// By the offset at which a primary or related location starts.
    origins: FxHashMap<usize, SourceOrigin>,
    line_starts: OnceLock<Vec<u32>>,
}

/// The modules of a file: one, unless it is a pass log or a `split-file` test. Each starts at its section's `ir_range`.
pub fn split_modules(text: &[u8], version: VersionSetting) -> Vec<(Section, Module<'_>)> {
    let with_ir = split_sections(text).into_iter().filter(|section| !section.ir_range.is_empty());
    with_ir
        .map(|section| {
            (section.clone(), create_section_module(&section, &text[section.ir_range.clone()]).with_version(version))
        })
        .collect()
}

fn create_section_module<'a>(section: &Section, ir: &'a [u8]) -> Module<'a> {
    let split_partition = |partition: Range<usize>| {
        let shift_item = |item: RawItem| RawItem {
            range: partition.start + item.range.start..partition.start + item.range.end,
            ..item
        };
        irlens_syntax::split_items(&ir[partition.clone()]).map(shift_item).collect()
    };
    let module = Module::from_items(ir, split_in_parallel(ir, split_partition, |item| item.has_open_comment));
    if section.is_partial() { module.into_partial() } else { module }
}

/// `text` is at most [`crate::MAX_FILE_BYTES`] long.
pub fn check_file<'a>(text: &'a [u8], settings: &Settings, level: CheckLevel) -> CheckedFile<'a> {
    let sections = split_sections(text);
    let mut results: Vec<_> =
        sections.par_iter().map(|section| check_section(text, section, settings, level)).collect();
    let item_findings = results.iter().enumerate().flat_map(|(section, result)| {
        result.items.iter().map(move |(start, checked)| ItemFindings {
            section_index: section,
            start: *start,
            result: checked,
        })
    });
    let starts_function = |offset: usize| text[offset..].trim_ascii_start().starts_with(b"define");
    let diagnostics = collect_diagnostics(&item_findings.collect::<Vec<_>>(), &sections, settings, starts_function);
    let origins = results.iter_mut().flat_map(|result| result.origins.drain(..)).collect();
    let (item_starts, invalid_items) =
        results.into_iter().map(|result| (result.item_starts, result.invalid_items)).unzip();
    CheckedFile { text, diagnostics, item_starts, invalid_items, origins, line_starts: OnceLock::new() }
}

struct SectionCheckResult {
    /// The items with a non-empty result, each with its offset in the file.
    items: Vec<(usize, ItemCheckResult)>,
    item_starts: FxHashMap<Symbol, usize>,
    invalid_items: InvalidItems,
    origins: Vec<(usize, SourceOrigin)>,
}

fn check_section(text: &[u8], section: &Section, settings: &Settings, level: CheckLevel) -> SectionCheckResult {
    let ir = &text[section.ir_range.clone()];
    let completed = section.is_partial().then(|| [ir, &synthesize_attribute_groups(ir)].concat());
    let module = create_section_module(section, completed.as_deref().unwrap_or(ir)).with_version(settings.llvm_version);
    let level = section.clamp_check_level(level);
    let check = |index: usize| {
        let item = Some(module.get_item(index)).filter(|item| item.start < ir.len())?;
        let (mut checked, _) = check_item(item.kind, item.text, &module, level, section.dump().is_some());
        if let Ok(found) = module.redefinitions().binary_search_by_key(&index, |(index, _)| *index) {
            checked.findings.extend(check_redefinition(&module.redefinitions()[found].1, item.text, &module));
        }
        (!checked.is_empty()).then_some((item, checked))
    };
    // Functions cost the most and are a short run among the items, so the parallel tasks must be short too.
    let items: Vec<_> = (0..module.item_count()).into_par_iter().with_max_len(16).filter_map(check).collect();
    let related = items.iter().flat_map(|(_, checked)| &checked.findings).flat_map(|finding| &finding.related);
    let item_starts = related.filter_map(|related| {
        let symbol = related.item.clone()?;
        let start = module.get_item(module.get_item_index(&symbol)?).start;
        (start < ir.len()).then_some((symbol, section.ir_range.start + start))
    });
    let item_starts = item_starts.collect();
    let mut invalid_items = InvalidItems::default();
    for (item, checked) in &items {
        invalid_items.add_item(item.text, checked.findings.iter().map(Arc::as_ref));
    }
    let origins = items.par_iter().flat_map_iter(|(item, checked)| {
        let shown = checked
            .findings
            .iter()
            .map(Arc::as_ref)
            .filter(|finding| settings.get_effective_severity(finding).is_some());
        let origins = collect_finding_sources(&module, *item, shown).into_iter();
        origins.map(|(offset, origin)| (section.ir_range.start + item.start + offset as usize, origin))
    });
    let origins = origins.collect();
    let items = items.into_iter().map(|(item, checked)| (section.ir_range.start + item.start, checked)).collect();
    if ir.len() >= MIN_BACKGROUND_DROP_BYTES {
        let parsed = module.into_parsed();
        rayon::spawn(|| drop(parsed));
    }
    SectionCheckResult { items, item_starts, invalid_items, origins }
}

impl CheckedFile<'_> {
    /// Where a diagnostic's primary or related location comes from in the source, if debug info gives it.
    pub fn get_source_origin(&self, range: &Range<usize>) -> Option<&SourceOrigin> {
        self.origins.get(&range.start)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let first = self.text.len() - crate::sections::strip_byte_order_mark(self.text).len();
            let later = memchr::memchr2_iter(b'\n', b'\r', self.text)
                .filter(|&offset| !self.text[offset..].starts_with(b"\r\n"));
            std::iter::once(first).chain(later.map(|offset| offset + 1)).map(|start| start as u32).collect()
        })
    }

    /// The bytes of a line, without its line end.
    pub fn get_line_range(&self, line: usize) -> Range<usize> {
        let [start, next] = [line, line + 1]
            .map(|line| self.line_starts().get(line).map_or(self.text.len(), |&offset| offset as usize));
        start..next - self.text[start..next].iter().rev().take_while(|byte| matches!(byte, b'\r' | b'\n')).count()
    }
}

impl SourceMap for CheckedFile<'_> {
    fn get_line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= offset).saturating_sub(1)
    }

    fn get_item_start(&self, section: usize, symbol: &Symbol) -> Option<usize> {
        self.item_starts.get(section)?.get(symbol).copied()
    }
}

//! Runs transforms over a whole module.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{Function, ItemKind, Module, ModuleContext, ModuleItem, ModuleProperties, Name, VersionSetting};
use irlens_rewrite::{ExtendedContext, FunctionEdit, RewriteError, rewrite_function};
use rayon::prelude::*;

use crate::actions::find_inst_at_cursor;
use crate::invalid_items::InvalidItems;
use crate::pass_manager::Transform;
use crate::plan::{Options, Selection, Site};

/// Narrows [`apply_transforms`] to a part of the module.
#[derive(Clone, Debug, Default)]
pub struct ApplyFilter<'a> {
    /// A canonical name, without `@`.
    pub function: Option<Name>,
    /// Counted from 1: the site on that line, or every site if a function's header is on it.
    pub line: Option<usize>,
    pub llvm_version: VersionSetting,
    /// The functions that depend on these are skipped. `None` is for a module without errors.
    pub invalid_items: Option<&'a InvalidItems>,
}

#[derive(Clone, Debug)]
pub struct ApplyResult {
    pub text: Vec<u8>,
    /// The functions that a transform did not modify because of an error.
    pub errors: Vec<(Name, &'static str, RewriteError)>,
}

/// Runs each transform in turn on each function. A function with errors is skipped.
pub fn apply_transforms(
    text: &[u8],
    transforms: &[&dyn Transform],
    filter: &ApplyFilter,
    options: Options,
) -> ApplyResult {
    let mut applied = ApplyResult { text: text.to_vec(), errors: Vec::new() };
    let mut cursor = filter.line.map(|line| find_line_start(text, line));
    let mut version = None;
    for &transform in transforms {
        let module = Module::new(&applied.text).with_version(filter.llvm_version);
        let version = *version.get_or_insert_with(|| module.version());
        let module = module.with_resolved_version(version);
        let is_selected = |item: &ModuleItem| {
            let range = item.start..item.start + item.text.len();
            item.kind == ItemKind::Function && cursor.is_none_or(|cursor| range.contains(&cursor))
        };
        let items: Vec<_> = module.items().filter(is_selected).collect();
        let run = |item: ModuleItem, context: &dyn ModuleContext| {
            let function = module.parse_item(item, &mut Vec::new()).into_function()?;
            if filter.function.as_ref().is_some_and(|name| name != function.name()) {
                return None;
            }
            let offset = cursor.map(|cursor| (cursor - item.start) as u32);
            let dependencies =
                filter.invalid_items.map_or(Ok(()), |invalid| invalid.check_dependencies(item.text, context));
            Some((
                function.name().clone(),
                dependencies.and_then(|()| run_transform(transform, &function, context, offset, options)),
            ))
        };
        let results: Vec<_> = items.par_iter().map(|&item| run(item, &module)).collect();

        let mut context = ExtendedContext::new(&module);
        let (mut output, mut appended, mut copied) = (Vec::with_capacity(text.len()), Vec::new(), 0);
        let mut moved_cursor = cursor;
        for (item, mut result) in items.into_iter().zip(results) {
            // New names and metadata numbers must not clash with those allocated for earlier functions.
            if context.has_additions() && matches!(&result, Some((_, Ok(change))) if !change.new_items.is_empty()) {
                result = run(item, &context);
            }
            match result {
                Some((_, Ok(change))) => {
                    output.extend_from_slice(&applied.text[copied..item.start]);
                    moved_cursor = cursor.map(|cursor| item.start + change.map_offset((cursor - item.start) as u32));
                    output.extend(change.apply_to(item.text));
                    copied = item.start + item.text.len();
                    appended.extend_from_slice(&change.appended);
                    change.new_items.iter().for_each(|item| context.add_items(item));
                }
                None | Some((_, Err(RewriteError::NoChange))) => {}
                Some((name, Err(error))) => applied.errors.push((name, transform.info().id, error)),
            }
        }
        output.extend_from_slice(&applied.text[copied..]);
        if !appended.is_empty() && !output.ends_with(b"\n") {
            output.extend_from_slice(irlens_rewrite::detect_line_ending(text));
        }
        output.append(&mut appended);
        drop(context);
        (applied.text, cursor) = (output, moved_cursor);
    }
    applied
}

fn run_transform(
    transform: &dyn Transform,
    function: &Function,
    context: &dyn ModuleContext,
    offset: Option<u32>,
    options: Options,
) -> Result<FunctionEdit, RewriteError> {
    if function.has_errors {
        return Err(RewriteError::InvalidInput);
    }
    let selection = match offset.filter(|&offset| offset > function.body_span.start) {
        None => Selection::All,
        Some(offset) => {
            irlens_rewrite::require_valid(function, context)?;
            let site: Option<Site> = find_inst_at_cursor(function, offset)
                .and_then(|inst| transform.find_site_at(&FunctionAnalyses::new(function, context), inst));
            Selection::One(site.ok_or(RewriteError::NoChange)?)
        }
    };
    rewrite_function(function, context, |rewriter| transform.run_on_function(rewriter, selection, options))
}

/// The offset of the first non-blank byte of a line.
fn find_line_start(text: &[u8], line: usize) -> usize {
    let start: usize = text.split_inclusive(|&byte| byte == b'\n').take(line.saturating_sub(1)).map(<[u8]>::len).sum();
    start + text[start..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}

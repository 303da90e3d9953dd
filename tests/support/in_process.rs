//! Calls to the library crates, for tests that do not need the binary.

use irlens_analysis::FunctionAnalyses;
use irlens_check::{CheckLevel, Settings, SourceMap, check_file};
use irlens_ir::{Constant, Finding, InstId, Item, Module, Severity, VersionSetting};
use irlens_transforms::{ApplyFilter, Options, apply_transforms, find_transform};

/// Returns the name of each function in `ir`, with the result of `query` on it.
pub fn map_functions<T>(ir: &str, mut query: impl FnMut(&FunctionAnalyses) -> T) -> Vec<(String, T)> {
    let module = Module::new(ir.as_bytes());
    let results = module.functions().map(|(_, function)| {
        assert!(!function.has_errors, "@{} has errors in\n{ir}", function.name());
        (function.name().to_string(), query(&FunctionAnalyses::new(&function, &module)))
    });
    results.collect()
}

/// Returns the two instructions before the final `ret`.
pub fn get_last_two_insts(analyses: &FunctionAnalyses) -> (InstId, InstId) {
    let insts: Vec<_> = analyses.function.all_insts().collect();
    let [.., first, second, _] = insts[..] else { panic!("expected at least three instructions") };
    (first, second)
}

pub fn iter_insts_in_loops(analyses: &FunctionAnalyses) -> impl Iterator<Item = InstId> {
    let insts = analyses.function.all_insts();
    insts.filter(|&inst| analyses.loop_info().get_loop_for(analyses.function[inst].block).is_some())
}

pub fn parse_constant(ty: &str, value: &str) -> Constant {
    let text = format!("@g = global {ty} {value}\n@base = global i8 0\n");
    let (module, mut findings) = (Module::new(text.as_bytes()), Vec::new());
    let item = module.parse_item(module.get_item(0), &mut findings);
    assert!(findings.is_empty(), "{findings:?}");
    let Item::Global { value: Some(initializer), .. } = item else { panic!("no initializer in {text}") };
    initializer.value
}

/// Whether the parser and the verifier report no error. `version` is a value of `--llvm-version`.
pub fn is_valid(ir: &str, version: &str) -> bool {
    let module = Module::new(ir.as_bytes()).with_version(version.parse::<VersionSetting>().unwrap());
    let (mut findings, mut globals) = (Vec::new(), Vec::new());
    for item in module.items() {
        let item = module.parse_item(item, &mut findings);
        irlens_verify::verify_item(&item, &module, &mut findings);
        if let Item::Global { global, .. } = item {
            globals.push(global);
        }
    }
    let names = globals.iter().map(|global| ((), &global.name, global.name_span));
    irlens_verify::find_misnumbered_globals(names).is_empty() && !findings.iter().any(Finding::is_error)
}

/// Returns the zero-based line index, the rule id and the severity of each validity finding under `auto`.
pub fn get_findings(ir: &str) -> Vec<(usize, &'static str, Severity)> {
    get_findings_under(ir, VersionSetting::Auto)
}

/// Returns the rule id of each validity finding. `version` is a value of `--llvm-version`.
pub fn get_rule_ids_under(ir: &str, version: &str) -> Vec<&'static str> {
    get_findings_under(ir, version.parse().unwrap()).into_iter().map(|(_, rule, _)| rule).collect()
}

fn get_findings_under(ir: &str, llvm_version: VersionSetting) -> Vec<(usize, &'static str, Severity)> {
    let checked = check_file(ir.as_bytes(), &Settings { llvm_version, ..Settings::default() }, CheckLevel::Validity);
    let findings = checked.diagnostics.iter().map(|diagnostic| {
        (checked.get_line_index(diagnostic.range().start), diagnostic.finding.rule.id, diagnostic.severity)
    });
    findings.collect()
}

/// Whether irlens reports that the latest LLVM rejects `ir`.
pub fn is_rejected(ir: &str) -> bool {
    get_findings(ir).iter().any(|&(_, rule, severity)| severity == Severity::Error || rule == "older-ir")
}

/// Returns each hazard with the byte offset of its function. `ir` must be valid.
pub fn collect_hazards(ir: &str) -> Vec<(usize, Finding)> {
    let module = Module::new(ir.as_bytes());
    let mut hazards = Vec::new();
    for (item, function) in module.functions() {
        let (analyses, mut findings) = (FunctionAnalyses::new(&function, &module), Vec::new());
        irlens_verify::verify_function(&analyses, &mut findings);
        assert!(!function.has_errors && !findings.iter().any(Finding::is_error), "{findings:?}\n{ir}");
        findings.clear();
        irlens_verify::hazards::check_hazards(&analyses, &mut findings);
        hazards.extend(findings.into_iter().map(|finding| (item.start, finding)));
    }
    hazards
}

/// Applies the comma-separated `transforms`, none of which may report an error.
#[track_caller]
pub fn run_transforms(transforms: &str, ir: &str) -> String {
    run_transforms_with(transforms, false, ir)
}

#[track_caller]
pub fn run_transforms_with(transforms: &str, beyond_llvm: bool, ir: &str) -> String {
    let transforms: Vec<_> = transforms.split(',').map(|id| find_transform(id).unwrap()).collect();
    let applied = apply_transforms(ir.as_bytes(), &transforms, &ApplyFilter::default(), Options { beyond_llvm });
    assert_eq!(applied.errors, []);
    String::from_utf8(applied.text).unwrap()
}

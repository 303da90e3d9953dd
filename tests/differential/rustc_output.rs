//! The installed rustc's output has no findings, and LLVM 23 accepts the result of every transform on it.

use std::process::Command;

use irlens_tests::{cli, llvm, run_command};
use irlens_transforms::TRANSFORMS;

const SOURCE: &str = r#"
pub struct Guard(fn());

impl Drop for Guard {
    fn drop(&mut self) {
        (self.0)()
    }
}

pub fn sum_scaled(mut values: &[u32], scale: Option<u32>, total: &mut u32, _guard: Guard) {
    while let [first, rest @ ..] = values {
        *total += if let Some(scale) = scale { *first / scale } else { *first };
        values = rest;
    }
}

pub fn find_range(values: &[f32]) -> (f32, f32) {
    let mut range = (f32::INFINITY, f32::NEG_INFINITY);
    for &value in values {
        range = if value > 0.1 { (range.0.min(value), range.1.max(value)) } else { (f32::NAN, 1e-40) };
    }
    range
}
"#;

#[test]
fn rustc_output_is_valid_before_and_after_each_transform() {
    let mut changed_transforms = Vec::new();
    for flags in [&["-g"][..], &["-g", "-O"], &["-g", "-O", "-Cno-prepopulate-passes"]] {
        let mut rustc = Command::new("rustc");
        let ir =
            run_command(rustc.args(["--crate-type=lib", "--emit=llvm-ir=-", "-"]).args(flags), SOURCE).into_stdout();
        assert_eq!(cli::run_check(&[], &ir).iter().find(|finding| finding["kind"] == "invalid"), None, "{flags:?}");
        for id in TRANSFORMS.iter().map(|transform| transform.info().id) {
            let result = irlens_tests::in_process::run_transforms(id, &ir);
            if result != ir {
                assert_eq!(llvm::run_opt_23(&[], &result).stderr, "", "{id} with {flags:?}");
                changed_transforms.push(id);
            }
        }
    }
    assert!(
        ["promote-alloca", "rotate-loop"].iter().all(|id| changed_transforms.contains(id)),
        "{changed_transforms:?}"
    );
}

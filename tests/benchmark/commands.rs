//! Measures the command line, including process startup.

use std::path::Path;
use std::process::{Command, Stdio};

use irlens_tests::cli;

use crate::{Times, measure_milliseconds};

pub const OPT_TIME_TITLE: &str = "`opt`: parse, verify, three passes";
pub const OPT_MEMORY_TITLE: &str = "`opt`, peak MB";
const PASSES: &str = "-passes=function(loop(loop-rotate),loop-mssa(licm),simplifycfg<hoist-common-insts>)";

/// LLVM's passes are quadratic on some of the inputs.
const TIMEOUT: &str = "20s";

/// Returns the best time of up to three runs within two seconds, and the peak megabytes, or `None` on a timeout.
fn measure_command(command: &Command) -> Option<(f64, f64)> {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M", "timeout", TIMEOUT]).arg(command.get_program()).args(command.get_args());
    let (mut times, mut kilobytes) = (Vec::new(), 0.0);
    while times.len() < 3 && times.iter().sum::<f64>() < 2000.0 {
        let mut output = None;
        times.push(measure_milliseconds(|| {
            output = Some(timed.stdout(Stdio::null()).output().expect("GNU time is required"))
        }));
        let output = output.filter(|output| output.status.code() != Some(124))?;
        assert!(output.status.success(), "{command:?} failed");
        kilobytes = String::from_utf8_lossy(&output.stderr).lines().last()?.parse().ok()?;
    }
    Some((times.into_iter().fold(f64::INFINITY, f64::min), kilobytes / 1024.0))
}

fn time_command(command: &Command) -> f64 {
    measure_command(command).unwrap_or_else(|| panic!("{command:?} took more than {TIMEOUT}")).0
}

pub fn measure_file(path: &Path, text: &str) -> Times {
    let time_irlens = |arguments: &[&str]| time_command(cli::create_command().args(arguments).arg(path));
    let (check, memory) = measure_command(cli::create_command().arg("check").arg(path)).expect("check timed out");
    let mut times = vec![("check", check), ("check, peak MB", memory)];
    times.push(("check --all", time_irlens(&["check", "--all", "--format", "json"])));
    if text.starts_with("; *** IR Dump") {
        return times;
    }
    // `opt-22` cannot parse the syntax of LLVM 23, which rustc prints.
    let is_from_rustc = text.contains("!\"rustc version ");
    let llvm = (!is_from_rustc)
        .then(|| measure_command(Command::new("opt-22").args([PASSES, "-disable-output"]).arg(path)))
        .flatten();
    times.splice(..0, llvm.into_iter().flat_map(|(time, memory)| [(OPT_TIME_TITLE, time), (OPT_MEMORY_TITLE, memory)]));
    times.extend(
        irlens_transforms::TRANSFORMS
            .iter()
            .map(|transform| (transform.info().id, time_irlens(&["apply", transform.info().id]))),
    );
    let name = text
        .split("\ndefine ")
        .nth(1)
        .and_then(|header| header.split(['@', '(']).nth(1))
        .filter(|name| !name.contains(' '));
    if let Some(name) = name {
        times.extend(["cfg", "extract"].map(|command| (command, time_irlens(&[command, "--function", name]))));
    }
    times.extend([("frame", time_irlens(&["frame"])), ("fmt", time_irlens(&["fmt"]))]);
    times
}

pub fn measure_directory(text: &str, count: usize) -> Times {
    // The input is already formatted, so that each run of `fmt` does the same work.
    let text = &cli::run_irlens(&["fmt", "-"], text).stdout;
    let directory = tempfile::tempdir().unwrap();
    (0..count).for_each(|n| std::fs::write(directory.path().join(format!("{n}.ll")), text).unwrap());
    ["check", "fmt"]
        .map(|command| (command, time_command(cli::create_command().arg(command).arg(directory.path()))))
        .into()
}

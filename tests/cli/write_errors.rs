//! Failures while writing files and standard output.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::process::Stdio;

use irlens_tests::cli::{create_command, create_shell_command, run_irlens};
use irlens_tests::fixture::DRAIN;
use irlens_tests::run_command;

#[test]
fn a_file_is_replaced_atomically_and_keeps_its_mode_owner_and_link() {
    for (arguments, flags) in [(&["apply", "rotate-loop"][..], &["--in-place"][..]), (&["fmt"], &[])] {
        let directory = tempfile::tempdir().unwrap();
        let (file, link) = (directory.path().join("file.ll"), directory.path().join("link.ll"));
        let ir = format!("{DRAIN}declare   void @untidy() ; {}\n", "x".repeat(9000));
        fs::write(&file, &ir).unwrap();
        // This succeeds only as root, where a new file would otherwise be owned by root.
        _ = chown(&file, Some(1234), Some(1234));
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("file.ll", &link).unwrap();
        let get_permissions = || file.metadata().map(|file| (file.mode(), file.uid(), file.gid())).unwrap();
        let original_permissions = get_permissions();
        let run_in_place =
            |limits: &str| run_command(create_shell_command(limits).args(arguments).args(flags).arg(&link), "");

        // The file size limit first kills the process during the write. With SIGXFSZ ignored, it simulates a full disk.
        assert_eq!(run_in_place("ulimit -f 2;").status, None);
        let entries = fs::read_dir(&directory).unwrap().count();
        let full = run_in_place("trap '' XFSZ; ulimit -f 2;");
        assert!(full.status == Some(2) && full.stderr.contains("cannot write"), "{full:?}");
        assert_eq!(
            (fs::read_to_string(&file).unwrap(), fs::read_dir(&directory).unwrap().count()),
            (ir.clone(), entries)
        );

        assert_eq!(run_in_place("").into_stdout(), "");
        let expected = run_irlens(&[arguments, &["-"]].concat(), &ir).into_stdout();
        assert!(expected != ir && fs::read_to_string(&file).unwrap() == expected);
        assert!(link.is_symlink());
        assert_eq!(get_permissions(), original_permissions);
    }
}

const FILE: &str = "tests/support/fixtures/drain.ll";

/// Each command that writes to standard output, with its exit status.
const PRINTING_COMMANDS: [(&[&str], i32); 9] = [
    (&["check", "--deny", "warnings", FILE], 1),
    (&["check", "--format", "json", FILE], 0),
    (&["check", "--format", "sarif", FILE], 0),
    (&["apply", "rotate-loop", FILE], 0),
    (&["cfg", FILE], 0),
    (&["frame", "examples/rotate-in-coroutine.ll"], 0),
    (&["extract", "--function", "drain", FILE], 0),
    (&["explain"], 0),
    (&["completions", "bash"], 0),
];

#[test]
fn a_closed_pipe_does_not_change_the_exit_status() {
    for (arguments, status) in
        PRINTING_COMMANDS.into_iter().chain([(&["--help"][..], 0), (&["check", "missing.ll"], 2)])
    {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let exit_status = create_command().args(arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(exit_status.code(), Some(status), "{arguments:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error() {
    for (arguments, _) in PRINTING_COMMANDS {
        let output = run_command(
            create_shell_command("exec >/dev/full;")
                .current_dir(irlens_tests::cli::get_repository_root())
                .args(arguments),
            "",
        );
        assert!(
            output.status == Some(2) && output.stderr.contains("cannot write the output"),
            "{arguments:?}: {output:?}"
        );
    }
}

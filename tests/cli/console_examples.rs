//! Each `console` block in the manual shows what its commands print. `IRLENS_UPDATE=1` rewrites the output.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use irlens_tests::{cli, run_command};

/// Runs a shell command in the repository's root, with `irlens` naming the binary under test.
fn run_shell_command(command: &str) -> String {
    let mut shell = Command::new("bash");
    shell.current_dir(cli::get_repository_root()).env("IRLENS", cli::get_binary_path());
    let output = run_command(shell.args(["-c", &format!("irlens() {{ \"$IRLENS\" \"$@\"; }}; {command}")]), "").stdout;
    assert!(!output.trim().is_empty(), "`{command}` printed nothing");
    format!("{}\n", output.trim_end())
}

/// Returns `page` with the current output after each command of its `console` blocks.
fn update_page(page: &str) -> String {
    let (mut updated, mut is_in_block) = (String::new(), false);
    for line in page.split_inclusive('\n') {
        is_in_block &= !line.starts_with("```");
        match line.strip_prefix("$ ") {
            Some(command) if is_in_block => updated += &format!("{line}{}", run_shell_command(command)),
            None if is_in_block => {}
            _ => updated += line,
        }
        is_in_block |= line.trim_end() == "```console";
    }
    updated
}

fn list_pages(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
}

#[test]
fn console_blocks_show_the_current_output() {
    let mut command_count = 0;
    for path in ["", "docs", "docs/transforms"]
        .into_iter()
        .flat_map(|directory| list_pages(&cli::get_repository_root().join(directory)))
    {
        let page = fs::read_to_string(&path).unwrap();
        let updated = update_page(&page);
        command_count += updated.matches("\n$ ").count();
        if std::env::var_os("IRLENS_UPDATE").is_some() {
            fs::write(&path, updated).unwrap();
        } else {
            assert!(page == updated, "{} is stale; run the tests with IRLENS_UPDATE=1", path.display());
        }
    }
    assert!(command_count > 0);
}

//! `--llvm-version`, the setting `llvmVersion`, and version detection.

use irlens_check::Settings;
use irlens_db::Document;
use irlens_ir::{Module, ModuleProperties};
use irlens_tests::cli::{run_check, run_irlens};
use irlens_tests::lsp::Client;
use serde_json::json;

const BYTE_FUNCTION: &str = "define b8 @identity(b8 %x) {\n  ret b8 %x\n}\n";

#[test]
fn every_command_that_parses_ir_takes_the_option() {
    let commands: [&[&str]; 6] =
        [&["check"], &["apply", "rotate-loop"], &["frame"], &["cfg"], &["fmt"], &["extract", "--function", "identity"]];
    for command in commands {
        let run_with_version =
            |version| run_irlens(&[command, &["-", "--llvm-version", version]].concat(), BYTE_FUNCTION);
        assert_eq!((run_with_version("23").status, run_with_version("auto").status), (Some(0), Some(0)), "{command:?}");
        let rejected = run_with_version("13");
        assert!(rejected.status == Some(2) && rejected.stderr.contains("from 14 to 23"), "{}", rejected.stderr);
    }
}

#[test]
fn a_selected_version_rejects_later_syntax() {
    let findings = run_check(&["--llvm-version", "22"], BYTE_FUNCTION);
    assert_eq!((&findings[0]["code"], &findings[0]["severity"]), (&json!("llvm-version"), &json!("error")));
}

#[test]
fn the_setting_applies_to_open_documents() {
    let mut client = Client::start_with(json!({"initializationOptions": {"llvmVersion": 22}}));
    client.open_document(BYTE_FUNCTION);
    assert_eq!(client.wait_for_diagnostics()[0]["code"], "llvm-version");
    client.send_notification(
        "workspace/didChangeConfiguration",
        json!({"settings": {"irlens": {"llvmVersion": "auto"}}}),
    );
    assert_eq!(client.wait_for_diagnostics().len(), 0);
    client.send_notification(
        "workspace/didChangeConfiguration",
        json!({"settings": {"irlens": {"llvmVersion": "latest"}}}),
    );
    assert!(
        client
            .wait_for_message(|message| message["method"] == "window/showMessage")
            .to_string()
            .contains("llvmVersion")
    );
}

#[test]
fn the_detected_version_is_updated_by_edits() {
    let mut text = "@g = global float 1.0\n!llvm.ident = !{!0}\n!0 = !{!\"clang version 19.1.7\"}\n".to_owned();
    let mut document = Document::new(text.clone(), Settings::default());
    for (old, new, expected) in
        [("@g", "@h", 19), ("19.1", "22.1", 22), ("1.0", "+inf", 23), ("+inf", "2.0", 22), ("llvm.ident", "other", 23)]
    {
        let start = irlens_tests::fixture::find_offset(&text, old);
        text.replace_range(start..start + old.len(), new);
        document.apply_edit(start..start + old.len(), new);
        let version = document.snapshot().get_module_at(0).scope().version();
        assert_eq!(version.version.to_string(), expected.to_string(), "{text}");
        assert_eq!(version, Module::new(text.as_bytes()).version());
    }
}

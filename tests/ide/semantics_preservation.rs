//! Seeded property tests: renaming, renumbering and formatting do not change the module that LLVM parses.

use irlens_syntax::{Lexer, TokenKind};
use irlens_tests::llvm;
use irlens_tests::lsp::Client;
use serde_json::json;

use super::compile_sample;
use super::formatting::run_fmt;
use super::refactorings::apply_source_action;

/// Returns the module as LLVM prints it without value names.
fn strip_names(text: &str) -> String {
    llvm::run_passes("strip-nondebug", text)
}

/// Removes comments and blank lines.
fn strip_comments(text: &str) -> String {
    let lines = text.lines().map(|line| line.split(" ;").next().unwrap().trim_end());
    lines.filter(|line| !line.is_empty() && !line.starts_with(';')).collect::<Vec<_>>().join("\n")
}

#[test]
fn any_spacing_formats_to_the_same_text() {
    let mut rng = fastrand::Rng::with_seed(1);
    for printed in
        [compile_sample(&["-O1", "-g"]), llvm::run_passes("verify", include_str!("../support/fixtures/forms.ll"))]
    {
        let (mut respaced, mut end) = (String::new(), 0);
        for token in Lexer::new(printed.as_bytes()) {
            let gap = &printed[end..token.span.start as usize];
            respaced += if gap.contains('\n') { "\n" } else { "" };
            respaced += rng
                .choice(if gap.is_empty() && printed[..end].ends_with(['!', 'c']) {
                    &[""][..]
                } else {
                    &[" ", "\t", "   "]
                })
                .unwrap();
            respaced += &printed[token.span.range()];
            end = token.span.end as usize;
        }
        let output = run_fmt(&respaced);
        assert_eq!(strip_comments(&output), strip_comments(&printed));
        assert_eq!(run_fmt(&output), output);
        assert_eq!(llvm::run_passes("verify", &output), llvm::run_passes("verify", &printed));
    }
}

#[test]
fn renaming_and_renumbering_change_only_names() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut client = Client::start();
    for mut text in [
        compile_sample(&["-O1", "-g"]),
        compile_sample(&["-O0"]),
        include_str!("../support/fixtures/forms.ll").to_owned(),
    ] {
        let expected = strip_names(&text);
        for round in 0..25 {
            client.open_document(&text);
            let locals = Lexer::new(text.as_bytes()).filter(|token| token.kind == TokenKind::Local).collect::<Vec<_>>();
            let offset = rng.choice(locals).unwrap().span.start as usize;
            let name = format!(
                "{}{round}",
                rng.choice(["fresh", "with space ", "é\"", "9"].map(|stem| format!("{stem}."))).unwrap()
            );
            let edit = client
                .send_document_request("rename", json!({"position": client.get_position(offset), "newName": name}));
            let renamed = client.get_edited_text(&edit);
            assert_ne!(renamed, text);
            text = renamed;
        }
        assert_eq!(strip_names(&text), expected);
        for title in ["Renumber", "Refresh", "Name all"] {
            client.open_document(&text);
            text = apply_source_action(&mut client, text.find("\ndefine").unwrap() + 1, title).unwrap_or(text);
        }
        assert_eq!(strip_names(&text), expected);
    }
}

#[test]
fn gaps_in_the_numbers_are_closed() {
    let printed = compile_sample(&["-O1"]);
    let (mut with_gaps, mut end) = (String::new(), 0);
    for token in Lexer::new(printed.as_bytes()) {
        let text = &printed[token.span.range()];
        let number = text
            .trim_matches(['%', ':'])
            .parse::<u32>()
            .ok()
            .filter(|_| matches!(token.kind, TokenKind::Local | TokenKind::Label));
        // The first numbers include that of the entry block, which is implicit.
        let new = number
            .filter(|&number| number > 9)
            .map_or(text.to_owned(), |number| text.replace(&number.to_string(), &(number * 3).to_string()));
        with_gaps += &printed[end..token.span.start as usize];
        with_gaps += &new;
        end = token.span.end as usize;
    }
    let mut client = Client::start();
    client.open_document(&with_gaps);
    let after = apply_source_action(&mut client, with_gaps.find("@total").unwrap(), "Renumber").unwrap();
    assert_ne!(strip_comments(&with_gaps), strip_comments(&printed));
    assert_eq!(strip_comments(&after), strip_comments(&printed));
}

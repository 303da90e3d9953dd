//! The grammars' keywords are the lexer's.

use irlens_syntax::{Keyword, KeywordCategory};

/// A highlighting style, with its TextMate scope and its Vim group.
#[derive(Clone, Copy, PartialEq)]
struct Style {
    scope: &'static str,
    group: &'static str,
}

const INSTRUCTION: Style = Style { scope: "keyword.control.instruction.llvm", group: "llvmInstruction" };
const TYPE: Style = Style { scope: "storage.type.llvm", group: "llvmType" };
const CONSTANT: Style = Style { scope: "constant.language.llvm", group: "llvmConstant" };
const MODIFIER: Style = Style { scope: "storage.modifier.llvm", group: "llvmModifier" };
const OTHER: Style = Style { scope: "keyword.other.llvm", group: "llvmKeyword" };
const STYLES: [Style; 5] = [INSTRUCTION, TYPE, CONSTANT, MODIFIER, OTHER];

fn get_style(keyword: Keyword) -> Style {
    use KeywordCategory::*;
    match keyword.category() {
        Opcode => INSTRUCTION,
        Type => TYPE,
        Constant => CONSTANT,
        Item | Predicate | AtomicOperation | Connective => OTHER,
        _ => MODIFIER,
    }
}

fn get_keywords(style: Style) -> Vec<&'static str> {
    Keyword::ALL.iter().filter(|&&keyword| get_style(keyword) == style).map(|keyword| keyword.as_str()).collect()
}

/// Checks the generated text of a grammar, which is between the first `start` after the "Generated" comment and `end`.
fn assert_grammar_is_current(file: &str, start: &str, generated: &str, end: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../grammar").join(file);
    let text = std::fs::read_to_string(&path).unwrap();
    let find_after = |offset: usize, marker: &str| offset + text[offset..].find(marker).unwrap();
    let offset = find_after(find_after(0, "Generated from the lexer's keywords"), start) + start.len();
    let expected = format!("{}{generated}{}", &text[..offset], &text[find_after(offset - 1, end)..]);
    if std::env::var_os("IRLENS_UPDATE").is_some() {
        std::fs::write(&path, &expected).unwrap();
    } else {
        assert!(text == expected, "grammar/{file} is stale; run this test with IRLENS_UPDATE=1");
    }
}

#[test]
fn the_textmate_grammar_has_the_lexers_keywords() {
    let patterns = STYLES.map(|style| {
        let pattern = format!(r"(?<![-\\w$.])(?:{})(?![-\\w$.])", get_keywords(style).join("|"));
        format!(r#"        {{ "name": "{}", "match": "{pattern}" }}"#, style.scope)
    });
    assert_grammar_is_current("llvm.tmLanguage.json", "[\n", &patterns.join(",\n"), "\n      ]");
}

#[test]
fn the_vim_syntax_has_the_lexers_keywords() {
    let lines = STYLES.iter().flat_map(|&style| {
        let line = |words: &[&str]| format!("syntax keyword {} {}", style.group, words.join(" "));
        get_keywords(style).chunks(8).map(line).collect::<Vec<_>>()
    });
    assert_grammar_is_current("llvm.vim", "\n", &lines.collect::<Vec<_>>().join("\n"), "\n\nhighlight");
}

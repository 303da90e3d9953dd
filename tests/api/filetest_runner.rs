//! The filetest runner fails a file whose directives would otherwise have no effect.

use std::path::Path;

use irlens_tests::filetest::{parse_directives, run_filetest};

#[test]
fn directives_are_parsed_outside_strings_and_prose() {
    let text = "; Prose: ignored.\n@s = constant [6 x i8] c\"; a: b\" ; key[15-17,23]: x: y\n";
    let [directive] = &parse_directives(text)[..] else { panic!("expected one directive") };
    assert_eq!((directive.line_index, directive.key, directive.value), (1, "key", "x: y"));
    assert_eq!(directive.versions, [15, 16, 17, 23]);
}

#[test]
#[should_panic(expected = "expected `; key[versions]: value`")]
fn malformed_directive_fails() {
    parse_directives("; remaining in 23: 0 0 0");
}

#[test]
fn ineffective_or_false_directive_fails() {
    for (text, expected) in [
        ("declare void @f()\n", "no assertion"),
        ("; test: constants\n", "no assertion"),
        ("; test: constant\n", "unknown test `constant`"),
        ("; test: verifier\n; vaild: x\n", "line 2: unknown or misplaced directive `vaild`"),
        ("; test: verifier\n; compare: i8: 1 == 1\n", "unknown or misplaced directive `compare`"),
        ("; test: constants\n; compare[22]: i8: 1 == 1\n", "unknown or misplaced directive `compare`"),
        ("; test: constants\n; compare: i8: 1 == 2\n", "line 2: equal: expected true, found false"),
        ("; test: verifier\n@g = global i8 0\n; invalid: syntax: 0 => 1\n", "line 3: under auto"),
    ] {
        let failures = run_filetest(text, Path::new("")).unwrap_err();
        assert!(failures.contains(expected), "{text}{failures}");
    }
}

//! The parser: which input it accepts, and that one syntax error is reported once, at the right location.

use irlens_ir::{Finding, Module, Opcode};
use irlens_tests::in_process::parse_constant;
use irlens_tests::llvm;

/// Returns the rule id, the source text and the message of each error.
fn collect_errors(text: &str) -> Vec<(&'static str, String, String)> {
    let module = Module::new(text.as_bytes());
    let mut errors = Vec::new();
    for item in module.items() {
        let mut findings = Vec::new();
        module.parse_item(item, &mut findings);
        errors.extend(findings.into_iter().filter(Finding::is_error).map(|finding| {
            (finding.rule.id, String::from_utf8_lossy(finding.span.get_text(item.text)).into_owned(), finding.message)
        }));
    }
    errors
}

#[track_caller]
fn assert_single_error(text: &str, rule: &str, expected_text: &str) {
    assert!(llvm::get_verifier_error(text).is_some(), "LLVM accepts {text}");
    let actual = collect_errors(text);
    assert!(matches!(&actual[..], [(id, span_text, _)] if *id == rule && span_text == expected_text), "{actual:#?}");
}

fn wrap_in_function(body: &str) -> String {
    format!("define i32 @f(i32 %a, ptr %p) {{\nentry:\n{body}\n  ret i32 %x\n}}\ndeclare void @g(ptr)\n")
}

#[test]
fn every_form_is_parsed() {
    let text = include_str!("../support/fixtures/forms.ll");
    llvm::assert_valid(text);
    assert_eq!(collect_errors(text), []);
    let opcodes: Vec<Opcode> = Module::new(text.as_bytes())
        .functions()
        .flat_map(|(_, body)| body.insts.values().map(|inst| inst.opcode).collect::<Vec<_>>())
        .collect();
    for opcode in irlens_ir::Keyword::ALL.iter().copied().filter_map(Opcode::from_keyword) {
        assert!(opcodes.contains(&opcode), "the sample has no `{opcode}`");
    }
}

#[test]
fn crlf_tabs_and_a_byte_order_mark_are_accepted() {
    let text = include_str!("../support/fixtures/forms.ll");
    assert_eq!(collect_errors(&format!("\u{feff}{}", text.replace('\n', "\r\n").replace("  ", "\t").trim_end())), []);
}

#[test]
fn an_invalid_instruction_still_defines_its_name() {
    assert_single_error(&wrap_in_function("  %x = add i32 %a 1"), "syntax", "1");
    assert_single_error(&wrap_in_function("  %x = ad i32 %a, 1"), "syntax", "ad");
    assert_single_error(&wrap_in_function("  %x add i32 %a, 1"), "syntax", "add");
    assert_single_error(&wrap_in_function("  x = add i32 %a, 1"), "syntax", "x");
    assert_single_error(&wrap_in_function("  %x = add %a, 1"), "syntax", "%a");
}

#[test]
fn an_incomplete_instruction_is_reported_on_its_own_line() {
    assert_single_error(&wrap_in_function("  %y = add i32 %a,\n  %x = add i32 %y, 1"), "syntax", ",");
    assert_single_error(&wrap_in_function("  call void @g(ptr %p\n  %x = add i32 %a, 1"), "syntax", "%p");
}

#[test]
fn an_ansi_escape_is_named_in_the_error() {
    let actual = collect_errors("\x1b[32mdeclare void @f()\x1b[0m\n");
    assert!(matches!(&actual[..], [(_, _, message)] if message.contains("ANSI escape sequence")), "{actual:?}");
}

#[test]
fn an_unterminated_string_invalidates_only_its_line() {
    let body = "  call void @g(ptr %p) \"cold\n  call void @g(ptr %p) \"warm\"\n  %x = add i32 %a, 1";
    assert_single_error(&wrap_in_function(body), "syntax", "\"cold");
}

#[test]
fn a_syntax_error_in_a_switch_is_reported_once() {
    let body = "  switch i32 %a, label %b [\n    i32 0 label %b\n    i32 1, label %b\n  ]\nb:\n  %x = add i32 %a, 1";
    assert_single_error(&wrap_in_function(body), "syntax", "label");
}

#[test]
fn an_unclosed_brace_ends_at_the_next_item() {
    assert_single_error(
        "define void @f() {\n  call void @g()\n  ret void\ndefine void @g() {\n  ret void\n}\n",
        "syntax",
        "{",
    );
}

#[test]
fn a_name_error_is_reported_once() {
    assert_single_error(&wrap_in_function("  %x = add i32 %gone, %gone"), "undefined-name", "%gone");
    assert_single_error(&wrap_in_function("  %x = add i32 %a, 1\n  %x = add i32 %a, 2"), "duplicate-name", "%x");
    assert_single_error(&wrap_in_function("  %y = zext i32 %a to i64\n  %x = add i32 %y, %y"), "type-mismatch", "%y");
}

#[test]
fn one_inserted_number_gives_one_error() {
    let body =
        "  %0 = add i32 %a, 1\n  %9 = add i32 %a, 1\n  %1 = add i32 %0, 1\n  %2 = add i32 %1, 1\n  %x = add i32 %2, 1";
    assert_single_error(&wrap_in_function(body), "numbering", "%1");
}

#[test]
fn constants_must_fit_their_type() {
    for (ty, value) in [
        ("float", "0x3FB999999999999A"),
        ("half", "65536.0"),
        ("fp128", "0x3FF0000000000000"),
        ("ptr", "0"),
        ("i32", "true"),
        ("[2 x i8]", "c\"abc\""),
        ("[2 x i8]", "[i8 1]"),
        ("<{ i8 }>", "{ i8 1 }"),
        ("i32", "ptrtoint (ptr null to i64)"),
    ] {
        assert_single_error(&format!("@g = global {ty} {value}"), "type-mismatch", value);
    }
}

#[test]
fn mutated_input_causes_no_panic_or_out_of_range_span() {
    let sample = include_bytes!("../support/fixtures/forms.ll");
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut text = sample.to_vec();
        for _ in 0..rng.usize(1..20) {
            let offset = rng.usize(..text.len() - 40);
            let source_offset = rng.usize(..sample.len() - 40);
            text.splice(
                offset..offset + rng.usize(..20),
                sample[source_offset..source_offset + rng.usize(..20)].iter().copied(),
            );
        }
        let module = Module::new(&text);
        for item in module.items() {
            let mut findings = Vec::new();
            module.parse_item(item, &mut findings);
            assert!(
                findings
                    .iter()
                    .all(|finding| finding.span.start <= finding.span.end
                        && finding.span.end as usize <= item.text.len())
            );
        }
    }
}

#[test]
fn a_type_attribute_without_its_type_is_named() {
    let actual = collect_errors("declare void @f(i8* sret %out)\n");
    assert!(
        matches!(&actual[..], [(_, span_text, message)] if span_text == "sret" && message.contains("needs a type")),
        "{actual:?}"
    );
}

#[test]
fn the_upgrade_rewrites_literals_that_llvm_23_rejects() {
    let upgraded =
        irlens_ide::upgrade_module(b"@g = global { double, float } { double -1.0e400, float 1.0e-400 }\n").unwrap();
    assert_eq!(upgraded, b"@g = global { double, float } { double 0xFFF0000000000000, float 0x0000000000000000 }\n");
    assert!(llvm::run_opt_23(&[], upgraded).succeeded());
}

/// Returns the output of `hoist-common` for two successors that start with `left` and `right`.
fn run_hoist_common(left: &str, right: &str) -> String {
    let text = format!(
        "define void @f(i1 %c, ptr %p) {{\n  br i1 %c, label %l, label %r\n\
         l:\n  {left}\n  ret void\nr:\n  {right}\n  unreachable\n}}\n\
         declare void @sync() #0\nattributes #0 = {{ denormal_fpenv(preservesign) convergent }}\n"
    );
    let output = irlens_tests::cli::run_irlens(&["apply", "hoist-common", "-"], text);
    assert!(output.succeeded(), "{}", output.stderr);
    output.stdout
}

#[test]
fn stores_of_equal_constants_are_merged() {
    assert_eq!(run_hoist_common("store half 2.0, ptr %p", "store half 0xH4000, ptr %p").matches("store").count(), 1);
    assert_eq!(run_hoist_common("store half 0.0, ptr %p", "store half 0xH8000, ptr %p").matches("store").count(), 2);
}

#[test]
fn a_group_with_denormal_fpenv_keeps_its_other_attributes() {
    assert_eq!(run_hoist_common("call void @sync()", "call void @sync()").matches("call void @sync()").count(), 2);
}

#[test]
fn the_floating_point_literals_of_rustc_are_parsed() {
    let source = "pub fn get_limits() -> [f32; 3] { [f32::INFINITY, f32::NAN, 0.3] }\n\
                  pub fn scale(value: f64) -> f64 { value.min(f64::MAX) / 3.3 }\n";
    let mut rustc = std::process::Command::new("rustc");
    rustc.args(["--crate-type=lib", "-O", "-Clink-dead-code", "--emit=llvm-ir=-", "-"]);
    let text = irlens_tests::run_command(&mut rustc, source).into_stdout();
    assert!(text.contains("+inf"), "{text}");
    assert_eq!(collect_errors(&text), []);
}

#[test]
fn a_long_decimal_integer_equals_its_hexadecimal_form() {
    let power_of_two = (0..8000).fold(vec![1_u8], |digits, _| {
        let mut carry = 0;
        let double = |digit: &u8| {
            let sum = digit * 2 + carry;
            carry = sum / 10;
            sum % 10
        };
        let mut doubled: Vec<u8> = digits.iter().map(double).collect();
        doubled.extend((carry > 0).then_some(carry));
        doubled
    });
    let decimal: String = power_of_two.iter().rev().map(|digit| char::from(b'0' + digit)).collect();
    assert_eq!(parse_constant("i8192", &decimal), parse_constant("i8192", &format!("u0x1{}", "0".repeat(2000))));
}

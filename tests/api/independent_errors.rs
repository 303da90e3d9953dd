//! Each error is reported once, and hides no other error.

use irlens_tests::in_process::get_findings;

const MODULE: &str = "\
declare i32 @callee(i32)
define i32 @sum(ptr %array, i32 %count, i1 %flag, i64 %wide) personality ptr @callee {
entry:
  %first = add i32 %count, 1
  %second = mul i32 %count, 3
  br i1 %flag, label %then, label %join
then:
  %partial = invoke i32 @callee(i32 %first) to label %returned unwind label %pad
returned:
  %doubled = shl i32 %partial, 1
  br label %join
join:
  %start = phi i32 [ 0, %entry ], [ %doubled, %returned ]
  %narrow = trunc i64 %wide to i32
  br label %loop
loop:
  %index = phi i32 [ %start, %join ], [ %index.next, %loop ]
  %total = phi i32 [ 0, %join ], [ %total.next, %loop ]
  %address = getelementptr i32, ptr %array, i32 %index
  %element = load i32, ptr %address
  %total.next = add i32 %total, %element
  %index.next = add i32 %index, 1
  %done = icmp eq i32 %index.next, %narrow
  br i1 %done, label %exit, label %loop
exit:
  %spare = xor i32 %second, 1
  %unused = or i32 %count, 2
  store i32 %count, ptr %array
  ret i32 %total.next
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
";

/// The text to replace, its replacement, and the rule that reports it on that line.
const MUTATIONS: &[(&str, &str, &str)] = &[
    ("@sum(ptr", "@sum(ptr signext", "invalid-attribute"),
    ("add i32 %count, 1", "add i32 %second, 1", "use-before-definition"),
    ("shl i32 %partial, 1", "shl i32 %partial 1", "syntax"),
    (", [ %doubled, %returned ]", "", "invalid-phi"),
    ("trunc i64", "zext i64", "invalid-cast"),
    ("[ 0, %join ], ", "", "invalid-phi"),
    ("ptr %address\n", "ptr %adress\n", "undefined-name"),
    ("add i32 %total,", "add i64 %total,", "type-mismatch"),
    ("add i32 %index,", "add i64 %index,", "type-mismatch"),
    ("xor i32 %second", "xor i32 %doubled", "use-before-definition"),
    ("%unused =", "%flag =", "duplicate-name"),
    ("store i32 %count,", "store i32 %count", "syntax"),
    ("resume { ptr, i32 } %exception", "resume i8 0", "invalid-exception-handling"),
];

fn assert_each_is_reported(mutations: &[(&str, &str, &str)]) {
    let module = mutations.iter().fold(MODULE.to_owned(), |module, (old, new, _)| module.replacen(old, new, 1));
    let get_line = |text| MODULE[..MODULE.find(text).unwrap()].matches('\n').count();
    let expected: Vec<_> = mutations.iter().map(|&(old, _, rule)| (get_line(old), rule)).collect();
    assert_eq!(collect_lines_and_rules(&module), expected, "{module}");
}

#[test]
fn up_to_three_mutations_each_give_one_error() {
    irlens_tests::llvm::assert_valid(MODULE);
    for subset in (0u32..1 << MUTATIONS.len()).filter(|subset| subset.count_ones() <= 3) {
        let selected = MUTATIONS.iter().enumerate().filter(|(index, _)| subset >> index & 1 == 1);
        assert_each_is_reported(&selected.map(|(_, mutation)| *mutation).collect::<Vec<_>>());
    }
    assert_each_is_reported(MUTATIONS);
}

#[test]
fn an_undefined_label_hides_no_error_in_other_blocks() {
    assert_each_is_reported(&[
        ("add i32 %count, 1", "add i32 %second, 1", "use-before-definition"),
        ("[ 0, %entry ], ", "", "invalid-phi"),
        ("label %exit", "label %exti", "undefined-name"),
    ]);
}

#[test]
fn a_mistyped_phi_in_a_cycle_is_reported_at_the_phi() {
    assert_each_is_reported(&[("%total = phi i32", "%total = phi i64", "type-mismatch")]);
}

#[test]
fn a_numbering_error_names_the_unnamed_block_that_took_the_number() {
    let module = "define i8 @f() {\nentry:\n  ret i8 0\n  br label %next\nnext:\n  %0 = add i8 1, 1\n  ret i8 %0\n}\n";
    let settings = irlens_check::Settings::default();
    let checked = irlens_check::check_file(module.as_bytes(), &settings, settings.check_level());
    let [diagnostic] = &checked.diagnostics[..] else { panic!("expected one finding") };
    assert!(diagnostic.finding.message.ends_with("starts an unnamed block, which takes `%0`"));
}

#[test]
fn a_syntax_error_in_the_header_hides_no_error_in_the_body() {
    for (old, new) in [
        ("define i32", "define bogus i32"),
        ("%count, i1 %flag", "%count i1 %flag"),
        ("%count, i1 %flag", "%count), i1 %flag"),
        ("personality ptr", "personality"),
        ("@callee {", "@callee"),
    ] {
        let header = (old, new, "syntax");
        assert_each_is_reported(&[header]);
        assert_each_is_reported(&[
            header,
            ("add i32 %count, 1", "add i32 %second, 1", "use-before-definition"),
            (", [ %doubled, %returned ]", "", "invalid-phi"),
            ("trunc i64", "zext i64", "invalid-cast"),
            ("ptr %address\n", "ptr %adress\n", "undefined-name"),
            ("resume { ptr, i32 } %exception", "resume i8 0", "invalid-exception-handling"),
        ]);
    }
}

fn collect_lines_and_rules(module: &str) -> Vec<(usize, &'static str)> {
    get_findings(module).into_iter().map(|(line, rule, _)| (line, rule)).collect()
}

#[test]
fn unparsable_unnamed_arguments_cause_no_numbering_error() {
    let module =
        "define i8 @f(i8 i8) {\n  add i8 %0, %1\n  %4 = add i8 %3, %0\n  %5 = zext i8 %4 to i1\n  ret i8 %4\n}\n";
    assert_eq!(collect_lines_and_rules(module), [(0, "syntax"), (3, "invalid-cast")]);
}

#[test]
fn a_duplicate_label_hides_no_error_in_other_blocks() {
    let module = MODULE
        .replacen("add i32 %count, 1", "add i32 %second, 1", 1)
        .replacen("[ 0, %entry ], ", "", 1)
        .replacen("resume { ptr, i32 } %exception", "resume i8 0", 1)
        .replacen("  ret i32 %total.next\n", "  ret i32 %total.next\nexit:\n  ret i32 %total\n", 1);
    assert_eq!(
        collect_lines_and_rules(&module),
        [(3, "use-before-definition"), (12, "invalid-phi"), (29, "duplicate-name"), (33, "invalid-exception-handling")]
    );
}

#[test]
fn a_duplicate_label_causes_no_other_error() {
    for (old, new) in [("join", "loop"), ("then", "entry"), ("returned", "pad"), ("exit", "then")] {
        let rules: Vec<_> = get_findings(&MODULE.replace(old, new)).into_iter().map(|(_, rule, _)| rule).collect();
        assert_eq!(rules, ["duplicate-name"], "{old} renamed to {new}");
    }
}

#[test]
fn an_undefined_incoming_block_causes_no_dominance_error() {
    assert_each_is_reported(&[("%index.next, %loop ]", "%index.next, %lop ]", "undefined-name")]);
}

#[test]
fn each_undefined_name_in_a_summary_is_reported() {
    let module = "@g = global i8 0\n^0 = gv: (name: \"g\")\n^1 = gv: (name: \"h\")\n\
                  ^2 = typeidCompatibleVTable: (name: \"t\", summary: ((offset: 0, ^0), (offset: 8, ^7)))\n";
    assert_eq!(collect_lines_and_rules(module), [(2, "undefined-name"), (3, "undefined-name")]);
}

#[test]
fn a_call_is_an_error_if_only_versions_without_the_syntax_of_the_module_accept_it() {
    let module = "declare <2 x i8> @llvm.vp.fptosi.v2i8.v4f32(<4 x float>, <2 x i1>, i32)\ndefine void @f() {\n  \
                  call <2 x i8> @llvm.vp.fptosi.v2i8.v4f32(<4 x float> undef, <2 x i1> undef, i32 0)\n  ret void\n}\n";
    assert!(!collect_lines_and_rules(module).contains(&(2, "invalid-cast")));
    let with_splat = format!("{module}@g = global <2 x i8> splat (i8 1)\n");
    assert_eq!(collect_lines_and_rules(&with_splat), [(2, "invalid-cast")]);
}

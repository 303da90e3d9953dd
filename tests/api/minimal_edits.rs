//! A transform changes only the text that it must, and follows the formatting of the file.

use irlens_ir::Module;
use irlens_rewrite::apply_edits;
use irlens_tests::generators::get_seed;
use irlens_tests::generators::programs::generate_program;
use irlens_tests::in_process::run_transforms;
use irlens_tests::llvm::{assert_valid, run_passes};
use irlens_transforms::{ActionRequest, ApplyFilter, Options, RewriteError, perform_action, renumber_values};

const COMMENTED: &str = include_str!("fixtures/commented.ll");

fn collect_rewrite_errors(transform: &str, ir: &str) -> Vec<RewriteError> {
    assert_valid(ir);
    let transform = irlens_transforms::find_transform(transform).unwrap();
    let applied =
        irlens_transforms::apply_transforms(ir.as_bytes(), &[transform], &ApplyFilter::default(), Options::default());
    assert_eq!(applied.text, ir.as_bytes());
    applied.errors.into_iter().map(|error| error.2).collect()
}

#[test]
fn comments_and_syntax_are_preserved() {
    let after = run_transforms("promote-alloca,rotate-loop", COMMENTED);
    assert_valid(&after);
    insta::assert_snapshot!(after);
}

#[test]
fn line_endings_and_indentation_are_preserved() {
    let plain = run_transforms("promote-alloca,rotate-loop", COMMENTED);
    for (old, new) in [("\n", "\r\n"), ("\n  ", "\n\t")] {
        assert_eq!(run_transforms("promote-alloca,rotate-loop", &COMMENTED.replace(old, new)), plain.replace(old, new));
    }
    let add_bom_and_trim = |text: &str| format!("\u{feff}{}", text.trim_end());
    assert_eq!(
        run_transforms("promote-alloca", &add_bom_and_trim(COMMENTED)),
        add_bom_and_trim(&run_transforms("promote-alloca", COMMENTED))
    );
}

#[test]
fn a_new_operand_is_separated_from_adjacent_tokens() {
    let ir = "define i64 @f() {\n  %p = alloca i32\n  store i32 4, ptr %p\n  %1 = load i32, ptr %p\n  \
              %wide = zext i32%1to i64\n  ret i64 %wide\n}\n";
    assert_valid(ir);
    assert!(run_transforms("promote-alloca", ir).contains("zext i32 4 to i64"));
}

#[test]
fn a_landing_pad_may_be_both_a_header_and_an_exit() {
    let ir = "declare void @work()\ndeclare i32 @personality(...)\ndefine void @f() personality ptr @personality {\nentry:\n  \
              invoke void @work() to label %done unwind label %retry\nretry:\n  %pad = landingpad { ptr, i32 } cleanup\n  \
              %object = extractvalue { ptr, i32 } %pad, 0\n  invoke void @work() to label %spin unwind label %retry\nspin:\n  \
              invoke void @work() to label %spin unwind label %retry\ndone:\n  ret void\n}\n";
    for transforms in ["simplify-loop", "simplify-loop,simplify-loop,rotate-loop,hoist-invariant,promote-scalar"] {
        let after = run_transforms(transforms, ir);
        assert_valid(&after);
        assert!(after.contains("retry.loopexit:"), "{after}");
    }
}

#[test]
fn a_function_on_one_line_stays_valid() {
    let ir = "define i32 @f(i32 %n) { e: %s = alloca i32 store i32 0, ptr %s br label %h h: %v = load i32, ptr %s /* why\n\
              not */ %c = icmp ult i32 %v, %n br i1 %c, label %b, label %x b: %m = mul i32 %v, 3 store i32 %m, ptr %s br label %h x: ret i32 %v }";
    let after = run_transforms("promote-alloca,rotate-loop", ir);
    assert_valid(&after);
    assert!(after.contains("b.lr.ph:") && after.contains("/* why\nnot */") && !after.contains("alloca"), "{after}");
}

#[test]
fn predecessor_comments_are_updated() {
    let parse_predecessor_lists = |ir: &str| -> Vec<Vec<String>> {
        let sorted = |list: &str| {
            let mut names: Vec<_> = list.split(", ").map(str::to_owned).collect();
            names.sort();
            names
        };
        ir.lines().filter_map(|line| Some(sorted(line.split_once("; preds = ")?.1))).collect()
    };
    let after =
        run_transforms("rotate-loop,simplify-loop", &run_passes("mem2reg", &generate_program(get_seed() + 5000, 4)));
    assert_eq!(parse_predecessor_lists(&after), parse_predecessor_lists(&run_passes("verify", &after)));
}

#[test]
fn only_changed_lines_are_edited() {
    let ir = "define i32 @f(i32 %0) {\n  %slot = alloca i32\n  store i32 %0, ptr %slot\n  %2 = mul i32 %0, 3\n  \
              %loaded = load i32, ptr %slot\n  %3 = add i32 %2, %loaded\n  %4 = xor i32 %3, 1\n  ret i32 %4\n}\n";
    let module = Module::new(ir.as_bytes());
    let (_, function) = module.functions().next().unwrap();
    let edits = perform_action(&function, &module, &ActionRequest::RunAll).unwrap().edits;
    let edits: Vec<_> =
        edits.iter().map(|edit| (&ir[edit.span.range()], std::str::from_utf8(&edit.text).unwrap())).collect();
    assert_eq!(
        edits,
        [
            ("  %slot = alloca i32\n  store i32 %0, ptr %slot\n", ""),
            ("  %loaded = load i32, ptr %slot\n", ""),
            ("%3 = add i32 %2, %loaded", "%3 = add i32 %2, %0")
        ]
    );
}

#[test]
fn typed_pointers_stay_typed_and_their_numbers_leave_no_gaps() {
    let ir = "define i8* @f(i8* %0, i1 %1) {\n  %3 = alloca i8*\n  store i8* null, i8** %3\n  br i1 %1, label %4, label %5\n\
              4:\n  store i8* %0, i8** %3\n  br label %5\n5:\n  %6 = load i8*, i8** %3\n  ret i8* %6\n}\n";
    assert_eq!(
        run_transforms("promote-alloca", ir),
        "define i8* @f(i8* %0, i1 %1) {\n  br i1 %1, label %3, label %4\n3:\n  br label %4\n\
         4:\n  %.0 = phi i8* [ null, %2 ], [ %0, %3 ]\n  ret i8* %.0\n}\n"
    );
}

#[test]
fn a_phi_of_typed_allocas_is_typed() {
    let ir = "declare i1 @fill(i8*)\ndefine void @f(i1 %c) {\nentry:\n  br label %head\nhead:\n  %slot = alloca i8\n  \
              br i1 %c, label %body, label %done\nbody:\n  call i1 @fill(i8* %slot)\n  br label %head\ndone:\n  ret void\n}\n";
    assert!(run_transforms("rotate-loop", ir).contains(" = phi i8* ["));
}

#[test]
fn renumbering_leaves_no_gap_and_changes_nothing_else() {
    let format_function = |prologue: &str, [entry, left, right, join, sum]: [u32; 5]| {
        format!(
            "define i32 @f(ptr %0, i1 %1) {{\n{prologue}  br   i1 %1,label %{left}, label %{right} ; why\n\
             {left}:   ; preds = %{entry}\n  br label %{join}\n{right}:   ; preds = %{entry}\n  br label %{join}\n\
             {join}:   ; preds = %{left}, %{right}\n  %{sum}  =  load i32, ptr %0\n  ret i32 %{sum}\n}}\n"
        )
    };
    let before = format_function("  %3 = alloca i32\n", [2, 4, 5, 6, 7]);
    assert_eq!(run_transforms("promote-alloca", &before), format_function("", [2, 3, 4, 5, 6]));
}

#[test]
fn a_block_address_leaves_a_gap_only_where_gaps_are_accepted() {
    let ir = "@target = global ptr blockaddress(@f, %3)\ndefine void @f(ptr %0) {\n  %2 = alloca i8\n  \
              br label %3\n3:\n  ret void\n}\n";
    let promote = |version| irlens_tests::cli::run_apply("promote-alloca", &["--llvm-version", version], ir);
    assert_eq!(promote("18"), ir.replace("  %2 = alloca i8\n", ""));
    assert_eq!([promote("17"), promote("auto")], [ir; 2]);
}

#[test]
fn a_phi_of_mmx_values_has_their_type() {
    let ir = "define x86_mmx @f(i1 %c, x86_mmx %x, x86_mmx %y) {\nentry:\n  %slot = alloca x86_mmx\n  \
              store x86_mmx %x, x86_mmx* %slot\n  br i1 %c, label %other, label %join\nother:\n  \
              store x86_mmx %y, x86_mmx* %slot\n  br label %join\njoin:\n  %z = load x86_mmx, x86_mmx* %slot\n  \
              ret x86_mmx %z\n}\n";
    assert!(run_transforms("promote-alloca", ir).contains(" = phi x86_mmx ["));
}

#[test]
fn renumbering_closes_gaps() {
    let ir = "define i32 @f(i32 %2) {\n  br label %9\n9:   ; preds = %3\n  %12 = add i32 %2, %2\n  ret i32 %12\n  uselistorder i32 %2, { 1, 0 }\n}\n";
    let module = Module::new(ir.as_bytes());
    let (_, function) = module.functions().next().unwrap();
    assert_eq!(
        String::from_utf8(apply_edits(ir.as_bytes(), &renumber_values(&function, &module))).unwrap(),
        "define i32 @f(i32 %0) {\n  br label %2\n2:   ; preds = %1\n  %3 = add i32 %0, %0\n  ret i32 %3\n  uselistorder i32 %0, { 1, 0 }\n}\n"
    );
}

#[test]
fn a_block_whose_address_is_taken_keeps_its_number() {
    let ir = "@where = global i8* blockaddress(@f, %2)\ndefine void @f() {\n  %1 = alloca i8\n  br label %2\n2:\n  store i8 0, i8* %1\n  ret void\n}\n";
    assert!(
        matches!(&collect_rewrite_errors("promote-alloca", ir)[..], [RewriteError::Unsupported(reason)] if reason.contains("`%2`"))
    );
}

#[test]
fn uselistorder_is_kept_only_while_it_is_valid() {
    let ir = "define i32 @f(i32 %a, i32 %b) {\n  %s = alloca i32\n  store i32 %a, ptr %s\n  %l = load i32, ptr %s\n  %x = add i32 %l, %l\n  \
              %y = add i32 %a, %b\n  ret i32 %b\n  uselistorder i32 %a, { 1, 0 }\n  uselistorder i32 %b, { 1, 0 }\n}\n";
    let after = run_transforms("promote-alloca", ir);
    assert_valid(&after);
    assert!(after.ends_with("  ret i32 %b\n  uselistorder i32 %b, { 1, 0 }\n}\n"), "{after}");

    let ir = "@g = global i32 0\ndefine void @f() {\n  %s = alloca ptr\n  store ptr @g, ptr %s\n  store i32 1, ptr @g\n  ret void\n}\n\
              uselistorder ptr @g, { 1, 0 }\n";
    assert!(
        matches!(&collect_rewrite_errors("promote-alloca", ir)[..], [RewriteError::Unsupported(reason)] if reason.contains("`@g`"))
    );
}

#[test]
fn an_error_in_one_function_does_not_block_another() {
    let invalid = "define void @broken() {\n  %s = alloca i32\n  %v = add i32 %v, 1\n  ret void\n}\n";
    let ir = format!("{invalid}define void @f() {{\n  %s = alloca i32\n  ret void\n}}\n");
    let transform = irlens_transforms::find_transform("promote-alloca").unwrap();
    let applied =
        irlens_transforms::apply_transforms(ir.as_bytes(), &[transform], &ApplyFilter::default(), Options::default());
    assert_eq!(String::from_utf8(applied.text).unwrap(), format!("{invalid}define void @f() {{\n  ret void\n}}\n"));
    assert_eq!(applied.errors, [("broken".into(), "promote-alloca", RewriteError::InvalidInput)]);
}

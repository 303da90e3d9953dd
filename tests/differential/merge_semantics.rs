//! Which attributes and metadata an instruction or a branch keeps when it replaces several.

use irlens_tests::cli::{run_apply, run_irlens};
use irlens_tests::llvm::assert_valid;

/// Returns the instructions before the branch after hoisting from successors that start with `left` and `right`.
fn get_hoisted_text(left: &str, right: &str) -> String {
    let ir = format!(
        "declare void @g(...)\ndefine void @f(i1 %c, ptr %p) {{\n  br i1 %c, label %l, label %r\n\
         l:\n  {left}\n  ret void\nr:\n  {right}\n  unreachable\n}}\n"
    );
    assert_valid(&ir);
    let output = run_irlens(&["apply", "hoist-common", "-"], &ir);
    assert!(!output.stderr.contains("warning"), "{}", output.stderr);
    assert_valid(&output.stdout);
    let body = output.stdout.split_once("%p) {\n").unwrap().1;
    body.split_once("br i1 %c").unwrap().0.trim().to_owned()
}

#[test]
fn a_merged_call_keeps_all_restrictions_and_only_common_guarantees() {
    let wide = |end: &str| format!("call void (...) @g(i256 range(i256 0, {end}) 0)");
    let (narrow_range, wide_range) =
        (wide("340282366920938463463374607431768211457"), wide("680564733841876926926749214863536422913"));
    for (left, right, merged) in [
        ("call void @g()", "notail call void @g()", "notail call void @g()"),
        ("call void @g() memory(read)", "call void @g() memory(read)", "call void @g() memory(read)"),
        (
            "call void @g() memory(inaccessiblemem: write)",
            "call void @g() memory(target_mem0: write)",
            "call void @g()",
        ),
        (&narrow_range, &wide_range, "call void (...) @g(i256 0)"),
    ] {
        assert_eq!([get_hoisted_text(left, right), get_hoisted_text(right, left)], [merged; 2]);
    }
}

#[test]
fn alignments_must_match_where_the_default_is_stronger() {
    let load = |align: u32| {
        format!("call <4 x i32> @llvm.vp.load.v4i32.p0(ptr align {align} %p, <4 x i1> splat (i1 true), i32 4)")
    };
    assert_eq!(get_hoisted_text(&load(1), &load(2)), "");
    assert_eq!(get_hoisted_text(&load(1), &load(1)), load(1));
    let fill = |align: u32| {
        format!("call void @llvm.memset.element.unordered.atomic.p0.i32(ptr align {align} %p, i8 0, i32 8, i32 4)")
    };
    assert_eq!(get_hoisted_text(&fill(4), &fill(8)), "");
}

#[test]
fn dropping_an_attribute_moves_no_code_into_a_comment() {
    assert_eq!(
        get_hoisted_text("call void @g() ; why\n  cold \"key\"", "call void @g() \"key\""),
        "call void @g() ; why\n \"key\""
    );
    assert_eq!(
        get_hoisted_text("load i8, ptr %p, ; why\n  !nontemporal !{i32 1}", "load i8, ptr %p"),
        "load i8, ptr %p"
    );
}

#[test]
fn mustprogress_stays_on_its_own_loop() {
    let two_latches = |second: &str| {
        format!(
            "define void @f(i1 %c, ptr %p) {{
entry:
  br i1 %c, label %head, label %done
head:
  br i1 %c, label %one, label %other
one:
  store i8 0, ptr %p
  br label %head, !llvm.loop !0
other:
  store i8 0, ptr %p
  br label %head{second}
done:
  ret void
}}
!0 = distinct !{{!0, !{{!\"llvm.loop.mustprogress\"}}}}
"
        )
    };
    for (second, loop_id_count) in [("", 0), (", !llvm.loop !0", 1)] {
        let after = run_apply("sink-common", &[], &two_latches(second));
        assert_eq!(
            [after.matches("store").count(), after.matches("!llvm.loop !0").count()],
            [1, loop_id_count],
            "{after}"
        );
    }

    let nested = "define void @f(i1 %c, ptr %p) {
entry:
  store i8 0, ptr %p
  br label %outer
outer:
  br label %inner
inner:
  br i1 %c, label %inner, label %latch, !llvm.loop !0
latch:
  store i8 0, ptr %p
  br label %outer
}
!0 = distinct !{!0, !{!\"llvm.loop.mustprogress\"}}
";
    let after = run_apply("sink-common", &[], nested);
    assert!(after.contains("latch:\n  br label %outer\n"), "{after}");
}

#[test]
fn a_cycle_heart_stays_in_the_entry_of_its_cycle() {
    let ir = "declare void @g(i8)
define void @f(i1 %c, ptr %p) convergent {
entry:
  %outer = call token @llvm.experimental.convergence.entry()
  store i8 0, ptr %p
  br label %head
head:
  %heart = call token @llvm.experimental.convergence.loop() [ \"convergencectrl\"(token %outer) ]
  br i1 %c, label %head, label %latch
latch:
  store i8 0, ptr %p
  br label %head
}
define void @invokes() convergent personality ptr null {
entry:
  %outer = call token @llvm.experimental.convergence.entry()
  invoke void @g(i8 0) to label %head unwind label %pad
head:
  %heart = call token @llvm.experimental.convergence.loop() [ \"convergencectrl\"(token %outer) ]
  invoke void @g(i8 1) to label %head unwind label %pad
pad:
  landingpad i8 cleanup
  ret void
}
";
    assert_valid(ir);
    assert_eq!(run_apply("sink-common", &[], ir), ir);
}

#[test]
fn a_constant_that_may_trap_stays_after_a_call_that_may_not_return() {
    let ir = "@weak = extern_weak global i8
declare void @check()
define void @f(i1 %c, i64* %p) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @check()
  store i64 udiv (i64 1, i64 ptrtoint (i8* @weak to i64)), i64* %p
  br label %join
right:
  call void @check()
  store i64 0, i64* %p
  br label %join
join:
  ret void
}
";
    let after = run_apply("sink-common", &[], ir);
    assert_eq!([after.matches("store").count(), after.matches("call void").count()], [1, 2], "{after}");
}

#[test]
fn a_call_that_may_synchronize_is_not_proved_independent() {
    let publishing = |attribute: &str| {
        let format_successor = |value: u8| format!("store i8 {value}, ptr @data\n  call void @publish(ptr @flag)");
        format!(
            "@data = global i8 0\n@flag = global i8 0\n\
             declare void @publish(ptr) memory(argmem: readwrite) nounwind willreturn {attribute}\n\
             define void @f(i1 %c) {{\n  br i1 %c, label %l, label %r\nl:\n  {}\n  ret void\nr:\n  {}\n  unreachable\n}}\n",
            format_successor(1),
            format_successor(2)
        )
    };
    let count_calls =
        |attribute| run_apply("hoist-common", &["--beyond-llvm"], &publishing(attribute)).matches("call void").count();
    assert_eq!([count_calls(""), count_calls("nosync")], [2, 1]);
}

#[test]
fn many_diamonds_share_one_merge_block() {
    let concatenate = |text: &dyn Fn(usize) -> String| (0..200).map(text).collect::<String>();
    let cases = concatenate(&|n| format!("i32 {n}, label %case{n} "));
    let format_successor = |name: &str, n: usize| format!("{name}{n}:\n  call void @g(i32 {n})\n  br label %join\n");
    let blocks = concatenate(&|n| {
        format!(
            "case{n}:\n  br i1 %c, label %l{n}, label %r{n}\n{}{}",
            format_successor("l", n),
            format_successor("r", n)
        )
    });
    let entries = concatenate(&|n| format!(", [ {n}, %l{n} ], [ -1, %r{n} ]"));
    let ir = format!(
        "declare void @g(i32)\ndefine i32 @f(i32 %key, i1 %c) {{\nentry:\n  switch i32 %key, label %join [ {cases}]\n{blocks}\
         join:\n  %r = phi i32 [ 0, %entry ]{entries}\n  ret i32 %r\n}}\n"
    );
    // `sink-common` also merges the selects.
    for (transform, selects) in [("hoist-common", 200), ("sink-common", 1)] {
        let after = run_apply(transform, &[], &ir);
        assert_valid(&after);
        assert_eq!([after.matches("br i1").count(), after.matches("= select i1 %c").count()], [0, selects]);
    }
}

#[test]
fn different_typed_pointer_types_are_not_merged() {
    let ir = "\
define void @f(i1 %c, i32* %words, i8* %bytes) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = ptrtoint i32* %words to i64
  br label %join
right:
  %b = ptrtoint i8* %bytes to i64
  br label %join
join:
  ret void
}
";
    assert_eq!(run_apply("sink-common", &[], ir), ir);
}

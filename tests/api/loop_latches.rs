//! The edges into a loop header, and their `!llvm.loop` metadata.

use irlens_tests::in_process::run_transforms;
use irlens_tests::llvm::assert_valid;

const PROGRESS: &str = "!0 = distinct !{!0, !{!\"llvm.loop.mustprogress\"}}\n";

#[test]
fn a_merged_backedge_is_mustprogress_only_if_all_were() {
    let keeps_loop_id = |second: &str, node: &str| {
        let ir = format!(
            "define void @f(i1 %c) {{\nentry:\n  br label %head\nhead:\n  br i1 %c, label %head, label %again, !llvm.loop !0\n\
             again:\n  br label %head{second}\n}}\n{node}"
        );
        run_transforms("simplify-loop", &ir).contains("head.backedge:\n  br label %head, !llvm.loop !0")
    };
    assert!(!keeps_loop_id("", PROGRESS));
    assert!(keeps_loop_id(", !llvm.loop !0", PROGRESS));
    assert!(keeps_loop_id("", &PROGRESS.replace("mustprogress", "unroll.disable")));
}

#[test]
fn a_rotated_loop_does_not_inherit_the_outer_loop_id() {
    let ir = format!(
        "declare i1 @more()\ndefine void @f() {{\nentry:\n  br label %outer\nouter:\n  br label %inner\ninner:\n  \
         %go = call i1 @more()\n  br i1 %go, label %body, label %outer, !llvm.loop !0\n\
         body:\n  %unused = call i1 @more()\n  br label %inner\n}}\n{PROGRESS}"
    );
    let rotated = run_transforms("rotate-loop", &ir);
    let latch = rotated.lines().find(|line| line.contains("label %body,")).unwrap();
    assert!(rotated.contains("body.lr.ph") && !latch.contains("!llvm.loop"), "{rotated}");
}

#[test]
fn an_indirectbr_is_not_redirected_past_its_block_address() {
    let ir = "declare void @use(i32)
define void @f() {
entry:
  indirectbr ptr blockaddress(@f, %head), [label %head]
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %go = icmp ult i32 %i, 5
  br i1 %go, label %body, label %done
body:
  call void @use(i32 %i)
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}
";
    let rotated = run_transforms("rotate-loop", ir);
    assert_valid(&rotated);
    assert!(rotated.contains("entry:\n  br label %body\n"), "{rotated}");
}

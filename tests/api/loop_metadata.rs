//! The loop transforms use the same table of metadata kinds as `hoist-common` and `sink-common`.

use irlens_tests::in_process::run_transforms;
use irlens_tests::llvm::assert_valid;

/// A loop that runs `body` at least once.
fn format_loop(body: &str) -> String {
    format!(
        "@counter = global i32 0\ndefine void @f(i32 %x, i32 %count) {{\nentry:\n  br label %head\nhead:\n  \
         %index = phi i32 [ 0, %entry ], [ %next, %head ]\n  {body}\n  %next = add i32 %index, 1\n  \
         %go = icmp ult i32 %next, %count\n  br i1 %go, label %head, label %done\ndone:\n  ret void\n}}\n"
    )
}

fn format_increment(attachment: &str) -> String {
    format_loop(&format!(
        "%old = load i32, ptr @counter, {attachment}\n  %new = add i32 %old, 1\n  store i32 %new, ptr @counter, {attachment}"
    ))
}

#[test]
fn promotion_copies_required_metadata() {
    let after = run_transforms("promote-scalar", &format_increment("!nosanitize !{}"));
    assert_valid(&after);
    assert!(after.contains("@counter, align 4, !nosanitize !{}\n  br label %head"), "{after}");
    assert!(after.contains("@counter, align 4, !nosanitize !{}\n  ret void"), "{after}");
}

#[test]
fn an_unknown_kind_blocks_promotion() {
    let ir = format_increment("!vendor.kind !{}");
    assert_eq!(run_transforms("promote-scalar", &ir), ir);
}

#[test]
fn an_unknown_kind_blocks_speculation() {
    for (attachment, is_hoisted) in [("!vendor.kind !{}", false), ("!annotation !{!\"note\"}", true)] {
        let body =
            format!("call void @check()\n  %twice = mul i32 %x, 2, {attachment}\n  store i32 %twice, ptr @counter");
        let ir = format_loop(&body) + "declare void @check()\n";
        let after = run_transforms("hoist-invariant", &ir);
        assert_eq!(after.contains(&format!("{attachment}\n  br label %head")), is_hoisted, "{after}");
    }
}

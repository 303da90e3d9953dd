//! The IR that the rules' examples share.

/// A module whose function counts `%index` up to `%count`. The lines of `body` may start further blocks.
macro_rules! loop_example {
    ($header:literal, before: [$($before:literal),*], body: [$($body:expr),*], module: [$($item:literal),*]) => {
        concat!(
            "define ", $header, " {\nentry:\n",
            $("  ", $before, "\n",)*
            "  br label %loop\n\nloop:\n  %index = phi i32 [ 0, %entry ], [ %next, %latch ]\n",
            $($body, "\n",)*
            "  br label %latch\n\nlatch:\n  %next = add i32 %index, 1\n  %more = icmp slt i32 %next, %count\n",
            "  br i1 %more, label %loop, label %done\n\ndone:\n  ret void\n}\n",
            $("\n", $item, "\n",)*
        )
    };
}

pub(crate) use loop_example;

/// A module whose loop contains `$line` followed by 256 volatile loads.
macro_rules! oversized_loop_example {
    ($line:literal) => {
        loop_example!("void @many_accesses(ptr noalias %last, ptr %other, i32 %count)", before: [],
            body: [$line, oversized_loop_example!(@4 oversized_loop_example!(@4 oversized_loop_example!(@4
                oversized_loop_example!(@4 "  load volatile i8, ptr %other\n"))))],
            module: [])
    };
    (@4 $text:expr) => {
        concat!($text, $text, $text, $text)
    };
}

pub(crate) use oversized_loop_example;

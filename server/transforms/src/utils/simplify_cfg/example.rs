//! The module template that the examples of the rules share.

/// A module whose function has a diamond-shaped CFG.
macro_rules! diamond {
    ($header:literal, left: [$($left:literal),*], right: [$($right:literal),*], module: [$($item:literal),*]) => {
        concat!(
            "define ", $header, " {\nentry:\n  br i1 %fast, label %left, label %right\n\nleft:\n",
            $("  ", $left, "\n",)*
            "  br label %join\n\nright:\n",
            $("  ", $right, "\n",)*
            "  br label %join\n\njoin:\n  ret void\n}\n\n",
            $($item, "\n",)*
        )
    };
}

pub(crate) use diamond;

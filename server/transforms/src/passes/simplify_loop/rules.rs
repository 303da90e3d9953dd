//! The rules that block `simplify-loop`.

use irlens_ir::{Rule, RuleKind, Severity};

macro_rules! entry_terminator_example {
    ($jump:literal) => {
        concat!(
            "define void @poll(ptr %target, i1 %enabled) {\nentry:\n  ",
            $jump,
            "\n\nagain:\n  %busy = call i1 @is_busy()\n  br i1 %busy, label %again, label %ready\n\n",
            "ready:\n  ret void\n}\n\ndeclare i1 @is_busy()\n"
        )
    };
}

pub static INDIRECTBR: Rule = Rule {
    id: "simplify-loop-indirectbr",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "An edge from an `indirectbr` cannot be split.",
    explanation: "\
An `indirectbr` jumps to a `blockaddress`, which may be stored anywhere. Its destination list only declares the \
possible targets, so putting a new preheader or exit block in that list would not redirect the jump.

Without a preheader nothing is hoisted out of the loop, and without dedicated exits the loop is not rotated and \
nothing in it is promoted. Make the `indirectbr` jump to a separate block that only contains a branch.",
    failing: entry_terminator_example!("indirectbr ptr %target, [label %again, label %ready]"),
    passing: entry_terminator_example!("br i1 %enabled, label %again, label %ready"),
};

macro_rules! unwind_exit_example {
    ($personality:literal, $pad:literal) => {
        concat!(
            "define void @drain() personality ptr @",
            $personality,
            " {\nentry:\n  %any = invoke i1 @take() to label %again unwind label %undo\n\n",
            "again:\n  %more = invoke i1 @take() to label %taken unwind label %undo\n\n",
            "taken:\n  br i1 %more, label %again, label %empty\n\nundo:\n  ",
            $pad,
            "\n\nempty:\n  ret void\n}\n\ndeclare i1 @take()\ndeclare i32 @",
            $personality,
            "(...)\n"
        )
    };
}

pub static FUNCLET_EXIT: Rule = Rule {
    id: "simplify-loop-funclet-exit",
    kind: RuleKind::Blocked,
    severity: Severity::Hint,
    summary: "A dedicated exit block cannot be inserted before a funclet pad.",
    explanation: "\
A block that starts with `cleanuppad` or `catchswitch` is entered only by unwind edges, so an ordinary block cannot \
branch to it. A `landingpad` is cloned into the new exit block instead, but a funclet pad is a token that the \
funclet's instructions use, and LLVM does not clone it. A loop that shares such an exit with other code is not \
rotated, and nothing in it is promoted.

The verdict is `conservative` where the loop's calls are in the pad's parent funclet. An empty cleanup that unwinds \
to the pad then serves as the dedicated exit, and `--beyond-llvm` inserts one.",
    failing: unwind_exit_example!(
        "__CxxFrameHandler3",
        "%cleanup = cleanuppad within none []\n  cleanupret from %cleanup unwind to caller"
    ),
    passing: unwind_exit_example!(
        "__gxx_personality_v0",
        "%thrown = landingpad { ptr, i32 } cleanup\n  resume { ptr, i32 } %thrown"
    ),
};

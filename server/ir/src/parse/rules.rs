//! The rules that the parser reports.

use crate::{Rule, RuleKind, Severity};

pub static RULES: &[&Rule] = &[
    &SYNTAX,
    &UNDEFINED_NAME,
    &DUPLICATE_NAME,
    &NUMBERING,
    &TYPE_MISMATCH,
    &MISSING_TERMINATOR,
    &OLDER_IR,
    &LLVM_VERSION,
];

pub static SYNTAX: Rule = Rule {
    id: "syntax",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "The text does not follow the grammar of LLVM IR.",
    explanation: "The message names the expected token. Parsing resumes at the next instruction or top-level item, so \
                  one syntax error gives one finding. A result that the invalid line names is still treated as defined.",
    failing: "define i32 @twice(i32 %x) {\n  %sum = add i32 %x %x\n  ret i32 %sum\n}\n",
    passing: "define i32 @twice(i32 %x) {\n  %sum = add i32 %x, %x\n  ret i32 %sum\n}\n",
};

pub static UNDEFINED_NAME: Rule = Rule {
    id: "undefined-name",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A value, block, global, type, comdat or metadata node is used, but not defined.",
    explanation: "A local name must be defined in its own function, and any other name in the module; the definition may \
                  come after the use. Only a call to an intrinsic needs no declaration. Each name is reported once per \
                  item, with its other uses as related locations.",
    failing: "define void @greet() {\n  call void @wave()\n  ret void\n}\n",
    passing: "declare void @wave()\n\ndefine void @greet() {\n  call void @wave()\n  ret void\n}\n",
};

pub static DUPLICATE_NAME: Rule = Rule {
    id: "duplicate-name",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A name is defined twice.",
    explanation: "IR is in SSA form: each name has one definition. Arguments, blocks and results share the namespace of \
                  their function; functions, variables and aliases share that of the module. Unlike in C, a defined \
                  function must not also be declared.",
    failing: "define i32 @bump(i32 %x) {\n  %x = add i32 1, 1\n  ret i32 %x\n}\n",
    passing: "define i32 @bump(i32 %x) {\n  %next = add i32 %x, 1\n  ret i32 %next\n}\n",
};

pub static NUMBERING: Rule = Rule {
    id: "numbering",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "Numbered values are out of order.",
    explanation: "Numbers increase through a function; gaps are allowed since LLVM 18. Every unnamed argument, block and \
                  result gets the next number, even implicitly: this includes an entry block without a label, and a \
                  non-void call whose result is unused.",
    failing: "define i32 @bump(i32 %0) {\n  %1 = add i32 %0, 1\n  ret i32 %1\n}\n",
    passing: "define i32 @bump(i32 %0) {\n  %2 = add i32 %0, 1\n  ret i32 %2\n}\n",
};

pub static TYPE_MISMATCH: Rule = Rule {
    id: "type-mismatch",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A value does not have the type that is written before it, or a type is malformed.",
    explanation: "Each use of a value repeats its type, and nothing is converted implicitly: write a cast such as `zext`. \
                  A constant must fit its type too. An array has exactly as many elements as its type says, and a \
                  floating-point literal is within the range of its type.",
    failing: "define i64 @widen(i32 %x) {\n  ret i64 %x\n}\n",
    passing: "define i64 @widen(i32 %x) {\n  %wide = zext i32 %x to i64\n  ret i64 %wide\n}\n",
};

pub static MISSING_TERMINATOR: Rule = Rule {
    id: "missing-terminator",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "A block does not end with a terminator.",
    explanation: "Control never falls through from one block into the next. Each block must end with a terminator \
                  instruction, such as `br`, `switch`, `ret`, `unreachable` or `invoke`.",
    failing: "define void @steps() {\nfirst:\n  fence seq_cst\nsecond:\n  ret void\n}\n",
    passing: "define void @steps() {\nfirst:\n  fence seq_cst\n  br label %second\nsecond:\n  ret void\n}\n",
};

pub static OLDER_IR: Rule = Rule {
    id: "older-ir",
    kind: RuleKind::Invalid,
    severity: Severity::Info,
    summary: "The file is IR of LLVM 14 to 22 that LLVM 23 rejects.",
    explanation: "irlens parses legacy IR syntax: removed constant expressions, `x86_mmx`, and legacy intrinsic \
                  signatures. This is reported once per file, at the first occurrence.",
    failing: "@slot = global i32 0\n\ndefine i64 @scaled() {\n  ret i64 mul (i64 ptrtoint (ptr @slot to i64), i64 2)\n}\n",
    passing: "@slot = global i32 0\n\ndefine i64 @scaled() {\n  %product = mul i64 ptrtoint (ptr @slot to i64), 2\n  ret i64 %product\n}\n",
};

pub static LLVM_VERSION: Rule = Rule {
    id: "llvm-version",
    kind: RuleKind::Invalid,
    severity: Severity::Error,
    summary: "The selected version of LLVM does not accept a construct that another version accepts.",
    explanation: "This is reported only if `--llvm-version` or the setting `llvmVersion` selects a version. The message \
                  names the versions that accept the construct. The failing example fails with `--llvm-version 22`.",
    failing: "define b8 @identity(b8 %x) {\n  ret b8 %x\n}\n",
    passing: "define i8 @identity(i8 %x) {\n  ret i8 %x\n}\n",
};

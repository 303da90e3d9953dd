//! Hovers on values, types, attributes and metadata.

use super::{COUNTER, insert_cursor, open_fixture};

#[track_caller]
fn assert_hover_contains(fixture: &str, parts: &[&str]) {
    let (mut client, offset) = open_fixture(fixture);
    let hover = client.get_hover(offset);
    assert!(parts.iter().all(|part| hover.contains(part)), "{hover}");
}

#[test]
fn values_and_blocks_are_described() {
    assert_hover_contains(
        &insert_cursor(COUNTER, "%next"),
        &["%next = add i32 %index, 1", "of type `i32`, with 3 uses", "Defined in `%loop`"],
    );
    let flow = [
        "Predecessors: `%entry`, `%loop`",
        "Immediate dominator: `%entry`",
        "Header of a loop at depth 1",
        "exits: `%done`",
    ];
    assert_hover_contains(&insert_cursor(COUNTER, "%loop, label"), &flow);
}

const FIELDS: &str = "%S = type { i8, [4 x i32], ptr }\ndefine ptr @f(ptr %p, i64 %i) {\n\
                      %q = getelementptr %S, ptr %p, i64 1, i32 1, i64 %i\n  ret ptr %q\n}\n";

#[test]
fn layouts_and_offsets_are_described() {
    assert_hover_contains(
        &insert_cursor(FIELDS, "%S"),
        &["Size 32 bytes, alignment 8", "| | 1 | 3 | padding |", "| 2 | 24 | 8 | `ptr` |"],
    );
    assert_hover_contains(&insert_cursor(FIELDS, "[4"), &["Size 16 bytes, alignment 4"]);
    assert_hover_contains(
        &insert_cursor(FIELDS, "getelementptr"),
        &["Points to `i32` at byte offset `36 + 4 × %i` from `%p`: field 1 of `%S`, then element `%i`"],
    );
}

#[test]
fn attribute_groups_mangled_names_and_literals_are_described() {
    let text =
        "declare void @_ZN4shop4Cart3addEi() #0\nattributes #0 = { nounwind }\n@f = global float 0x3FB99999A0000000\n";
    assert_hover_contains(&insert_cursor(text, "@_ZN"), &["`shop::Cart::add(int)`", "{ nounwind }"]);
    assert_hover_contains(&insert_cursor(text, "#0\n"), &["{ nounwind }"]);
    assert_hover_contains(&insert_cursor(text, "nounwind"), &["never unwinds", "LangRef.html#function-attributes"]);
    assert_hover_contains(&insert_cursor(text, "0x3F"), &["`0.1` as a `float`"]);
    assert_hover_contains(
        "target datalayout = \"$0e-m:o-p270:32:32-i64:64-n8:16\"",
        &[
            "little-endian",
            "Mach-O",
            "address space 270 have 32 bits and are aligned to 32 bits",
            "integers of 8, 16 bits",
        ],
    );
}

#[test]
fn intrinsics_show_their_implicit_attributes() {
    assert_hover_contains("declare token @llvm.coro.$0save(ptr)", &["nomerge", "another thread may resume it"]);
    assert_hover_contains("declare i8 @llvm.$0smax.i8(i8, i8)", &["speculatable", "where"]);
}

#[test]
fn a_location_shows_its_inlining_even_if_that_is_circular() {
    let text = "@g = global i8 0, !dbg $0!0\n!0 = !DILocation(line: 3, column: 9, scope: !1, inlinedAt: !4)\n\
                !1 = !DILexicalBlock(scope: !2)\n!2 = !DISubprogram(name: \"in`ner\", file: !3)\n\
                !3 = !DIFile(filename: \"a.c\", directory: \"\")\n!4 = !DILocation(line: 20, scope: !2, inlinedAt: !4)\n";
    assert_hover_contains(text, &["At `a.c:3:9` in `` in`ner ``", "Inlined at `a.c:20`"]);
}

#[test]
fn text_from_the_file_cannot_close_its_code_block() {
    assert_hover_contains("@$0s = constant [13 x i8] c\"\n```\n[a](b)\n\"", &["````llvm", "\n````"]);
}

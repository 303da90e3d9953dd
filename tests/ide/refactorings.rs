//! Renaming, renumbering, stripping debug info and extracting a function.

use irlens_tests::lsp::Client;
use irlens_tests::{cli, llvm};
use serde_json::json;

use super::{COUNTER, compile_sample, insert_cursor, open_fixture};

fn rename_at_cursor(fixture: &str, name: &str) -> Result<String, String> {
    let (mut client, offset) = open_fixture(fixture);
    let params = json!({"textDocument": {"uri": client.uri}, "position": client.get_position(offset), "newName": name});
    let response = client.try_send_request("textDocument/rename", params);
    response
        .get("result")
        .map(|edit| client.get_edited_text(edit))
        .ok_or_else(|| response["error"]["message"].to_string())
}

pub fn apply_source_action(client: &mut Client, offset: usize, title: &str) -> Option<String> {
    let actions = client.send_document_request(
        "codeAction",
        json!({"range": client.get_range(offset..offset), "context": {"diagnostics": [], "only": ["source"]}}),
    );
    let action =
        super::as_array(&actions).iter().find(|action| action["title"].as_str().unwrap().starts_with(title))?;
    Some(client.get_edited_text(&action["edit"]))
}

#[test]
fn a_name_is_quoted_if_necessary() {
    let after = rename_at_cursor(&insert_cursor(COUNTER, "%done"), "%all \"done\"").unwrap();
    assert_eq!(after, COUNTER.replace("%done", "%\"all \\22done\\22\"").replace("done:", "\"all \\22done\\22\":"));
}

#[test]
fn a_rename_that_changes_semantics_is_rejected() {
    assert!(rename_at_cursor(&insert_cursor(COUNTER, "%next"), "\"loop\"").unwrap_err().contains("already in use"));
    assert!(rename_at_cursor(&insert_cursor(COUNTER, "%next"), "7").unwrap_err().contains("numbers"));
    assert!(rename_at_cursor(&insert_cursor(COUNTER, "@count"), "llvm.trap").unwrap_err().contains("LLVM"));
    assert!(rename_at_cursor("declare void @$0llvm.trap()", "stop").unwrap_err().contains("LLVM"));
    assert!(
        rename_at_cursor("declare void @f() #1\nattributes $0#0 = { cold }", "1")
            .unwrap_err()
            .contains("already in use")
    );
}

#[test]
fn non_canonical_syntax_is_renamed_or_rejected() {
    let text = "!n = !{! 7}\n!m = !{!\n7}\n!7 = !{}\n";
    llvm::assert_valid(text);
    assert_eq!(rename_at_cursor(&insert_cursor(text, "!7"), "9").unwrap(), "!n = !{!9}\n!m = !{!9}\n!9 = !{}\n");
    let text = "define i64 @f(i32 %0) {\n  %w = zext i32 %0to i64\n  ret i64 %w\n}\n";
    assert!(rename_at_cursor(&insert_cursor(text, "%0"), "n").unwrap().contains("zext i32 %n to i64"));
    let text = "@0 = global i8 1\n@\"\" = global i8 2\ndefine ptr @f() {\n  ret ptr @1\n}\n";
    assert!(rename_at_cursor(&insert_cursor(text, "@1"), "g").unwrap_err().contains("has an implicit number"));
    let extracted = cli::run_irlens(&["extract", "--function", "f", "-"], text).into_stdout();
    assert_eq!(extracted, "@0 = global i8 2\n\ndefine ptr @f() {\n  ret ptr @0\n}\n");
}

#[test]
fn a_bare_comdat_keeps_its_meaning() {
    let text = "$f = comdat any\ndefine void @f() comdat {\n  ret void\n}\n";
    assert_eq!(
        rename_at_cursor(&insert_cursor(text, "@f"), "g").unwrap(),
        text.replace("@f() comdat", "@g() comdat($f)")
    );
    assert_eq!(
        rename_at_cursor(&insert_cursor(text, "$f"), "c").unwrap(),
        text.replace("$f", "$c").replace("comdat {", "comdat($c) {")
    );
}

#[test]
fn a_coff_comdat_is_renamed_with_its_key() {
    let text = "target triple = \"x86_64-pc-windows-msvc\"\n$f = comdat any\n@v = global i8 0, comdat($f)\n\
                define void @f() comdat {\n  ret void\n}\n";
    let expected = text.replace("$f", "$g").replace("@f", "@g");
    assert_eq!(rename_at_cursor(&insert_cursor(text, "@f"), "g").unwrap(), expected);
    assert_eq!(rename_at_cursor(&insert_cursor(text, "$f"), "g").unwrap(), expected);
    assert!(rename_at_cursor(&insert_cursor(text, "$f"), "v").unwrap_err().contains("`@v` is already in use"));
}

#[test]
fn a_global_that_a_string_names_is_not_renamed() {
    let call =
        |assembly| format!("define void @user() {{\n  call void asm sideeffect \"{assembly}\", \"\"()\n  ret void\n}}");
    for (reference, source) in [
        ("module asm \"nop\\0Ajmp counter@PLT\"".to_owned(), "module assembly"),
        ("module asm \"nop\\0Acounter:\"".to_owned(), "module assembly"),
        (call("movl $$_counter, %eax"), "inline assembly"),
        ("attributes #0 = { \"probe-stack\"=\"counter\" }".to_owned(), "an attribute"),
        ("!llvm.linker.options = !{!0}\n!0 = !{!\"/include:counter\"}".to_owned(), "a linker option"),
    ] {
        let text = format!("{reference}\ndeclare void @$0counter()\n");
        assert!(rename_at_cursor(&text, "total").unwrap_err().contains(source), "{text}");
        let text = format!("{reference}\ndeclare void @$0total()\n");
        assert!(rename_at_cursor(&text, "counter").unwrap_err().contains(source), "{text}");
    }
    let text = format!(
        "@text = constant [7 x i8] c\"counter\"\n{}\n@counter = global i8 0\n",
        call("call counter2, my_counter")
    );
    assert_eq!(
        rename_at_cursor(&insert_cursor(&text, "@counter"), "total").unwrap(),
        text.replace("@counter", "@total")
    );
}

#[test]
fn one_of_two_definitions_is_renamed_with_its_own_uses() {
    let format_function = |[first, second]: [&str; 2]| {
        format!(
            "define i32 @f(i32 %0) {{\n  {first} = mul i32 %0, 7\n  {second} = sub i32 {first}, 2\n  ret i32 {second}\n}}\n"
        )
    };
    let text = format_function(["%2", "%2"]);
    assert_eq!(rename_at_cursor(&insert_cursor(&text, "%2 = mul"), "new").unwrap(), format_function(["%new", "%2"]));
    assert_eq!(rename_at_cursor(&insert_cursor(&text, "%2, 2"), "new").unwrap(), format_function(["%new", "%2"]));
    assert_eq!(rename_at_cursor(&insert_cursor(&text, "%2 = sub"), "new").unwrap(), format_function(["%2", "%new"]));
    llvm::assert_valid(&format_function(["%new", "%2"]));
}

#[test]
fn an_extracted_function_keeps_the_module_assembly() {
    let expected = "module asm \".macro pause2; pause; .endm\"\n\n\
                    define void @f() {\n  call void asm \"pause2\", \"\"()\n  ret void\n}\n";
    let text = format!("source_filename = \"a.c\"\n{expected}");
    assert_eq!(cli::run_irlens(&["extract", "--function", "f", "-"], &text).into_stdout(), expected);
}

const NUMBERED: &str = "\
define i32 @f(i32) {
  add i32 %0, 1
  br label %3

3:                                                ; preds = %1
  %4 = phi i32 [ %2, %1 ]
  ret i32 %4
}
";

#[test]
fn naming_an_implicit_value_renumbers_the_others() {
    let after = rename_at_cursor(&insert_cursor(NUMBERED, "%1 ]"), "start").unwrap();
    let expected = "define i32 @f(i32) {\nstart:\n  add i32 %0, 1\n  br label %2\n\n\
                    2:                                                ; preds = %start\n  %3 = phi i32 [ %1, %start ]\n  ret i32 %3\n}\n";
    assert_eq!(after, expected);
}

#[test]
fn all_numbers_get_names() {
    let (mut client, offset) = open_fixture(&insert_cursor(NUMBERED, "ret"));
    let expected = "define i32 @f(i32 %arg) {\nentry:\n  %add = add i32 %arg, 1\n  br label %bb\n\n\
                    bb:                                               ; preds = %entry\n  %phi = phi i32 [ %add, %entry ]\n  ret i32 %phi\n}\n";
    assert_eq!(apply_source_action(&mut client, offset, "Name all").unwrap(), expected);
}

#[test]
fn predecessor_comments_are_refreshed_once() {
    let (mut client, offset) = open_fixture(&insert_cursor(&COUNTER.replace("done:", "done: ; preds = %entry"), "ret"));
    let after = apply_source_action(&mut client, offset, "Refresh").unwrap();
    assert!(
        after.contains(&format!("{:50}; preds = %loop, %entry\n", "loop:"))
            && after.contains(&format!("{:50}; preds = %loop\n", "done:"))
    );
    client.open_document(&after);
    assert_eq!(apply_source_action(&mut client, offset, "Refresh"), None);
}

#[test]
fn renumbering_on_save_requires_the_setting_and_unambiguous_uses() {
    let format_function = |body: &str| format!("define i32 @f(i32 %0) {{\n{body}}}\n");
    let inserted = format_function("  %2 = add i32 %0, 1\n  %3 = mul i32 %2, 7\n  %3 = sub i32 %3, 2\n  ret i32 %3\n");
    let save = |settings, text: &str| {
        let mut client = Client::start_with(json!({"initializationOptions": settings}));
        client.open_document(text);
        let edits = client.send_document_request("willSaveWaitUntil", json!({"reason": 1}));
        if edits.is_null() { text.to_owned() } else { client.get_edited_text(&edits) }
    };
    let enabled = || json!({"renumber": {"onSave": true}});
    assert_eq!(
        save(enabled(), &inserted),
        format_function("  %2 = add i32 %0, 1\n  %3 = mul i32 %2, 7\n  %4 = sub i32 %3, 2\n  ret i32 %4\n")
    );
    assert_eq!(save(json!({}), &inserted), inserted);
    let ambiguous = format_function("  %2 = add i32 %0, 1\n  %3 = mul i32 %2, 7\n  %2 = sub i32 %3, 2\n  ret i32 %2\n");
    assert_eq!(save(enabled(), &ambiguous), ambiguous);
}

#[test]
fn stripping_debug_info_matches_llvm() {
    let text = compile_sample(&["-g", "-O1"]);
    let (mut client, offset) = open_fixture(&insert_cursor(&text, "define"));
    let after = apply_source_action(&mut client, offset, "Strip debug").unwrap();
    assert!(
        !after.contains("!DI") && !after.contains("dbg") && after.contains("!tbaa") && after.contains("!llvm.loop"),
        "{after}"
    );
    assert_eq!(llvm::run_passes("verify", &after), llvm::run_opt_22(&["-S", "-strip-debug"], &text).stdout);
}

#[test]
fn an_extracted_function_is_a_valid_module() {
    for flags in [&["-O0"][..], &["-O1", "-g"], &["-O0", "--target=x86_64-pc-windows-msvc"]] {
        let text = compile_sample(flags);
        let module = cli::run_irlens(&["extract", "-", "--function", "total"], &text).stdout;
        assert_eq!(llvm::run_opt_22(&["-passes=verify", "-disable-output"], &module).stderr, "");
        assert_eq!(module.matches("\ndefine ").count(), 1);
    }
    let stripped =
        cli::run_irlens(&["extract", "-", "--function", "total", "--strip-debug"], compile_sample(&["-g"])).stdout;
    llvm::assert_valid(&stripped);
    assert!(!stripped.contains("!DI"));
}

#[test]
fn extraction_never_overwrites_a_file() {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("a.count.ll"), "").unwrap();
    let mut client = Client::start_with(json!({"capabilities": {
        "workspace": {"workspaceEdit": {"resourceOperations": ["create"]}},
        "textDocument": {"codeAction": {"resolveSupport": {"properties": ["edit"]}}},
    }}));
    client.open_as(&format!("file://{}/a.ll", directory.path().display()), COUNTER);
    let action = client
        .get_code_actions(0)
        .into_iter()
        .find(|action| action["title"].as_str().unwrap().starts_with("Extract"))
        .unwrap();
    let changes = &client.send_request("codeAction/resolve", action)["edit"]["documentChanges"];
    assert!(changes[0]["uri"].as_str().unwrap().ends_with("/a.count-2.ll"));
    assert_eq!(changes[1]["edits"][0]["newText"], COUNTER);
}

#[test]
fn extraction_keeps_the_localrecover_parent_and_drops_uselistorder() {
    let text = "@count = global i32 0
define void @parent() {
  %slot = alloca i32
  call void (...) @llvm.localescape(ptr %slot)
  ret void
}
define void @other() {
  store i32 1, ptr @count
  ret void
}
define ptr @filter(ptr %frame) {
  %slot = call ptr @llvm.localrecover(ptr @parent, ptr %frame, i32 0)
  store i32 2, ptr @count
  ret ptr %slot
  uselistorder ptr @count, { 1, 0 }
}
";
    llvm::assert_valid(text);
    let module = cli::run_irlens(&["extract", "-", "--function", "filter"], text).stdout;
    llvm::assert_valid(&module);
    assert_eq!(module.matches("define ").count(), 2, "{module}");
}

#[test]
fn stripping_removes_a_comma_before_a_comment() {
    let text = "define void @f() {\n  ret void, ; first, second,\n    !dbg !0\n}\n\
        !0 = !DILocation(line: 1, scope: !1)\n!1 = distinct !DISubprogram(name: \"f\")\n";
    let module = cli::run_irlens(&["extract", "-", "--function", "f", "--strip-debug"], text).stdout;
    llvm::assert_valid(&module);
    assert!(module.contains("ret void ; first, second,\n"), "{module}");
}

#[test]
fn an_extracted_alias_keeps_its_calling_convention() {
    let text = "@a = alias void (), ptr @g\ndefine fastcc void @g() {\n  ret void\n}\n\
                define void @f() {\n  call fastcc void @a()\n  ret void\n}\n";
    let module = cli::run_irlens(&["extract", "-", "--function", "f"], text).stdout;
    assert!(llvm::run_passes("verify", &module).contains("declare fastcc void @a()"), "{module}");
}

#[test]
fn a_rename_updates_every_kind_of_reference() {
    let summary = "define void @f() {\n  ret void\n}\n^0 = module: (path: \"f\", hash: (0, 0, 0, 0, 0))\n^1 = gv: (name: \"f\")\n";
    let shadowed = "%x = type { i8 }\ndefine i8 @f(i8 %x) {\n  %y = add i8 %x, %x\n  ret i8 %y\n  uselistorder i8 %x, { 1, 0 }\n}\n";
    for (text, needle, expected) in [
        (summary, "@f", "gv: (name: \"new\")"),
        ("$f = comdat any\ndefine void @\"f\"() comdat {\n  ret void\n}\n", "$f", "comdat($new)"),
        (shadowed, "%x = type", "uselistorder i8 %x,"),
        (shadowed, "%x)", "uselistorder i8 %new,"),
        (
            "@0 = global i8 0\n@1 = global i8 0\n@2 = global ptr @2\n",
            "@1",
            "@0 = global i8 0\n@new = global i8 0\n@1 = global ptr @1\n",
        ),
    ] {
        let after = rename_at_cursor(&insert_cursor(text, needle), "new").unwrap();
        llvm::assert_valid(&after);
        assert!(after.contains(expected), "{after}");
    }
}

#[test]
fn a_reserved_or_overlong_name_is_rejected() {
    assert!(rename_at_cursor(&insert_cursor(COUNTER, "@count"), "\"\\6clvm.trap\"").unwrap_err().contains("LLVM"));
    assert!(rename_at_cursor("$0!mine = !{}", "llvm.module.flags").unwrap_err().contains("LLVM"));
    assert!(rename_at_cursor(&insert_cursor(COUNTER, "%next"), &"n".repeat(1025)).unwrap_err().contains("1024"));
    llvm::assert_valid(&rename_at_cursor(&insert_cursor(COUNTER, "%next"), &"n".repeat(1024)).unwrap());
}

#[test]
fn stripping_updates_loop_metadata() {
    let source = "void f(int *p) {\n#pragma clang loop vectorize(enable) unroll_count(4) distribute(enable)\n\
                  for (int i = 0; i < *p; i++) p[i]++;\n}\n";
    let text = llvm::compile_to_ir(&["-xc", "-g"], source);
    let (mut client, offset) = open_fixture(&insert_cursor(&text, "define"));
    let after = apply_source_action(&mut client, offset, "Strip debug").unwrap();
    assert!(!after.contains("!DI") && after.contains("followup"), "{after}");
    assert_eq!(llvm::run_opt_22(&["-passes=verify", "-disable-output"], &after).stderr, "");
}

#[test]
fn stripping_removes_only_items_that_would_dangle() {
    let value = "  call void @llvm.dbg.value(metadata i8 %x, metadata !3, metadata !DIExpression()), !dbg !DILocation(scope: !2)\n";
    let kept = "!7 = !{!8}\n!8 = !{}\n";
    let text = format!(
        "define void @f(i8 %x) !dbg !2 {{\n{value}{value}  ret void\n}}\ndeclare void @llvm.dbg.value(metadata, metadata, metadata)\n\
         @g = global i8 0\nuselistorder ptr @llvm.dbg.value, {{ 1, 0 }}\n!llvm.dbg.cu = !{{!0}}\n\
         !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)\n!1 = !DIFile(filename: \"a\", directory: \"\")\n\
         !2 = distinct !DISubprogram(name: \"f\", unit: !0, spFlags: DISPFlagDefinition)\n!3 = !DILocalVariable(scope: !2)\n\
         !5 = !{{!6}}\n!6 = !{{!1}}\n{kept}"
    );
    let (mut client, offset) = open_fixture(&insert_cursor(&text, "define"));
    let expected = format!("define void @f(i8 %x) {{\n  ret void\n}}\n@g = global i8 0\n{kept}");
    assert_eq!(apply_source_action(&mut client, offset, "Strip debug").unwrap(), expected);
}

#[test]
fn an_extracted_module_has_its_dependencies_and_no_stale_uselistorder() {
    let store = |name: &str| format!("define void @{name}() {{\n  store i8 0, ptr @g\n  ret void\n}}\n");
    for (text, expected) in [
        // In the declaration, the type ends where the first parameter did in the definition.
        (
            "%point = type { i8 }\ndefine internal void @g(ptr %self, %point %p) {\n  ret void\n}\ndefine ptr @f() {\n  ret ptr @g\n}\n",
            "%point = type",
        ),
        (
            &format!("@g = global i8 0\n{}{}uselistorder ptr @g, {{ 1, 0 }}\n", store("other"), store("f")),
            "@g = global",
        ),
        (
            "@g = global ptr blockaddress(@f, %b)\ndefine i8 @f(i8 %x) {\n  br label %b\nb:\n  %y = add i8 %x, %x\n  ret i8 %y\n  \
             uselistorder label %b, { 1, 0 }\n  uselistorder i8 %x, { 1, 0 }\n}\n",
            "uselistorder i8 %x",
        ),
        ("@0 = global i8 0\n@1 = global i8 1\ndefine ptr @f() {\n  ret ptr @1\n}\n", "@0 = global i8 1"),
        (
            "define void @f() {\n  ret void\n}\n!llvm.module.flags = !{}\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"flag\", i32 1}\n",
            "!\"flag\"",
        ),
    ] {
        llvm::assert_valid(text);
        let module = cli::run_irlens(&["extract", "-", "--function", "f"], text).stdout;
        llvm::assert_valid(&module);
        assert!(module.contains(expected), "{module}");
    }
}

#[test]
fn a_block_is_named_wherever_its_address_is_taken() {
    let format_function =
        |name: &str| format!("define void @{name}() {{\n  br label %1\n1:\n  br label %2\n2:\n  ret void\n}}\n");
    let table =
        "@table = global [3 x ptr] [ptr blockaddress(@f, %1), ptr blockaddress(@g, %1), ptr blockaddress(@f, %2)]\n";
    let text = format!("{table}{}{}", format_function("f"), format_function("g"));
    let (mut client, offset) = open_fixture(&insert_cursor(&text, "define void @f"));
    let after = apply_source_action(&mut client, offset, "Name all").unwrap();
    llvm::assert_valid(&after);
    assert!(after.contains("(@f, %bb), ptr blockaddress(@g, %1), ptr blockaddress(@f, %bb1)]"), "{after}");
}

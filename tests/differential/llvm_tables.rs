//! The tables that restate LLVM's definitions still agree with it.

use std::collections::BTreeSet;

use irlens_ir::{Intrinsic, Keyword, Type};
use irlens_syntax::{KeywordCategory, LlvmVersion};
use irlens_tests::in_process::is_rejected;
use irlens_tests::llvm::{run_opt_23, run_passes};

fn get_llvm_23_rejection(module: impl AsRef<[u8]>) -> Option<String> {
    let output = run_opt_23(&["-passes=verify"], module);
    (!output.succeeded()).then_some(output.stderr)
}

/// Returns a declaration of `intrinsic`, if any combination of a few common types is a valid overload.
fn find_valid_declaration(intrinsic: Intrinsic) -> Option<String> {
    let float = Type::Float(irlens_ir::FloatKind::Float);
    let types =
        [Type::I32, Type::PTR, Type::new_vector(4, false, Type::I32), Type::new_vector(4, false, float.clone()), float];
    let choices = |count: u32| (0..types.len().pow(count)).map(move |combination| (count, combination));
    (0..3).flat_map(choices).find_map(|(count, combination)| {
        let chosen: Vec<_> =
            (0..count).map(|position| types[combination / types.len().pow(position) % types.len()].clone()).collect();
        intrinsic.format_declaration(&chosen)
    })
}

#[test]
fn llvm_22_has_the_names_and_attributes_of_the_table() {
    assert_table_matches_llvm(22, |module| run_passes("verify", module));
}

#[test]
fn llvm_23_has_the_names_and_attributes_of_the_table() {
    assert_table_matches_llvm(23, |module| run_opt_23(&["-passes=verify"], module).into_stdout());
}

fn assert_table_matches_llvm(major: u32, print_module: impl Fn(&str) -> String) {
    let iter_intrinsics = |prefix| Intrinsic::iter_with_prefix_in(prefix, LlvmVersion::clamp_major(major));
    let sample = iter_intrinsics("").step_by(23).chain(iter_intrinsics("llvm.coro."));
    let sample: BTreeSet<_> = sample.filter(|intrinsic| !intrinsic.name().starts_with("llvm.dbg.")).collect();
    let declared: Vec<_> =
        sample.into_iter().filter_map(|intrinsic| Some((intrinsic, find_valid_declaration(intrinsic)?))).collect();
    assert!(declared.len() > 500);
    let printed = print_module(&declared.iter().map(|(_, line)| format!("{line}\n")).collect::<String>());
    let blocks: Vec<_> = printed.split("\n\n").filter(|block| block.contains("declare ")).collect();
    assert_eq!(blocks.len(), declared.len());
    for ((intrinsic, declaration), llvm_text) in declared.iter().zip(blocks) {
        let name = &declaration[declaration.find('@').unwrap()..];
        assert!(llvm_text.contains(&name[..=name.find('(').unwrap()]), "{declaration}\n{llvm_text}");
        let comment = llvm_text.lines().find_map(|line| line.strip_prefix("; Function Attrs: ")).unwrap_or("");
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<BTreeSet<_>>();
        assert_eq!(words(intrinsic.function_attributes()), words(comment), "{declaration}");
    }
}

#[test]
fn each_attribute_is_accepted_in_the_same_positions_as_in_llvm() {
    for keyword in Keyword::ALL.iter().filter(|keyword| keyword.category() == KeywordCategory::Attribute) {
        let argument = match keyword.as_str() {
            "align" | "alignstack" | "dereferenceable" | "dereferenceable_or_null" | "vscale_range" => "(4)",
            "byval" | "byref" | "sret" | "inalloca" | "preallocated" | "elementtype" => "(i8)",
            "memory" | "captures" => "(none)",
            "denormal_fpenv" => "(preservesign)",
            "allocsize" => "(0)",
            "allockind" => "(\"free\")",
            "initializes" => "((0, 1))",
            "nofpclass" => "(nan)",
            "range" => "(i8 0, 1)",
            _ => "",
        };
        let templates =
            ["declare void @N(i8) ?", "declare ? ptr @N()", "declare void @N(ptr ?)", "declare void @N(i8 ?)"];
        let modules = templates.iter().enumerate().map(|(index, template)| {
            template.replace('N', &format!("f{index}")).replace('?', &format!("{keyword}{argument}")) + "\n"
        });
        let (rejected, accepted): (Vec<_>, Vec<_>) = modules.partition(|module| is_rejected(module));
        assert_eq!(get_llvm_23_rejection(accepted.concat()), None);
        // Most attributes apply only to functions, and one invalid position suffices to check that.
        let is_for_functions = accepted.iter().all(|module| module.contains("@f0"));
        for module in rejected.iter().take(if is_for_functions { 1 } else { templates.len() }) {
            assert!(get_llvm_23_rejection(module).is_some(), "LLVM accepts {module}");
        }
    }
}

#[test]
fn llvm_accepts_the_fields_of_every_node_schema() {
    for schema in irlens_verify::get_node_schemas() {
        for field in schema.fields.iter().filter(|field| !field.is_required).step_by(3) {
            let message = get_llvm_23_rejection(format!("!0 = distinct !{}({}: ?)", schema.kind, field.name)).unwrap();
            assert!(!message.contains("invalid field") && !message.contains("expected metadata type"), "{message}");
        }
    }
}

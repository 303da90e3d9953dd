//! Type sizes, alignments and layout strings, against LLVM's.

use std::fmt::Write;

use irlens_ir::{DataLayout, InstData, Opcode, Value};
use irlens_tests::in_process::map_functions;
use irlens_tests::llvm::{get_verifier_error, run_passes};

const TYPES: &[&str] = &[
    "i1",
    "i24",
    "i64",
    "i128",
    "i200",
    "half",
    "double",
    "x86_fp80",
    "fp128",
    "ptr",
    "ptr addrspace(3)",
    "<3 x i8>",
    "<9 x i1>",
    "<4 x float>",
    "<2 x ptr>",
    "[3 x i24]",
    "{}",
    "{ i8 }",
    "{ i8, i64, i16 }",
    "<{ i8, i64 }>",
    "{ i8, [2 x { i16, double }], <{ i8, i32 }>, i8 }",
];

/// Builds functions that return each type's size and alignment as constant expressions, which `opt` folds.
fn build_layout_module(target: &str) -> String {
    let mut ir = format!("{target}\n");
    for (index, ty) in TYPES.iter().enumerate() {
        let size = format!("getelementptr ({ty}, ptr null, i32 1)");
        let align = format!("getelementptr ({{ i8, {ty} }}, ptr null, i32 0, i32 1)");
        writeln!(ir, "define i16 @size{index}() {{\n  %end = getelementptr {ty}, ptr null, i32 0\n  ret i16 ptrtoint (ptr {size} to i16)\n}}").unwrap();
        writeln!(ir, "define i16 @align{index}() {{\n  %end = getelementptr {ty}, ptr null, i32 0\n  ret i16 ptrtoint (ptr {align} to i16)\n}}").unwrap();
    }
    ir
}

#[test]
fn sizes_and_alignments_match_llvm() {
    let layouts = ["", "E-p:32:32-p3:16:8-i64:64-a:32-v128:64-f80:32-i1:16"]
        .map(|text| format!("target datalayout = \"{text}\""));
    let triples = [
        "x86_64-unknown-linux-gnu",
        "i686-pc-windows-msvc",
        "i386-linux-gnu",
        "arm64-apple-macosx",
        "armv7-apple-ios",
        "thumbv7m-none-eabi",
        "amdgcn-amd-amdhsa",
        "nvptx64",
        "wasm32-unknown-emscripten",
        "riscv32",
        "s390x",
        "avr",
        "x86_64-unknown-linux-gnux32",
        "aarch64-unknown-linux-gnu_ilp32",
        "mips64el-unknown-linux-gnuabin32",
        "mipsisa32r6",
        "i386-pc-elfiamcu",
        "thumbv7m-apple-darwin",
        "armv7-unknown-netbsd",
        "powerpc-ibm-aix",
        "powerpc64-scei-lv2",
        "sparcel",
        "csky",
    ];
    for target in layouts.into_iter().chain(triples.map(|text| format!("target triple = \"{text}\""))) {
        let ir = build_layout_module(&target);
        let expected = map_functions(&run_passes("instcombine<no-verify-fixpoint>", &ir), |analyses| {
            let result = analyses.function.all_insts().last().unwrap();
            analyses.function.get_constant_int(analyses.function.get_operand(result, 0)).unwrap() as u64
        });
        let actual = map_functions(&ir, |analyses| {
            let first = analyses.function.all_insts().next().unwrap();
            let InstData::Gep(ty) = &analyses.function[first].data else { unreachable!() };
            let layout = analyses.get_type_layout(ty).unwrap();
            if analyses.function.name().starts_with("size") { layout.alloc_size } else { layout.align }
        });
        assert_eq!(actual, expected, "{target}");
    }
}

#[test]
fn a_layout_is_accepted_exactly_if_llvm_accepts_it() {
    let texts = "e- e1 m:a m:z p:32 p:32:24 p:32:64:32 p:32:32:32:16 p:32:32:32:64 pu1:32:32 pe:32:32 px1:32:32 \
        p1(shared):32:32 p1(G):32:32 p1(a):8:8-p2(a):8:8 i8:16 i32:32768 i32:65536 i+8:8 a0:0:64 a1:8 a:0:0 n8:16 n8: \
        ni:1 ni:0 S0 S8 sfoo Fn32 Fx8 A16777215 A16777216 é";
    for text in texts.split_whitespace() {
        let expected = get_verifier_error(format!("target datalayout = \"{text}\""));
        assert_eq!(DataLayout::parse_layout_string(text.as_bytes()).is_ok(), expected.is_none(), "{text}");
    }
}

#[test]
fn deeply_nested_types_have_a_size_and_cyclic_types_have_none() {
    let mut ir = "%cyclic = type { [2 x %cyclic] }\n%wide0 = type { i8 }\n%deep0 = type { i32 }\n".to_owned();
    (1..=40).for_each(|level| writeln!(ir, "%wide{level} = type {{ %wide{0}, %wide{0} }}", level - 1).unwrap());
    (1..=20_000).for_each(|level| writeln!(ir, "%deep{level} = type {{ %deep{} }}", level - 1).unwrap());
    ir += "define void @f() {\n  alloca %wide40\n  alloca %deep20000\n  alloca %cyclic\n  ret void\n}\n";
    let sizes = map_functions(&ir, |analyses| {
        let allocas = analyses.function.all_insts().filter(|&inst| analyses.function[inst].opcode == Opcode::Alloca);
        allocas
            .map(|inst| analyses.get_object_size(analyses.get_underlying_object(Value::Inst(inst))))
            .collect::<Vec<_>>()
    });
    assert_eq!(sizes[0].1, [Some(1 << 40), Some(4), None]);
}

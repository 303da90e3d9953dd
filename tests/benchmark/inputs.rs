//! Generated inputs, each of which is very large in one dimension.

use std::path::Path;
use std::process::Command;

type Generator = fn(usize) -> String;

/// The name, the size and the generator of each input.
pub const GENERATED: [(&str, usize, Generator); 7] = [
    ("small", 20, generate_program),
    ("program", 40_000, generate_program),
    ("one-function", 200_000, generate_large_function),
    ("switch", 10_000, generate_switch),
    ("declarations", 100_000, generate_declarations),
    ("coroutine", 1000, generate_coroutine),
    ("pass-log", 9000, generate_pass_log),
];

const SHARED: &str = "\
%pair = type { i32, i64 }
@total = global %pair zeroinitializer
declare void @note(i32) #0
attributes #0 = { nounwind willreturn memory(inaccessiblemem: readwrite) }
!0 = !{!\"root\"}
";

fn format_repeated(count: usize, format_element: impl Fn(usize) -> String) -> String {
    (0..count).map(format_element).collect()
}

/// Formats a loop of 20 instructions that each transform can change. It exits to the block `after{n}`.
fn format_loop(n: usize, before: &str) -> String {
    format!(
        "  br label %head{n}
head{n}:
  %i{n} = phi i32 [ 0, %{before} ], [ %next{n}, %latch{n} ]
  %more{n} = icmp slt i32 %i{n}, %limit
  br i1 %more{n}, label %body{n}, label %after{n}
body{n}:
  %scaled{n} = mul i32 %limit, {n}
  %field{n} = getelementptr inbounds %pair, ptr @total, i64 0, i32 0
  %old{n} = load i32, ptr %field{n}, align 4
  %new{n} = add i32 %old{n}, %scaled{n}
  store i32 %new{n}, ptr %field{n}, align 4
  %odd{n} = trunc i32 %i{n} to i1
  br i1 %odd{n}, label %left{n}, label %right{n}
left{n}:
  %a{n} = xor i32 %new{n}, 5
  call void @note(i32 %a{n})
  br label %latch{n}
right{n}:
  %b{n} = xor i32 %new{n}, 5
  store i32 %b{n}, ptr %slot, align 4
  br label %latch{n}
latch{n}:
  %next{n} = add nsw i32 %i{n}, 1
  br label %head{n}
after{n}:
"
    )
}

fn format_function(name: usize, loops: usize) -> String {
    let body = format_repeated(loops, |n| {
        format_loop(n, &n.checked_sub(1).map_or("entry".into(), |last| format!("after{last}")))
    });
    format!(
        "define void @work{name}(i32 %limit) {{\nentry:\n  %slot = alloca i32, align 4\n{body}  ret void, !note !0\n}}\n\n"
    )
}

pub fn generate_program(functions: usize) -> String {
    SHARED.to_owned() + &format_repeated(functions, |name| format_function(name, 1 + name % 2))
}

fn generate_large_function(instructions: usize) -> String {
    SHARED.to_owned() + &format_function(0, instructions / 20)
}

fn generate_switch(cases: usize) -> String {
    let table = format_repeated(cases, |n| format!("    i32 {n}, label %case{n}\n"));
    let case_blocks = format_repeated(cases, |n| {
        format!(
            "case{n}:\n  %same{n} = add i32 %key, 1\n  call void @note(i32 %same{n})\n  %own{n} = mul i32 %same{n}, {n}\n  br label %join\n"
        )
    });
    let incoming = format_repeated(cases, |n| format!(", [ %own{n}, %case{n} ]"));
    format!(
        "{SHARED}define i32 @work0(i32 %key) {{\nentry:\n  switch i32 %key, label %join [\n{table}  ]\n{case_blocks}\
         join:\n  %result = phi i32 [ 0, %entry ]{incoming}\n  ret i32 %result\n}}\n"
    )
}

fn generate_declarations(count: usize) -> String {
    generate_program(1)
        + &format_repeated(count, |n| {
            format!("declare noundef i32 @_ZN7library9function{n}EPKci(ptr noundef nonnull, i32 noundef) #0\n")
        })
}

/// Each suspend has 50 instructions, the last of which is live across it.
fn generate_coroutine(suspends: usize) -> String {
    let step = |n: usize| {
        let sums = format_repeated(47, |k| format!("  %v{n}.{} = add i32 %v{n}.{k}, {k}\n", k + 1));
        format!(
            "step{n}:\n  %v{n}.0 = load volatile i32, ptr @total\n{sums}  %state{n} = call i8 @llvm.coro.suspend(token none, i1 false)\n  \
             switch i8 %state{n}, label %leave [ i8 0, label %woken{n} i8 1, label %cleanup ]\n\
             woken{n}:\n  call void @note(i32 %v{n}.47)\n  br label %step{}\n",
            n + 1
        )
    };
    format!(
        "{SHARED}define ptr @work0(ptr %memory) presplitcoroutine {{\nentry:\n  \
         %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)\n  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)\n  \
         br label %step0\n{}step{suspends}:\n  br label %cleanup\ncleanup:\n  br label %leave\n\
         leave:\n  call void @llvm.coro.end(ptr %handle, i1 false, token none)\n  ret ptr %handle\n}}\n",
        format_repeated(suspends, step)
    )
}

fn generate_pass_log(dumps: usize) -> String {
    // Formatted as LLVM prints it, like a real log.
    let module = irlens_tests::cli::run_irlens(&["fmt", "-"], generate_program(52)).stdout;
    format_repeated(dumps, |n| format!("; *** IR Dump After Pass{n} on [module] ***\n{module}"))
}

/// Returns rustc's IR for `irlens-transforms`, with debug info.
pub fn generate_rustc_output(directory: &Path) -> String {
    let path = directory.join("rustc.ll");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(irlens_tests::cli::get_repository_root()).args([
        "rustc",
        "--quiet",
        "--package",
        "irlens-transforms",
        "--",
    ]);
    cargo.args(["-g", "-Ccodegen-units=1", &format!("--emit=llvm-ir={}", path.display())]);
    assert!(cargo.env("CARGO_INCREMENTAL", "0").status().unwrap().success());
    std::fs::read_to_string(path).unwrap()
}

/// Instantiates the standard library's containers and algorithms for several record types.
const CXX_SOURCE: &str = "
#include <algorithm>
#include <list>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <unordered_map>
#include <utility>

template <int Size> struct Record {
    std::string name;
    long fields[Size + 1];
    auto operator<=>(const Record &) const = default;
};

template <int Size> std::string summarize(std::vector<Record<Size>> records) {
    std::ranges::shuffle(records, std::mt19937(Size));
    std::ranges::nth_element(records, records.begin() + records.size() / 2);
    std::set<Record<Size>> unique(records.begin(), records.end());
    std::unordered_map<std::string, std::list<Record<Size>>> groups;
    for (auto &record : unique) groups[record.name].push_back(record);
    std::multimap<long, Record<Size>> ranked;
    for (auto &[name, group] : groups) group.sort(), ranked.emplace(group.size(), group.front());
    std::ostringstream output;
    for (auto &[count, record] : ranked) output << record.name << count;
    return output.str();
}

template <int... Sizes> std::string summarize_all(std::size_t count, std::integer_sequence<int, Sizes...>) {
    return (summarize(std::vector<Record<Sizes>>(count)) + ...);
}

std::string run(std::size_t count) { return summarize_all(count, std::make_integer_sequence<int, 24>()); }
";

/// The name of each input that clang generates, and its flags.
pub const CLANG_INPUTS: [(&str, &[&str]); 3] = [
    ("clang-optimized", &["-O2"]),
    ("clang-unoptimized", &["-O2", "-Xclang", "-disable-llvm-passes"]),
    ("clang-debug", &["-O2", "-g", "-Xclang", "-disable-llvm-passes"]),
];

pub fn generate_clang_output(flags: &[&str]) -> String {
    let mut clang = Command::new("clang++-22");
    clang.args(["-std=c++20", "-S", "-emit-llvm", "-x", "c++", "-", "-o", "-"]).args(flags);
    irlens_tests::run_command(&mut clang, CXX_SOURCE).into_stdout()
}

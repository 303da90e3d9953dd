//! Times every command and request, and `opt` on the same input in the same run. See `docs/performance.md`.
//!
//! Arguments select inputs by name, or add `.ll` files. Each generated input is also run at a tenth of its size.

mod commands;
mod inputs;
mod requests;

use std::path::Path;
use std::time::Instant;

/// The title of each measurement and its value: milliseconds, or megabytes if the title ends in `MB`.
type Times = Vec<(&'static str, f64)>;

fn measure_milliseconds<T>(operation: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    operation();
    start.elapsed().as_secs_f64() * 1000.0
}

fn measure_input(text: &str, directory: &Path) -> Times {
    let path = directory.join("input.ll");
    std::fs::write(&path, text).unwrap();
    [commands::measure_file(&path, text), requests::measure_requests(text)].concat()
}

fn print_table(name: &str, bytes: usize, times: &Times, tenth: Option<&Times>) {
    println!(
        "\n## {name} ({:.1} MB)\n\n| | ms or MB | `opt` over this | over a tenth of the size |\n| --- | ---: | ---: | ---: |",
        bytes as f64 / 1e6
    );
    for (title, time) in times {
        let baseline_title = if title.ends_with("MB") { commands::OPT_MEMORY_TITLE } else { commands::OPT_TIME_TITLE };
        let llvm = times.iter().find(|(row_title, _)| *row_title == baseline_title).map(|(_, time)| time);
        let smaller = tenth.and_then(|tenth| tenth.iter().find(|(row_title, _)| row_title == title));
        let ratios = [llvm.map(|llvm| llvm / time), smaller.map(|(_, smaller)| time / smaller)];
        let [speedup, growth] = ratios.map(|ratio| ratio.map(|ratio| format!("{ratio:.1}x")).unwrap_or_default());
        println!("| {title} | {time:.1} | {speedup} | {growth} |");
    }
}

fn main() {
    let selected: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_selected = |name: &str| selected.is_empty() || selected.iter().any(|argument| argument == name);
    let directory = tempfile::tempdir().unwrap();
    irlens_tests::cli::run_irlens(&["--version"], "");
    for (name, size, generate) in inputs::GENERATED.into_iter().filter(|(name, ..)| is_selected(name)) {
        let tenth = measure_input(&generate(size / 10), directory.path());
        let text = generate(size);
        print_table(name, text.len(), &measure_input(&text, directory.path()), Some(&tenth));
    }
    for (name, flags) in inputs::CLANG_INPUTS.into_iter().filter(|(name, _)| is_selected(name)) {
        let text = inputs::generate_clang_output(flags);
        print_table(name, text.len(), &measure_input(&text, directory.path()), None);
    }
    if is_selected("rustc") {
        let text = inputs::generate_rustc_output(directory.path());
        print_table("rustc", text.len(), &measure_input(&text, directory.path()), None);
    }
    if is_selected("folder") {
        let file = inputs::generate_program(3);
        let [tenth, whole] = [500, 5000].map(|count| commands::measure_directory(&file, count));
        print_table("folder", file.len() * 5000, &whole, Some(&tenth));
    }
    if is_selected("wear") {
        let text = inputs::generate_program(20);
        print_table("wear", text.len(), &requests::run_soak_test(&text), None);
    }
    for path in selected.iter().filter(|argument| argument.ends_with(".ll")) {
        let text = std::fs::read_to_string(irlens_tests::cli::get_repository_root().join(path)).unwrap();
        print_table(path, text.len(), &measure_input(&text, directory.path()), None);
    }
}

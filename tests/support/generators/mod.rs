//! Generators of runnable programs, and the parts that they share.

pub mod coroutines;
pub mod programs;

use std::fmt::Write;

/// Functions that generated code calls to record a trace, to throw, and to run on another thread.
pub const PRELUDE: &str = r#"
@hash = global i32 0
@hash_format = constant [4 x i8] c"%u\0A\00"
@_ZTIi = external constant ptr

declare i32 @printf(ptr, ...)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare i32 @__gxx_personality_v0(...)

define void @trace(i32 %value) nounwind willreturn {
  %old = load i32, ptr @hash
  %spread = mul i32 %old, 31
  %new = add i32 %spread, %value
  store i32 %new, ptr @hash
  ret void
}

define void @print_hash() {
  %hash = load i32, ptr @hash
  call i32 (ptr, ...) @printf(ptr @hash_format, i32 %hash)
  ret void
}

define void @throw(i32 %value) {
  call void @trace(i32 %value)
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}

define i32 @risk(i32 %value) {
  %rest = urem i32 %value, 7
  %bad = icmp eq i32 %rest, 3
  br i1 %bad, label %fail, label %pass
fail:
  call void @throw(i32 %value)
  unreachable
pass:
  ret i32 %rest
}

define void @call_on_new_thread(ptr %function, ptr %argument) {
  %thread = alloca i64
  call i32 @pthread_create(ptr %thread, ptr null, ptr %function, ptr %argument)
  %started = load i64, ptr %thread
  call i32 @pthread_join(i64 %started, ptr null)
  ret void
}
"#;

/// Defines `%id` and `%handle`. The module must declare `@malloc`.
pub const COROUTINE_START: &str = "  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
";

/// Returns [`PRELUDE`] and the functions that the programs of the LICM tests call.
pub fn build_loop_runtime() -> String {
    format!("{PRELUDE}{}", include_str!("../fixtures/loop_runtime.ll"))
}

/// Returns the value of `IRLENS_SEED`, by default 1.
pub fn get_seed() -> u64 {
    std::env::var("IRLENS_SEED").map_or(1, |seed| seed.parse().expect("IRLENS_SEED must be an integer"))
}

/// Returns a `@main` whose body is `lines`.
pub fn format_main(lines: &str) -> String {
    format!("\ndefine i32 @main() {{\n{lines}  ret i32 0\n}}\n")
}

/// Builds the text of a function body. Every name includes its `%`.
#[derive(Default)]
pub struct BodyBuilder {
    pub text: String,
    /// The current block.
    pub block: String,
    name_count: usize,
}

impl BodyBuilder {
    /// Returns a unique name that starts with `stem`.
    pub fn create_name(&mut self, stem: &str) -> String {
        self.name_count += 1;
        format!("%{stem}{}", self.name_count)
    }

    pub fn emit_line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "  {}", line.as_ref()).unwrap();
    }

    /// Adds an instruction, and returns the name of its result.
    pub fn emit_value(&mut self, instruction: impl AsRef<str>) -> String {
        let name = self.create_name("v");
        self.emit_line(format!("{name} = {}", instruction.as_ref()));
        name
    }

    pub fn start_block(&mut self, block: &str) {
        writeln!(self.text, "{}:", &block[1..]).unwrap();
        block.clone_into(&mut self.block);
    }

    /// Branches to `block`, and makes it the current block.
    pub fn branch_to_block(&mut self, block: &str) {
        self.emit_line(format!("br label {block}"));
        self.start_block(block);
    }
}

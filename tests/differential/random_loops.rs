//! Random loops that access overlapping memory, throw and change threads print the same output after the transforms.

use std::fmt::Write;

use irlens_tests::cli::run_apply;
use irlens_tests::generators::{BodyBuilder, COROUTINE_START, build_loop_runtime, format_main, get_seed};
use irlens_tests::llvm::compile_and_run;

struct Generator {
    rng: fastrand::Rng,
    body: BodyBuilder,
    /// The integers that dominate the insertion point.
    values: Vec<String>,
    is_coroutine: bool,
}

impl Generator {
    fn choose_value(&mut self) -> String {
        let recent = if self.rng.bool() { self.values.len().saturating_sub(3) } else { 0 };
        self.values[self.rng.usize(recent..self.values.len())].clone()
    }

    fn emit_pointer(&mut self) -> String {
        match self.rng.u8(..8) {
            0 | 1 => "%p".to_owned(),
            2 | 3 => "%slot".to_owned(),
            4 => "%heap".to_owned(),
            5 => self.body.emit_value("call ptr @llvm.threadlocal.address.p0(ptr @per_thread)"),
            kind => {
                let (base, value) = (self.rng.choice(["%p", "@cells"]).unwrap(), self.choose_value());
                let index = if kind == 6 {
                    self.rng.u8(..3).to_string()
                } else {
                    self.body.emit_value(format!("and i32 {value}, 3"))
                };
                self.body.emit_value(format!("getelementptr inbounds i32, ptr {base}, i32 {index}"))
            }
        }
    }

    fn emit_condition(&mut self) -> String {
        let value = self.choose_value();
        self.body.emit_value(format!("trunc i32 {value} to i1"))
    }

    fn emit_statements(&mut self, depth: u32, exit: Option<&str>) {
        for _ in 0..self.rng.u8(1..5) {
            let (left, right) = (self.choose_value(), self.choose_value());
            let result = match self.rng.u8(if depth == 0 {
                14..17
            } else if depth < 4 {
                0..17
            } else {
                0..13
            }) {
                0..=2 => {
                    let pointer = self.emit_pointer();
                    let old = self.body.emit_value(format!("load i32, ptr {pointer}"));
                    let new = self.body.emit_value(format!("add i32 {old}, {left}"));
                    self.body.emit_line(format!("store i32 {new}, ptr {pointer}"));
                    new
                }
                3 | 4 => {
                    let pointer = self.emit_pointer();
                    self.body.emit_value(format!("load i32, ptr {pointer}"))
                }
                5 => {
                    let pointer = self.emit_pointer();
                    self.body.emit_line(format!("store i32 {left}, ptr {pointer}"));
                    continue;
                }
                6 => self.body.emit_value(format!("xor i32 {left}, {right}")),
                7 => self.body.emit_value(format!("call i32 @llvm.umin.i32(i32 {left}, i32 {right})")),
                8 => {
                    self.body.emit_line(format!("call void @print(i32 {left})"));
                    continue;
                }
                9 | 10 if self.is_coroutine => {
                    let (state, resumed) = (
                        self.body.emit_value("call i8 @llvm.coro.suspend(token none, i1 false)"),
                        self.body.create_name("v"),
                    );
                    self.body.emit_line(format!("switch i8 {state}, label %suspended [ i8 0, label {resumed} ]"));
                    self.body.start_block(&resumed);
                    continue;
                }
                9 => {
                    let passed = self.body.emit_value(format!("call i32 @throw_at_five(i32 {left})"));
                    self.body.emit_line(format!("call void @print(i32 {passed})"));
                    passed
                }
                10 => {
                    self.body.emit_line(format!("call void @spin(i32 {left})"));
                    continue;
                }
                11 => self.emit_guarded_division(&left, &right),
                12 => {
                    let (Some(exit), condition, next) = (exit, self.emit_condition(), self.body.create_name("v"))
                    else {
                        continue;
                    };
                    self.body.emit_line(format!("br i1 {condition}, label {exit}, label {next}"));
                    self.body.start_block(&next);
                    continue;
                }
                13 | 14 => self.emit_branch(depth, exit),
                _ => self.emit_loop(depth),
            };
            self.values.push(result);
        }
    }

    fn emit_guarded_division(&mut self, dividend: &str, divisor: &str) -> String {
        let divisor = self.body.emit_value(format!("and i32 {divisor}, 2"));
        let (is_zero, before, divide, merge_block) = (
            self.body.emit_value(format!("icmp eq i32 {divisor}, 0")),
            self.body.block.clone(),
            self.body.create_name("v"),
            self.body.create_name("v"),
        );
        self.body.emit_line(format!("br i1 {is_zero}, label {merge_block}, label {divide}"));
        self.body.start_block(&divide);
        let quotient = self.body.emit_value(format!("udiv i32 {dividend}, {divisor}"));
        self.body.branch_to_block(&merge_block);
        self.body.emit_value(format!("phi i32 [ 0, {before} ], [ {quotient}, {divide} ]"))
    }

    fn emit_branch(&mut self, depth: u32, exit: Option<&str>) -> String {
        let (condition, before, dominating_count) = (self.emit_condition(), self.body.block.clone(), self.values.len());
        let (then, merge_block) = (self.body.create_name("v"), self.body.create_name("v"));
        self.body.emit_line(format!("br i1 {condition}, label {then}, label {merge_block}"));
        self.body.start_block(&then);
        self.emit_statements(depth + 1, exit);
        let (last, result) = (self.body.block.clone(), self.choose_value());
        self.values.truncate(dominating_count);
        self.body.branch_to_block(&merge_block);
        self.body.emit_value(format!("phi i32 [ 1, {before} ], [ {result}, {last} ]"))
    }

    /// Emits a loop with early exits. The values of its first statements dominate the exit.
    fn emit_loop(&mut self, depth: u32) -> String {
        let [header, latch, exit, next] = [(); 4].map(|()| self.body.create_name("v"));
        let before = self.body.block.clone();
        self.body.branch_to_block(&header);
        let counter = self.body.emit_value(format!("phi i32 [ 0, {before} ], [ {next}, {latch} ]"));
        self.values.push(counter.clone());
        self.emit_statements(depth + 1, None);
        let (dominating_count, result) = (self.values.len(), self.choose_value());
        if self.rng.bool() {
            self.emit_statements(depth + 1, Some(&exit));
        }
        self.values.truncate(dominating_count);
        self.body.branch_to_block(&latch);
        self.body.emit_line(format!("{next} = add i32 {counter}, 1"));
        let more = self.body.emit_value(format!("icmp ult i32 {next}, {}", if depth == 0 { "%n" } else { "2" }));
        self.body.emit_line(format!("br i1 {more}, label {header}, label {exit}"));
        self.body.start_block(&exit);
        self.body.emit_line(format!("call void @print(i32 {result})"));
        result
    }
}

const COROUTINE_END: &str = "  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  br label %suspended
suspended:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
";

fn generate_loop_program(seed: u64, function_count: usize) -> String {
    let (mut rng, mut ir, mut calls) = (fastrand::Rng::with_seed(seed), build_loop_runtime(), String::new());
    for index in 0..function_count {
        let is_coroutine = index % 4 == 3;
        let values = vec!["%n".to_owned(), "5".to_owned()];
        let mut generator = Generator { rng: rng.fork(), body: BodyBuilder::default(), values, is_coroutine };
        generator.body.block = "%entry".to_owned();
        generator.emit_statements(0, None);
        let (result, attributes, start, end, driver) = if is_coroutine {
            ("ptr", "presplitcoroutine", COROUTINE_START, COROUTINE_END, "drive")
        } else {
            ("void", "", "", "  ret void\n", "run")
        };
        let escape = if rng.u8(..4) == 0 { "  store ptr %heap, ptr @watched\n" } else { "" };
        writeln!(
            ir,
            "define {result} @case{index}(ptr %p, i32 %n) {attributes} {{\nentry:\n  %slot = alloca i32\n{start}  \
             %heap = call ptr @malloc(i64 4)\n  store i32 2, ptr %heap\n  store i32 3, ptr %slot\n{escape}{}  \
             %in.slot = load i32, ptr %slot\n  call void @print(i32 %in.slot)\n  call void @print_pointee(ptr %heap)\n{end}}}",
            generator.body.text
        )
        .unwrap();
        writeln!(calls, "  call void @{driver}(ptr @case{index})").unwrap();
    }
    ir + &format_main(&calls)
}

#[test]
fn random_loops_keep_their_output() {
    let seed = get_seed();
    let mut before = generate_loop_program(seed, 120);
    let expected = compile_and_run(&before);
    for flags in [&[][..], &["--beyond-llvm"]] {
        for transform in ["promote-scalar", "hoist-invariant"] {
            let after = run_apply(transform, flags, &before);
            assert_ne!(after, before, "{transform} {flags:?} changed nothing");
            if compile_and_run(&after) != expected {
                let path = format!("{}/random-loops-{seed}.ll", env!("CARGO_TARGET_TMPDIR"));
                std::fs::write(&path, &before).unwrap();
                panic!("{path} prints a different output after {transform} {flags:?}");
            }
            before = after;
        }
    }
}

//! Generated functions with nearly identical successors print the same output before and after merging.

use fastrand::Rng;
use irlens_analysis::FunctionAnalyses;
use irlens_ir::Module;
use irlens_tests::cli::run_apply;
use irlens_tests::generators::{BodyBuilder, PRELUDE, format_main, get_seed};
use irlens_tests::llvm::{assert_valid, compile_and_run, count_non_control_instructions, run_passes};
use irlens_transforms::{ActionRequest, Options, PlanMode, RewriteError, Selection, find_transform, perform_action};

const FUNCTION_COUNT: u64 = 120;

/// Generates one function. Successors use clones of one RNG, and `noise` makes them differ occasionally.
struct Generator {
    body: BodyBuilder,
    noise: Rng,
    /// The edges into the function's landing pad, as phi entries.
    unwind_entries: Vec<String>,
}

impl Generator {
    fn choose_operand<T: AsRef<str>>(&mut self, rng: &mut Rng, choices: &[T]) -> String {
        let shared = rng.usize(..60);
        let distance = if self.noise.u32(..12) == 0 { self.noise.usize(..60) } else { shared };
        choices[choices.len() - 1 - distance % choices.len().min(5)].as_ref().to_owned()
    }

    fn emit_statements(&mut self, rng: &mut Rng, values: &mut Vec<String>, depth: u32) {
        for _ in 0..rng.u32(0..4) {
            let mut statement_rng = if self.noise.u32(..10) == 0 { self.noise.fork() } else { rng.fork() };
            self.emit_statement(&mut statement_rng, values, depth);
        }
    }

    fn emit_statement(&mut self, rng: &mut Rng, values: &mut Vec<String>, depth: u32) {
        let (lhs, rhs) = (self.choose_operand(rng, values), self.choose_operand(rng, values));
        let pointer = self.choose_operand(rng, &["@one", "@two", "%p", "%slot"]);
        let value = match rng.u32(..if depth < 3 { 13 } else { 8 }) {
            0 | 1 => {
                let operation = self.choose_operand(rng, &["add", "sub", "xor", "mul"]);
                self.body.emit_value(format!("{operation} i32 {lhs}, {rhs}"))
            }
            2 => {
                let odd = self.body.emit_value(format!("or i32 {rhs}, 1"));
                self.body.emit_value(format!("udiv i32 {lhs}, {odd}"))
            }
            3 => self.body.emit_value(format!("load i32, ptr {pointer}")),
            4 | 5 => return self.body.emit_line(format!("store i32 {lhs}, ptr {pointer}")),
            6 => return self.body.emit_line(format!("call void @trace(i32 {lhs})")),
            7 => {
                let next = self.body.create_name("n");
                let result =
                    self.body.emit_value(format!("invoke i32 @risk(i32 {lhs}) to label {next} unwind label %pad"));
                self.record_unwind_edge(rng);
                self.body.start_block(&next);
                result
            }
            8 => self.emit_loop(rng, values, depth),
            _ => self.emit_branch(rng, values, depth),
        };
        values.push(value);
    }

    fn record_unwind_edge(&mut self, rng: &mut Rng) {
        let code = self.choose_operand(rng, &["%x", "%x", "%x", "9"]);
        self.unwind_entries.push(format!("[ {code}, {} ]", self.body.block));
    }

    /// Emits a `br` or `switch` whose successors end in a branch or an `invoke` to the merge block, or in a throw.
    fn emit_branch(&mut self, rng: &mut Rng, values: &[String], depth: u32) -> String {
        let tested = self.choose_operand(rng, values);
        let key = self.body.emit_value(format!("urem i32 {tested}, 5"));
        let (head, merge_block) = (self.body.block.clone(), self.body.create_name("n"));
        let successors: Vec<String> = (0..rng.usize(2..4)).map(|_| self.body.create_name("n")).collect();
        let mut incoming = Vec::new();
        if let [first, second, third] = &successors[..] {
            let shortcut = if rng.bool() { &merge_block } else { first };
            incoming.extend((*shortcut == merge_block).then(|| format!("[ {tested}, {head} ]")));
            self.body.emit_line(format!(
                "switch i32 {key}, label {third} [ i32 0, label {first} i32 1, label {second} i32 2, label {shortcut} ]"
            ));
        } else {
            let (low, flip) = (self.body.emit_value(format!("icmp ult i32 {key}, 2")), rng.usize(..2));
            self.body.emit_line(format!("br i1 {low}, label {}, label {}", successors[flip], successors[1 - flip]));
        }
        let (shared, ending) = (rng.fork(), rng.u32(..8));
        for (index, successor) in successors.iter().enumerate() {
            let (mut rng, mut values) = (shared.clone(), values.to_vec());
            self.body.start_block(successor);
            self.emit_statements(&mut rng, &mut values, depth + 1);
            if self.noise.bool() {
                let mut statement_rng = self.noise.fork();
                self.emit_statements(&mut statement_rng, &mut values, depth + 1);
            }
            self.emit_statements(&mut rng, &mut values, depth + 1);
            let mut result = self.choose_operand(&mut rng, &values);
            if ending == 0 && index > 0 {
                let normal_destination = self.body.create_name("n");
                self.body.emit_line(format!(
                    "invoke void @throw(i32 {result}) to label {normal_destination} unwind label %pad"
                ));
                self.record_unwind_edge(&mut rng);
                self.body.start_block(&normal_destination);
                self.body.emit_line("unreachable");
                continue;
            } else if ending == 1 {
                result = self
                    .body
                    .emit_value(format!("invoke i32 @risk(i32 {result}) to label {merge_block} unwind label %pad"));
                self.record_unwind_edge(&mut rng);
            } else {
                self.body.emit_line(format!("br label {merge_block}"));
            }
            incoming.push(format!("[ {result}, {} ]", self.body.block));
        }
        self.body.start_block(&merge_block);
        self.body.emit_value(format!("phi i32 {}", incoming.join(", ")))
    }

    /// Emits a loop whose preheader and latch end in the same instruction, which can sink into the header.
    fn emit_loop(&mut self, rng: &mut Rng, values: &[String], depth: u32) -> String {
        let [header, body, latch, exit, counter, next, carried, updated] = [(); 8].map(|()| self.body.create_name("n"));
        let start = self.choose_operand(rng, values);
        let first = self.body.emit_value(format!("mul i32 {start}, 3"));
        let before = self.body.block.clone();
        self.body.emit_line(format!("br label {header}"));
        self.body.start_block(&header);
        self.body.emit_line(format!("{counter} = phi i32 [ 0, {before} ], [ {next}, {latch} ]"));
        self.body.emit_line(format!("{carried} = phi i32 [ {first}, {before} ], [ {updated}, {latch} ]"));
        self.body.emit_line(format!("{next} = add i32 {counter}, 1"));
        let more = self.body.emit_value(format!("icmp ult i32 {counter}, 2"));
        self.body.emit_line(format!("br i1 {more}, label {body}, label {exit}"));
        self.body.start_block(&body);
        let mut values = [values, &[counter, carried.clone()]].concat();
        self.emit_statements(rng, &mut values, depth + 1);
        self.body.emit_line(format!("br label {latch}"));
        self.body.start_block(&latch);
        let last = self.choose_operand(rng, &values);
        self.body.emit_line(format!("{updated} = mul i32 {last}, 3"));
        self.body.emit_line(format!("br label {header}"));
        self.body.start_block(&exit);
        carried
    }
}

fn generate_function(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut generator = Generator { body: BodyBuilder::default(), noise: rng.fork(), unwind_entries: Vec::new() };
    generator.body.start_block("%entry");
    generator.body.emit_line("%slot = alloca i32");
    generator.body.emit_line("store i32 %x, ptr %slot");
    let mut values = ["7", "%x", "%y"].map(str::to_owned).to_vec();
    let chosen = generator.emit_branch(&mut rng, &values, 1);
    values.push(chosen);
    generator.emit_statements(&mut rng, &mut values, 1);
    generator.body.emit_line(format!("ret i32 {}", values[values.len() - 1]));
    if !generator.unwind_entries.is_empty() {
        generator.body.start_block("%pad");
        generator.body.emit_line(format!("%code = phi i32 {}", generator.unwind_entries.join(", ")));
        generator.body.emit_line("%exception = landingpad { ptr, i32 } catch ptr null\n  ret i32 %code");
    }
    format!(
        "define i32 @f{seed}(i32 %x, i32 %y, ptr %p) personality ptr @__gxx_personality_v0 {{\n{}}}\n",
        generator.body.text
    )
}

/// Generates a program that prints one hash for each function.
fn generate_branch_program(seeds: std::ops::Range<u64>) -> String {
    let calls: String = seeds.clone().map(|seed| format!("  call void @try(ptr @f{seed})\n")).collect();
    let functions: String = seeds.map(generate_function).collect();
    format!(
        "{PRELUDE}{functions}
@one = global i32 1
@two = global i32 2

define void @try(ptr %function) {{
entry:
  br label %again
again:
  %x = phi i32 [ 0, %entry ], [ %next, %again ]
  %y = udiv i32 %x, 5
  %result = call i32 %function(i32 %x, i32 %y, ptr @one)
  call void @trace(i32 %result)
  %one = load i32, ptr @one
  %two = load i32, ptr @two
  call void @trace(i32 %one)
  call void @trace(i32 %two)
  %next = add i32 %x, 1
  %more = icmp ult i32 %next, 40
  br i1 %more, label %again, label %done
done:
  call void @print_hash()
  ret void
}}
{}",
        format_main(&calls)
    )
}

fn generate_seeded_program() -> String {
    generate_branch_program(get_seed() * FUNCTION_COUNT..(get_seed() + 1) * FUNCTION_COUNT)
}

#[test]
fn program_output_is_preserved() {
    let before = generate_seeded_program();
    let expected = compile_and_run(&before);
    for (transforms, flags) in
        [("hoist-common", &[][..]), ("sink-common", &[]), ("sink-common,hoist-common,sink-common", &["--beyond-llvm"])]
    {
        let after = run_apply(transforms, flags, &before);
        assert_valid(&after);
        assert!(after.lines().count() < before.lines().count(), "{transforms} removed no instruction");
        assert_eq!(compile_and_run(&after), expected, "after {transforms} {flags:?}");
    }
}

#[test]
fn the_instruction_count_is_close_to_llvms() {
    let before = run_passes("simplifycfg,simplifycfg", &generate_seeded_program());
    for transform in ["hoist-common", "sink-common"] {
        let [actual, expected] =
            [run_apply(transform, &[], &before), run_passes(&format!("simplifycfg<{transform}-insts>"), &before)]
                .map(|after| count_non_control_instructions(&before) - count_non_control_instructions(&after));
        assert!(
            expected > 50 && actual.abs_diff(expected) * 10 <= expected,
            "{transform} saves {actual} instructions, LLVM {expected}"
        );
    }
}

#[test]
fn a_site_changes_exactly_if_its_plan_has_steps() {
    let ir = generate_seeded_program();
    let module = Module::new(ir.as_bytes());
    let mut change_count = 0;
    for (index, (_, function)) in module.functions().enumerate().take(40) {
        let (analyses, options) = (FunctionAnalyses::new(&function, &module), Options { beyond_llvm: index % 2 == 0 });
        for id in ["hoist-common", "sink-common"] {
            let transform = find_transform(id).unwrap();
            for site in transform.find_sites(&analyses) {
                let has_steps = transform.compute_report(&analyses, site, options, PlanMode::Steps).step_count > 0;
                let result = perform_action(
                    &function,
                    &module,
                    &ActionRequest::Transform { id, selection: Selection::One(site), options },
                );
                assert_eq!(
                    result.err(),
                    (!has_steps).then_some(RewriteError::NoChange),
                    "{id} at {site:?} of @{}",
                    function.name()
                );
                change_count += usize::from(has_steps);
            }
        }
    }
    assert!(change_count > 20);
}

//! Seeded programs in the style of a front end: every variable is in memory, and loops exit in their header.
//!
//! They have early exits, several backedges, irreducible cycles, dead code, shared landing pads and suspends. They
//! terminate and have no undefined behaviour. Each function prints a hash of its trace.

use std::fmt::Write;

use crate::generators::{BodyBuilder, COROUTINE_START, PRELUDE, format_main};
use fastrand::Rng;

const RUNTIME: &str = "
@shared = global i32 1
@table = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@cell = global i32 5
@local = thread_local global i32 7

declare ptr @malloc(i64)
declare void @free(ptr)

define ptr @resume_elsewhere(ptr %handle) {
  call void @llvm.coro.resume(ptr %handle)
  ret ptr null
}

define void @finish(ptr %handle) {
entry:
  br label %ask
ask:
  %done = call i1 @llvm.coro.done(ptr %handle)
  br i1 %done, label %end, label %resume
resume:
  call void @call_on_new_thread(ptr @resume_elsewhere, ptr %handle)
  br label %ask
end:
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

define void @run(ptr %function, i32 %n, ptr %out) personality ptr @__gxx_personality_v0 {
entry:
  %handle = invoke ptr %function(i32 %n, ptr %out) to label %returned unwind label %thrown
returned:
  %is_plain = icmp eq ptr %handle, null
  br i1 %is_plain, label %report, label %suspended
suspended:
  call void @finish(ptr %handle)
  br label %report
thrown:
  landingpad { ptr, i32 } catch ptr null
  br label %report
report:
  %written = load i32, ptr %out
  call void @trace(i32 %written)
  %shared = load i32, ptr @shared
  call void @trace(i32 %shared)
  %local = load i32, ptr @local
  call void @trace(i32 %local)
  call void @print_hash()
  ret void
}
";

/// Instructions for `relocate-after-begin` to move.
const BEFORE_BEGIN: &str = "  %early = add i32 %n, 9\n  store i32 %early, ptr %b\n";

const COROUTINE_END: &str = "\
  %last = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %last, label %suspend [ i8 1, label %destroy ]
destroy:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %suspend
suspend:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle";

const MAX_DEPTH: usize = 3;

/// Generates `count` functions, every fourth a coroutine, and a `main` that runs each on several inputs.
pub fn generate_program(seed: u64, count: u64) -> String {
    let (mut module, mut calls) = (format!("{PRELUDE}{RUNTIME}"), String::new());
    for index in 0..count {
        module += &Generator::new(seed * count + index, index % 4 == 3).build_function(index);
        for (n, out) in [(0, "@cell"), (2, "@shared"), (3, "@cell")] {
            writeln!(calls, "  call void @run(ptr @f{index}, i32 {n}, ptr {out})").unwrap();
        }
    }
    module + &format_main(&calls)
}

struct Generator {
    rng: Rng,
    is_coroutine: bool,
    body: BodyBuilder,
    counters: Vec<String>,
    /// The targets of `break` and `continue` in each enclosing loop.
    loops: Vec<[String; 2]>,
    /// The labels that a branch uses and that are not yet defined.
    pending_labels: Vec<String>,
    /// The landing pads of the enclosing `try`s.
    landing_pads: Vec<String>,
}

impl Generator {
    fn new(seed: u64, is_coroutine: bool) -> Generator {
        let (body, counters, loops, pending_labels, landing_pads) = Default::default();
        Generator { rng: Rng::with_seed(seed), is_coroutine, body, counters, loops, pending_labels, landing_pads }
    }

    fn build_function(mut self, index: u64) -> String {
        self.emit_finite_loop(0);
        self.emit_statements(0);
        if self.rng.bool() {
            self.emit_reduction_loop();
        }
        while let Some(label) = self.pending_labels.pop() {
            self.body.branch_to_block(&label);
        }
        for variable in ["%a", "%b"] {
            let value = self.body.emit_value(format!("load i32, ptr {variable}"));
            self.body.emit_line(format!("call void @trace(i32 {value})"));
        }
        let variables = || ["%a", "%b"].into_iter().chain(self.counters.iter().map(String::as_str));
        let allocas: String = variables().map(|alloca| format!("  {alloca} = alloca i32\n")).collect();
        let stores: String = variables().map(|alloca| format!("  store i32 %n, ptr {alloca}\n")).collect();
        let (attribute, start, end) = if self.is_coroutine {
            ("presplitcoroutine", format!("{BEFORE_BEGIN}{COROUTINE_START}"), COROUTINE_END)
        } else {
            ("", String::new(), "ret ptr null")
        };
        format!(
            "\ndefine ptr @f{index}(i32 %n, ptr %out) {attribute} personality ptr @__gxx_personality_v0 {{\n\
             entry:\n{allocas}{start}{stores}{}  {end}\n}}\n",
            self.body.text
        )
    }

    fn emit_pointer(&mut self) -> String {
        match self.rng.u8(..10) {
            0 => self.body.emit_value("call ptr @llvm.threadlocal.address.p0(ptr @local)"),
            1 => {
                let index = self.body.emit_value("and i32 %n, 3");
                self.body.emit_value(format!("getelementptr inbounds [4 x i32], ptr @table, i32 0, i32 {index}"))
            }
            _ => self.rng.choice(["%a", "%a", "%b", "%b", "%out", "@shared"]).unwrap().to_owned(),
        }
    }

    fn emit_operand(&mut self) -> String {
        match self.rng.u8(..5) {
            0 => "%n".to_owned(),
            1 => self.rng.i32(-2..5).to_string(),
            _ => {
                let pointer = self.emit_pointer();
                self.body.emit_value(format!("load i32, ptr {pointer}"))
            }
        }
    }

    fn emit_arithmetic(&mut self) -> String {
        let (left, mut right) = (self.emit_operand(), self.emit_operand());
        let opcode = self.rng.choice(["add", "add", "sub", "mul", "xor", "and", "udiv", "urem"]).unwrap();
        if opcode.starts_with('u') {
            right = self.body.emit_value(format!("or i32 {right}, 1"));
        }
        self.body.emit_value(format!("{opcode} i32 {left}, {right}"))
    }

    fn emit_condition(&mut self) -> String {
        let (left, right) = (self.emit_operand(), self.emit_operand());
        let predicate = self.rng.choice(["eq", "ne", "ult", "uge", "slt", "sgt"]).unwrap();
        self.body.emit_value(format!("icmp {predicate} i32 {left}, {right}"))
    }

    fn emit_statements(&mut self, depth: usize) {
        for _ in 0..self.rng.usize(1..4) {
            match self.rng.u8(..16) {
                0..3 if depth < MAX_DEPTH => self.emit_finite_loop(depth),
                3..5 if depth < MAX_DEPTH => self.emit_diamond(depth),
                5 if depth < MAX_DEPTH => self.emit_try_block(depth),
                6..9 => self.emit_jump(),
                9 => self.pending_labels.pop().into_iter().for_each(|label| self.body.branch_to_block(&label)),
                _ => self.emit_simple_statement(),
            }
        }
    }

    fn emit_simple_statement(&mut self) {
        let value = self.emit_arithmetic();
        match (self.rng.u8(..8), self.landing_pads.last().cloned()) {
            (0, _) => self.body.emit_line(format!("call void @trace(i32 {value})")),
            (1 | 2, Some(pad)) => {
                let next = self.body.create_name("cont");
                self.body.emit_line(format!("invoke i32 @risk(i32 {value}) to label {next} unwind label {pad}"));
                self.body.start_block(&next);
            }
            (1, None) if !self.is_coroutine => self.body.emit_line(format!("call i32 @risk(i32 {value})")),
            (3 | 4, _) if self.is_coroutine => {
                let (state, next) = (
                    self.body.emit_value("call i8 @llvm.coro.suspend(token none, i1 false)"),
                    self.body.create_name("resumed"),
                );
                self.body.emit_line(format!(
                    "switch i8 {state}, label %suspend [ i8 0, label {next} i8 1, label %destroy ]"
                ));
                self.body.start_block(&next);
            }
            _ => {
                let pointer = self.emit_pointer();
                self.body.emit_line(format!("store i32 {value}, ptr {pointer}"));
            }
        }
    }

    /// Emits a `break` or `continue` of any enclosing loop, or a forward branch, possibly into a loop.
    fn emit_jump(&mut self) {
        let target = match self.rng.choice(&self.loops).filter(|_| self.rng.u8(..5) > 0) {
            Some(targets) => targets[self.rng.usize(..2)].clone(),
            None => {
                let label = self.body.create_name("ahead");
                self.pending_labels.push(label.clone());
                label
            }
        };
        let next = self.body.create_name("next");
        let terminator = match self.rng.u8(..12) {
            0 => format!("br label {target}"),
            1 | 2 => {
                format!(
                    "switch i32 {}, label {next} [ i32 0, label {target} i32 2, label {target} ]",
                    self.emit_operand()
                )
            }
            _ => format!("br i1 {}, label {target}, label {next}", self.emit_condition()),
        };
        self.body.emit_line(&terminator);
        self.body.start_block(&next);
    }

    /// Emits a diamond whose two sides have identical first and last statements.
    fn emit_diamond(&mut self, depth: usize) {
        let [left, right, join] = ["then", "else", "join"].map(|stem| self.body.create_name(stem));
        let condition = self.emit_condition();
        self.body.emit_line(format!("br i1 {condition}, label {left}, label {right}"));
        let [start, end] = [self.rng.fork(), self.rng.fork()];
        for successor in [left, right] {
            self.body.start_block(&successor);
            self.emit_statement_from_rng(&start);
            self.emit_statements(depth + 1);
            self.emit_statement_from_rng(&end);
            self.body.emit_line(format!("br label {join}"));
        }
        self.body.start_block(&join);
    }

    fn emit_statement_from_rng(&mut self, rng: &Rng) {
        let saved_rng = std::mem::replace(&mut self.rng, rng.clone());
        self.emit_simple_statement();
        self.rng = saved_rng;
    }

    fn emit_try_block(&mut self, depth: usize) {
        let [pad, body, after] = ["pad", "try", "tried"].map(|stem| self.body.create_name(stem));
        self.body.emit_line(format!("invoke i32 @risk(i32 %n) to label {body} unwind label {pad}"));
        self.body.start_block(&body);
        self.landing_pads.push(pad.clone());
        self.emit_finite_loop(depth);
        self.emit_statements(depth + 1);
        self.landing_pads.pop();
        self.body.emit_line(format!("br label {after}"));
        self.body.start_block(&pad);
        let caught = self.body.emit_value("landingpad { ptr, i32 } catch ptr null");
        let selector = self.body.emit_value(format!("extractvalue {{ ptr, i32 }} {caught}, 1"));
        let is_caught = self.body.emit_value(format!("icmp ne i32 {selector}, 0"));
        let number = self.body.emit_value(format!("zext i1 {is_caught} to i32"));
        self.body.emit_line(format!("call void @trace(i32 {number})"));
        self.body.branch_to_block(&after);
    }

    /// Emits a loop that only adds to one memory location, until the low bits of the sum are zero.
    fn emit_reduction_loop(&mut self) {
        let [header, exit] = ["sum", "summed"].map(|stem| self.body.create_name(stem));
        let pointer = self.rng.choice(["%out", "@shared"]).unwrap();
        self.body.branch_to_block(&header);
        let old = self.body.emit_value(format!("load i32, ptr {pointer}"));
        let new = self.body.emit_value(format!("add i32 {old}, 3"));
        self.body.emit_line(format!("store i32 {new}, ptr {pointer}"));
        let low = self.body.emit_value(format!("and i32 {new}, 7"));
        let is_multiple = self.body.emit_value(format!("icmp eq i32 {low}, 0"));
        self.body.emit_line(format!("br i1 {is_multiple}, label {exit}, label {header}"));
        self.body.start_block(&exit);
    }

    fn emit_finite_loop(&mut self, depth: usize) {
        let [counter, header, body, latch, exit] =
            ["i", "head", "body", "latch", "exit"].map(|stem| self.body.create_name(stem));
        self.counters.push(counter.clone());
        self.body.emit_line(format!("store i32 0, ptr {counter}"));
        self.body.branch_to_block(&header);
        // A loop that increments in its header can be continued from anywhere, and so has several backedges.
        let increments_first = self.rng.u8(..3) == 0;
        let count = self.body.emit_value(format!("load i32, ptr {counter}"));
        let emit_increment = |generator: &mut Generator| {
            let count = generator.body.emit_value(format!("load i32, ptr {counter}"));
            let next = generator.body.emit_value(format!("add i32 {count}, 1"));
            generator.body.emit_line(format!("store i32 {next}, ptr {counter}"));
        };
        if increments_first {
            emit_increment(self);
        }
        if self.rng.bool() {
            self.emit_simple_statement();
        }
        let bound = self.rng.choice(["%n", "%n", "0", "3"]).unwrap();
        let (predicate, targets) = if self.rng.bool() { ("ult", [&body, &exit]) } else { ("uge", [&exit, &body]) };
        let test = self.body.emit_value(format!("icmp {predicate} i32 {count}, {bound}"));
        self.body.emit_line(format!("br i1 {test}, label {}, label {}", targets[0], targets[1]));
        self.body.start_block(&body);
        self.loops.push([exit.clone(), if increments_first { header.clone() } else { latch.clone() }]);
        self.emit_statements(depth + 1);
        self.loops.pop();
        self.body.branch_to_block(&latch);
        if !increments_first {
            emit_increment(self);
        }
        let latch_branch = match self.rng.u8(..5) {
            0 => format!("br i1 {}, label {header}, label {exit}", self.emit_condition()),
            _ => format!("br label {header}"),
        };
        self.body.emit_line(&latch_branch);
        self.body.start_block(&exit);
    }
}

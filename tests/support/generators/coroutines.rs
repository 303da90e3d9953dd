//! Seeded coroutines with arbitrary control flow, which print their state and always terminate.

use std::fmt::Write;

use fastrand::Rng;

const TYPES: [&str; 4] = ["i8", "i16", "i32", "i64"];

/// Generates `count` coroutines `@taskN` whose variables are allocas, and a `@main` that finishes or destroys each.
pub fn generate_module(seed: u64, count: usize) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = format!("target datalayout = \"e-i64:64\"\n{}", include_str!("../fixtures/coroutine_runtime.ll"));
    text += "define void @bump(ptr %cell) {\n  %old = load i8, ptr %cell\n  %new = add i8 %old, 3\n  store i8 %new, ptr %cell\n  ret void\n}\n";
    text += "define void @drive(ptr %handle, i32 %limit) {\nentry:\n  br label %test\ntest:
  %turn = phi i32 [ 0, %entry ], [ %next, %step ]\n  %done = call i1 @llvm.coro.done(ptr %handle)
  %enough = icmp eq i32 %turn, %limit\n  %stop = or i1 %done, %enough\n  br i1 %stop, label %end, label %step\nstep:
  call void @llvm.coro.resume(ptr %handle)\n  %next = add i32 %turn, 1\n  br label %test\nend:
  call void @llvm.coro.destroy(ptr %handle)\n  ret void\n}\n";
    let mut main = String::new();
    for index in 0..count {
        text += &generate_coroutine(&mut rng, index);
        let limit = [2, 100][rng.usize(..2)];
        writeln!(
            main,
            "  %h{index} = call ptr @task{index}(i32 {index})\n  call void @drive(ptr %h{index}, i32 {limit})"
        )
        .unwrap();
    }
    text + "define i32 @main() {\n" + &main + "  ret i32 0\n}\n"
}

fn generate_coroutine(rng: &mut Rng, index: usize) -> String {
    let variables: Vec<_> = (0..rng.usize(2..6)).map(|_| TYPES[rng.usize(..4)]).collect();
    let (mut allocas, mut body) = ("  %fuel = alloca i32\n".to_owned(), "  store i32 25, ptr %fuel\n".to_owned());
    for (number, ty) in variables.iter().enumerate() {
        writeln!(allocas, "  %v{number} = alloca {ty}").unwrap();
        writeln!(body, "  store {ty} {number}, ptr %v{number}").unwrap();
    }
    body += "  br label %b0\n";
    let block_count = rng.usize(2..8);
    for b in 0..block_count {
        let [source_index, target_index] = [(); 2].map(|()| rng.usize(..variables.len()));
        let (source, target) = (variables[source_index], variables[target_index]);
        let widen = if source == "i64" { "bitcast" } else { "zext" };
        let narrow = if target == "i64" { "bitcast" } else { "trunc" };
        writeln!(
            body,
            "b{b}:\n  %in{b} = load {source}, ptr %v{source_index}\n  %wide{b} = {widen} {source} %in{b} to i64"
        )
        .unwrap();
        writeln!(body, "  %mixed{b} = mul i64 %wide{b}, 7\n  %shown{b} = trunc i64 %mixed{b} to i32").unwrap();
        let has_temporary = rng.bool();
        let end = if has_temporary { format!("  call void @llvm.lifetime.end.p0(ptr %t{b})\n") } else { String::new() };
        if has_temporary {
            writeln!(allocas, "  %t{b} = alloca [{} x i8], align {}", rng.usize(1..20), 1 << rng.usize(..5)).unwrap();
            writeln!(body, "  call void @llvm.lifetime.start.p0(ptr %t{b})\n  store i8 {b}, ptr %t{b}\n  call void @bump(ptr %t{b})").unwrap();
        }
        if rng.usize(..3) > 0 {
            writeln!(body, "  %s{b} = call i8 @llvm.coro.suspend(token none, i1 false)").unwrap();
            // An instruction between a suspend and its switch exercises the general case of the split.
            if rng.usize(..4) == 0 {
                writeln!(body, "  %code{b} = sext i8 %s{b} to i32\n  call void @print(i32 %code{b})").unwrap();
            }
            writeln!(body, "  switch i8 %s{b}, label %done [i8 0, label %r{b} i8 1, label %d{b}]").unwrap();
            writeln!(body, "d{b}:\n  call void @print(i32 %shown{b})\n{end}  br label %destroy\nr{b}:").unwrap();
        }
        if has_temporary {
            writeln!(body, "  %left{b} = load i8, ptr %t{b}\n  %seen{b} = zext i8 %left{b} to i32\n  call void @print(i32 %seen{b})\n{end}").unwrap();
        }
        let [even, odd] = [(b + 1) % block_count, rng.usize(..block_count)];
        writeln!(
            body,
            "  %sum{b} = add i64 %mixed{b}, {b}\n  %out{b} = {narrow} i64 %sum{b} to {target}\n  store {target} %out{b}, ptr %v{target_index}
  %total{b} = add i32 %shown{b}, %n\n  call void @print(i32 %total{b})
  %fuel{b} = load i32, ptr %fuel\n  %less{b} = sub i32 %fuel{b}, 1\n  store i32 %less{b}, ptr %fuel
  %empty{b} = icmp eq i32 %less{b}, 0\n  br i1 %empty{b}, label %last, label %pick{b}
pick{b}:\n  %odd{b} = trunc i64 %sum{b} to i1\n  br i1 %odd{b}, label %b{odd}, label %b{even}"
        )
        .unwrap();
    }
    format!(
        "define ptr @task{index}(i32 %n) presplitcoroutine {{\nentry:\n{allocas}
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
{body}last:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %final, label %done [i8 0, label %destroy i8 1, label %destroy]
destroy:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %done
done:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}}\n"
    )
}

/// Generates the same coroutines twice: in SSA form, and with their variables in allocas.
pub fn generate_both_forms(seed: u64, count: usize) -> [String; 2] {
    let raw = generate_module(seed, count);
    [crate::llvm::run_passes("mem2reg", &raw), raw]
}

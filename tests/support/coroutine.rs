//! Builders of coroutine modules.

/// Builds a switch-ABI coroutine `@task`. In `body`, `BEGIN` allocates the frame, and a line `SUSPEND x` suspends and
/// resumes in the block `%x`. The body falls through to the code that frees the frame.
pub fn build_coroutine(parameters: &str, body: &str) -> String {
    let expand = |line: &str| match line.trim().split_once(' ') {
        _ if line.trim() == "BEGIN" => "  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)"
            .to_owned(),
        Some(("SUSPEND", rest)) => {
            let (name, save) = rest.split_once(' ').unwrap_or((rest, "none"));
            format!(
                "  %{name}.state = call i8 @llvm.coro.suspend(token {save}, i1 false)
  switch i8 %{name}.state, label %done [i8 0, label %{name} i8 1, label %destroy]\n{name}:"
            )
        }
        _ => format!("  {}", line.trim()),
    };
    let body = body.trim().lines().map(expand).collect::<Vec<_>>().join("\n");
    format!(
        "define ptr @task({parameters}) presplitcoroutine {{\nentry:\n{body}
  br label %destroy
destroy:
  %block = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %block)
  br label %done
done:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}}
{}",
        include_str!("fixtures/coroutine_runtime.ll")
    )
}

/// Appends a `@main` that calls `@task` and resumes it `resume_count` times.
pub fn append_driver(module: &str, arguments: &str, resume_count: usize) -> String {
    let resumes = "  call void @llvm.coro.resume(ptr %handle)\n".repeat(resume_count);
    format!("{module}define i32 @main() {{\n  %handle = call ptr @task({arguments})\n{resumes}  ret i32 0\n}}\n")
}

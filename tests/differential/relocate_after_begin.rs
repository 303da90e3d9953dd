//! Which instructions `relocate-after-begin` moves after `llvm.coro.begin`, and what blocks the others.

use irlens_tests::cli::{run_apply, run_check};
use irlens_tests::coroutine::build_coroutine;
use irlens_tests::filetest::parse_directives;
use irlens_tests::llvm::assert_valid;

/// Asserts that exactly the lines with a `; position: after-begin` directive move, and that they keep their order.
#[track_caller]
fn assert_moves(ir: &str) {
    let result = run_apply("relocate-after-begin", &[], ir);
    assert_valid(&result);
    let strip_comments = |text: &str| -> Vec<String> {
        text.lines()
            .map(|line| line.split(';').next().unwrap().trim().to_owned())
            .filter(|line| !line.is_empty())
            .collect()
    };
    let is_moved = |line: &&str| {
        parse_directives(line).iter().any(|parsed| (parsed.key, parsed.value) == ("position", "after-begin"))
    };
    let (moving, mut expected): (Vec<_>, Vec<_>) = ir.lines().partition(is_moved);
    let begin = expected.iter().position(|line| line.contains("@llvm.coro.begin")).unwrap();
    expected.splice(begin + 1..begin + 1, moving);
    assert_eq!(strip_comments(&result), strip_comments(&expected.join("\n")));
}

#[test]
fn instructions_move_from_every_dominating_block() {
    let body = "%slot = alloca i32
        store i32 %n, ptr %slot ; position: after-begin
        %small = icmp ult i32 %n, 4
        br i1 %small, label %sometimes, label %always
        sometimes:
        store i32 1, ptr @shared
        br label %always
        always:
        %loaded = load i32, ptr %slot ; position: after-begin
        %twice = add i32 %loaded, %loaded ; position: after-begin
        BEGIN
        call void @keep(ptr %slot)";
    assert_moves(&build_coroutine("i32 %n", body));
}

#[test]
fn an_allocator_blocks_stores_to_the_alloca_that_it_reads() {
    let body = "%read = alloca i32\n%unread = alloca i32\nstore i32 %n, ptr %read\nstore i32 %n, ptr %unread ; position: after-begin\nBEGIN";
    for allocator in ["declare ptr @allocate(i64, ptr)", "declare ptr @allocate(i64, ptr captures(none))"] {
        let ir = build_coroutine("i32 %n", body).replace("@malloc(i64 %size)", "@allocate(i64 %size, ptr %read)")
            + allocator;
        assert_moves(&ir);
        let findings = run_check(&["--all"], &ir);
        let blocker = findings.iter().find(|finding| finding["code"] == "relocate-feeds-begin").unwrap();
        assert!(
            blocker["message"].as_str().unwrap().contains("the call of `@allocate` may access the same memory"),
            "{blocker}"
        );
    }
}

#[test]
fn side_effects_loops_and_failure_paths_block_relocation() {
    for body in [
        "call void @print(i32 %n)\n%sum = add i32 %n, 1 ; position: after-begin\nBEGIN",
        "store i32 1, ptr %box\nBEGIN",
        "%slot = alloca i32
         br label %again
         again:
         store i32 %n, ptr %slot
         br i1 %flag, label %again, label %on
         on:
         BEGIN",
        "%slot = alloca i32
         store i32 %n, ptr %slot
         br i1 %flag, label %failed, label %on
         failed:
         call void @peek(ptr %slot)
         ret ptr null
         on:
         BEGIN",
    ] {
        assert_moves(&build_coroutine("i32 %n, i1 %flag, ptr byval(i32) %box", body));
    }
}

#[test]
fn a_memset_of_the_frame_is_not_moved() {
    let early = "%slot = alloca i32\n  store i32 %n, ptr %slot ; position: after-begin\n  \
        call void @llvm.memset.p0.i64(ptr %memory, i8 0, i64 %size, i1 false)\n  %handle =";
    assert_moves(&build_coroutine("i32 %n", "BEGIN\nSUSPEND a").replace("%handle =", early));
}

#[test]
fn a_call_that_may_access_the_frame_through_an_escaped_pointer_is_not_moved() {
    let build_with = |early: &str| {
        let ir = build_coroutine("", "BEGIN\nSUSPEND a").replace("%handle =", &format!("{early}\n  %handle ="));
        ir.replace("declare ptr @malloc", "declare noalias ptr @malloc")
    };
    assert_moves(&build_with("store ptr %memory, ptr @shared\n  %cleared = call i32 @next()"));
    assert_moves(&build_with("%unrelated = call i32 @next() ; position: after-begin"));
}

#[test]
fn an_access_does_not_move_past_an_observer() {
    for (early, is_moved) in [
        ("store i32 1, ptr @shared{MARK}\ncall void @llvm.coro.resume(ptr %other)", false),
        ("store i32 1, ptr @shared{MARK}", true),
        ("%slot = alloca i32\nstore i32 1, ptr %slot{MARK}\n%twice = call i32 @next() returns_twice", false),
        (
            "%top = call ptr @llvm.stacksave.p0()\n%slot = alloca i32, i32 %n\n%value = load i32, ptr %slot{MARK}\ncall void @llvm.stackrestore.p0(ptr %top)",
            false,
        ),
    ] {
        let early = early.replace("{MARK}", if is_moved { " ; position: after-begin" } else { "" });
        let ir = build_coroutine("i32 %n, ptr noalias %buffer, ptr %other", &format!("{early}\nBEGIN\nSUSPEND a"));
        assert_moves(&ir.replace("call ptr @malloc(i64 %size)", "getelementptr i8, ptr %buffer, i64 %size"));
    }
}

#[test]
fn nothing_moves_into_a_loop_around_the_begin() {
    let body = "%slot = alloca i32\nstore i32 0, ptr %slot\nbr label %again
        again:\nBEGIN\n%more = call i1 @offer(ptr %slot)\nbr i1 %more, label %again, label %on\non:";
    assert_moves(&build_coroutine("", body));
}

#[test]
fn a_store_stays_if_a_copy_of_its_address_may_be_read_before_the_begin() {
    for copy in [
        "%bits = ptrtoint ptr %slot to i64\n%copy = inttoptr i64 %bits to ptr",
        "%holder = alloca ptr\nstore ptr %slot, ptr %holder\n%bits = load i64, ptr %holder\n%copy = inttoptr i64 %bits to ptr",
        "%holder = alloca ptr\nstore ptr %slot, ptr %holder\n%vector = load <1 x i64>, ptr %holder
         %pointers = inttoptr <1 x i64> %vector to <1 x ptr>\n%copy = extractelement <1 x ptr> %pointers, i32 0",
        "%pair = insertvalue { ptr, i32 } poison, ptr %slot, 0\n%copy = extractvalue { ptr, i32 } %pair, 0",
        "%copy = freeze ptr %slot",
        "%copy = call ptr @llvm.ptrmask.p0.i64(ptr %slot, i64 -4)",
        "%copy = call ptr @llvm.coro.promise(ptr %slot, i32 4, i1 true)",
        "%copy = call ptr @get_bundle_operand() [ \"unknown\"(ptr %slot) ]",
    ] {
        let body = format!("%slot = alloca i64\n{copy}\nstore i64 %n, ptr %slot\n%extra = load i64, ptr %copy\nBEGIN");
        let ir = build_coroutine("i64 %n", &body).replace("@malloc(i64 %size)", "@malloc(i64 %extra)");
        assert_moves(&(ir + "declare ptr @get_bundle_operand()\n"));
    }
}

#[test]
fn a_side_effect_passes_only_a_finite_cycle() {
    let finite_loop = "br label %spin\nspin:\n%index = phi i32 [ 0, %entry ], [ %next, %spin ]
        %next = add i32 %index, 1\n%more = icmp ne i32 %next, 8\nbr i1 %more, label %spin, label %start";
    let unbounded_loop = "br label %spin\nspin:\nbr i1 %wait, label %spin, label %start";
    let irreducible_cycle = "br i1 %wait, label %left, label %right\nleft:\nbr label %right
        right:\nbr i1 %wait, label %left, label %start";
    for (cycle, attribute, marker) in [
        (unbounded_loop, "", ""),
        (irreducible_cycle, "", ""),
        (unbounded_loop, "mustprogress", " ; position: after-begin"),
        (irreducible_cycle, "willreturn", " ; position: after-begin"),
        (finite_loop, "", " ; position: after-begin"),
    ] {
        let body = format!("call void @print(i32 1){marker}\n{cycle}\nstart:\nBEGIN");
        let ir = build_coroutine("ptr noalias %buffer, i1 %wait", &body)
            .replace("presplitcoroutine", &format!("presplitcoroutine {attribute}"));
        assert_moves(&ir.replace("call ptr @malloc(i64 %size)", "getelementptr i8, ptr %buffer, i64 %size"));
    }
}

#[test]
fn a_store_to_the_promise_moves() {
    let ir =
        build_coroutine("i32 %n", "%promise = alloca i32\nstore i32 %n, ptr %promise ; position: after-begin\nBEGIN");
    assert_moves(&ir.replace("@llvm.coro.id(i32 0, ptr null", "@llvm.coro.id(i32 0, ptr %promise"));
}

#[test]
fn a_store_stays_if_a_longjmp_may_skip_the_begin() {
    let body = "%slot = alloca i32\n%status = call i32 @next() returns_twice\nstore i32 1, ptr %slot\nBEGIN";
    assert_moves(&build_coroutine("", body));
}

#[test]
fn a_store_to_the_buffer_of_a_returned_continuation_coroutine_stays() {
    assert_moves(
        "define ptr @task(ptr %buffer, i32 %n) presplitcoroutine {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 4, ptr %buffer, ptr @resume, ptr @allocate, ptr @deallocate)
  store i32 0, ptr %buffer
  %sum = add i32 %n, 1 ; position: after-begin
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %is_unwinding = call i1 (...) @llvm.coro.suspend.retcon.i1()
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable
}
declare ptr @resume(ptr, i1)
declare ptr @allocate(i32)
declare void @deallocate(ptr)
",
    );
}

#[test]
fn a_store_through_a_pointer_to_the_stack_stays() {
    let body = "%slot = alloca i32\n%bits = ptrtoint ptr %slot to i64\n%copy = inttoptr i64 %bits to ptr
        store i32 7, ptr %copy\n%is_null = icmp eq ptr %copy, null\nbr i1 %is_null, label %start, label %start
        start:\nBEGIN\nSUSPEND a\n%value = load i32, ptr %slot\ncall void @print(i32 %value)";
    let ir = build_coroutine("ptr noalias %buffer", body)
        .replace("call ptr @malloc(i64 %size)", "getelementptr i8, ptr %buffer, i64 %size");
    assert_moves(&ir);
}

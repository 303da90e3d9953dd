//! Hazards beyond the examples of their rules, and their quick fixes.

use irlens_tests::coroutine::build_coroutine;
use irlens_tests::filetest::assert_hazards_match_directives;
use irlens_tests::generators::coroutines;
use irlens_tests::in_process::collect_hazards;
use irlens_tests::llvm::{assert_valid, run_opt_22};

#[test]
fn thread_dependent_values_are_tracked_to_their_uses() {
    for body in [
        "%errno = call ptr @__errno_location()
         SUSPEND a
         store i32 0, ptr %errno ; hazard: thread-local-across-suspend",
        "%first = call i64 @pthread_self()
         SUSPEND a
         %second = call i64 @pthread_self()
         %same = icmp eq i64 %first, %second ; hazard: thread-local-across-suspend",
        "%own = call ptr @llvm.threadlocal.address.p0(ptr @count)
         %either = select i1 %flag, ptr %own, ptr @shared
         %field = getelementptr { i32, ptr }, ptr %slot, i32 0, i32 1
         store ptr %either, ptr %field
         SUSPEND a
         store i32 1, ptr %slot
         %again = load ptr, ptr %field
         call void @keep(ptr %again) ; hazard: thread-local-across-suspend",
        // A value loaded before the suspend is not an address, and `@square` is not known to depend on the thread.
        "%own = call ptr @llvm.threadlocal.address.p0(ptr @count)
         %value = load i32, ptr %own
         %squared = call i32 @square(i32 %value)
         SUSPEND a
         call void @print(i32 %squared)",
        // The suspend edge stays on the same thread.
        "%own = call ptr @llvm.threadlocal.address.p0(ptr @count)
         %state = call i8 @llvm.coro.suspend(token none, i1 false)
         switch i8 %state, label %out [i8 0, label %on i8 1, label %on]
         out:
         store i32 0, ptr %own
         br label %done
         on:",
        "%own = call ptr @llvm.threadlocal.address.p0(ptr @count)
         store ptr %own, ptr %slot
         SUSPEND a
         call void @peek(ptr %slot)
         %replaced = load ptr, ptr %slot
         store i32 0, ptr %replaced",
    ] {
        assert_hazards_match_directives(&build_coroutine(
            "i1 %flag",
            &format!("%slot = alloca {{ i32, ptr }}\nBEGIN\n{body}"),
        ));
    }
}

#[test]
fn frame_access_after_publish_or_free_is_reported() {
    for body in [
        "%kept = call i1 @offer(ptr %handle)
         br i1 %kept, label %wait, label %declined
         declined:
         store i32 1, ptr %slot
         br label %a
         wait:
         SUSPEND a %save",
        "%kept = call i1 @offer(ptr %handle)
         br i1 %kept, label %wait, label %a
         wait:
         call void @print(i32 %n) ; hazard: frame-used-after-publish
         SUSPEND a %save",
        "call void @keep(ptr %handle)
         call void @print(i32 %n)
         SUSPEND a %save",
        "store ptr %handle, ptr @shared
         store i32 1, ptr %slot
         call void @print(i32 0)
         store i32 2, ptr %slot ; hazard: frame-used-after-publish
         SUSPEND a %save",
        "call void @keep(ptr %handle)
         %state = call i8 @llvm.coro.suspend(token %save, i1 false)
         switch i8 %state, label %out [i8 0, label %a i8 1, label %a]
         out:
         store i32 0, ptr %slot ; hazard: frame-used-after-publish
         br label %done
         a:",
        "SUSPEND a %save
         %early = call ptr @llvm.coro.free(token %id, ptr %handle)
         call void @free(ptr %early)
         call void @print(i32 %n)
         br label %later
         later:
         call void @print(i32 %n) ; hazard: frame-used-after-free",
    ] {
        let start =
            "%slot = alloca i32\nBEGIN\ncall void @keep(ptr %slot)\n%save = call token @llvm.coro.save(ptr %handle)";
        assert_hazards_match_directives(&build_coroutine("i32 %n", &format!("{start}\n{body}")));
    }
}

#[test]
fn a_stack_pointer_is_tracked_through_an_alloca() {
    let body = "%slot = alloca ptr
        BEGIN
        %top = call ptr @llvm.stacksave.p0()
        store ptr %top, ptr %slot
        SUSPEND a
        %again = load ptr, ptr %slot
        call void @llvm.stackrestore.p0(ptr %again) ; hazard: stacksave-across-suspend";
    assert_hazards_match_directives(&build_coroutine("", body));
}

#[test]
fn llvm_aborts_on_each_malformed_coroutine() {
    let abis = include_str!("../support/fixtures/other_abis.ll");
    assert_hazards_match_directives(abis);
    let end = "call void @llvm.coro.end(ptr %handle, i1 false, token none)";
    for ir in [
        abis.replace("ptr @allocate, ptr @release", "ptr @release, ptr @release"),
        abis.replace("ptr @allocate, ptr @release", "ptr @allocate, ptr @allocate"),
        abis.replace("declare ptr @next(ptr, i1)", "declare ptr @next(ptr, i32)"),
        abis.replace("declare ptr @next(ptr, i1)", "declare i32 @next(ptr, i1)"),
        abis.replace("retcon.i1()", "retcon.i1(i64 %wide)"),
        abis.replace("i32 0, ptr @waits.pointer", "i32 0, ptr %context"),
        abis.replace("ptr @project, ptr @dispatch", "ptr @show, ptr @dispatch"),
        abis.replace(end, &format!("{end}\n{end}")),
        build_coroutine("", "BEGIN\n%stop = call i1 (...) @llvm.coro.suspend.retcon.i1()"),
    ] {
        let rules: Vec<_> = collect_hazards(&ir).iter().map(|(_, finding)| finding.rule.id).collect();
        assert_eq!(rules, ["malformed-coroutine"], "{ir}");
        let flags = ["-passes=coro-early,cgscc(coro-split)", "-disable-output", "-disable-symbolication"];
        assert!(!run_opt_22(&flags, &ir).succeeded(), "{ir}");
    }
}

#[test]
fn a_save_before_coro_begin_is_malformed() {
    let ir = build_coroutine("", "%save = call token @llvm.coro.save(ptr null)\nBEGIN\nSUSPEND a %save");
    assert_hazards_match_directives(&ir.replace("%save, i1 false)", "%save, i1 false) ; hazard: malformed-coroutine"));
}

#[test]
fn correct_coroutines_have_no_hazards() {
    let cast = "%cast = bitcast ptr @project to ptr\n%woken =";
    assert_hazards_match_directives(
        &include_str!("../support/fixtures/other_abis.ll")
            .replace("ptr @project,", "ptr %cast,")
            .replace("%woken =", cast),
    );
    assert_hazards_match_directives(&coroutines::generate_module(3, 30));
    assert_hazards_match_directives(include_str!("../support/fixtures/typed_pointer_coroutine.ll"));
}

fn apply_first_fix(ir: &str) -> Option<String> {
    let (start, finding) = collect_hazards(ir).remove(0);
    let mut text = ir.to_owned();
    for edit in finding.fixes.first()?.edits.iter().rev() {
        let range = start + edit.span.start as usize..start + edit.span.end as usize;
        text.replace_range(range, std::str::from_utf8(&edit.text).unwrap());
    }
    Some(text)
}

const SHARED_SAVE: &str = "%save = call token @llvm.coro.save(ptr %handle)
    br i1 %flag, label %left, label %right
    left:
    call void @keep(ptr %handle)
    SUSPEND a %save
    br label %destroy
    right:
    SUSPEND b %save";

#[test]
fn a_quick_fix_leaves_valid_ir_without_the_hazard() {
    let offset = "BEGIN
        %0 = call ptr @llvm.threadlocal.address.p0(ptr @count)
        %field = getelementptr i32, ptr %0, i32 2
        SUSPEND a
        store ptr %0, ptr %field";
    let plain = build_coroutine("i1 %flag", "BEGIN\nSUSPEND a");
    for ir in [
        build_coroutine("", offset),
        build_coroutine("", offset).replace('\n', "\r\n"),
        build_coroutine("i1 %flag", &format!("BEGIN\n{SHARED_SAVE}")),
        plain.replace("presplitcoroutine", "unnamed_addr addrspace(0) align 16"),
        plain.replace("presplitcoroutine", "\"coroutine.presplit\"=\"0\""),
    ] {
        let fixed_ir = apply_first_fix(&ir).unwrap();
        assert_valid(&fixed_ir);
        assert_hazards_match_directives(&fixed_ir);
        assert_eq!(fixed_ir.contains('\r'), fixed_ir.matches("\r\n").count() == fixed_ir.matches('\n').count());
    }
}

#[test]
fn an_unproved_fix_is_not_offered() {
    let published_first = SHARED_SAVE.replace("br i1", "call void @keep(ptr %handle)\nbr i1");
    assert_eq!(apply_first_fix(&build_coroutine("i1 %flag", &format!("BEGIN\n{published_first}"))), None);
    let compared = "BEGIN\n%first = call i64 @pthread_self()\nSUSPEND a\n%same = icmp eq i64 %first, 0";
    assert_eq!(apply_first_fix(&build_coroutine("", compared)), None);
}

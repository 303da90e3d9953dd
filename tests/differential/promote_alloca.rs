//! `promote-alloca` where the result depends on `setjmp` or on the LLVM version.

use irlens_tests::cli::run_apply;
use irlens_tests::llvm::{compile_and_run, run_opt_23, run_passes};

#[test]
fn an_alloca_that_is_live_across_setjmp_is_not_promoted() {
    let ir = include_str!("fixtures/setjmp.ll");
    let result = run_apply("promote-alloca", &[], ir);
    let allocas: Vec<_> = result.lines().filter(|line| line.contains("= alloca")).map(str::trim).collect();
    assert_eq!(allocas, ["%modified = alloca i32"]);
    assert_eq!(compile_and_run(ir), "1 5 7\n2 5 7\n");
    assert_eq!(compile_and_run(&result), compile_and_run(ir));
}

#[test]
fn accesses_of_another_type_are_promoted_since_llvm_23() {
    let ir = "define i32 @f(i1 %c) {
entry:
  %bytes = alloca [4 x i8], align 4
  store i32 1, ptr %bytes
  br i1 %c, label %then, label %done
then:
  store i32 2, ptr %bytes
  br label %done
done:
  %value = load i32, ptr %bytes
  ret i32 %value
}
";
    assert!(run_passes("mem2reg", ir).contains("alloca"));
    assert_eq!(run_apply("promote-alloca", &["--llvm-version", "22"], ir), ir);
    assert!(!run_opt_23(&["-passes=mem2reg"], ir).into_stdout().contains("alloca"));
    let result = run_apply("promote-alloca", &[], ir);
    assert!(result.contains("%bytes.0 = phi i32 [ 1, %entry ], [ 2, %then ]"), "{result}");
    let mixed_types = ir.replace("store i32 2", "store i16 2");
    assert_eq!(run_apply("promote-alloca", &[], &mixed_types), mixed_types);
}

//! Control-flow analyses on parsed functions. The graph algorithms have their own unit tests.

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{Function, Module, Value};

fn with_function(ir: &str, test: impl FnOnce(&Function, &FunctionAnalyses)) {
    let module = Module::new(ir.as_bytes());
    let (_, function) = module.functions().next().unwrap();
    test(&function, &FunctionAnalyses::new(&function, &module));
}

#[test]
fn an_invoke_result_dominates_only_through_its_normal_edge() {
    let ir = "
define void @f() personality ptr null {
entry:
  %r = invoke i32 @g() to label %shared unwind label %pad
shared:
  %on.edge = phi i32 [ %r, %entry ], [ 0, %pad ]
  %in.shared = add i32 %r, 1
  ret void
pad:
  %on.unwind = phi i32 [ %r, %entry ]
  %caught = landingpad i32 cleanup
  br label %shared
dead:
  %in.dead = add i32 %r, 1
  ret void
}
declare i32 @g()";
    with_function(ir, |function, analyses| {
        let invoke = function.all_insts().next().unwrap();
        let dominated =
            analyses.uses().get_inst_uses(invoke).iter().filter(|&&used| analyses.def_dominates_use(invoke, used));
        let users: Vec<_> = dominated.map(|used| function.format_value(Value::Inst(used.user))).collect();
        assert_eq!(users, ["%on.edge", "%in.dead"]);
    });
}

#[test]
fn a_function_with_errors_keeps_the_edges_that_parse() {
    let ir = "
define void @f(i1 %c) {
entry:
  br label %head
head:
  %x = add i32 %nowhere, 1
  br i1 %c, label %head, label %missing
open:
  %y = add i32 %x, 1
}";
    with_function(ir, |function, analyses| {
        assert!(function.has_errors);
        assert_eq!(analyses.cfg().reverse_post_order(), &function.layout[..2]);
        assert_eq!(analyses.loop_info().get_loop_with_header(function.layout[1]), analyses.loop_info().iter().next());
        assert_eq!(analyses.loop_info().len(), 1);
        assert!(analyses.uses().get_value_uses(Value::Missing).is_empty());
    });
}

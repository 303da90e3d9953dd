//! The rewriter's utilities, each against a reference result.

use std::fmt::Write;
use std::sync::Arc;

use irlens_ir::{Flags, InstId, Module, Opcode, Type, Value};
use irlens_rewrite::{AccessOptions, CallOptions, Callee, SsaUpdater};
use irlens_tests::llvm::{assert_valid, run_passes};
use irlens_transforms::{InsertPosition, RewriteError, Rewriter, rewrite_function};

/// Returns `ir` after `change` has rewritten the first function. `change` receives that function's instructions.
fn rewrite_first_function(ir: &str, change: impl FnOnce(&mut Rewriter, &[InstId])) -> Result<String, RewriteError> {
    let module = Module::new(ir.as_bytes());
    let (item, function) = module.functions().next().unwrap();
    let insts: Vec<_> = function.all_insts().collect();
    let change = rewrite_function(&function, &module, |rewriter| change(rewriter, &insts))?;
    let (before, after) = (&ir.as_bytes()[..item.start], &ir.as_bytes()[item.start + item.text.len()..]);
    Ok(String::from_utf8([before, &change.apply_to(item.text), after, &change.appended].concat()).unwrap())
}

#[test]
fn an_invalid_result_is_not_offered() {
    let ir = "define i32 @f(i32 %x) {\n  %a = add i32 %x, 1\n  %b = add i32 %a, 1\n  ret i32 %b\n}\n";
    let result =
        rewrite_first_function(ir, |rewriter, insts| rewriter.move_to(insts[1], InsertPosition::Before(insts[0])));
    assert!(matches!(result, Err(RewriteError::InvalidResult(_))), "{result:?}");
}

#[test]
fn combining_instructions_intersects_flags_attributes_and_metadata() {
    let pairs = [
        ["add nuw nsw i32 %x, 1", "add nsw i32 %x, 1", "add nsw i32 %x, 1"],
        ["fadd fast float 1.0, 1.0", "fadd nnan nsz float 1.0, 1.0", "fadd nnan nsz float 1.0, 1.0"],
        [
            "getelementptr inbounds nuw i8, ptr %p, i32 1",
            "getelementptr nusw nuw i8, ptr %p, i32 1",
            "getelementptr nusw nuw i8, ptr %p, i32 1",
        ],
        [
            "load i32, ptr %p, align 8, !noundef !{}, !nontemporal !0",
            "load i32, ptr %p, align 2, !noundef !{}",
            "load i32, ptr %p, align 2, !noundef !{}",
        ],
        [
            "load i32, ptr %p, !noundef !{}",
            "load i32, ptr %p, align 1, !noundef !{}",
            "load i32, ptr %p, align 1, !noundef !{}",
        ],
        [
            "tail call noundef ptr @g(ptr nonnull noundef %p) #0",
            "call ptr @g(ptr nonnull %p) nounwind",
            "call ptr @g(ptr nonnull %p) nounwind",
        ],
    ];
    for [kept, replaced, common] in pairs {
        let module = |first: &str| {
            format!(
                "define void @f(i32 %x, ptr %p) {{\n  %a = {first}\n  %b = {replaced}\n  ret void\n}}\n\
                 declare ptr @g(ptr)\nattributes #0 = {{ nounwind cold }}\n!0 = !{{i32 1}}\n"
            )
        };
        assert_eq!(
            rewrite_first_function(&module(kept), |rewriter, insts| rewriter.combine_for_cse(insts[0], insts[1])),
            Ok(module(common))
        );
    }
}

#[test]
fn builder_preserves_global_names_that_resemble_placeholders() {
    let ir = "@\"%v0\" = global i32 0\n@a$0 = global i32 0\ndefine void @f(i32 %x) {\n  ret void\n}\n";
    let after = rewrite_first_function(ir, |rewriter, insts| {
        let argument = Value::Arg(rewriter.args.keys().next().unwrap());
        for name in ["\"%v0\"", "a$0"] {
            let global = rewriter.intern_global_address(&Type::PTR, name);
            rewriter.builder(InsertPosition::Before(insts[0])).create_store(argument, global, AccessOptions::default());
        }
    });
    assert!(after.unwrap().contains("  store i32 %x, ptr @\"%v0\"\n  store i32 %x, ptr @a$0\n"));
}

#[test]
fn mutation_invalidates_cached_analyses_but_not_those_of_a_snapshot() {
    let ir = "define i32 @f(i32 %x) {\n  %a = add i32 %x, 1\n  ret i32 %a\n}\n";
    let result = rewrite_first_function(ir, |rewriter, insts| {
        let (add, ret) = (insts[0], insts[1]);
        let (entry, snapshot) = (rewriter[add].block, rewriter.snapshot());
        assert!(std::ptr::eq(rewriter.cfg(), snapshot.analyses().cfg()));
        assert_eq!(rewriter.analyses().uses().get_inst_uses(add).len(), 1);

        rewriter.builder(InsertPosition::Before(ret)).create_freeze(add, "frozen");
        assert!(std::ptr::eq(rewriter.cfg(), snapshot.analyses().cfg()), "the CFG is preserved");
        assert_eq!(rewriter.analyses().uses().get_inst_uses(add).len(), 2);

        let exit = rewriter.split_block(ret, "exit");
        assert_eq!(rewriter.cfg().get_successors(entry), [exit]);
        assert!(snapshot.analyses().cfg().get_successors(entry).is_empty());
        assert_eq!(snapshot.analyses().uses().get_inst_uses(add).len(), 1);
    });
    assert_valid(&result.unwrap());
}

/// Each folded value equals the result of LLVM's `instsimplify`, unless that is poison.
#[test]
fn folding_agrees_with_llvm() {
    let mut rng = fastrand::Rng::with_seed(1);
    let operations =
        "add,sub,mul,udiv,sdiv,urem,srem,shl,lshr,ashr,and,or,xor,icmp eq,icmp ne,icmp ult,icmp uge,icmp slt,icmp sgt";
    let operations: Vec<_> = operations.split(',').collect();
    let mut ir = "define void @f(i8 %x, ptr %p) {\n".to_owned();
    for index in 0..600 {
        let operation = rng.choice(&operations).unwrap();
        let [left, right] = [(); 2].map(|()| rng.choice(["%x", "%x", "0", "1", "-1", "7", "127", "-128"]).unwrap());
        let ty = if operation.starts_with("icmp") { "i1" } else { "i8" };
        writeln!(ir, "  %v{index} = {operation} i8 {left}, {right}\n  store {ty} %v{index}, ptr %p").unwrap();
    }
    ir += "  ret void\n}\n";
    let actual = rewrite_first_function(&ir, |rewriter, insts| {
        for &inst in insts {
            rewriter
                .simplify_instruction(inst)
                .into_iter()
                .for_each(|simplified| rewriter.replace_and_erase(inst, simplified));
        }
    });
    let get_stored_values = |ir: &str| -> Vec<String> {
        ir.lines().filter_map(|line| Some(line.strip_prefix("  store ")?.split_once(',')?.0.to_owned())).collect()
    };
    let pairs = get_stored_values(&actual.unwrap())
        .into_iter()
        .zip(get_stored_values(&run_passes("instsimplify", &ir)))
        .enumerate();
    let folded: Vec<_> = pairs.filter(|(_, (actual, _))| !actual.contains("%v")).collect();
    assert!(folded.len() > 300);
    for (index, (actual, expected)) in folded {
        assert!(actual == expected || expected.ends_with("poison"), "%v{index} is {actual}, and for LLVM {expected}");
    }
}

/// In random CFGs, the value at each block's start is that of the last definition along a random path.
#[test]
fn the_ssa_updater_agrees_with_a_random_cfg_walk() {
    const BLOCK_COUNT: usize = 12;
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut ir = "define void @f(i1 %c) {\n".to_owned();
        for block in 0..BLOCK_COUNT {
            let [true_index, false_index] = [(); 2].map(|()| rng.usize(1..BLOCK_COUNT));
            writeln!(ir, "b{block}:\n  br i1 %c, label %b{true_index}, label %b{false_index}").unwrap();
        }
        ir += "}\n";
        let module = Module::new(ir.as_bytes());
        let (_, function) = module.functions().next().unwrap();
        let rewriter = &mut Rewriter::new(&function, &module);
        let mut updater = SsaUpdater::new(Type::I32, "v");
        let definitions: Vec<_> = (0..BLOCK_COUNT)
            .map(|block| {
                (block == 0 || rng.u8(..4) == 0).then(|| rewriter.intern_constant_int(Type::I32, block as i128))
            })
            .collect();
        for (&block, value) in function.layout.iter().zip(&definitions) {
            value.iter().for_each(|&value| updater.add_available_value(block, value));
        }
        let at_start: Vec<_> =
            function.layout.iter().map(|&block| updater.get_value_at_block_start(rewriter, block)).collect();

        let (mut block, mut variable) = (function.layout[0], Value::Missing);
        let mut phis = std::collections::HashMap::new();
        for _ in 0..200 {
            variable = definitions[block.as_u32() as usize].unwrap_or(variable);
            let next = function.iter_successors(block).nth(rng.usize(..2)).unwrap();
            let evaluate =
                |phis: &std::collections::HashMap<_, _>, value: Value| value.as_inst().map_or(value, |phi| phis[&phi]);
            let incoming_values: Vec<_> = rewriter
                .iter_phis(next)
                .map(|phi| (phi, evaluate(&phis, rewriter.get_incoming_value_for_block(phi, block).unwrap())))
                .collect();
            phis.extend(incoming_values);
            assert_eq!(
                evaluate(&phis, rewriter.resolve_replacements(at_start[next.as_u32() as usize])),
                variable,
                "seed {seed}"
            );
            block = next;
        }
    }
}

#[test]
fn new_module_items_are_inserted_at_valid_positions() {
    let ir = "define void @f(ptr %p) {\n  ret void\n} ; the end\n\n!3 = !{}\n";
    let after = rewrite_first_function(ir, |rewriter, insts| {
        rewriter.add_item("%pair = type { i8, i8 }");
        rewriter.add_item("declare void @use(ptr)");
        let node = rewriter.add_metadata("distinct !{$self}");
        let p = Value::Arg(rewriter.args.keys().next().unwrap());
        let pair = Type::Named(Arc::new("pair".into()));
        let indices = [0, 1].map(|index| rewriter.intern_constant_int(Type::Integer(32), index));
        let mut builder = rewriter.builder(InsertPosition::Before(insts[0]));
        let field = builder.create_gep(&pair, p, &indices, Flags::empty(), "p");
        let call = builder.create_call(&Type::Void, Callee::Named("use"), &[field.into()], CallOptions::default(), "");
        assert_eq!(rewriter[call].opcode, Opcode::Call);
        rewriter.set_attachment(call, "mark", node);
    });
    let after = after.unwrap();
    assert_valid(&after);
    assert_eq!(
        after,
        "%pair = type { i8, i8 }\n\ndefine void @f(ptr %p) {\n  %p1 = getelementptr %pair, ptr %p, i32 0, i32 1\n  \
         call void @use(ptr %p1), !mark !4\n  ret void\n} ; the end\n\ndeclare void @use(ptr)\n\n!3 = !{}\n!4 = distinct !{!4}\n"
    );
}

#[test]
fn splitting_predecessors_keeps_the_other_entries_of_a_large_phi() {
    let (width, moved_indexes) = (300, [0, 7, 298, 299]);
    let format_entries = |entry: &dyn Fn(usize) -> String| (0..width).map(entry).collect::<Vec<_>>();
    let ir = format!(
        "define i32 @f(i32 %x) {{\n  switch i32 %x, label %b0 [{}]\n{}join:\n  %y = phi i32 {}\n  ret i32 %y\n}}\n",
        format_entries(&|n| format!("i32 {n}, label %b{n}")).join(" "),
        format_entries(&|n| format!("b{n}:\n  br label %join\n")).concat(),
        format_entries(&|n| format!("[ {n}, %b{n} ]")).join(", "),
    );
    let result = rewrite_first_function(&ir, |rewriter, _| {
        let (join, blocks) = (rewriter.layout[width + 1], moved_indexes.map(|n| rewriter.layout[n + 1]));
        rewriter.split_predecessors(join, &blocks, ".split");
    });
    let result = result.unwrap();
    let (split_block, merge_block) = result.split_once("\njoin:").unwrap();
    for n in 0..width {
        let expected_block = if moved_indexes.contains(&n) { split_block } else { merge_block };
        assert!(expected_block.contains(&format!("[ {n}, %b{n} ]")), "{result}");
    }
}

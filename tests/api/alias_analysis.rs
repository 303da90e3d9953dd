//! Alias analysis of variable offsets, against exhaustive evaluation.

use std::fmt::Write;

use irlens_analysis::memory::AliasResult;
use irlens_tests::in_process::{get_last_two_insts, map_functions};

/// Emits an address computed from the `i8` argument `%x`. Returns its offset for each `%x`, or `None` for poison, and
/// the access size.
fn emit_random_access(rng: &mut fastrand::Rng, name: &str, ir: &mut String) -> (Vec<Option<i64>>, i64) {
    let (operation, constant) = (rng.choice(["add", "sub", "mul", "shl", "and", "urem"]).unwrap(), rng.i8(1..7));
    let flag = if matches!(operation, "and" | "urem") { "" } else { rng.choice(["", "nsw", "nuw"]).unwrap() };
    let (signed, stride, shift, size) =
        (rng.bool(), rng.choice([0, 1, 3, 4, 6, 8]).unwrap(), rng.i64(-9..20), rng.i64(1..5));
    let (extension, bounds) = (if signed { "sext" } else { "zext" }, rng.choice(["", "inbounds"]).unwrap());
    writeln!(
        ir,
        "  %{name}.small = {operation} {flag} i8 %x, {constant}\n  %{name}.index = {extension} i8 %{name}.small to i64"
    )
    .unwrap();
    writeln!(ir, "  %{name}.row = getelementptr {bounds} [{stride} x i8], ptr %base, i64 %{name}.index").unwrap();
    writeln!(ir, "  %{name} = getelementptr {bounds} i8, ptr %{name}.row, i64 {shift}").unwrap();
    let offset = |x: u8| {
        let (x, constant) = (if flag == "nsw" { i64::from(x as i8) } else { i64::from(x) }, i64::from(constant));
        let exact = match operation {
            "add" => x + constant,
            "sub" => x - constant,
            "mul" => x * constant,
            "shl" => x << constant,
            "and" => x & constant,
            _ => x % constant,
        };
        let is_poison =
            (flag == "nsw" && i8::try_from(exact).is_err()) || (flag == "nuw" && u8::try_from(exact).is_err());
        (!is_poison).then_some(if signed { i64::from(exact as i8) } else { i64::from(exact as u8) } * stride + shift)
    };
    ((0..=255).map(offset).collect(), size)
}

#[test]
fn alias_results_hold_for_every_index_value() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut precise_count = 0;
    for _ in 0..3000 {
        let mut ir = "define void @f(ptr %base, i8 %x) {\n".to_owned();
        let (first, first_size) = emit_random_access(&mut rng, "first", &mut ir);
        let (second, second_size) = emit_random_access(&mut rng, "second", &mut ir);
        writeln!(
            ir,
            "  store i{} 0, ptr %first\n  store i{} 0, ptr %second\n  ret void\n}}",
            first_size * 8,
            second_size * 8
        )
        .unwrap();
        let (_, result) = map_functions(&ir, |analyses| {
            let (first, second) = get_last_two_insts(analyses);
            analyses.get_alias_result(
                &analyses.get_memory_location(first).unwrap(),
                &analyses.get_memory_location(second).unwrap(),
            )
        })[0];
        for distance in first.iter().zip(&second).filter_map(|(first, second)| Some((*first)? - (*second)?)) {
            let overlaps = -first_size < distance && distance < second_size;
            let holds = match result {
                AliasResult::NoAlias => !overlaps,
                AliasResult::MayAlias => true,
                AliasResult::PartialAlias => overlaps && distance != 0,
                AliasResult::MustAlias => distance == 0,
            };
            assert!(holds, "{result:?}, but the offsets can differ by {distance} in\n{ir}");
        }
        precise_count += usize::from(result != AliasResult::MayAlias);
    }
    assert!(precise_count > 300, "only {precise_count} pairs have a result other than MayAlias");
}

//! `; test: alias`: each function ends in the two instructions of a query, and a `ret`.

use std::collections::HashMap;

use irlens_analysis::FunctionAnalyses;
use irlens_ir::{ModRef, Opcode};

use super::TestFile;
use crate::in_process::{get_last_two_insts, map_functions};
use crate::llvm::assert_valid;

pub fn check_queries(file: &TestFile) {
    assert_valid(file.text);
    let results: HashMap<_, _> = map_functions(file.text, run_query).into_iter().collect();
    for (line_index, name) in file.iter_functions() {
        let (key, actual) = &results[name];
        file.expect_equal(line_index, key, Some(actual.as_str()), file.get_function_value(line_index, key, None));
    }
}

/// Returns the key of the directive that the function must have, and the result of the query.
fn run_query(analyses: &FunctionAnalyses) -> (&'static str, String) {
    let (first, second) = get_last_two_insts(analyses);
    let second_location = analyses.get_memory_location(second).unwrap();
    if analyses.function[first].opcode == Opcode::Store {
        let first_location = analyses.get_memory_location(first).unwrap();
        let result = analyses.get_alias_result(&first_location, &second_location);
        assert_eq!(result, analyses.get_alias_result(&second_location, &first_location), "the query is not symmetric");
        return ("alias", format!("{result:?}"));
    }
    let mod_ref = analyses.get_mod_ref_info(first, &second_location);
    let name = match (mod_ref.contains(ModRef::READ), mod_ref.contains(ModRef::WRITE)) {
        (false, false) => "NoModRef",
        (true, false) => "Ref",
        (false, true) => "Mod",
        (true, true) => "ModRef",
    };
    ("mod-ref", name.to_owned())
}

//! The APIs of the library crates: the parser, the analyses, the verifier, the rewriter and the transforms.

mod alias_analysis;
mod control_flow;
mod filetest_runner;
mod function_summaries;
mod hazards;
mod independent_errors;
mod loop_latches;
mod loop_metadata;
mod minimal_edits;
mod parser;
mod rewriter;
mod suspend_crossing;
mod transform_actions;
mod unmergeable_values;

//! The filetest runner. `docs/testing.md` describes each kind of test and its directives.
//!
//! It is in the library so that a Rust test can also run a module that it has generated.

mod alias;
mod directive;
mod findings;
mod licm;
mod near_miss;
mod parser;
mod transform;
mod verifier;

use std::cell::{Cell, RefCell};
use std::fmt::{Debug, Display};
use std::ops::RangeInclusive;
use std::path::Path;

pub use directive::{Directive, parse_directives};
pub use findings::assert_hazards_match_directives;

const ALL_VERSIONS: RangeInclusive<u8> = 14..=23;

/// The versions of which the tests have an `opt`.
const OPT_VERSIONS: [u8; 2] = [22, 23];

/// Runs the tests that the `; test:` directives of `text` name. Snapshots are stored under `directory`.
///
/// The error lists all failures, one a line.
pub fn run_filetest(text: &str, directory: &Path) -> Result<(), String> {
    let file = TestFile::new(text);
    for directive in file.iter_directives("test") {
        match directive.value.split_whitespace().collect::<Vec<_>>()[..] {
            ["parser"] => parser::check_versions(&file),
            ["constants"] => parser::check_constants(&file),
            ["verifier"] => verifier::check_variants(&file),
            ["alias"] => alias::check_queries(&file),
            ["hazards"] => findings::check_hazards(&file),
            ["findings", transforms] => findings::check_transform_findings(&file, transforms),
            ["transform", transforms] => transform::check_output(&file, transforms, directory),
            ["licm", transform] => licm::check_loops(&file, transform),
            ["near-miss", transform] => near_miss::check_cases(&file, transform),
            _ => file.report_failure(directive.line_index, format!("unknown test `{}`", directive.value)),
        }
    }
    for directive in file.directives.iter().filter(|directive| !directive.is_used.get()) {
        file.report_failure(directive.line_index, format!("unknown or misplaced directive `{}`", directive.key));
    }
    if file.assertion_count.get() == 0 {
        file.report_failure(0, "the file has no assertion");
    }
    let failures = file.failures.take();
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
}

/// Runs a generated filetest, which has no snapshot.
#[track_caller]
pub fn assert_filetest_passes(text: &str) {
    if let Err(failures) = run_filetest(text, Path::new("")) {
        panic!("{failures}\n{text}");
    }
}

/// A parsed filetest, and the results of its assertions so far.
struct TestFile<'a> {
    text: &'a str,
    lines: Vec<&'a str>,
    directives: Vec<Directive<'a>>,
    assertion_count: Cell<usize>,
    failures: RefCell<Vec<String>>,
}

impl<'a> TestFile<'a> {
    fn new(text: &'a str) -> Self {
        let (assertion_count, failures) = Default::default();
        Self { text, lines: text.lines().collect(), directives: parse_directives(text), assertion_count, failures }
    }

    /// Iterates over the directives that satisfy `predicate`, and marks each as used.
    fn iter_matching(&self, predicate: impl Fn(&Directive) -> bool) -> impl Iterator<Item = &Directive<'a>> {
        self.directives.iter().filter(move |directive| predicate(directive)).inspect(|used| used.is_used.set(true))
    }

    /// Iterates over the directives with `key` and no versions.
    fn iter_directives(&self, key: &str) -> impl Iterator<Item = &Directive<'a>> {
        self.iter_matching(move |directive| directive.key == key && directive.versions.is_empty())
    }

    fn get_value(&self, key: &str) -> Option<&'a str> {
        self.iter_directives(key).next().map(|directive| directive.value)
    }

    /// Iterates over the line index and the name of each function definition.
    fn iter_functions(&self) -> impl Iterator<Item = (usize, &'a str)> {
        let get_name = |line: &'a str| Some(line.strip_prefix("define")?.split_once('@')?.1.split_once('(')?.0);
        self.lines.iter().enumerate().filter_map(move |(line_index, line)| Some((line_index, get_name(line)?)))
    }

    /// Returns the value of `key` in the comments directly before the function at `line_index`. A directive that
    /// lists `version` overrides one without versions.
    fn get_function_value(&self, line_index: usize, key: &str, version: Option<u8>) -> Option<&'a str> {
        let comments = self.find_comments_start(line_index)..line_index;
        let is_candidate = |directive: &Directive| directive.key == key && comments.contains(&directive.line_index);
        let has_version = |directive: &Directive| version.is_some_and(|version| directive.versions.contains(&version));
        let overrides = self.iter_matching(|directive| is_candidate(directive) && has_version(directive));
        let defaults = self.iter_matching(|directive| is_candidate(directive) && directive.versions.is_empty());
        overrides.chain(defaults).next().map(|directive| directive.value)
    }

    /// Returns the index of the first of the comment lines that directly precede `line_index`.
    fn find_comments_start(&self, line_index: usize) -> usize {
        self.lines[..line_index].iter().rposition(|line| !is_comment_line(line)).map_or(0, |index| index + 1)
    }

    fn report_failure(&self, line_index: usize, message: impl Display) {
        self.failures.borrow_mut().push(format!("line {}: {message}", line_index + 1));
    }

    /// Counts one assertion, which has failed if there is a `mismatch`.
    fn record_assertion(&self, line_index: usize, mismatch: Option<String>) {
        self.assertion_count.update(|count| count + 1);
        if let Some(mismatch) = mismatch {
            self.report_failure(line_index, mismatch);
        }
    }

    fn expect_equal<T: PartialEq + Debug>(&self, line_index: usize, subject: &str, actual: T, expected: T) {
        let mismatch = (actual != expected).then(|| format!("{subject}: expected {expected:?}, found {actual:?}"));
        self.record_assertion(line_index, mismatch);
    }
}

fn is_comment_line(line: &str) -> bool {
    line.trim_start().starts_with(';')
}

/// Splits `OLD => NEW`. Either side may be empty.
fn parse_substitution(value: &str) -> Option<(&str, &str)> {
    value.split_once("=>").map(|(old, new)| (old.trim(), new.trim()))
}

//! The result type of reference searches, for IR names and FileCheck variables.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occurrence {
    pub range: Range<usize>,
    pub is_definition: bool,
}

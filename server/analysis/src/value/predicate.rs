//! Evaluates a comparison predicate on partial knowledge about its operands.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use irlens_ir::Keyword;

/// A subset of the three possible orderings of two operands.
#[derive(Clone, Copy)]
pub(crate) struct OrderingSet {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

impl OrderingSet {
    pub const ALL: Self = Self { less: true, equal: true, greater: true };

    pub fn from_ordering(ordering: Ordering) -> Self {
        Self::from_range(ordering..=ordering)
    }

    pub fn from_range(range: RangeInclusive<Ordering>) -> Self {
        let [less, equal, greater] =
            [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|ordering| range.contains(&ordering));
        Self { less, equal, greater }
    }

    /// The orderings for which `predicate` is true. The operands of an `fcmp` must not be NaN.
    pub fn from_predicate(predicate: Keyword) -> Option<Self> {
        use Keyword::{Eq, Ne, Oeq, Oge, Ogt, Ole, Olt, One, Sge, Sgt, Sle, Slt, Ueq, Uge, Ugt, Ule, Ult, Une};
        let (less, equal, greater) = match predicate {
            Eq | Oeq | Ueq => (false, true, false),
            Ne | One | Une => (true, false, true),
            Slt | Ult | Olt => (true, false, false),
            Sle | Ule | Ole => (true, true, false),
            Sgt | Ugt | Ogt => (false, false, true),
            Sge | Uge | Oge => (false, true, true),
            _ => return None,
        };
        Some(Self { less, equal, greater })
    }

    pub fn to_complement(self) -> Self {
        Self { less: !self.less, equal: !self.equal, greater: !self.greater }
    }

    /// The set for the same operands in the opposite order.
    pub fn to_swapped(self) -> Self {
        Self { less: self.greater, greater: self.less, ..self }
    }

    /// The result of `predicate`, if the set is not empty and the result is the same for all its orderings.
    pub fn evaluate_predicate(self, predicate: Keyword) -> Option<bool> {
        let accepted = Self::from_predicate(predicate)?;
        let (may_be_true, may_be_false) =
            (self.intersects_set(accepted), self.intersects_set(accepted.to_complement()));
        (may_be_true != may_be_false).then_some(may_be_true)
    }

    fn intersects_set(self, other: Self) -> bool {
        (self.less && other.less) || (self.equal && other.equal) || (self.greater && other.greater)
    }
}

/// Whether an `icmp` predicate is signed, or `None` for `eq` and `ne`, where signedness does not matter.
pub(crate) fn is_signed_predicate(predicate: Keyword) -> Option<bool> {
    use Keyword::{Eq, Ne, Sge, Sgt, Sle, Slt};
    (!matches!(predicate, Eq | Ne)).then_some(matches!(predicate, Slt | Sle | Sgt | Sge))
}

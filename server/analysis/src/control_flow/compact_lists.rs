//! Many short lists in two allocations.

/// One list for each key from 0, stored contiguously.
#[derive(Clone, Debug)]
pub struct CompactLists<T> {
    /// The list of key `k` is `items[bounds[k]..bounds[k + 1]]`.
    bounds: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> CompactLists<T> {
    /// Groups `pairs` by their key, which must be less than `key_count`. Each list keeps the order of `pairs`.
    pub fn from_pairs(key_count: usize, pairs: &[(u32, T)]) -> Self {
        let Some(&(_, filler)) = pairs.first() else {
            return Self { bounds: Vec::new(), items: Vec::new() };
        };
        let mut bounds = vec![0; key_count + 1];
        for &(key, _) in pairs {
            bounds[key as usize] += 1;
        }
        let mut total = 0;
        for bound in &mut bounds {
            total += *bound;
            *bound = total;
        }
        let mut items = vec![filler; pairs.len()];
        for &(key, item) in pairs.iter().rev() {
            bounds[key as usize] -= 1;
            items[bounds[key as usize] as usize] = item;
        }
        Self { bounds, items }
    }

    /// The list of `key`, which is empty for an unknown key.
    #[inline]
    pub fn get(&self, key: usize) -> &[T] {
        match self.bounds.get(key..key + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}

//! A cache of the long functions that were parsed last, since each keystroke is followed by several requests.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use irlens_check::{Body, MIN_PARTIAL_CHECK_BYTES};

/// A shorter function is parsed again in less time than a message takes to arrive.
pub(crate) const MIN_CACHED_BODY_BYTES: usize = 4 << 10;
const MAX_CACHED_BODIES: usize = 3;

/// Keyed by chunk id. It is outside the database, which cannot bound its memory between two edits. Every edit clears it.
#[derive(Default)]
pub(crate) struct BodyCache(Mutex<VecDeque<(u32, Arc<Body>)>>);

impl BodyCache {
    pub fn get_body(&self, chunk_id: u32) -> Option<Arc<Body>> {
        self.lock_entries().iter().find(|(cached_id, _)| *cached_id == chunk_id).map(|(_, body)| body.clone())
    }

    pub fn insert_body(&self, chunk_id: u32, body: Arc<Body>) {
        if body.text.len() < MIN_CACHED_BODY_BYTES {
            return;
        }
        let mut entries = self.lock_entries();
        let same = entries.iter().position(|(other, _)| *other == chunk_id);
        // Checking thousands of other functions must not evict the one that partial checks are based on.
        let very_long = entries.iter().position(|(_, other)| other.text.len() >= MIN_PARTIAL_CHECK_BYTES);
        let protected = very_long.filter(|_| body.text.len() < MIN_PARTIAL_CHECK_BYTES);
        let oldest =
            || (0..entries.len()).rfind(|&index| entries.len() == MAX_CACHED_BODIES && Some(index) != protected);
        let _freed_outside_the_lock = same.or_else(oldest).map(|index| entries.remove(index));
        entries.push_front((chunk_id, body));
        drop(entries);
    }

    /// Removes all entries and returns them, the newest first.
    pub fn take_all(&self) -> VecDeque<(u32, Arc<Body>)> {
        std::mem::take(&mut self.lock_entries())
    }

    fn lock_entries(&self) -> MutexGuard<'_, VecDeque<(u32, Arc<Body>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! The tables that map handles to objects.
//!
//! Handles come from one counter that all tables share, so a value is never reused. A handle that is stale,
//! invented or of another type therefore finds nothing. An object that is destroyed during a call lives until
//! that call ends.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock, TryLockError};

use crate::call::{CallError, TICKSHOT_ERROR_BUSY, TICKSHOT_ERROR_HANDLE, TICKSHOT_ERROR_INTERNAL};

/// The counter starts far from the small numbers that a wrong argument is likely to be.
static NEXT_HANDLE: AtomicU64 = AtomicU64::new(1 << 48);

/// The live objects of one type, by handle. `kind` names the type in error messages.
pub(crate) struct HandleTable<T> {
    kind: &'static str,
    objects: RwLock<BTreeMap<u64, Arc<T>>>,
}

impl<T> HandleTable<T> {
    pub const fn new(kind: &'static str) -> Self {
        Self { kind, objects: RwLock::new(BTreeMap::new()) }
    }

    pub fn add(&self, object: T) -> u64 {
        let id = NEXT_HANDLE.fetch_add(1, Relaxed);
        self.objects.write().unwrap_or_else(PoisonError::into_inner).insert(id, Arc::new(object));
        id
    }

    pub fn get(&self, id: u64) -> Result<Arc<T>, CallError> {
        let found = self.objects.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned();
        found.ok_or_else(|| self.unknown_handle())
    }

    pub fn remove(&self, id: u64) -> Result<(), CallError> {
        self.take(id).map(drop)
    }

    /// Removes an object and returns it, so that it is dropped after the table has been unlocked.
    pub fn take(&self, id: u64) -> Result<Arc<T>, CallError> {
        let found = self.objects.write().unwrap_or_else(PoisonError::into_inner).remove(&id);
        found.ok_or_else(|| self.unknown_handle())
    }

    fn unknown_handle(&self) -> CallError {
        CallError::new(
            TICKSHOT_ERROR_HANDLE,
            format_args!("the {} was never made, or has been destroyed", self.kind),
        )
    }
}

impl<T> HandleTable<Mutex<T>> {
    /// Runs `work` with exclusive access to the object. If the object is in use, this fails instead of
    /// waiting.
    pub fn with(&self, id: u64, work: impl FnOnce(&mut T) -> Result<(), CallError>) -> Result<(), CallError> {
        let (code, cause) = match self.get(id)?.try_lock() {
            Ok(mut object) => return work(&mut object),
            Err(TryLockError::WouldBlock) => (TICKSHOT_ERROR_BUSY, "is in use by another call"),
            Err(TryLockError::Poisoned(_)) => {
                (TICKSHOT_ERROR_INTERNAL, "has failed, and can only be destroyed")
            }
        };
        Err(CallError::new(code, format_args!("the {} {cause}", self.kind)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::call::{TICKSHOT_OK, call};

    #[test]
    fn a_panic_is_an_error_and_leaves_an_object_that_can_only_be_destroyed() {
        let table = HandleTable::new("thing");
        let [broken, healthy] = [(); 2].map(|()| table.add(Mutex::new(())));
        assert_eq!(call(|| table.with(broken, |()| panic!("on purpose"))), TICKSHOT_ERROR_INTERNAL);
        let used = [broken, healthy].map(|id| call(|| table.with(id, |()| Ok(()))));
        assert_eq!(used, [TICKSHOT_ERROR_INTERNAL, TICKSHOT_OK]);
        assert_eq!([(); 2].map(|()| call(|| table.remove(broken))), [TICKSHOT_OK, TICKSHOT_ERROR_HANDLE]);
    }
}

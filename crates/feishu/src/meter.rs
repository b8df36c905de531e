//! Counts the calls that go against the tenant's monthly quota. The count is the process's, so it outlives a client.

use std::sync::atomic::{AtomicU32, Ordering};

/// Authentication, event subscription and contacts.
const FREE: [&str; 4] = ["auth/", "authen/", "event/", "contact/"];

static METERED: AtomicU32 = AtomicU32::new(0);

/// The metered calls since this was last asked. Whether Feishu counts a call that it refuses is not known, so those
/// are in it.
pub fn take_metered() -> u32 {
    METERED.swap(0, Ordering::Relaxed)
}

pub(crate) fn applies_to(path: &str) -> bool {
    path.split_once("/open-apis/").is_some_and(|(_, api)| !FREE.iter().any(|free| api.starts_with(free)))
}

pub(crate) fn count() {
    METERED.fetch_add(1, Ordering::Relaxed);
}

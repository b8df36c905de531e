//! The daylight-saving policy: from wall-clock times to instants.

use std::collections::BTreeMap;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{Occurrence, Walls};

/// A skipped time fires once, later by the gap, merged with a time already there. A repeated time fires at the first.
pub(super) fn resolve<'a>(walls: Walls<'a>, zone: &'a TimeZone) -> impl Iterator<Item = Occurrence> + 'a {
    let mut walls = walls.fuse();
    // A shifted time waits here until the input has passed the wall time it was shifted to.
    let mut waiting = BTreeMap::new();
    let mut reached = DateTime::MIN;
    std::iter::from_fn(move || {
        while waiting.first_key_value().is_none_or(|(at, _)| zone.to_datetime(*at) > reached) {
            let Some((wall, guess)) = walls.next() else { break };
            reached = wall;
            waiting.insert(zone.to_timestamp(wall).ok()?, guess);
        }
        waiting.pop_first().map(|(at, guess)| Occurrence { at, guess })
    })
}

/// No earlier wall-clock time fires at or after `from`. A skipped time fires late, so just after a change of offset
/// the earlier offset still counts.
pub(crate) fn earliest_wall(from: Timestamp, zone: &TimeZone) -> DateTime {
    let before = from.checked_sub(SignedDuration::from_hours(25)).unwrap_or(from);
    zone.to_offset(from).min(zone.to_offset(before)).to_datetime(from)
}

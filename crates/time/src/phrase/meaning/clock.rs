//! Which half of the day a clock time means. Times are seconds from midnight, and pass 24 hours late at night.

use jiff::SignedDuration;

use crate::error::Cause;
use crate::phrase::parts::{Clock, DayPart};

pub(super) const SECOND: SignedDuration = SignedDuration::from_secs(1);
pub(super) const HOUR: i64 = 3600;
pub(super) const DAY: i64 = 24 * HOUR;

impl DayPart {
    /// The hour it means on its own, and the hours it starts and ends at.
    pub(super) fn hours(self) -> (i64, i64, i64) {
        match self {
            DayPart::SmallHours => (5, 0, 6),
            DayPart::Dawn => (6, 5, 8),
            DayPart::EarlyMorning => (8, 5, 12),
            DayPart::Am | DayPart::Morning => (9, 6, 12),
            DayPart::Noon => (12, 11, 14),
            DayPart::Pm | DayPart::Afternoon => (15, 12, 18),
            DayPart::Dusk => (18, 17, 20),
            DayPart::Evening => (20, 18, 24),
            DayPart::LateNight => (23, 22, 28),
            DayPart::Midnight => (24, 23, 25),
        }
    }

    /// The hour of the day that `hour` means in this part of it.
    fn place(self, hour: i64) -> Option<i64> {
        use DayPart::*;
        match (self, hour) {
            (Am | SmallHours | Dawn, 12) => Some(0),
            (Am | SmallHours | Dawn | EarlyMorning | Morning, _) => (hour <= 12).then_some(hour),
            (Evening | LateNight | Midnight, 0 | 12) => Some(24),
            (Evening, 1..=4) | (LateNight | Midnight, 1..=6) => Some(hour + 24),
            (Noon, 10 | 11) | (_, 12..) => Some(hour),
            _ => Some(hour + 12),
        }
    }
}

/// The times that a clock can mean, likeliest first. Said of a day, one to five o'clock is likelier the afternoon.
pub(super) fn readings(clock: Clock, part: Option<DayPart>) -> Result<Vec<i64>, Cause> {
    let Clock { hour, minute, second, .. } = clock;
    if !(0..=24).contains(&hour)
        || minute > 59
        || second > 59
        || clock.less > 59
        || (hour == 24 && minute + second > 0 && part.is_none())
    {
        return Err(Cause::NoSuchClock);
    }
    let at_night = matches!(part, Some(DayPart::Evening | DayPart::LateNight));
    let hours = match (clock.part, part) {
        // "Tonight at 1am" is after midnight.
        (Some(DayPart::Am), _) if at_night && hour % 12 < 6 => vec![hour % 12 + 24],
        (Some(DayPart::Midnight), None) => vec![24, 0],
        (Some(part), _) | (None, Some(part)) => vec![part.place(hour).ok_or(Cause::NoSuchClock)?],
        _ if clock.literal || hour == 0 || hour > 12 => vec![hour],
        _ if hour <= 5 => vec![hour + 12, hour],
        _ => vec![hour, hour + 12],
    };
    Ok(hours.into_iter().map(|hour| hour * HOUR + (minute - clock.less) * 60 + second).collect())
}

/// The reading of a clock that follows another in a list or range: the first that is later, if one is.
pub(super) fn following(clock: Clock, part: Option<DayPart>, previous: i64) -> Result<i64, Cause> {
    let all = readings(clock, part)?;
    Ok(all.iter().copied().filter(|time| *time > previous).min().unwrap_or(all[all.len() - 1].min(all[0])))
}

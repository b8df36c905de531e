//! When to ping, and when to give a connection up. A dead socket can stay open for hours.

use std::time::{Duration, Instant, SystemTime};

/// The monotonic clock stops while a laptop sleeps, so no timer fires on waking: the wall clock has to be looked at.
const LOOK: Duration = Duration::from_secs(5);
const SUSPENSION: Duration = Duration::from_secs(10);
const GRACE: Duration = Duration::from_secs(5);

pub struct Pulse {
    heard: Instant,
    pinged: Option<Instant>,
    looked: (Instant, SystemTime),
}

impl Pulse {
    pub fn new(now: Instant, wall: SystemTime) -> Self {
        Self { heard: now, pinged: None, looked: (now, wall) }
    }

    pub fn heard(&mut self, now: Instant) {
        self.heard = now;
    }

    /// A ping that is due counts as sent. The error says why the connection should be taken for dead.
    pub fn ping_is_due(&mut self, interval: Duration, now: Instant, wall: SystemTime) -> Result<bool, &'static str> {
        let (then, wall_then) = std::mem::replace(&mut self.looked, (now, wall));
        if wall.duration_since(wall_then).is_ok_and(|passed| passed > now - then + SUSPENSION) {
            return Err("The machine has slept, or its clock has jumped, so the long connection is made anew");
        }
        if now >= self.deadline(interval) {
            return Err("Feishu has stopped answering pings on the long connection");
        }
        let due = self.pinged.is_none_or(|pinged| now >= pinged + interval);
        if due {
            self.pinged = Some(now);
        }
        Ok(due)
    }

    pub fn next_look(&self, interval: Duration) -> Instant {
        let now = self.looked.0;
        self.pinged.map_or(now, |pinged| pinged + interval).min(self.deadline(interval)).min(now + LOOK)
    }

    /// One pong may go missing.
    fn deadline(&self, interval: Duration) -> Instant {
        self.heard + 2 * interval + GRACE.min(interval)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a new pulse says after each pair of monotonic and wall seconds, with a ping every 90 s and no pong.
    fn check(looks: &[(u64, u64)]) -> Vec<Result<bool, &'static str>> {
        let (start, seconds) = (Instant::now(), Duration::from_secs);
        let wall = |passed| SystemTime::UNIX_EPOCH + seconds(passed);
        let mut pulse = Pulse::new(start, wall(0));
        looks.iter().map(|&(now, passed)| pulse.ping_is_due(seconds(90), start + seconds(now), wall(passed))).collect()
    }

    #[test]
    fn two_unanswered_intervals_end_the_connection() {
        let said = check(&[(0, 0), (89, 89), (90, 90), (184, 184), (185, 185)]);
        assert_eq!(said[..4], [Ok(true), Ok(false), Ok(true), Ok(true)]);
        assert!(said[4].unwrap_err().contains("pings"));
    }

    #[test]
    fn a_sleep_ends_it_at_the_next_look_but_a_corrected_clock_does_not() {
        let said = check(&[(0, 0), (5, 8), (10, 2), (15, 3600)]);
        assert_eq!(said[..3], [Ok(true), Ok(false), Ok(false)]);
        assert!(said[3].unwrap_err().contains("slept"));
    }
}

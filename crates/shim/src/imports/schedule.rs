use crate::engine::Call;
use crate::wit::schedule::{Host, Lane};

impl Host for Call {
    fn now(&mut self) -> i64 {
        self.shim.timer.clock.now()
    }

    fn zone(&mut self) -> Option<String> {
        crate::variable("TZ").or_else(|| iana_time_zone::get_timezone().ok())
    }

    fn wake(&mut self, lane: Lane, at: i64) {
        self.wakes.push((lane, at));
    }
}

impl Call {
    /// Also after a rollback or a failed commit: a needless wake costs one query, and a missed one a reminder.
    pub(super) fn release_wakes(&mut self) {
        for (lane, at) in self.wakes.drain(..) {
            self.shim.timer.wake(lane, at);
        }
    }
}

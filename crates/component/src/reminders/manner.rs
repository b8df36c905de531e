//! In what manner a reminder rings.

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::following::Follows;
use crate::error::{Result, refuse};

pub const MINUTES_IN_A_YEAR: u32 = 366 * 24 * 60;

#[derive(Clone, Serialize, Deserialize)]
pub struct Manner {
    /// Found later than this, an occurrence is listed as missed instead of ringing.
    pub late_minutes: u32,
    /// The owner named the time of day, so quiet hours do not hold it.
    pub on_purpose: bool,
    /// The owner's own word on whether quiet hours and leave hold it.
    pub hold: Option<bool>,
    pub nag: Option<Nag>,
    /// If set, its times come from there and not from its schedule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<Follows>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Nag {
    pub minutes: u32,
    pub times: u32,
    /// Whether the last one carries Feishu's urgent flag.
    pub urgent: bool,
}

impl Default for Manner {
    fn default() -> Manner {
        Manner { late_minutes: 60, on_purpose: true, hold: None, nag: None, follows: None }
    }
}

impl Manner {
    pub fn lateness_limit(&self) -> SignedDuration {
        SignedDuration::from_mins(self.late_minutes.into())
    }
}

/// The arguments that change the manner. Each is for when the owner asks for it.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Wishes {
    /// Ring again at this interval until it is done. 0 turns that off.
    nag_minutes: Option<u32>,
    /// At most this many times more. Default 3.
    nag_times: Option<u32>,
    /// Put Feishu's urgent flag on the last of those.
    urgent: Option<bool>,
    /// After downtime it still rings if at most this late. Default 60.
    late_minutes: Option<u32>,
    /// Whether quiet hours and leave hold it. Default: not if the owner named its time of day.
    hold: Option<bool>,
}

impl Wishes {
    pub fn is_empty(&self) -> bool {
        (self.nag_minutes, self.nag_times, self.urgent, self.late_minutes, self.hold) == (None, None, None, None, None)
    }

    pub fn apply(&self, manner: &mut Manner) -> Result<()> {
        for (name, value, most) in [
            ("nag_minutes", self.nag_minutes, 24 * 60),
            ("nag_times", self.nag_times, 20),
            ("late_minutes", self.late_minutes, MINUTES_IN_A_YEAR),
        ] {
            if let Some(value) = value.filter(|value| *value > most) {
                refuse!("`{name}` is {value}, and the limit is {most}. Give a smaller number.");
            }
        }
        manner.late_minutes = self.late_minutes.unwrap_or(manner.late_minutes);
        manner.hold = self.hold.or(manner.hold);
        let asked = self.nag_minutes.is_some() || self.nag_times.is_some() || self.urgent == Some(true);
        let nag = manner.nag.or(asked.then_some(Nag { minutes: 10, times: 3, urgent: false })).map(|nag| Nag {
            minutes: self.nag_minutes.unwrap_or(nag.minutes),
            times: self.nag_times.unwrap_or(nag.times),
            urgent: self.urgent.unwrap_or(nag.urgent),
        });
        manner.nag = nag.filter(|nag| nag.minutes > 0 && nag.times > 0);
        Ok(())
    }
}

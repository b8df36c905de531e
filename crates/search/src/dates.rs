//! How near a record's day is to the time that a question names.

use std::ops::{Range, RangeInclusive};

use jiff::ToSpan;
use pa24_time::{Context, Mention, Wording, mentions};

use crate::records::{EPOCH, day};

/// A plan is written before the day and an account after it. Nearness halves this many days outside a stretch.
const DAYS_BEFORE: f32 = 2.0;
const DAYS_AFTER: f32 = 4.0;

/// The worth of a reading other than the likeliest, such as the March of an earlier year.
const OTHER_READING: f32 = 0.8;

/// The worth of a name such as 春节, which may not be meant as a time at all.
const NAME: f32 = 0.25;

#[derive(Default)]
pub struct Times {
    mentions: Vec<Mention>,
    /// Days, and their worth.
    stretches: Vec<(RangeInclusive<u32>, f32)>,
}

impl Times {
    pub fn of(question: &str, context: &Context, earliest: u32) -> Times {
        let mentions = mentions(question, context, EPOCH.saturating_add((earliest as i32 - 1).days()));
        let mut stretches = Vec::new();
        for mention in &mentions {
            let worth = if mention.wording == Wording::Name { NAME } else { 1.0 };
            for (index, (first, last)) in mention.days.iter().enumerate() {
                let days = day(*first)..=day(*last);
                // A day says more than the year around it.
                let exactness = ((days.end() - days.start() + 1) as f32).powf(-0.1);
                stretches.push((days, worth * exactness * if index == 0 { 1.0 } else { OTHER_READING }));
            }
        }
        Times { mentions, stretches }
    }

    pub fn is_empty(&self) -> bool {
        self.mentions.is_empty()
    }

    /// The time phrase that these bytes of the question are part of, or touch.
    pub fn phrase_at(&self, range: &Range<usize>) -> Option<&Mention> {
        self.mentions.iter().find(|mention| mention.range.start < range.end && range.start < mention.range.end)
    }

    pub fn hold(&self, day: u32) -> bool {
        self.stretches.iter().any(|(days, _)| days.contains(&day))
    }

    /// From 0 to 1.
    pub fn nearness(&self, day: u32) -> f32 {
        let mut best = 0.0;
        for (days, worth) in &self.stretches {
            let (early, late) = (days.start().saturating_sub(day) as f32, day.saturating_sub(*days.end()) as f32);
            let near = worth / (1.0 + early * (1.0 / DAYS_BEFORE) + late * (1.0 / DAYS_AFTER));
            best = if near > best { near } else { best };
        }
        best
    }
}

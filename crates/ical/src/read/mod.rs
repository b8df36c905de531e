//! Reads a file's events, a batch at a time, so that neither time nor memory depends on the file's size.

mod instance;
pub(crate) mod outline;
mod rule;
mod series;
pub(crate) mod stamp;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::event::Event;
use crate::remark::{Remark, Report, Result};
use crate::zones::Zones;
use outline::Outline;

/// A batch is at most this many plain events, or about this many bytes of the file.
const BATCH: usize = 1000;
const BATCH_BYTES: usize = 2 << 20;
/// Expanding a rule costs about as much as reading this many plain events.
const RULE_COST: usize = 20;

pub struct Reader {
    file: Vec<u8>,
    outline: Outline,
    zones: Zones,
    /// How many of the outline's entries have been read.
    done: usize,
    pub report: Report,
}

pub struct Found {
    pub line: u32,
    pub event: Event,
}

/// Why an event is not given.
enum Stop {
    /// The file cannot be trusted.
    Refuse(Remark),
    /// The event is readable, but cannot be kept as it is meant.
    Skip(Remark),
}

impl From<Remark> for Stop {
    fn from(cause: Remark) -> Stop {
        Stop::Refuse(cause)
    }
}

impl Reader {
    /// Checks the file's syntax. `home` is the zone of times for which the file names none.
    pub fn new(file: Vec<u8>, home: TimeZone, now: Timestamp) -> Result<Reader> {
        let mut report = Report::default();
        let outline = Outline::of(&file, &mut report)?;
        Ok(Reader { file, outline, zones: Zones::new(home, now), done: 0, report })
    }

    /// How many VEVENTs have been read, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        (self.done, self.outline.entries.len())
    }

    /// No UID is given twice. A batch can be empty before the end, which `progress` tells.
    pub fn next_batch(&mut self) -> Result<Vec<Found>> {
        let (mut batch, mut cost, mut bytes) = (Vec::new(), 0, 0);
        for entries in self.outline.entries[self.done..].chunk_by(|a, b| a.key == b.key) {
            let mut source = instance::Source {
                file: &self.file,
                calendars: &self.outline.calendars,
                zones: &mut self.zones,
                report: &mut self.report,
            };
            match series::read(&mut source, entries) {
                Ok(found) => {
                    cost += if found.event.rule.is_some() { RULE_COST + found.event.exceptions.len() } else { 1 };
                    bytes += found.event.exceptions.len() * found.event.first.description.len();
                    batch.push(found);
                }
                Err(Stop::Skip(why)) => {
                    cost += RULE_COST;
                    self.report.skip(why);
                }
                Err(Stop::Refuse(cause)) => return Err(cause),
            }
            self.done += entries.len();
            bytes += entries.iter().map(|entry| entry.block.size).sum::<usize>();
            if cost >= BATCH || bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(batch)
    }
}

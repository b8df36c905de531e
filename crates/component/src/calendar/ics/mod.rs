//! iCalendar files in and out. `pa24_ical` knows the format; this knows the ledger.

mod convert;
mod export;
mod import;

use crate::transfer::Kind;

pub const KIND: Kind = Kind { name: "calendar", import: import::start, export: export::start };

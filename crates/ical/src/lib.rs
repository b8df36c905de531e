//! Reads and writes the events of iCalendar files (RFC 5545), as pure functions.
//!
//! ```
//! use pa24_ical::{Reader, When};
//!
//! let file = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART;TZID=China Standard Time:20270305T100000\nSUMMARY:评审\n\
//!             END:VEVENT\nEND:VCALENDAR";
//! let mut reader = Reader::new(file.into(), pa24_time::zone("UTC")?, "2027-01-01T00:00:00Z".parse()?)?;
//! let event = reader.next_batch()?.remove(0).event;
//! assert_eq!(event.first.start, When::At("2027-03-05T02:00:00Z".parse()?));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod event;
mod read;
mod remark;
mod syntax;
mod write;
mod zones;

pub use event::{Event, Instance, Status, When};
pub use read::{Found, Reader};
pub use remark::{Remark, Report};
pub use write::{FOOTER, header};

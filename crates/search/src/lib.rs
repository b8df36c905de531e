//! Ranked search over Chinese and English records, as pure functions. The caller stores the bytes.
//!
//! ```
//! use pa24_search::{Entry, Question, Segment};
//! use pa24_time::{Context, Workdays, zone};
//!
//! let entry = |id, text| Entry { id, text, topic: None, date: None };
//! let entries = [entry(1, "下周评审预算方案"), entry(2, "周末去爬山")];
//! let sketches = |_| Ok::<_, String>(entries.map(|entry| (entry.id, entry.sketch())).to_vec());
//!
//! let (zone, workdays) = (zone("Asia/Shanghai")?, Workdays::builtin());
//! let context = Context { now: "2027-01-06T10:00:00+08:00".parse()?, zone: &zone, workdays: &workdays };
//! let hits = Question::new("預算", None).rank(&[Segment::of(&entries)], &context, 10, sketches)?;
//! assert_eq!(hits.iter().map(|hit| hit.id).collect::<Vec<_>>(), [1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dates;
mod likeness;
mod postings;
mod question;
mod rank;
mod records;
mod segment;
mod snippet;
mod terms;
mod words;

use jiff::civil::Date;

pub use question::Question;
pub use segment::Segment;
pub use terms::{Term, spell};

/// Goes up whenever a text would get other terms than before. Segments of another version must be built again.
pub const VERSION: i32 = 1;

/// A record, as the index sees it.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub id: i64,
    /// A short first line with more after it is taken as the title.
    pub text: &'a str,
    pub topic: Option<&'a str>,
    /// The day that a time in a question is compared with.
    pub date: Option<Date>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub id: i64,
    /// Comparable only within one answer.
    pub score: f32,
    /// It shares a whole word with the question, or lies in the time when the question is nothing but a time.
    /// A weak hit shares only stray characters, stop words or small numbers.
    pub strong: bool,
}

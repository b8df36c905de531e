//! `pa24 memory import` and `export`.

mod export;
mod import;
mod json_lines;
mod markdown;

use jiff::Timestamp;
use jiff::civil::Date;

use super::{Kind, State};
use crate::transfer;

pub const JSON_LINES: transfer::Kind =
    transfer::Kind { name: "memory", import: import::start, export: |_| Ok(export::start(false)) };
pub const MARKDOWN: transfer::Kind =
    transfer::Kind { name: "memory-markdown", export: |_| Ok(export::start(true)), ..JSON_LINES };

/// A record as a file gives it.
#[derive(Default)]
struct Given {
    line: usize,
    text: String,
    id: Option<String>,
    topic: Option<String>,
    date: Option<Date>,
    kind: Option<Kind>,
    expires: Option<Timestamp>,
    source: Option<String>,
    confirmed: Option<bool>,
    state: Option<State>,
    superseded_by: Option<String>,
}

/// Why a line cannot be taken.
struct Fault {
    line: usize,
    cause: String,
}

/// What was passed over, each kind with the first line that has it and a count.
#[derive(Default)]
struct Remarks(Vec<(String, usize, usize)>);

impl Remarks {
    const MOST: usize = 20;

    fn add(&mut self, line: usize, remark: String) {
        match self.0.iter().position(|(known, ..)| *known == remark) {
            Some(known) => self.0[known].2 += 1,
            None if self.0.len() < Self::MOST => self.0.push((remark, line, 1)),
            None => {}
        }
    }
}

//! Time phrases. So far only ISO forms are read.
#![allow(dead_code)]

use std::ops::Range;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::error::Cause;
use crate::{Error, Schedule, Workdays};

pub(crate) const MAX_PHRASE_CHARS: usize = 300;

#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub now: Timestamp,
    pub zone: &'a TimeZone,
    pub workdays: &'a Workdays,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub schedule: Schedule,
    pub alternatives: Vec<Schedule>,
    pub rolled_over: bool,
    pub clock_given: bool,
    pub date_given: bool,
    pub relative: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: Timestamp,
    pub end: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub range: Range<usize>,
    pub reading: Result<Reading, Error>,
}

pub fn read(text: &str, context: &Context) -> Result<Reading, Error> {
    let schedule = Schedule::at(text.parse().map_err(|_| Cause::NotTime.about(text))?, context.zone);
    Ok(Reading {
        schedule,
        alternatives: Vec::new(),
        rolled_over: false,
        clock_given: true,
        date_given: true,
        relative: false,
    })
}

pub fn read_span(text: &str, _: &Context, _: Direction) -> Result<Span, Error> {
    Err(Cause::NotTime.about(text))
}

pub fn find(_: &str, _: &Context) -> Vec<Found> {
    Vec::new()
}

pub fn read_duration(text: &str) -> Result<SignedDuration, Error> {
    text.parse().map_err(|_| Cause::NotDuration.about(text))
}

pub(crate) fn narrow(c: char) -> char {
    c.to_ascii_lowercase()
}

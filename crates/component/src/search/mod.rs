//! PLACEHOLDER.

use crate::context::Context;
use crate::error::Result;
use crate::ledger::words;

words! {
    pub enum Shelf {
        Memo = "memo",
    }
}

pub struct Entry<'a> {
    pub id: i64,
    pub text: &'a str,
    pub topic: Option<&'a str>,
    pub date: Option<jiff::civil::Date>,
}

pub struct Query<'a> {
    pub text: &'a str,
    pub topic: Option<&'a str>,
    pub limit: usize,
}

pub struct Hit {
    pub id: i64,
    pub score: f32,
}

pub fn add(_: Shelf, _: &[Entry]) -> Result<()> {
    Ok(())
}

/// `entry` is as it was added.
pub fn remove(_: Shelf, _: &Entry) -> Result<()> {
    Ok(())
}

/// Best first.
pub fn find(_: &Context, _: Shelf, _: &Query) -> Result<Vec<Hit>> {
    Ok(Vec::new())
}

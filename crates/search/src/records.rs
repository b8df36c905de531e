//! The bytes of a segment's records: three widths, and then a row of three numbers for each record.
//!
//! Every search reads these, so each number is only as wide as the segment's largest needs.

use jiff::civil::{Date, date};

pub const EPOCH: Date = date(1900, 1, 1);

#[derive(Clone, Copy, Default)]
pub struct Record {
    pub id: i64,
    /// The sum of the counts in its postings, and one more. 0 marks the place of a record that was removed.
    pub length: u32,
    /// See [`day`]. 0 is none.
    pub day: u32,
}

/// Days from [`EPOCH`], which is 1, as is every day before it.
pub fn day(date: Date) -> u32 {
    (date.duration_since(EPOCH).as_hours() / 24).max(0) as u32 + 1
}

pub fn write(records: &[Record]) -> Vec<u8> {
    let numbers = |record: &Record| [record.id as u64, record.length.into(), record.day.into()];
    let width = |column: usize| {
        let all = records.iter().fold(1, |all, record| all | numbers(record)[column]);
        all.ilog2() as u8 / 8 + 1
    };
    let widths = [0, 1, 2].map(width);
    let mut bytes = widths.to_vec();
    for (number, width) in records.iter().flat_map(|record| numbers(record).into_iter().zip(widths)) {
        bytes.extend_from_slice(&number.to_le_bytes()[..width.into()]);
    }
    // Every number can then be read as eight bytes.
    bytes.extend([0; PADDING]);
    bytes
}

const PADDING: usize = 7;

#[derive(Clone, Copy)]
pub struct Records<'a> {
    widths: [usize; 3],
    rows: &'a [u8],
}

impl<'a> Records<'a> {
    pub fn new(bytes: &'a [u8]) -> Records<'a> {
        let (widths, rows) = bytes.split_first_chunk().expect("records start with their widths");
        Records { widths: widths.map(usize::from), rows }
    }

    pub fn len(self) -> usize {
        (self.rows.len() - PADDING) / self.widths.iter().sum::<usize>()
    }

    #[inline(always)]
    pub fn get(self, place: usize) -> Record {
        let [id, length, day] = self.widths;
        let at = place * (id + length + day);
        Record {
            id: self.number(at, id) as i64,
            length: self.number(at + id, length) as u32,
            day: self.number(at + id + length, day) as u32,
        }
    }

    #[inline(always)]
    fn number(self, at: usize, width: usize) -> u64 {
        let bytes = self.rows[at..].first_chunk().expect("records are padded");
        u64::from_le_bytes(*bytes) & u64::MAX >> (64 - 8 * width)
    }

    pub fn iter(self) -> impl Iterator<Item = Record> {
        (0..self.len()).map(move |place| self.get(place))
    }
}

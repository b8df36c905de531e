//! Lifts the hits that are like the best few. A plan and the account of it share words that a question about them
//! does not have.

use crate::records::day;
use crate::terms::{Kind, each_token};
use crate::{Entry, Hit};

/// So many hits are compared, with the first few of them.
pub const POOL: usize = 24;
const ANCHORS: usize = 3;

/// A twin of the best hit gains this many times the best score. The gain halves at this many days apart.
const GAIN: f32 = 2.0;
const HALVING_DAYS: f32 = 15.0;

const SKETCH_TERMS: usize = 160;
const SKETCH_BYTES_READ: usize = 2000;

impl Entry<'_> {
    /// What it is compared by: its day, and two bytes for each of its first terms.
    pub fn sketch(&self) -> Vec<u8> {
        let mut places = Vec::new();
        each_token(&self.text[..self.text.floor_char_boundary(SKETCH_BYTES_READ)], |token| {
            let place = token.term().place();
            let telling = !matches!(token.kind, Kind::Filler | Kind::LoosePair | Kind::Phrase);
            if telling && places.len() < SKETCH_TERMS && !places.contains(&place) {
                places.push(place);
            }
        });
        let day = self.date.map_or(0, day).to_le_bytes();
        day.into_iter().chain(places.into_iter().flat_map(u16::to_le_bytes)).collect()
    }
}

#[derive(Default)]
struct Sketch<'a> {
    day: u32,
    places: &'a [[u8; 2]],
}

impl Sketch<'_> {
    fn read(bytes: &[u8]) -> Option<Sketch<'_>> {
        let (day, places) = bytes.split_first_chunk()?;
        Some(Sketch { day: u32::from_le_bytes(*day), places: places.as_chunks().0 })
    }

    fn places(&self) -> impl Iterator<Item = usize> {
        self.places.iter().map(|place| u16::from_le_bytes(*place).into())
    }
}

/// Orders up to `POOL` hits again. The best stays first.
pub fn lift(hits: &mut [Hit], sketches: &[(i64, Vec<u8>)]) {
    let sketch = |hit: &Hit| sketches.iter().find(|(id, _)| *id == hit.id).and_then(|(_, bytes)| Sketch::read(bytes));
    let sketches: Vec<Sketch> = hits.iter().map(|hit| sketch(hit).unwrap_or_default()).collect();

    // For each term, a bit for each anchor that has it, and above those the number of hits that do.
    const { assert!(POOL < 1 << (8 - ANCHORS)) };
    let mut holders = vec![0u8; 1 << 16];
    for (index, sketch) in sketches.iter().enumerate() {
        sketch
            .places()
            .for_each(|place| holders[place] += (1 << ANCHORS) | if index < ANCHORS { 1 << index } else { 0 });
    }
    let rarity: Vec<f32> =
        (0..=hits.len()).map(|count| ((hits.len() + 1) as f32 / count as f32).ln().powi(2)).collect();
    let products = |sketch: &Sketch| {
        let (mut own, mut shared) = (f32::EPSILON, [0.0; ANCHORS]);
        for holders in sketch.places().map(|place| holders[place]) {
            let weight = rarity[usize::from(holders >> ANCHORS)];
            own += weight;
            for (anchor, sum) in shared.iter_mut().enumerate() {
                *sum += weight * f32::from(holders >> anchor & 1);
            }
        }
        (own.sqrt(), shared)
    };
    let products: Vec<_> = sketches.iter().map(products).collect();

    let anchors: Vec<f32> = hits.iter().take(ANCHORS).map(|hit| hit.score).collect();
    for (index, hit) in hits.iter_mut().enumerate().filter(|(_, hit)| hit.strong) {
        let pull = |(anchor, score): (usize, &f32)| {
            let cosine = products[index].1[anchor] / (products[index].0 * products[anchor].0);
            let apart = sketches[index].day.abs_diff(sketches[anchor].day) as f32;
            cosine * score * score / anchors[0] / (1.0 + apart / HALVING_DAYS)
        };
        hit.score +=
            GAIN * anchors.iter().enumerate().filter(|(anchor, _)| *anchor != index).map(pull).fold(0.0, f32::max);
    }
    hits[0].score = hits.iter().map(|hit| hit.score).fold(0.0, f32::max);
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
}

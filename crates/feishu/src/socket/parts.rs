//! Joins payloads that came in several frames.

use std::time::{Duration, Instant};

/// The limits on all unfinished payloads together. The oldest parts give way, and Feishu pushes their events again.
pub const MAX_BYTES: usize = 8 << 20;
const MAX_PARTS: usize = 1024;
const LIFE: Duration = Duration::from_secs(10);

/// Part `seq`, from 0, of the `sum` parts of a push.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub push: &'a str,
    pub seq: usize,
    pub sum: usize,
}

/// Oldest first.
#[derive(Default)]
pub struct Parts(Vec<Held>);

struct Held {
    push: String,
    seq: usize,
    bytes: Vec<u8>,
    received: Instant,
}

impl Parts {
    /// The whole payload, if this part completes it. Parts may come in any order, and twice.
    pub fn join(&mut self, part: Part, bytes: Vec<u8>, now: Instant) -> Option<Vec<u8>> {
        if part.sum <= 1 {
            return Some(bytes);
        }
        self.0.retain(|held| now - held.received < LIFE && (&*held.push, held.seq) != (part.push, part.seq));
        self.0.push(Held { push: part.push.to_owned(), seq: part.seq, bytes, received: now });
        while self.0.len() > MAX_PARTS || self.size() > MAX_BYTES {
            self.0.remove(0);
        }

        let belongs = |held: &Held| held.push == part.push && held.seq < part.sum;
        if self.0.iter().filter(|held| belongs(held)).count() < part.sum {
            return None;
        }
        let mut whole: Vec<_> = self.0.extract_if(.., |held| belongs(held)).collect();
        whole.sort_by_key(|held| held.seq);
        Some(whole.into_iter().flat_map(|held| held.bytes).collect())
    }

    fn size(&self) -> usize {
        self.0.iter().map(|held| held.push.len() + held.bytes.len()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn half(push: &str, seq: usize) -> Part<'_> {
        Part { push, seq, sum: 2 }
    }

    #[test]
    fn repeated_stray_and_interleaved_parts_do_not_spoil_a_payload() {
        let (mut parts, now) = (Parts::default(), Instant::now());
        for (part, bytes) in [(half("a", 1), "2"), (half("b", 0), "x"), (half("a", 1), "2"), (half("a", 7), "?")] {
            assert_eq!(parts.join(part, bytes.into(), now), None);
        }
        assert_eq!(parts.join(half("a", 0), "1".into(), now), Some("12".into()));
        assert_eq!(parts.join(half("b", 1), "y".into(), now), Some("xy".into()));
    }

    #[test]
    fn unfinished_payloads_are_bounded_in_age_size_and_number() {
        let (mut parts, now) = (Parts::default(), Instant::now());
        parts.join(half("old", 0), vec![0], now);
        let now = now + LIFE;
        assert_eq!(parts.join(half("old", 1), vec![0], now), None);

        parts.join(half("big", 0), vec![0; MAX_BYTES / 2], now);
        assert!(parts.join(half("big", 1), vec![0; MAX_BYTES / 2 + 1], now).is_none());

        for seq in 0..=MAX_PARTS {
            parts.join(Part { push: "endless", seq, sum: usize::MAX }, vec![], now);
        }
        assert_eq!(parts.0.len(), MAX_PARTS);
    }
}

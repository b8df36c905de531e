//! The timer's lane: each due occurrence rings or records why not, in one commit with its effects.

use jiff::{SignedDuration, Timestamp};

use super::messages::{self, Ring, Unrung};
use super::trail::{self, Entry, Event};
use super::{COLUMNS, Occurrence, Reminder, ReminderId, Stage, refresh, save};
use crate::context::{AT_ONCE, Context};
use crate::error::Result;
use crate::ledger;
use crate::notices::{self, Notice};
use crate::outbox::feishu::Message;
use crate::text::Lang;

const BATCH: i64 = 1_000;
/// Later than this, a reminder is marked late.
const ON_TIME: SignedDuration = SignedDuration::from_secs(30);
/// Missed occurrences of one reminder that get a row each. The rest share one entry in its trail.
const LONGEST_BACKLOG: usize = 1_000;
const LONGEST_NOTE: usize = 100;
const MOMENT: SignedDuration = SignedDuration::from_micros(1);

/// What one pass has decided.
#[derive(Default)]
struct Pass<'a> {
    occurrences: Vec<Occurrence>,
    trail: Vec<Entry>,
    rings: Vec<Ring<'a>>,
}

pub fn fire(cx: &Context) -> Result<Option<Timestamp>> {
    // A locked reminder is skipped, so that the timer never waits for anyone.
    let due: Vec<(Reminder, Occurrence, Vec<Timestamp>)> = ledger::query(
        &format!(
            "SELECT {COLUMNS}, o.reminder, o.due_at, o.state, o.ring_at, o.rings,
                    ARRAY(SELECT due_at FROM pa24.occurrence WHERE reminder = o.reminder AND due_at > o.due_at)
             FROM pa24.occurrence o JOIN pa24.reminder r ON r.id = o.reminder
             WHERE o.ring_at <= $1 AND o.state <> 'missed'
             ORDER BY o.ring_at, o.reminder LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED"
        ),
        &[&cx.now, &BATCH],
    )?;
    if due.is_empty() {
        report_missed(cx)?;
        return Ok(next_ring()?.map(|next| if next > cx.now { next } else { cx.now + SignedDuration::from_millis(2) }));
    }
    let mut pass = Pass::default();
    for (reminder, occurrence, taken) in &due {
        if pass.occurrences.len() > 4 * BATCH as usize {
            break;
        }
        let current = pass.catch_up(cx, reminder, occurrence, taken);
        pass.decide(cx, reminder, &current);
    }
    pass.ring(cx)?;
    save(&pass.occurrences)?;
    trail::record(cx, &pass.trail)?;
    refresh(due.iter().map(|(reminder, ..)| reminder.id).collect())?;
    Ok(next_ring()?.map(|next| if next > cx.now { next } else { AT_ONCE }))
}

fn next_ring() -> Result<Option<Timestamp>> {
    ledger::one("SELECT min(ring_at) FROM pa24.occurrence", &[])
}

impl<'a> Pass<'a> {
    /// Plans the series' next occurrence, and returns its latest due one. Any before that are missed.
    fn catch_up(&mut self, cx: &Context, reminder: &Reminder, due: &Occurrence, taken: &[Timestamp]) -> Occurrence {
        let (schedule, mut current) = (&reminder.schedule.0, due.clone());
        if due.stage != Stage::Scheduled || !schedule.repeats() {
            return current;
        }
        let after = |at: Timestamp| {
            schedule.since(at + MOMENT, cx.workdays()).map(|next| next.at).filter(|at| !taken.contains(at))
        };
        for (count, at) in after(due.due_at).enumerate() {
            if at > cx.now {
                self.occurrences.push(Occurrence::scheduled(reminder.id, at));
                break;
            }
            if count == LONGEST_BACKLOG {
                self.trail.push(Entry { until: Some(cx.now), ..Entry::new(reminder.id, Some(at), Event::Missed) });
                self.occurrences.extend(after(cx.now).next().map(|at| Occurrence::scheduled(reminder.id, at)));
                break;
            }
            self.miss(cx, &std::mem::replace(&mut current, Occurrence::scheduled(reminder.id, at)));
        }
        current
    }

    fn decide(&mut self, cx: &Context, reminder: &'a Reminder, due: &Occurrence) {
        let late_by = cx.now.duration_since(due.ring_at.unwrap_or(cx.now));
        if late_by > reminder.manner.0.lateness_limit().max(ON_TIME) {
            return self.miss(cx, due);
        }
        self.occurrences.push(Occurrence { rings: due.rings + 1, ..due.then(Stage::Rung, None) });
        self.rings.push(Ring { reminder, due_at: due.due_at, late: late_by > ON_TIME });
    }

    /// It keeps a time until the owner has been told.
    fn miss(&mut self, cx: &Context, due: &Occurrence) {
        self.occurrences.push(due.then(Stage::Missed, Some(cx.now)));
        self.trail.push(Entry::new(due.reminder, Some(due.due_at), Event::Missed));
    }

    fn ring(&mut self, cx: &Context) -> Result<()> {
        let Some(first) = self.rings.first() else { return Ok(()) };
        let feishu = to_feishu(cx, || messages::rings(cx, &self.rings), first.reminder.lang)?;
        let notices: Vec<_> =
            self.rings.iter().map(|ring| Notice { text: ring.notice(cx), due_at: ring.due_at }).collect();
        for (ring, local) in self.rings.iter().zip(notices::raise_all(cx, &notices)?) {
            let event = if ring.late { Event::RangLate } else { Event::Rang };
            self.trail.push(Entry {
                local: Some(local),
                feishu,
                ..Entry::new(ring.reminder.id, Some(ring.due_at), event)
            });
        }
        Ok(())
    }
}

fn to_feishu(cx: &Context, text: impl FnOnce() -> String, lang: Lang) -> Result<Option<i64>> {
    cx.settings().feishu_owner().map(|_| Message::new(None, &text(), lang).enqueue(cx)).transpose()
}

/// Runs when nothing else is due, so that one note covers a whole downtime.
fn report_missed(cx: &Context) -> Result<()> {
    let missed: Vec<(ReminderId, Timestamp, i64)> = ledger::query(
        "WITH locked AS (
             SELECT id FROM pa24.reminder
             WHERE id IN (SELECT reminder FROM pa24.occurrence WHERE state = 'missed' AND ring_at <= $1)
             FOR NO KEY UPDATE SKIP LOCKED),
         told AS (
             UPDATE pa24.occurrence SET ring_at = NULL
             WHERE state = 'missed' AND ring_at <= $1 AND reminder IN (SELECT id FROM locked) RETURNING reminder, due_at)
         SELECT reminder, max(due_at), count(*) FROM told GROUP BY 1 ORDER BY 2, 1",
        &[&cx.now],
    )?;
    if missed.is_empty() {
        return Ok(());
    }
    let listed = missed
        .iter()
        .take(LONGEST_NOTE)
        .map(|&(id, last_due, count)| Ok(Unrung { reminder: Reminder::lock(id)?, last_due, count }));
    let listed = listed.collect::<Result<Vec<_>>>()?;
    let text = messages::missed(cx, &listed, missed.len() as i64);
    let feishu = to_feishu(cx, || text.clone(), listed[0].reminder.lang)?;
    let local = notices::raise_all(cx, &[Notice { text, due_at: cx.now }])?.pop();
    let entries = missed.iter().map(|&(id, last_due, _)| Entry {
        local,
        feishu,
        ..Entry::new(id, Some(last_due), Event::Reported)
    });
    trail::record(cx, &entries.collect::<Vec<_>>())?;
    refresh(missed.iter().map(|(id, ..)| *id).collect())
}

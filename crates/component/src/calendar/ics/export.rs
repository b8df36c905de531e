//! Writes every event that is not cancelled, a page at a time, from one snapshot of the ledger.

use jiff::Timestamp;
use serde_json::json;

use super::convert::{self, MOST_LISTED, YEARS_LISTED};
use crate::calendar::{EventId, store};
use crate::context::Context;
use crate::error::Result;
use crate::ledger::{self, column};
use crate::text::say;
use crate::transfer::{Step, Transfer};

/// A page ends once it weighs this much. An event weighs its bytes, and a series more, since its rule is expanded.
const PAGE_WEIGHT: i64 = 2 << 20;
const PAGE: &str = "
    WITH next AS (
        SELECT id, sequence, modified, imported,
            octet_length(details::text) * (1 + x.count) + x.bytes
            + CASE WHEN repeat IS NULL THEN 0 WHEN repeat->>'rrule' IS NULL THEN 500000 ELSE 20000 END AS weight
        FROM (SELECT * FROM pa24.event WHERE NOT cancelled AND id > $1 ORDER BY id LIMIT 1000) e, LATERAL (
            SELECT count(*), coalesce(sum(octet_length(change::text)), 0) AS bytes
            FROM pa24.event_exception WHERE event = e.id
        ) x
    )
    SELECT id, sequence, modified, imported FROM (SELECT *, sum(weight) OVER (ORDER BY id) - weight AS before FROM next) n
    WHERE before < $2 ORDER BY id";

#[derive(Default)]
struct Export {
    /// Known once the header is out.
    total: Option<usize>,
    done: usize,
    last_id: i64,
    /// How many series were written as their dates.
    listed: usize,
    is_written: bool,
}

pub fn start(_: &Context) -> Result<Box<dyn Transfer>> {
    Ok(Box::<Export>::default())
}

impl Transfer for Export {
    fn step(&mut self, cx: &Context) -> Result<Step> {
        let text = match self.total {
            None => self.header()?,
            Some(_) if self.is_written => return Ok(self.summary(cx)),
            Some(_) => self.page(cx)?,
        };
        Ok(Step::Going { done: self.done, total: self.total.unwrap_or_default(), text })
    }
}

impl Export {
    fn header(&mut self) -> Result<String> {
        ledger::execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY", &[])?;
        self.total = Some(ledger::one::<i64>("SELECT count(*) FROM pa24.event WHERE NOT cancelled", &[])? as usize);
        let zones: Vec<(String, Timestamp)> = ledger::query(
            "SELECT details->>'zone', least(min(e.starts_at), min(x.starts_at), min(x.original_at))
             FROM pa24.event e LEFT JOIN pa24.event_exception x ON x.event = e.id
             WHERE NOT cancelled AND repeat->>'rrule' IS NOT NULL AND details->'start' ? 'at' GROUP BY 1 ORDER BY 1",
            &[],
        )?;
        let zones = zones.into_iter().map(|(name, since)| Ok((pa24_time::zone(&name)?, since)));
        Ok(pa24_ical::header(&zones.collect::<Result<Vec<_>>>()?))
    }

    fn page(&mut self, cx: &Context) -> Result<String> {
        let versions: Vec<(EventId, i32, Option<Timestamp>, Option<String>)> =
            ledger::query(PAGE, &[&self.last_id, &PAGE_WEIGHT])?;
        let Some((last, ..)) = versions.last() else {
            self.is_written = true;
            return Ok(pa24_ical::FOOTER.into());
        };
        (self.last_id, self.done) = (last.0, self.done + versions.len());
        let events = store::select("id = ANY($1) ORDER BY id", &[&column(&versions, |it| it.0)])?;
        let mut text = String::new();
        for (stored, (_, sequence, modified, imported)) in events.iter().zip(versions) {
            self.listed += usize::from(convert::is_listed(&stored.event));
            let event = convert::to_file(cx, &stored.event);
            // What was changed here since its import is newer than the file's copy.
            let modified = modified.filter(|_| imported == Some(event.fingerprint()));
            pa24_ical::Event { sequence, modified, ..event }.write(&mut text, cx.now);
        }
        Ok(text)
    }

    fn summary(&self, cx: &Context) -> Step {
        let (lang, Export { done, listed, .. }) = (cx.language(""), self);
        let mut summary = say!(lang, "已导出 {done} 个日程。", "Events exported: {done}.");
        if *listed > 0 {
            summary += &say!(
                lang,
                "\n其中 {listed} 个系列（如按工作日或农历重复）无法写成规则，已逐日列出，最多 {MOST_LISTED} 次、到 {YEARS_LISTED} 年后。",
                "\nSeries that no rule can say (workdays, lunar dates): {listed}. Their dates are listed, up to {MOST_LISTED} each and {YEARS_LISTED} years ahead."
            );
        }
        Step::Finished(json!({ "exported": done, "listed": listed, "summary": summary }))
    }
}

//! Takes a file's events into the ledger. They stay there: none goes to Feishu, and nobody is invited or told.

use std::collections::BTreeMap;

use jiff::Timestamp;
use pa24_ical::{self as ical, Found, Reader, Remark};
use serde_json::json;

use super::convert;
use crate::calendar::store::{self, Origin};
use crate::calendar::{self, Event, EventId};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::ledger::{self, column, record};
use crate::text::{Lang, say};
use crate::transfer::{self, Step, Transfer};

/// The summary for people names this many of the skipped items.
const MOST_SHOWN: usize = 20;

struct Import {
    reader: Reader,
    added: usize,
    /// Their reminders follow in the last step, so that none is locked for long.
    updated: Vec<EventId>,
    unchanged: usize,
    /// New to the ledger, and cancelled already.
    cancelled: usize,
}

record! {
    /// What the ledger holds under a UID.
    struct Known {
        uid: String,
        id: EventId,
        origin: Origin,
        fingerprint: Option<String>,
        sequence: i32,
        modified: Option<Timestamp>,
    }
}

/// An event to store, with the version of the file's copy.
struct Write {
    event: Event,
    fingerprint: Option<String>,
    sequence: i32,
    modified: Option<Timestamp>,
}

pub fn start(cx: &Context, file: Vec<u8>) -> Result<Box<dyn Transfer>> {
    let reader = Reader::new(file, cx.zone.clone(), cx.now).map_err(|cause| refusal(cx, &cause))?;
    Ok(Box::new(Import { reader, added: 0, updated: Vec::new(), unchanged: 0, cancelled: 0 }))
}

fn refusal(cx: &Context, cause: &Remark) -> Error {
    let lang = cx.language("");
    Error::Refused(say!(lang, "什么也没有导入。{}", "Nothing was imported. {}", cause.text(lang)))
}

impl Transfer for Import {
    fn step(&mut self, cx: &Context) -> Result<Step> {
        let (done, total) = self.reader.progress();
        if done == total {
            return self.finish(cx);
        }
        if done == 0 {
            transfer::expect_growth()?;
            ledger::execute("SELECT pg_advisory_xact_lock(hashtext('pa24.event import'))", &[])?;
        }
        let batch = self.reader.next_batch().map_err(|cause| refusal(cx, &cause))?;
        self.take(cx, batch)?;
        Ok(Step::Going { done: self.reader.progress().0, total, text: String::new() })
    }
}

impl Import {
    fn take(&mut self, cx: &Context, batch: Vec<Found>) -> Result<()> {
        let known: Vec<Known> = ledger::query(
            "SELECT e.* FROM unnest($1::text[]) AS g (uid), LATERAL (
                SELECT uid, id, origin, imported, sequence, modified FROM pa24.event WHERE md5(uid) = md5(g.uid) LIMIT 1
             ) e",
            &[&column(&batch, |it| it.event.uid.clone())],
        )?;
        let known: BTreeMap<&str, &Known> = known.iter().map(|it| (it.uid.as_str(), it)).collect();
        let (mut writes, mut differing) = (Vec::new(), Vec::new());
        for found in &batch {
            let fingerprint = Some(found.event.fingerprint());
            match known.get(found.event.uid.as_str()) {
                // The file says what it said before, so changes made here since then stay.
                Some(known) if known.fingerprint == fingerprint => self.unchanged += 1,
                Some(known) => differing.push((*known, found)),
                None => {
                    let write = Write::of(cx, &found.event, fingerprint)?;
                    *(if write.event.cancelled { &mut self.cancelled } else { &mut self.added }) += 1;
                    writes.push(write);
                }
            }
        }
        differing.sort_by_key(|(known, _)| known.id);
        let held = store::select("id = ANY($1) ORDER BY id", &[&column(&differing, |it| it.0.id)])?;
        let held: BTreeMap<EventId, Event> = held.into_iter().map(|it| (it.id, it.event)).collect();
        for (known, found) in differing {
            if let Some(held) = held.get(&known.id) {
                writes.extend(self.update(cx, known, held, found)?);
            }
        }
        store(cx, &writes)
    }

    /// What to store, if the file's copy is to replace the ledger's.
    fn update(&mut self, cx: &Context, known: &Known, held: &Event, found: &Found) -> Result<Option<Write>> {
        let (held, given) = (convert::to_file(cx, held), &found.event);
        let is_earlier = given.modified.zip(known.modified).is_some_and(|(given, known)| given < known);
        // An instance counts its versions apart from its series.
        let is_older = !given.partial && !held.partial && (given.sequence, !is_earlier) < (known.sequence, true);
        let joined = given.partial.then(|| joined(&held, given, is_earlier));
        let fingerprint = joined.as_ref().unwrap_or(given).fingerprint();
        if fingerprint == held.fingerprint() {
            self.unchanged += 1;
            return Ok(None);
        }
        let why_not = match known.origin {
            Origin::File if !is_older => None,
            Origin::File => Some(("比账本里的那一份旧。", "is older than the ledger's copy.")),
            _ => Some((
                "是在这里或飞书里建的，文件不会覆盖它。",
                "was made here or in Feishu, and a file does not overwrite it.",
            )),
        };
        if let Some((zh, en)) = why_not {
            let why = Remark { line: found.line, zh: zh.into(), en: en.into() };
            self.reader.report.skip(why.about(&given.first.title));
            return Ok(None);
        }
        self.updated.push(known.id);
        Ok(Some(match joined {
            Some(joined) => {
                let (sequence, modified) = (known.sequence, known.modified.max(given.modified));
                Write { sequence, modified, ..Write::of(cx, &joined, known.fingerprint.clone())? }
            }
            None => Write::of(cx, given, Some(fingerprint))?,
        }))
    }

    fn finish(&mut self, cx: &Context) -> Result<Step> {
        let (lang, updated) = (cx.language(""), self.updated.len());
        if self.added + updated >= 1000 {
            // The next query should not be planned for the tables as they were.
            ledger::execute("ANALYZE (SKIP_LOCKED) pa24.event, pa24.event_exception", &[])?;
        }
        if self.added + updated > 0 {
            calendar::changed(cx, &self.updated)?;
        }
        let report = &mut self.reader.report;
        report.named.sort_by_key(|why| why.line);
        report.notes.sort_by_key(|note| note.line);
        let list = |remarks: &[Remark]| column(remarks, |it| json!({ "line": it.line, "text": it.words(lang) }));
        Ok(Step::Finished(json!({
            "added": self.added,
            "updated": updated,
            "unchanged": self.unchanged,
            "cancelled": self.cancelled,
            "skipped": self.reader.report.skipped,
            "skipped_items": list(&self.reader.report.named),
            "notes": list(&self.reader.report.notes),
            "summary": self.summary(cx, lang),
        })))
    }

    fn summary(&self, cx: &Context, lang: Lang) -> String {
        let Import { added, unchanged, cancelled, reader: Reader { report, .. }, .. } = self;
        let (updated, skipped) = (self.updated.len(), report.skipped);
        let mut lines = vec![say!(
            lang,
            "日程已导入：新增 {added}，更新 {updated}，未变 {unchanged}，文件里已取消 {cancelled}，跳过 {skipped}。",
            "Events imported: {added} added, {updated} updated, {unchanged} unchanged, {cancelled} cancelled in the file, {skipped} skipped."
        )];
        let shown = report.named.iter().take(MOST_SHOWN);
        lines.extend(shown.map(|why| say!(lang, "跳过了{}", "Skipped. {}", why.text(lang))));
        if skipped as usize > MOST_SHOWN {
            lines.push(say!(lang, "……用 --json 可以看到更多。", "… --json names more of them."));
        }
        lines.extend(report.notes.iter().map(|note| note.words(lang).to_owned()));
        if cx.settings().feishu_owner().is_some() {
            lines.push(say!(
                lang,
                "导入的日程只在账本里，没有写入飞书。",
                "Imported events stay in the ledger, and none went to Feishu."
            ));
        }
        lines.join("\n")
    }
}

/// A series with some instances that came by themselves, as in an invitation's update. `is_earlier` ones only fill gaps.
fn joined(series: &ical::Event, instances: &ical::Event, is_earlier: bool) -> ical::Event {
    let mut joined = series.clone();
    for (original, instance) in &instances.exceptions {
        let original = series.original_named(*original);
        if !is_earlier || !joined.exceptions.contains_key(&original) {
            joined.exceptions.insert(original, instance.clone());
        }
    }
    joined
}

impl Write {
    fn of(cx: &Context, event: &ical::Event, fingerprint: Option<String>) -> Result<Write> {
        let (sequence, modified) = (event.sequence, event.modified);
        Ok(Write { event: convert::to_ledger(cx, event)?, fingerprint, sequence, modified })
    }
}

fn store(cx: &Context, writes: &[Write]) -> Result<()> {
    if writes.is_empty() {
        return Ok(());
    }
    let ids = store::put(cx, Origin::File, &writes.iter().map(|it| &it.event).collect::<Vec<_>>())?;
    ledger::execute(
        "UPDATE pa24.event e SET (imported, sequence, modified) = (g.imported, g.sequence, g.modified)
         FROM unnest($1::bigint[], $2::text[], $3::int[], $4::timestamptz[]) AS g (id, imported, sequence, modified)
         WHERE e.id = g.id AND e.id = ANY($1)",
        &[
            &ids,
            &column(writes, |it| it.fingerprint.clone()),
            &column(writes, |it| it.sequence),
            &column(writes, |it| it.modified),
        ],
    )
}

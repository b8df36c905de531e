//! Quiet hours and leave, which hold reminders and release them as one message.

use jiff::Timestamp;
use jiff::civil::Time;
use pa24_time::Direction;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::undo::Before;
use super::{Asker, Reminder};
use crate::context::{self, AT_ONCE, Context};
use crate::error::{Error, Result, refuse};
use crate::ledger::{self, Json};
use crate::text::{Lang, excerpt, say};
use crate::tools::Reply;
use crate::wit::schedule::Lane;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Quiet {
    /// From and to, on the owner's clock. They may span midnight.
    hours: Option<(Time, Time)>,
    leave: Option<(Timestamp, Timestamp)>,
}

impl Quiet {
    pub fn load() -> Result<Quiet> {
        Ok(ledger::find::<Json<Quiet>>("SELECT value FROM pa24.quiet", &[])?.map(|quiet| quiet.0).unwrap_or_default())
    }

    /// The timer then looks afresh at all that is held.
    pub fn store(&self, cx: &Context) -> Result<()> {
        context::wake(Lane::Timer, AT_ONCE);
        context::wake(Lane::Digests, AT_ONCE);
        context::wake(Lane::Brief, AT_ONCE);
        ledger::execute(
            "WITH hurried AS (UPDATE pa24.occurrence SET ring_at = $2 WHERE state IN ('held', 'missed') AND ring_at > $2)
             INSERT INTO pa24.quiet (value) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET value = $1",
            &[&Json(self.clone()), &cx.now],
        )
    }

    /// Until when a reminder that is due at `at` is held. A time that the owner chose rings, except that
    /// leave also holds what is tied to workdays.
    pub(super) fn holds(&self, cx: &Context, reminder: &Reminder, at: Timestamp) -> Option<Timestamp> {
        let manner = &reminder.manner.0;
        let by_hours = manner.hold.unwrap_or(!manner.on_purpose);
        let by_leave = manner
            .hold
            .unwrap_or(!manner.on_purpose || reminder.schedule.0.follows_workdays() && reminder.schedule.0.repeats());
        self.hold_end(cx, at, by_hours, by_leave)
    }

    /// Until when something is held at `at`, if quiet hours or leave apply to it.
    pub fn hold_end(&self, cx: &Context, at: Timestamp, by_hours: bool, by_leave: bool) -> Option<Timestamp> {
        let leave_end =
            |at: Timestamp| self.leave.filter(|(from, to)| by_leave && (*from..*to).contains(&at)).map(|(_, to)| to);
        let first = leave_end(at).or_else(|| self.hours_end(cx, at).filter(|_| by_hours))?;
        // One may end inside the other, and the release is no time that the owner chose.
        let second = leave_end(first).unwrap_or(first);
        Some(self.hours_end(cx, second).unwrap_or(second))
    }

    /// The end of the quiet hours that `at` lies in.
    pub fn hours_end(&self, cx: &Context, at: Timestamp) -> Option<Timestamp> {
        let (from, to) = self.hours?;
        let local = cx.zone.to_datetime(at);
        let inside = if from < to { (from..to).contains(&local.time()) } else { !(to..from).contains(&local.time()) };
        let day = if local.time() < to { local.date() } else { local.date().tomorrow().ok()? };
        cx.zone.to_timestamp(day.to_datetime(to)).ok().filter(|end| inside && *end > at)
    }

    pub fn describe(&self, cx: &Context, lang: Lang) -> String {
        let hours = match self.hours {
            Some((from, to)) => say!(
                lang,
                "免打扰：每天 {}–{}",
                "Quiet hours: {}–{} every day",
                from.strftime("%H:%M"),
                to.strftime("%H:%M")
            ),
            None => say!(lang, "免打扰：未设置", "Quiet hours: none"),
        };
        let leave = match self.leave.filter(|(_, to)| *to > cx.now) {
            Some((from, to)) => say!(lang, "休假：{} 至 {}", "Leave: {} to {}", cx.show(from, lang), cx.show(to, lang)),
            None => say!(lang, "休假：无", "Leave: none"),
        };
        format!("{hours}\n{leave}")
    }
}

/// Changes the quiet hours, the leave, both or neither, and shows the result. `off` ends one.
pub fn set(asker: &Asker, hours: Option<&str>, leave: Option<&str>) -> Result<Reply> {
    let (cx, before) = (asker.cx, Quiet::load()?);
    let lang = asker.lang("");
    let is_on = |text: &&str| !text.trim().eq_ignore_ascii_case("off");
    let mut quiet = before.clone();
    if let Some(hours) = hours {
        quiet.hours = Some(hours).filter(is_on).map(read_hours).transpose()?;
    }
    if let Some(leave) = leave {
        quiet.leave = Some(leave).filter(is_on).map(|leave| read_leave(asker, leave, lang)).transpose()?;
    }
    let mut receipt = quiet.describe(cx, lang);
    if hours.or(leave).is_some() {
        quiet.store(cx)?;
        Before::Quiet(before).keep(asker, &receipt.replace('\n', " / "))?;
    }
    if quiet.hours.is_some() || quiet.leave.is_some() {
        receipt += &say!(
            lang,
            "\n期间的提醒会留到结束时一起发。你指定了钟点的提醒照常响，但休假时工作日提醒也会留下。",
            "\nReminders in that time are held, and sent together at its end. Those whose time of day you named still ring, except workday ones on leave."
        );
    }
    Ok(Reply::receipt(receipt, json!({})).apart_from_undo())
}

fn read_hours(text: &str) -> Result<(Time, Time)> {
    let clock = |text: &str| Time::strptime("%H:%M", text.trim().replace('：', ":").replace("24:00", "0:00")).ok();
    match text.split_once(['-', '–', '~', '～']).and_then(|(from, to)| clock(from).zip(clock(to))) {
        Some((from, to)) if from != to => Ok((from, to)),
        _ => refuse!("`hours` is `{}`. Give two different times, such as 22:00-07:30, or off.", excerpt(text, 40)),
    }
}

fn read_leave(asker: &Asker, text: &str, lang: Lang) -> Result<(Timestamp, Timestamp)> {
    let span = pa24_time::read_span(text, &asker.cx.reading(asker.at, &asker.cx.zone), Direction::Forward);
    let span = span.map_err(|error| Error::Refused(error.text(lang)))?;
    if span.end <= asker.cx.now.max(span.start) {
        refuse!(
            "`leave` is `{}`, which is over or has no length. Give a span such as 3月8日到3月12日, or off.",
            excerpt(text, 40)
        );
    }
    Ok((span.start, span.end))
}

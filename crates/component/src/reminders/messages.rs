//! What the owner reads about reminders. Every fact comes from a ledger row or the time crate.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::plan::Plan;
use super::{Reminder, State};
use crate::context::Context;
use crate::text::{Lang, excerpt, say};
use crate::wit::feishu::{self, Link};
use crate::{notices, when};

/// A reminder, for the model or a script.
pub fn outline(cx: &Context, reminder: &Reminder) -> Value {
    let schedule = &reminder.schedule.0;
    let mut outline = json!({
        "id": reminder.id,
        "text": reminder.text,
        "state": reminder.state,
        "next": reminder.next_at.map(|at| cx.stamp(at)),
    });
    if schedule.repeats() {
        outline["repeats"] = schedule.describe(reminder.lang).into();
    }
    outline
}

/// A reminder on one line of a list.
pub fn line(cx: &Context, reminder: &Reminder, lang: Lang) -> String {
    let when = match (reminder.state, reminder.next_at) {
        (State::Active, Some(at)) => cx.show(at, lang),
        (State::Paused, _) => say!(lang, "已暂停", "paused"),
        (State::Cancelled, _) => say!(lang, "已取消", "cancelled"),
        _ => say!(lang, "已结束", "finished"),
    };
    let schedule = &reminder.schedule.0;
    let repeats =
        if schedule.repeats() { say!(lang, "（{}）", " ({})", schedule.describe(lang)) } else { String::new() };
    format!("{} {} · {when}{repeats}", reminder.id, excerpt(&reminder.text, 100))
}

/// When a reminder will ring, with all that the owner should know about how that was worked out.
pub fn timing(cx: &Context, reminder: &Reminder, plan: &Plan, lang: Lang) -> String {
    let schedule = &reminder.schedule.0;
    let first = reminder.next_at.unwrap_or(plan.from);
    let coming: Vec<_> = schedule.since(first, cx.workdays()).take(3).collect();
    let times = coming
        .iter()
        .map(|next| cx.show(next.at, lang) + &if next.guess { when::guess_mark(lang) } else { String::new() });
    let times: Vec<String> = times.collect();
    let mut lines = match schedule.repeats() {
        true => vec![
            say!(lang, "重复：{}", "Repeats: {}", schedule.describe(lang)),
            say!(lang, "接下来：\n{}", "Next:\n{}", times.join("\n")),
        ],
        false => vec![say!(lang, "时间：{}", "When: {}", times.concat())],
    };
    if schedule.zone() != cx.zone {
        let (own, theirs) = (cx.zone.iana_name().unwrap_or_default(), schedule.zone());
        let there = pa24_time::format(first, &theirs, lang);
        let theirs = theirs.iana_name().unwrap_or("UTC");
        lines.push(say!(
            lang,
            "以上是 {own} 时间；{theirs} 是 {there}。",
            "That is {own} time; in {theirs} it is {there}."
        ));
    }
    lines.extend(plan.rolled_over.then(|| when::rolled_over_note(lang)));
    lines.extend(schedule.notes(lang));
    if first < cx.now && plan.from < cx.now {
        lines.push(say!(
            lang,
            "从你发消息时算起，这个时间已经到了。",
            "Counted from when you wrote, that time has already come."
        ));
    }
    if let Some(other) = plan.alternatives.first() {
        lines.push(say!(lang, "如果你是指 {}，请告诉我。", "If you meant {}, tell me.", other.describe(lang)));
    }
    lines.extend(delivery_warning(cx, lang));
    lines.join("\n")
}

/// Says so if nothing could bring a reminder to the owner's attention.
fn delivery_warning(cx: &Context, lang: Lang) -> Option<String> {
    match (cx.settings().feishu_owner(), feishu::state()) {
        (Some(_), Link::Refused(cause)) => Some(say!(
            lang,
            "注意：飞书现在用不了，修好之前只有本地通知。{cause}",
            "Note: Feishu cannot be used, so there are only local notices until that is fixed. {cause}"
        )),
        (None, _) if !notices::can_alert() => Some(say!(
            lang,
            "注意：现在没有能通知你的渠道，它只会进入未读列表。请接通飞书，或设置 PA24_WEBHOOK_URL。",
            "Note: nothing can alert you, so it will only join the unread list. Connect Feishu, or set PA24_WEBHOOK_URL."
        )),
        _ => None,
    }
}

/// An occurrence as it rings.
pub struct Ring<'a> {
    pub reminder: &'a Reminder,
    pub due_at: Timestamp,
    pub late: bool,
}

impl Ring<'_> {
    /// The owner's words as given, with a mark only if it is late.
    pub fn notice(&self, cx: &Context) -> String {
        let Reminder { text, lang, .. } = self.reminder;
        match self.late {
            true => say!(*lang, "{text}（迟到，原定 {}）", "{text} (late; it was due {})", cx.show(self.due_at, *lang)),
            false => text.clone(),
        }
    }

    /// The time is always there, since a message can also be held up on its way.
    fn in_chat(&self, cx: &Context) -> String {
        let Reminder { id, text, lang, .. } = self.reminder;
        let late = if self.late { say!(*lang, "迟到，原定 ", "Late; it was due ") } else { String::new() };
        format!("{text}\n{late}{} · {id}", cx.show(self.due_at, *lang))
    }
}

/// Reminders that are due together, as one chat message.
pub fn rings(cx: &Context, rings: &[Ring]) -> String {
    match rings {
        [only] => format!("⏰ {}", only.in_chat(cx)),
        _ => {
            let items = (1..).zip(rings).map(|(number, ring)| format!("\n\n{number}. {}", ring.in_chat(cx)));
            say!(rings[0].reminder.lang, "⏰ {} 条提醒{}", "⏰ {} reminders{}", rings.len(), items.collect::<String>())
        }
    }
}

/// The occurrences of one reminder that did not ring.
pub struct Unrung {
    pub reminder: Reminder,
    pub last_due: Timestamp,
    pub count: i64,
}

/// One note of what was missed. `total` counts the reminders, of which `listed` may be only the first.
pub fn missed(cx: &Context, listed: &[Unrung], total: i64) -> String {
    let lang = listed[0].reminder.lang;
    let mut lines = vec![say!(
        lang,
        "助理没有运行期间，错过了 {total} 条提醒：",
        "Reminders missed while the assistant was not running: {total}"
    )];
    lines.extend((1..).zip(listed).map(|(number, Unrung { reminder, last_due, count })| {
        let times =
            if *count > 1 { say!(lang, "共 {count} 次，最近 ", "{count} times, last ") } else { String::new() };
        format!("{number}. {} · {times}{} · {}", excerpt(&reminder.text, 200), cx.show(*last_due, lang), reminder.id)
    }));
    let rest = total - listed.len() as i64;
    lines.extend((rest > 0).then(|| say!(lang, "还有 {rest} 条。", "And {rest} more.")));
    lines.join("\n")
}

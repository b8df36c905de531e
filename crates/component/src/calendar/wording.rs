//! Events in words for the owner.

use super::event::{DAY, Details, after};
use super::occurrence::Occurrence;
use crate::context::Context;
use crate::moment::Moment;
use crate::text::{Lang, excerpt, say};

/// One line of a list, which ends with the id: `2027年3月5日 周五 10:00–11:00 评审 @ 3楼 · E-3`.
pub fn line(cx: &Context, it: &Occurrence, lang: Lang) -> String {
    line_at(&when(cx, it, lang), it)
}

/// The same under a heading that names the day: `10:00–11:00 评审 @ 3楼 · E-3`.
pub fn line_on(cx: &Context, it: &Occurrence, day: jiff::civil::Date, lang: Lang) -> String {
    let when = when(cx, it, lang);
    let rest = when.strip_prefix(&format!("{} ", Moment::Day(day).show(cx, lang)));
    line_at(rest.unwrap_or(&when), it)
}

fn line_at(when: &str, it: &Occurrence) -> String {
    let place = if it.location.is_empty() { String::new() } else { format!(" @ {}", excerpt(&it.location, 40)) };
    format!("{when} {}{place} · {}", excerpt(&it.title, 80), it.id)
}

pub fn when(cx: &Context, it: &Details, lang: Lang) -> String {
    match it.start {
        Moment::Day(_) if it.length() <= DAY => say!(lang, "{} 全天", "{} all day", it.start.show(cx, lang)),
        Moment::Day(_) => say!(lang, "{}至{}", "{} to {}", it.start.show(cx, lang), after(it.end, -DAY).show(cx, lang)),
        Moment::At(start) => stretch(cx, start, it.end.start(&cx.zone), lang),
    }
}

pub fn stretch(cx: &Context, start: jiff::Timestamp, end: jiff::Timestamp, lang: Lang) -> String {
    match cx.show(start, lang) {
        shown if start == end => shown,
        shown if cx.day_of(start) == cx.day_of(end) => format!("{shown}–{}", clock(cx, end)),
        shown => format!("{shown} – {}", cx.show(end, lang)),
    }
}

pub fn clock(cx: &Context, at: jiff::Timestamp) -> String {
    cx.zone.to_datetime(at).strftime("%H:%M").to_string()
}

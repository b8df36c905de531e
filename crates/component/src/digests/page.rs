//! A digest as the owner reads it: facts, suggestions, sources, and what could not be read.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Kind;
use super::advice::Reads;
use super::suggestions::Advice;
use crate::context::Context;
use crate::error::Result;
use crate::moment::Moment;
use crate::text::{Lang, excerpt, say};

/// Items of one list. The rest are counted.
pub const LONGEST_LIST: usize = 10;
pub const MOST_EVENTS: usize = 20;

#[derive(Clone, Copy)]
pub enum Source {
    Calendar,
    Tasks,
    Reminders,
    Memos,
}

struct Section {
    heading: String,
    /// Each ends with its id.
    items: Vec<String>,
    total: usize,
    /// Lines that are not items, and so have no number.
    notes: Vec<String>,
}

pub struct Page<'a> {
    pub cx: &'a Context,
    pub lang: Lang,
    reads: &'a Reads,
    title: String,
    /// What is unusual about it, such as being late.
    pub mark: Option<String>,
    sections: Vec<Section>,
    pub sources: Vec<String>,
    pub unread: Vec<String>,
}

impl<'a> Page<'a> {
    /// Reads only the ledger. `reads` says how far that can be trusted.
    pub fn gather(
        cx: &'a Context,
        kind: Kind,
        due_at: Timestamp,
        event: Option<&str>,
        reads: &'a Reads,
        lang: Lang,
    ) -> Result<Page<'a>> {
        let day = kind.day(cx, due_at);
        let title = format!("{} · {}", kind.name(lang), Moment::Day(day).show(cx, lang));
        let mut page =
            Page { cx, lang, reads, title, mark: None, sections: Vec::new(), sources: Vec::new(), unread: Vec::new() };
        kind.gather(&mut page, day, event).map(|()| page)
    }

    /// Adds a list of the first `items` out of `total`. An empty one is left out, unless it has words for that.
    pub fn list(
        &mut self,
        source: Source,
        heading: String,
        (items, total): (Vec<String>, usize),
        if_empty: Option<String>,
    ) {
        let (lang, is_read) = (self.lang, self.draw_on(source));
        let note = match (total.saturating_sub(items.len()), is_read) {
            (0, _) if total > 0 => None,
            (0, true) => if_empty,
            (0, false) => if_empty.map(|_| say!(lang, "未能读取，情况不明", "Could not be read, so this is not known")),
            (more, _) => Some(say!(lang, "…… 还有 {more} 项", "… and {more} more")),
        };
        let heading = match (total, is_read) {
            (0, _) => heading,
            (_, true) => say!(lang, "{heading}（{total}）", "{heading} ({total})"),
            (_, false) => say!(lang, "{heading}（{total}，可能不全）", "{heading} ({total}, perhaps not all)"),
        };
        if total > 0 || note.is_some() {
            self.sections.push(Section { heading, items, total, notes: note.into_iter().collect() });
        }
    }

    /// Adds a line under the last list.
    pub fn note(&mut self, line: String) {
        if let Some(section) = self.sections.last_mut() {
            section.notes.push(line);
        }
    }

    /// Names the source, and says whether it is up to date.
    fn draw_on(&mut self, source: Source) -> bool {
        let (lang, connected) = (self.lang, self.cx.settings().feishu_owner().is_some());
        let (name, trouble) = match source {
            Source::Calendar => (say!(lang, "日历", "calendar"), Some(&self.reads.calendar)),
            Source::Tasks => (say!(lang, "待办", "tasks"), Some(&self.reads.tasks)),
            Source::Reminders => (say!(lang, "提醒", "reminders"), None),
            Source::Memos => (say!(lang, "备忘", "memos"), None),
        };
        let shown = match trouble {
            Some(Some(_)) if connected => say!(lang, "{name}（仅本地副本）", "{name} (local copy only)"),
            Some(None) if connected => say!(lang, "飞书{name}", "Feishu {name}"),
            _ => say!(lang, "本地{name}", "local {name}"),
        };
        let cause = trouble.and_then(Option::as_deref).map(|cause| excerpt(cause, 600));
        if !self.sources.contains(&shown) {
            self.sources.push(shown);
            self.unread.extend(
                cause.as_ref().map(|cause| {
                    say!(lang, "{name}未能完整读取：{cause}", "Could not read all of the {name}: {cause}")
                }),
            );
        }
        cause.is_none()
    }

    pub fn is_empty(&self) -> bool {
        self.sections.iter().all(|section| section.items.is_empty())
    }

    pub fn render(&self, advice: &Advice) -> String {
        let (lang, title) = (self.lang, &self.title);
        let mut number = 0;
        let facts = self.facts(|item| {
            number += 1;
            format!("{number}. {item}")
        });
        let mut lines = vec![
            self.mark
                .as_ref()
                .map_or_else(|| title.clone(), |mark| say!(lang, "{title}（{mark}）", "{title} ({mark})")),
        ];
        lines.extend(self.warnings().chain(facts).chain([String::new()]));
        lines.push(match advice.excuse(lang) {
            Some(excuse) => say!(lang, "建议：无（{excuse}）", "Suggestions: none ({excuse})"),
            None => say!(lang, "建议（来自模型，仅供参考）", "Suggestions (from the model, not facts)"),
        });
        lines.extend(advice.lines().iter().map(|line| format!("💡 {line}")));
        lines.push(say!(lang, "来源：{}", "Sources: {}", self.sources.join(&say!(lang, "、", ", "))));
        lines.join("\n")
    }

    /// The facts without numbers or ids, which the model has no use for.
    pub fn for_model(&self) -> String {
        let facts = self.facts(|item| format!("- {}", item.rsplit_once(" · ").map_or(item, |(rest, _)| rest)));
        [self.title.clone()].into_iter().chain(self.warnings()).chain(facts).collect::<Vec<_>>().join("\n")
    }

    /// How many items each list has, beyond those shown too.
    pub fn counts(&self) -> Value {
        self.sections.iter().map(|section| json!({ "heading": section.heading, "total": section.total })).collect()
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        self.unread.iter().map(|what| format!("⚠️ {what}"))
    }

    fn facts(&self, mut show: impl FnMut(&str) -> String) -> Vec<String> {
        let mut lines = Vec::new();
        for section in &self.sections {
            lines.extend([String::new(), section.heading.clone()]);
            lines.extend(section.items.iter().map(|item| show(item)).chain(section.notes.iter().cloned()));
        }
        lines
    }
}

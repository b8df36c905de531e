//! What an id names, and what every change to it shares: who may make it, who hears of it, and the receipt.

use serde_json::json;

use super::event::{Details, Event};
use super::occurrence::OccurrenceId;
use super::store::{self, Origin, Stored};
use super::{EventId, feishu, wording};
use crate::context::Context;
use crate::error::{Error, Result, refuse};
use crate::moment::Moment;
use crate::reminders::following::{self, Subject};
use crate::text::{Lang, excerpt, say};
use crate::tools::{Call, Reply};

pub struct Target {
    pub id: OccurrenceId,
    pub stored: Stored,
    /// None for the whole event.
    pub original: Option<Moment>,
    pub lang: Lang,
}

impl Target {
    /// Locks the event.
    pub fn find(call: &Call, id: &str) -> Result<Target> {
        let number = || id.trim().parse().ok().map(|number| OccurrenceId::whole(crate::ledger::Id(number)));
        let Some(id) = OccurrenceId::typed(id).or_else(number) else {
            refuse!("“{}” is not an id such as E-3 or E-3@2027-03-05. Find it with calendar_query.", excerpt(id, 60));
        };
        let Some(stored) = store::lock(id.event)? else {
            let text = say!(
                call.lang(""),
                "没有日程 {}。请先查一下日程。",
                "There is no event {}. Look it up first.",
                id.event
            );
            return Err(Error::Refused(text));
        };
        let (cx, lang) = (call.cx, call.lang(&stored.event.details.title));
        let Some(day) = id.day else { return Ok(Target { id, stored, original: None, lang }) };
        let ids = |originals: &[Moment]| {
            Vec::from_iter(originals.iter().map(|it| stored.id_of(cx, *it).to_string())).join(", ")
        };
        let cause = match stored.named(cx, id)[..] {
            [only] => {
                let (id, original) = (stored.id_of(cx, only), Some(only).filter(|_| stored.event.is_series()));
                return Ok(Target { id, stored, original, lang });
            }
            [] => say!(
                lang,
                "日程 {} 在 {day} 没有这一次。请先查一下日程。",
                "Event {} has no such occurrence on {day}. Look it up first.",
                id.event
            ),
            ref several => {
                say!(lang, "那天有不止一次：{}。请指明一个。", "That day has several: {}. Name one.", ids(several))
            }
        };
        Err(Error::Refused(cause))
    }

    /// None if it was cancelled.
    pub fn details(&self) -> Option<Details> {
        let whole = || Some(self.stored.event.details.clone());
        self.original.map_or_else(whole, |original| self.stored.at(original)).filter(|_| !self.stored.event.cancelled)
    }

    pub fn title(&self) -> String {
        wording::title(&self.details().unwrap_or_else(|| self.stored.event.details.clone()), self.lang)
    }

    /// Where to cut the series for a change to this occurrence and the later ones. From the first on, that is all of it.
    pub fn cut(&mut self, following: bool) -> Option<Moment> {
        let cut = self.original.take_if(|_| following)?;
        let first = self.stored.event.details.start;
        let is_later = super::event::key(cut) > super::event::key(first);
        self.id = if is_later { self.id } else { OccurrenceId::whole(self.stored.id) };
        is_later.then_some(cut)
    }

    /// Feishu lets only the organiser change an event.
    pub fn must_be_ours(&self) -> Result<()> {
        let organizer = self.stored.event.details.organizer.as_ref().filter(|_| self.stored.origin == Origin::Feishu);
        let Some(organizer) = organizer else { return Ok(()) };
        let name = if organizer.name.is_empty() {
            say!(self.lang, "别人", "somebody else")
        } else {
            excerpt(&organizer.name, 40)
        };
        Err(Error::Refused(say!(
            self.lang,
            "日程 {}「{}」是{name}组织的，只有组织者能改动或取消。请联系对方，或在飞书里拒绝它。",
            "Event {} “{}” is organised by {name}, who alone can change or cancel it. Ask them, or decline it in Feishu.",
            self.id,
            self.title()
        )))
    }

    /// Who would hear of a change to it, as the end of a preview. None if nobody would.
    pub fn audience(&self, after: &Event) -> Result<Option<String>> {
        if self.stored.origin == Origin::File {
            return Ok(None);
        }
        let (mut names, lang) = (Vec::new(), self.lang);
        for event in [&self.stored.event, after] {
            let concerned =
                event.exceptions.iter().filter(|it| self.original.is_none_or(|original| original == it.original));
            let own: Vec<Details> = concerned.filter_map(|it| it.details(&event.details)).collect();
            let series = Some(&event.details).filter(|_| self.original.is_none() || own.is_empty());
            for attendee in series.into_iter().chain(&own).flat_map(|details| &details.attendees) {
                if attendee.address().is_some() && !names.contains(&attendee.name) {
                    names.push(attendee.name.clone());
                }
            }
        }
        if feishu::guests::are_unknown(self.stored.id)? {
            names.push(say!(
                lang,
                "它在飞书里的所有参与人（现在读不到名单）",
                "everyone who attends it in Feishu (the list cannot be read now)"
            ));
        }
        Ok((!names.is_empty())
            .then(|| say!(lang, "飞书会通知：{}", "Feishu will notify: {}", wording::names(&names, lang))))
    }
}

/// Stores a change that the owner asked for, and has everything follow it.
pub fn save(cx: &Context, origin: Origin, events: &[&Event]) -> Result<Vec<EventId>> {
    let ids = store::put(cx, origin, events)?;
    store::touch(&ids)?;
    if origin != Origin::File {
        feishu::send(cx, &ids)?;
    }
    super::changed(cx, &ids).map(|()| ids)
}

/// The reply for an event, a series or an occurrence as it now stands. `heading` names its id.
pub fn stated(cx: &Context, heading: String, it: &Target, notes: Vec<String>) -> Result<Reply> {
    let (event, lang) = (&it.stored.event, it.lang);
    let details = it.details().unwrap_or_else(|| event.details.clone());
    let repeat = event.repeat.as_ref().filter(|_| it.original.is_none());
    let mut lines = vec![heading];
    lines.extend(wording::facts(cx, &details, repeat, lang));
    lines.extend(following::note(cx, Subject::Event(it.stored.id), lang)?);
    lines.extend(notes);
    let mut output = wording::data(cx, it.id, &details);
    if let Some(repeat) = repeat {
        output["repeat"] = json!(wording::repeat(repeat, &details, lang));
    }
    Ok(Reply::receipt(lines.join("\n"), output))
}

/// What a receipt says of Feishu.
pub fn sending_note(cx: &Context, origin: Origin, event: &Event, lang: Lang) -> Option<String> {
    let access = feishu::Access::of(cx)?;
    let note = match (origin, access) {
        (Origin::File, _) => {
            return Some(say!(
                lang,
                "它是从文件导入的，只在账本里。",
                "It came from a file, and is only in the ledger."
            ));
        }
        (Origin::Own, feishu::Access::BotAlone) if !event.cancelled => say!(
            lang,
            "正在同步到飞书（没有你的授权，由机器人建日程并邀请你），不成功会告诉你。",
            "Feishu follows (without your login, the bot holds the event and invites you). You will be told if it does not."
        ),
        _ => say!(
            lang,
            "正在同步到飞书日历，不成功会告诉你。",
            "The Feishu calendar follows. You will be told if it does not."
        ),
    };
    let singly = (event.rrule().is_none() && !event.cancelled).then(|| {
        say!(
            lang,
            "飞书没有这种重复规则，所以那里是一个个单独的日程，提前两周排好。",
            " Feishu has no such repeat, so it gets single events, two weeks ahead."
        )
    });
    Some(note + &singly.unwrap_or_default())
}

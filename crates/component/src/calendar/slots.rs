//! Who is busy when, and the free time that leaves.

use jiff::SignedDuration;
use serde_json::json;

use super::actions::Question;
use super::event::{Attendee, DAY, Stretch, whole_day};
use super::feishu::{self, busy};
use super::hours::{self, Hours};
use super::occurrence::{self, Occurrence};
use super::times::Said;
use super::{create, wording};
use crate::context::Context;
use crate::error::{Result, refuse};
use crate::people;
use crate::text::{Lang, excerpt, say};
use crate::tools::{Call, Reply};

const MOST_SHOWN: usize = 20;

/// What the ledger knows of a span.
pub struct Taken {
    pub events: Vec<Occurrence>,
    /// Busy times without their events. The name is None for the owner.
    pub others: Vec<(Option<String>, Stretch)>,
    /// What could not be read, for the owner.
    pub unseen: Vec<String>,
}

impl Taken {
    /// See `busy::fetch`, which must come first.
    pub fn during(cx: &Context, span: Stretch, people: &[Attendee], lang: Lang) -> Result<Taken> {
        let mut taken = Taken::of_others(cx, span, people, lang)?;
        taken.events = occurrence::between(cx, span.0, span.1)?;
        Ok(taken)
    }

    /// Without the ledger's events.
    pub fn of_others(cx: &Context, span: Stretch, people: &[Attendee], lang: Lang) -> Result<Taken> {
        let mut taken =
            Taken { events: Vec::new(), others: Vec::new(), unseen: Vec::from_iter(feishu::unseen(cx, lang)?) };
        let owner = busy::hidden_owner(cx).map(|owner| (None, Some(owner)));
        for (name, id) in
            owner.into_iter().chain(people.iter().map(|it| (Some(it.name.clone()), it.open_id.as_deref())))
        {
            match busy::known(cx, id, span, lang)? {
                Ok(times) => taken.others.extend(times.into_iter().map(|time| (name.clone(), time))),
                Err(cause) => taken.unseen.push(say!(
                    lang,
                    "读不到{}的忙闲（{}），不知道是否有空。",
                    "The busy times of {} could not be read ({}), so they may not be free.",
                    name.unwrap_or_else(|| say!(lang, "你在飞书里", "your Feishu calendar")),
                    excerpt(&cause, 200)
                )),
            }
        }
        Ok(taken)
    }

    pub fn busy(&self, cx: &Context) -> Vec<Stretch> {
        let events = self.events.iter().filter(|it| it.is_busy()).map(|it| it.stretch(&cx.zone));
        events.chain(self.others.iter().map(|other| other.1)).collect()
    }

    /// The owner's busy times whose events cannot be seen, as a line.
    pub fn hidden(&self, cx: &Context, lang: Lang) -> Option<String> {
        let times: Vec<Stretch> = self.others.iter().filter(|other| other.0.is_none()).map(|other| other.1).collect();
        let shown = wording::by_day(cx, &times[..times.len().min(100)], lang).join(&say!(lang, "；", "; "));
        (!times.is_empty()).then(|| say!(lang, "飞书里另有忙碌时段：{shown}", "Feishu also has you busy: {shown}"))
    }
}

pub fn free(call: &Call, question: &Question, names: &[String], minutes: u32, any_time: bool) -> Result<Reply> {
    let (cx, lang) = (call.cx, call.lang(question.from.as_deref().filter(|it| !it.contains(':')).unwrap_or_default()));
    let asked = Said { cx, at: call.asked_at, lang }.span(question.from.as_deref(), question.to.as_deref(), 7)?;
    if asked.1.duration_since(asked.0) > DAY * busy::MOST_DAYS {
        refuse!("Free time is found for at most {} days at once. Give a shorter span.", busy::MOST_DAYS);
    }
    if !(1..=24 * 60).contains(&minutes) {
        refuse!("`duration_minutes` is {minutes}. Give a number from 1 to 1440.");
    }
    let names = create::others(names)?;
    people::look_up(cx, &names)?;
    let people: Vec<Attendee> = names
        .iter()
        .map(|name| {
            people::resolve(cx, name, call.asked_at, lang).map(|it| Attendee {
                name: it.shown(),
                open_id: it.open_id,
                ..Attendee::default()
            })
        })
        .collect::<Result<_>>()?;
    super::refresh(cx)?;
    busy::fetch(cx, people.iter().filter_map(|it| it.open_id.as_deref()), asked)?;
    let taken = Taken::during(cx, asked, &people, lang)?;

    let ahead = if asked.1 > cx.now { (asked.0.max(hours::soon(cx)).min(asked.1), asked.1) } else { asked };
    let (day, working) = (whole_day(cx.day_of(asked.0), &cx.zone), Hours::Working.within(cx, ahead));
    // Asked about an evening or a Saturday, the owner means that time.
    let is_own_time = people.is_empty() && asked.1 <= day.1;
    let (windows, within) = match (is_own_time, asked == day) {
        _ if any_time => (vec![ahead], String::new()),
        (true, false) => (vec![ahead], String::new()),
        (true, true) if working.is_empty() => (Hours::Waking.within(cx, ahead), String::new()),
        _ => {
            (working, say!(lang, "（工作日 {}）", " (workdays, {})", String::from(cx.settings().working_hours.clone())))
        }
    };
    let mut free = hours::free(&windows, taken.busy(cx));
    let least = SignedDuration::from_mins(minutes.into()).min(asked.1.duration_since(asked.0));
    free.retain(|(start, end)| end.duration_since(*start) >= least);

    let who = match people.is_empty() {
        true => say!(lang, "你", "You"),
        false => say!(
            lang,
            "你和{}",
            "You and {}",
            wording::names(&Vec::from_iter(people.iter().map(|it| it.name.clone())), lang)
        ),
    };
    let span = wording::span(cx, asked, lang);
    let heading = match (free.is_empty(), taken.unseen.is_empty()) {
        (true, _) => say!(
            lang,
            "{span}{within}，{who}没有 {minutes} 分钟以上的空闲。",
            "{who} have no {minutes} free minutes in {span}{within}."
        ),
        (false, true) => say!(lang, "{span}{within}，{who}的空闲时间：", "{who} are free in {span}{within}:"),
        (false, false) => say!(
            lang,
            "{span}{within}，就读得到的来看，这些时间没有被占用：",
            "As far as could be read, these times in {span}{within} are not taken:"
        ),
    };
    let shown = &free[..free.len().min(MOST_SHOWN)];
    let more =
        (free.len() > MOST_SHOWN).then(|| say!(lang, "之后还有 {} 段。", "{} more follow.", free.len() - MOST_SHOWN));
    let receipt = [vec![heading], wording::by_day(cx, shown, lang), Vec::from_iter(more), taken.unseen.clone()]
        .concat()
        .join("\n");
    let stretch = |time: &Stretch| json!({ "start": cx.stamp(time.0), "end": cx.stamp(time.1) });
    let events = taken.events.iter().filter(|it| it.is_busy()).map(|it| wording::data(cx, it.id, it));
    let others = taken.others.iter().map(|(who, time)| json!({ "who": who.as_deref().unwrap_or("owner"), "start": cx.stamp(time.0), "end": cx.stamp(time.1) }));
    let output = json!({
        "free": Vec::from_iter(shown.iter().map(stretch)),
        "more_free": free.len() - shown.len(),
        "busy": Vec::from_iter(events.take(MOST_SHOWN).chain(others.take(2 * MOST_SHOWN))),
        "unseen": taken.unseen,
    });
    Ok(Reply::receipt(receipt, output))
}

//! Chat without a model. What code is not sure of is left for the model, and then nothing has changed.

mod aim;
mod command;
mod request;
pub(super) mod words;

use jiff::{SignedDuration, Timestamp};

use super::explain::{self, Subject as Asked};
use super::focus::{self, Entry, Item, Subject};
use super::manner::Wishes;
use super::responses::{Response, Which, respond};
use super::{Asker, changes, receipts, undo};
use crate::context::Context;
use crate::error::{Error, Result, or_refusal};
use crate::outbox::feishu::Quoted;
use crate::sessions;
use crate::text::{self, excerpt, say};
use crate::timing::Timing;
use crate::tools::Reply;
use command::{Command, Target, Verb};
use words::Line;

/// A longer line is not a plain request.
const LONGEST_LINE: usize = 300;
const LIST_LENGTH: u32 = 30;

/// A line from the owner.
pub struct Said<'a> {
    pub text: &'a str,
    pub at: Timestamp,
    pub entry: Entry,
    /// The message of ours that it quotes.
    pub quotes: Option<&'a Quoted>,
}

/// The reply, or None if the line needs the model.
pub fn answer(cx: &Context, said: &Said) -> Result<Option<String>> {
    let text = said.text.trim();
    if text.chars().nth(LONGEST_LINE).is_some() || text.contains('\n') {
        return Ok(None);
    }
    let (line, context) = (Line::new(text), cx.reading(said.at, &cx.zone));
    let asker = Asker { cx, at: said.at, lang: Some(cx.language(text)), entry: Some(said.entry) };
    let reply = match command::read(line.whole(), &context) {
        Some(Command::List) => receipts::list(&asker, None, LIST_LENGTH, None)?,
        Some(Command::Why(Target::Id(id))) => explain::explain(&asker, Asked::Id(id))?,
        Some(Command::Why(Target::Named(words))) => explain::explain(&asker, Asked::Words(words))?,
        Some(Command::Why(_)) => explain::explain(&asker, Asked::Latest)?,
        // What the owner wants undone may be a request that the model has yet to finish.
        Some(Command::Undo) if sessions::any_open_since(undo::last_change()?)? => return Ok(None),
        Some(Command::Undo) => undo::undo(&asker)?,
        Some(Command::About(target, verb)) => {
            // "ok" and "done" are typed by owners of any language.
            let asker = Asker { lang: asker.lang.filter(|_| text.chars().any(text::is_han)), ..asker };
            let seen = match said.quotes {
                Some(quoted) => vec![(focus::of_quote(quoted)?, SignedDuration::ZERO)],
                None => focus::recent(&asker)?,
            };
            return act(&asker, text, target, verb, &seen);
        }
        None => {
            let request = request::read(line.whole(), &context);
            return request
                .map(|request| create(&asker, &request.text, &request.when))
                .transpose()
                .map(Option::flatten);
        }
    };
    Ok(reply.receipt)
}

fn create(asker: &Asker, text: &str, when: &str) -> Result<Option<String>> {
    match changes::create(asker, text, &Timing::phrase(when), &Wishes::default()) {
        Err(Error::Refused(cause)) => focus::set(asker, Subject::NeedsTime(text.into())).map(|()| Some(cause)),
        made => Ok(made?.receipt),
    }
}

fn act(
    asker: &Asker,
    line: &str,
    target: Target,
    verb: Verb,
    seen: &[(Subject, SignedDuration)],
) -> Result<Option<String>> {
    let items = aim::candidates(target, verb, seen)?;
    let receipt = |item: Item, verb: Verb| Ok(act_on(asker, item, verb)?.and_then(|reply| reply.receipt));
    match (&items[..], verb, seen.first().map(|(latest, _)| latest)) {
        ([], Verb::Time(when) | Verb::Move(when) | Verb::Correct(when), Some(Subject::NeedsTime(text)))
            if target == Target::It =>
        {
            create(asker, text, when)
        }
        ([item], Verb::Pick, Some(Subject::WhichOne { line, .. })) => {
            match command::read(Line::new(line).whole(), &asker.cx.reading(asker.at, &asker.cx.zone)) {
                Some(Command::About(_, verb)) => receipt(*item, verb),
                _ => Ok(None),
            }
        }
        ([], ..) | (_, Verb::Pick, _) => Ok(None),
        ([item], ..) => receipt(*item, verb),
        _ if target == Target::All => {
            let receipts = items.iter().map(|item| or_refusal(receipt(*item, verb))).collect::<Result<Vec<_>>>()?;
            Ok(Some(receipts.into_iter().flatten().collect::<Vec<_>>().join("\n")))
        }
        (_, Verb::Time(_), _) => Ok(None),
        _ => which_one(asker, line, items).map(Some),
    }
}

fn which_one(asker: &Asker, line: &str, mut items: Vec<Item>) -> Result<String> {
    items.truncate(LIST_LENGTH as usize);
    let (cx, lang) = (asker.cx, asker.lang_for(&asker.lock(items[0].0)?));
    let mut question = say!(lang, "是哪一条？回复序号即可。", "Which one? Reply with its number.");
    for (number, (id, due_at)) in (1..).zip(&items) {
        let reminder = asker.lock(*id)?;
        let rang = due_at.map(|due_at| format!("{} · {} · {id}", excerpt(&reminder.text, 100), cx.show(due_at, lang)));
        question += &format!("\n{number}. {}", rang.unwrap_or_else(|| receipts::line(cx, &reminder, lang)));
    }
    focus::set(asker, Subject::WhichOne { line: line.into(), items })?;
    Ok(question)
}

fn act_on(asker: &Asker, (id, due_at): Item, verb: Verb) -> Result<Option<Reply>> {
    let this = due_at.map_or(Which::Current, Which::Due);
    let reply = match verb {
        Verb::Done => respond(asker, id, this, Response::Done),
        Verb::Snooze(when) => respond(asker, id, this, Response::Snooze(when)),
        Verb::Skip => respond(asker, id, this, Response::Skip),
        Verb::SkipNext => respond(asker, id, Which::Next, Response::Skip),
        Verb::Cancel => changes::cancel(asker, id),
        Verb::Pause => changes::pause(asker, id),
        Verb::Resume => changes::resume(asker, id),
        Verb::Pick => return Ok(None),
        Verb::Move(when) | Verb::Time(when) | Verb::Correct(when) => {
            let reading = pa24_time::read(when, &asker.cx.reading(asker.at, &asker.cx.zone));
            let is_length = reading.is_err() && pa24_time::read_duration(when).is_ok();
            let repeats = reading.is_ok_and(|reading| reading.schedule.repeats());
            match due_at {
                Some(_) if !repeats => respond(asker, id, this, Response::Snooze(Some(when))),
                _ if is_length || repeats && matches!(verb, Verb::Time(_)) => return Ok(None),
                // One time for a series could mean the next occurrence or every one.
                _ if !repeats && asker.lock(id)?.schedule.0.repeats() => return Ok(None),
                _ => changes::update(asker, id, None, &Timing::phrase(when), &Wishes::default()),
            }
        }
    };
    reply.map(Some)
}

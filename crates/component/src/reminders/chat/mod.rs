//! Chat without a model. What code is not sure of is left for the model, and then nothing has changed.

mod command;
mod request;
pub(super) mod words;

use jiff::Timestamp;

use super::explain::{self, Subject};
use super::focus::{self, Item};
use super::plan::{Timing, Wishes};
use super::responses::{Response, Which, respond};
use super::{Asker, OPEN, Reminder, changes, receipts, undo};
use crate::context::Context;
use crate::error::Result;
use crate::outbox::feishu::Quoted;
use crate::sessions;
use crate::text::{self, say};
use crate::tools::Reply;
use command::{Command, Target, Verb};
use words::Line;

/// A longer line is not a plain request.
const LONGEST_LINE: usize = 300;
const LIST_LENGTH: u32 = 30;

/// What a line answers, if the owner quoted a message.
pub enum Quote<'a> {
    None,
    Ours(&'a Quoted),
    Other,
}

/// The reply, or None if the line needs the model.
pub fn answer(cx: &Context, text: &str, said_at: Timestamp, quote: Quote) -> Result<Option<String>> {
    let text = text.trim();
    if text.chars().nth(LONGEST_LINE).is_some() || text.contains('\n') || matches!(quote, Quote::Other) {
        return Ok(None);
    }
    let (line, context) = (Line::new(text), cx.reading(said_at, &cx.zone));
    let asker = Asker { cx, at: said_at, lang: Some(cx.language(text)) };
    let reply = match command::read(line.whole(), &context) {
        Some(Command::List) => receipts::list(&asker, None, LIST_LENGTH, None)?,
        Some(Command::Why(words)) => explain::explain(&asker, words.map_or(Subject::Latest, Subject::Words))?,
        // What the owner wants undone may be the request that the model has yet to finish.
        Some(Command::Undo) if sessions::any_open()? => return Ok(None),
        Some(Command::Undo) => undo::undo(&asker)?,
        Some(Command::About(target, verb)) => {
            // "ok" and "done" are typed by owners of any language.
            let asker = Asker { lang: asker.lang.filter(|_| text.chars().any(text::is_han)), ..asker };
            return act(&asker, target, verb, quote);
        }
        None => match request::read(line.whole(), &context) {
            Some(request) => {
                changes::create(&asker, &request.text, &Timing::phrase(&request.when), &Wishes::default())?
            }
            None => return Ok(None),
        },
    };
    Ok(reply.receipt)
}

fn act(asker: &Asker, target: Target, verb: Verb, quote: Quote) -> Result<Option<String>> {
    let answers_a_ring = matches!(verb, Verb::Done | Verb::Snooze(_) | Verb::Skip);
    let messages = match quote {
        Quote::Ours(quoted) => vec![focus::of_quote(quoted)?],
        _ => focus::recent(asker.at)?,
    };
    // A receipt in between does not hide the ring that 完成 answers, nor the list that 第二条 refers to.
    let numbered = messages.iter().find(|items| items.len() > 1).or(messages.first());
    let rang = messages.iter().find(|items| items.iter().any(|(_, due_at)| due_at.is_some()));
    let items: Vec<Item> = match target {
        Target::Id(id) => vec![(id, None)],
        Target::Place(place) => {
            numbered.and_then(|items| items.get(place.checked_sub(1)?)).copied().into_iter().collect()
        }
        Target::Named(words) => named(words)?,
        Target::All if answers_a_ring => rang.cloned().unwrap_or_default(),
        Target::All => Vec::new(),
        Target::It if answers_a_ring && !matches!(quote, Quote::Ours(_)) => {
            // Straight after a receipt, it may be about that reminder instead.
            let latest = messages.first().and_then(|items| items.first()).map(|(id, _)| *id);
            rang.filter(|items| items.iter().any(|(id, _)| Some(*id) == latest) || verb == Verb::Done)
                .cloned()
                .unwrap_or_default()
        }
        Target::It => messages.first().cloned().unwrap_or_default(),
    };
    match items[..] {
        [] => Ok(None),
        [item] => Ok(act_on(asker, item, verb)?.and_then(|reply| reply.receipt)),
        _ if target == Target::All => {
            let outcome = |item: &Item| {
                crate::error::or_refusal(act_on(asker, *item, verb).map(|reply| reply.and_then(|reply| reply.receipt)))
            };
            Ok(Some(
                items
                    .iter()
                    .map(outcome)
                    .collect::<Result<Vec<_>>>()?
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join("\n"),
            ))
        }
        _ if matches!(verb, Verb::Time(_)) => Ok(None),
        _ => which_one(asker, &items).map(Some),
    }
}

/// The open reminders with exactly this text, or else those that contain it.
fn named(words: &str) -> Result<Vec<Item>> {
    let mut found = Reminder::select(
        &format!("{OPEN} AND strpos(lower(text), lower($1)) > 0 ORDER BY next_at LIMIT 20"),
        &[&words],
    )?;
    if found.iter().any(|reminder| reminder.text.eq_ignore_ascii_case(words)) {
        found.retain(|reminder| reminder.text.eq_ignore_ascii_case(words));
    }
    Ok(found.iter().map(|reminder| (reminder.id, None)).collect())
}

fn which_one(asker: &Asker, items: &[Item]) -> Result<String> {
    let reminders =
        items.iter().take(LIST_LENGTH as usize).map(|(id, _)| asker.lock(*id)).collect::<Result<Vec<_>>>()?;
    let lang = asker.lang_for(&reminders[0]);
    let lines = receipts::numbered(asker.cx, &reminders, lang)?;
    // The same occurrences stay the subject.
    focus::set(asker.cx, items.iter().copied())?;
    Ok(say!(
        lang,
        "是哪一条？请再说一遍，并加上序号，如“第1条”。{lines}",
        "Which one? Say it again with its number, such as “1”.{lines}"
    ))
}

fn act_on(asker: &Asker, (id, due_at): Item, verb: Verb) -> Result<Option<Reply>> {
    let this = due_at.map_or(Which::Current, Which::Due);
    let reply = match verb {
        Verb::Done => respond(asker, id, this, Response::Done),
        Verb::Snooze(when) => respond(asker, id, this, Response::Snooze(when)),
        Verb::Skip => respond(asker, id, due_at.map_or(Which::Next, Which::Due), Response::Skip),
        Verb::SkipNext => respond(asker, id, Which::Next, Response::Skip),
        Verb::Cancel => changes::cancel(asker, id),
        Verb::Pause => changes::pause(asker, id),
        Verb::Resume => changes::resume(asker, id),
        Verb::Move(when) | Verb::Time(when) => {
            let reading = pa24_time::read(when, &asker.cx.reading(asker.at, &asker.cx.zone));
            let repeats = reading.is_ok_and(|reading| reading.schedule.repeats());
            match due_at {
                _ if repeats && matches!(verb, Verb::Time(_)) => return Ok(None),
                Some(_) if !repeats => respond(asker, id, this, Response::Snooze(Some(when))),
                // One time for a series could mean the next occurrence or every one.
                _ if !repeats && asker.lock(id)?.schedule.0.repeats() => return Ok(None),
                _ => changes::update(asker, id, None, &Timing::phrase(when), &Wishes::default()),
            }
        }
    };
    reply.map(Some)
}

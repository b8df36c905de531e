//! Cancelling an event, a series or a part of one, and bringing it back.

use serde_json::json;

use super::conflicts::Claim;
use super::event::{Change, Event};
use super::store::Stored;
use super::target::{self, Target};
use super::{series, wording};
use crate::error::Result;
use crate::ledger::{self, Json};
use crate::text::say;
use crate::tools::{Call, Reply};

pub fn cancel(call: &Call, id: &str, following: bool) -> Result<Reply> {
    let (cx, mut it) = (call.cx, Target::find(call, id)?);
    let (lang, origin, title) = (it.lang, it.stored.origin, it.title());
    let Some(details) = it.details() else {
        let receipt = say!(lang, "日程 {} 之前已经取消了：{title}", "Event {} was already cancelled: {title}", it.id);
        return Ok(Reply::receipt(receipt, json!({ "id": it.id, "cancelled": true })).apart_from_undo());
    };
    it.must_be_ours()?;
    let (cut, mut event) = (it.cut(following), it.stored.event.clone());
    match (cut, it.original) {
        (Some(cut), _) => event = series::split(cx, &event, cut, String::new(), lang)?.0,
        (None, Some(original)) => event.except(original, Some(Change::Excluded)),
        (None, None) => event.cancelled = true,
    }
    let (id, scope) = (it.id, wording::scope(&it, cut.is_some()));
    let when = match event.repeat.as_ref().filter(|_| event.cancelled) {
        Some(repeat) => wording::repeat(repeat, &details, lang),
        None => wording::when(cx, &details, lang),
    };
    let preview = it.audience(&it.stored.event)?.map(|audience| {
        say!(
            lang,
            "将取消日程 {id}「{title}」{scope}\n{when}\n{audience}",
            "Event {id} “{title}”{scope} will be cancelled\n{when}\n{audience}"
        )
    });
    if let Some(exception) = it.original.and_then(|original| it.stored.exception(original)) {
        let sql = "UPDATE pa24.event SET excluded = excluded || jsonb_build_object($2::text, $3::jsonb) WHERE id = $1";
        ledger::execute(sql, &[&id.event, &id.to_string(), &Json(exception.change.clone())])?;
    } else {
        ledger::execute(
            "UPDATE pa24.event SET excluded = excluded - $2::text WHERE id = $1",
            &[&id.event, &id.to_string()],
        )?;
    }
    target::save(cx, origin, &[&event])?;
    let heading = say!(lang, "已取消日程 {id}{scope}：{title}", "Cancelled event {id}{scope}: {title}");
    let lines: Vec<String> = [heading, when]
        .into_iter()
        .chain(target::sending_note(cx, origin, &Event { cancelled: true, ..event }, lang))
        .collect();
    let reply = Reply { preview, ..Reply::receipt(lines.join("\n"), json!({ "id": id, "cancelled": true })) };
    Ok(if cut.is_some() { reply } else { reply.undone_by(json!({ "action": "calendar_restore", "id": id })) })
}

pub fn restore(call: &Call, id: &str, allow_conflict: bool) -> Result<Reply> {
    let (cx, before) = (call.cx, Target::find(call, id)?);
    let (id, lang, origin) = (before.id, before.lang, before.stored.origin);
    if before.details().is_some() {
        let heading = say!(lang, "日程 {id} 没有被取消：{}", "Event {id} is not cancelled: {}", before.title());
        return target::stated(cx, heading, &before, Vec::new()).map(Reply::apart_from_undo);
    }
    before.must_be_ours()?;
    let mut event = Event { cancelled: false, ..before.stored.event.clone() };
    if let Some(original) = before.original {
        if before.stored.event.cancelled {
            crate::error::refuse!("The whole series is cancelled. Restore {}.", id.event);
        }
        let was: Option<Json<Change>> =
            ledger::one("SELECT excluded->$2::text FROM pa24.event WHERE id = $1", &[&id.event, &id.to_string()])?;
        let added = || Change::Added { end: event.details.starting(original).end };
        event.except(original, was.map(|was| was.0).or((!event.gives(original, cx.workdays())).then(added)));
    }
    let after = Target { stored: Stored { event, ..before.stored.clone() }, ..before };
    let event = &after.stored.event;
    let mut notes = Claim::of(cx, &after, None, Some(allow_conflict)).of_the_owner().check(cx, lang)?;
    let preview = after.audience(event)?.zip(after.details()).map(|(audience, details)| {
        let heading = say!(
            lang,
            "将恢复日程 {id}「{}」，并重新邀请参与人",
            "Event {id} “{}” will be restored, with new invitations",
            details.title
        );
        let repeat = event.repeat.as_ref().filter(|_| after.original.is_none());
        [vec![heading], wording::in_full(cx, &details, repeat, lang), vec![audience]].concat().join("\n")
    });
    target::save(cx, origin, &[event])?;
    notes.extend(target::sending_note(cx, origin, event, lang));
    let heading = say!(lang, "已恢复日程 {id}：{}", "Restored event {id}: {}", after.title());
    let reply = target::stated(cx, heading, &after, notes)?.undone_by(json!({ "action": "calendar_cancel", "id": id }));
    Ok(Reply { preview, ..reply })
}

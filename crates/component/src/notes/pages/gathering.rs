//! Gathers a note from the owner's chat, without a model and without an answer to each photo.

use jiff::{SignedDuration, Timestamp};

use super::intake::{self, Photo};
use super::note::{FROM_CHAT, Note, State, UNDER_WAY};
use super::question::{self, Answer, Question};
use super::words::{self, Order};
use super::{MOST_PAGES, finishing};
use crate::chat::Said;
use crate::context::Context;
use crate::error::{Result, or_refusal};
use crate::focus::{self, Entry};
use crate::notes::NoteId;
use crate::outbox::Target;
use crate::roles::{FEISHU_SESSION, Worker};
use crate::sessions::briefing;
use crate::text::{Lang, excerpt, say};
use crate::wit::feishu::Message;
use crate::{context, inbox, jobs, ledger, sessions};

/// After this long without a photo, the next one may be for something else.
pub const PAUSE: SignedDuration = SignedDuration::from_mins(30);
/// Photos sent this shortly before the opening words belong to the note.
const LEAD: SignedDuration = SignedDuration::from_mins(5);

/// A message of the owner's.
pub struct Heard<'a> {
    /// Its row in the inbox.
    pub row: i64,
    pub message: &'a Message,
    /// What was typed or spoken.
    pub words: &'a str,
    pub target: Target,
}

impl Heard<'_> {
    pub fn at(&self) -> Timestamp {
        context::instant(self.message.sent_at)
    }
}

/// The answer, which may be empty, or None if the message is not about a note.
pub fn hear(cx: &Context, heard: &Heard) -> Result<Option<String>> {
    if !cx.settings().enabled_workers.contains(&Worker::Handwriting) {
        return Ok(None);
    }
    let photos = intake::photos_in(&heard.message.id, heard.at(), &heard.message.attachments);
    let reply = or_refusal(match words::read(heard.words) {
        _ if !photos.is_empty() => with_photos(cx, heard, &photos),
        // Words beside a document are about that.
        Some(_) if inbox::is_typed(heard.message) && !heard.message.attachments.is_empty() => Ok(None),
        Some((order, named)) => obey(cx, heard, order, named),
        None => Ok(None),
    })?;
    if let Some(reply) = reply.as_ref().filter(|reply| !reply.is_empty()) {
        briefing::add(FEISHU_SESSION, &format!("主人说「{}」，系统已回复：{reply}", excerpt(heard.words, 100)))?;
    }
    Ok(reply)
}

fn with_photos(cx: &Context, heard: &Heard, photos: &[Photo]) -> Result<Option<String>> {
    let (taking, hint) = (taking_photos(heard.at())?, words::caption(heard.words));
    let order = hint.map(|_| Order::Open).or(words::read(heard.words).map(|(order, _)| order));
    let is_bare = heard.words.trim().is_empty();
    let note = match (order, taking) {
        (None, Some(note)) if is_bare || words::is_page_label(heard.words) => note,
        (Some(Order::Open | Order::IsNote | Order::Finish | Order::Done), Some(note)) => note,
        (Some(Order::Open | Order::IsNote), None) => {
            let note = open(cx, heard)?;
            note.set("hint = $2", &[&hint.map(String::from)])?;
            intake::add(cx, &note, photos)?;
            return how_to_go_on(&note).map(Some);
        }
        (None, None) if is_bare && is_unclear(heard.message) => {
            return question::ask(cx, heard).map(|()| Some(String::new()));
        }
        _ => return Ok(None),
    };
    intake::add(cx, &note, photos)?;
    match order {
        Some(Order::Finish | Order::Done) => finish(cx, &note, heard.at()),
        _ => Ok(Some(String::new())),
    }
}

/// A reply has its context, and a file that cannot be a page needs no question.
fn is_unclear(message: &Message) -> bool {
    message.quotes.is_none() && message.thread.is_none() && message.attachments.iter().all(inbox::may_be_page)
}

/// The note that a photo sent at this time belongs to. Feishu may deliver it after the words that finished the note.
pub fn taking_photos(at: Timestamp) -> Result<Option<Note>> {
    Note::find(
        &format!(
            "{UNDER_WAY} AND {FROM_CHAT} AND created_at <= $2 AND active_at > $3 AND coalesce($1 < finished_at, true)"
        ),
        &[&at, &(at + LEAD), &(at - PAUSE)],
    )
}

/// The note that takes photos again when the owner says so.
pub fn set_aside() -> Result<Option<Note>> {
    Note::find(&format!("{UNDER_WAY} AND {FROM_CHAT} AND state IN ('open', 'stalled')"), &[])
}

fn open(cx: &Context, heard: &Heard) -> Result<Note> {
    let note = Note::open(heard.target.clone(), cx.language(heard.words), heard.at())?;
    Question::since(heard.at() - LEAD)?.map_or(Ok(()), |question| question.give_to(cx, &note))?;
    Ok(note)
}

pub fn how_to_go_on(note: &Note) -> Result<String> {
    let (id, (count, _)) = (note.id, note.count()?);
    let so_far =
        if count == 0 { String::new() } else { say!(note.lang, "已收 {count} 张。", "Photos so far: {count}. ") };
    Ok(say!(
        note.lang,
        "正在记笔记 {id}。{so_far}请按顺序发照片，最多 {MOST_PAGES} 页，我不逐张回复。发完说“拍完了”；也可以说“删除上一页”或“取消笔记”。",
        "Note {id} is open. {so_far}Send the pages in order, {MOST_PAGES} at most; I will not answer each. Then say “done”. \
         You can also say “drop last page” or “discard note”."
    ))
}

fn obey(cx: &Context, heard: &Heard, order: Order, named: Option<NoteId>) -> Result<Option<String>> {
    let (at, lang) = (heard.at(), cx.language(heard.words));
    let active = taking_photos(at)?.filter(|note| note.state == State::Open);
    let answer = |answer| {
        let question = Question::since(at - question::LASTS)?;
        question.map(|question| question.answer(cx, answer, heard.target.clone(), lang, at)).transpose()
    };
    match (order, active) {
        (Order::IsNote, _) if named.is_none() => answer(Answer::Note),
        (Order::IsScreenshot, _) => answer(Answer::Screenshot),
        (Order::Open, Some(note)) if named.is_none() => note.reopen(at).and_then(|()| how_to_go_on(&note)).map(Some),
        (Order::Open, None) if named.is_none() => how_to_go_on(&open(cx, heard)?).map(Some),
        (Order::Open | Order::IsNote, _) => Ok(None),
        (Order::Resume, _) => {
            let Some(note) = meant(named)?.filter(|note| matches!(note.state, State::Open | State::Stalled)) else {
                return Ok(None);
            };
            note.set("target = $2", &[&ledger::Json(heard.target.clone())])?;
            note.reopen(at)?;
            // A question that came after the note was set aside has offered these very words.
            let since = note.active_at.clamp(at - question::LASTS, at - PAUSE);
            Question::since(since)?.map_or(Ok(()), |question| question.give_to(cx, &note))?;
            how_to_go_on(&note).map(Some)
        }
        (Order::Done, Some(note)) if named.is_none() && !may_answer_something_else(heard, &note)? => {
            finish(cx, &note, at)
        }
        (Order::Done, _) if named.is_none() => Ok(None),
        (Order::Finish, None)
            if named.is_none()
                && let Some(question) = Question::since(at - PAUSE)? =>
        {
            let note = Note::open(heard.target.clone(), lang, at)?;
            question.give_to(cx, &note)?;
            finish(cx, &note, at)
        }
        _ => change(cx, order, named, at, lang),
    }
}

/// A line given to `pa24 say`, which can send no photos.
pub fn typed(cx: &Context, said: &Said) -> Result<Option<String>> {
    let lang = cx.language(said.text);
    let Some((order, named)) = words::read(said.text).filter(|_| said.entry == Entry::Terminal) else {
        return Ok(None);
    };
    let Some(Note { id, .. }) = meant(named)?.filter(|_| order != Order::Done || named.is_some()) else {
        return Ok(None);
    };
    let passed_on = || say!(lang, "{id} 已交给手写笔记工作者。", "{id} has gone to the handwriting worker.");
    Ok(change(cx, order, Some(id), said.at, lang)?.map(|reply| if reply.is_empty() { passed_on() } else { reply }))
}

fn meant(named: Option<NoteId>) -> Result<Option<Note>> {
    Note::find(&format!("{UNDER_WAY} AND coalesce(id = $1, true)"), &[&named])
}

fn change(cx: &Context, order: Order, named: Option<NoteId>, at: Timestamp, lang: Lang) -> Result<Option<String>> {
    let Some(note) = meant(named)? else { return Ok(None) };
    match order {
        Order::Finish | Order::Done => finish(cx, &note, at),
        Order::DropPage(number) => drop_page(&note, number, lang).map(Some),
        Order::Drop => drop_note(cx, &note, lang).map(Some),
        _ => Ok(None),
    }
}

/// Such as a reminder that has rung since the last photo, or a question of the model's.
fn may_answer_something_else(heard: &Heard, note: &Note) -> Result<bool> {
    let idle = heard.at().duration_since(note.active_at);
    let is_newer = focus::recent(Entry::Feishu, heard.at())?.first().is_some_and(|(_, age)| *age < idle);
    Ok(is_newer || heard.message.quotes.is_some() || focus::has_passed_to_model(note.active_at)?)
}

/// The lane answers, once it knows how many of the photos are pages.
fn finish(cx: &Context, note: &Note, at: Timestamp) -> Result<Option<String>> {
    finishing::finish(cx, note, at, None).map(|(_, progress)| Some(progress.unwrap_or_default()))
}

fn drop_page(note: &Note, number: Option<i64>, lang: Lang) -> Result<String> {
    let (id, (count, _)) = (note.id, note.count()?);
    let number = number.unwrap_or(count);
    if !matches!(note.state, State::Open | State::Stalled) {
        return Ok(say!(
            lang,
            "{id} 正在识别，不能再删页。可以说“取消笔记”，或等识别完再改文档。",
            "{id} is being read, so no page can be dropped. Say “discard note”, or edit its document afterwards."
        ));
    }
    if !(1..=count).contains(&number) {
        return Ok(say!(lang, "{id} 共 {count} 页，没有这一页。", "{id} has no such page. Pages: {count}."));
    }
    ledger::execute(
        "UPDATE pa24.note_photo SET state = 'dropped', remark = NULL WHERE id = (
             SELECT id FROM pa24.note_photo WHERE note = $1 AND state IN ('waiting', 'kept')
             ORDER BY sent_at, id OFFSET $2 - 1 LIMIT 1)",
        &[&id, &number],
    )?;
    let left = count - 1;
    Ok(say!(
        lang,
        "已从 {id} 删除第 {number} 页，还有 {left} 页。",
        "Dropped page {number} of {id}. Pages left: {left}."
    ))
}

fn drop_note(cx: &Context, note: &Note, lang: Lang) -> Result<String> {
    note.set("state = 'dropped'", &[])?;
    if let Some(job) = note.job {
        sessions::stop(cx, job)?;
        jobs::set_state(cx, job, jobs::State::Stopped)?;
    }
    ledger::execute("UPDATE pa24.note_photo SET state = 'dropped', remark = NULL WHERE note = $1", &[&note.id])?;
    let (id, folder) = (note.id, note.folder());
    Ok(say!(
        lang,
        "已取消笔记 {id}。已收到的照片还在工作区的 {folder} 里。",
        "Discarded note {id}. Any photos that had arrived are still in the workspace's {folder}."
    ))
}

/// Tells the owner, once, of a note that they left open. Gives when the next one will count as left.
pub fn nudge(cx: &Context) -> Result<Option<Timestamp>> {
    const WATCHED: &str = "state = 'open' AND NOT nudged";
    while let Some(note) = Note::find(&format!("{WATCHED} AND active_at <= $1"), &[&(cx.now - PAUSE)])? {
        let (id, lang, (count, _)) = (note.id, note.lang, note.count()?);
        note.set("nudged = true, state = $2", &[&if count == 0 { State::Dropped } else { State::Open }])?;
        let text = match count {
            0 => say!(
                lang,
                "笔记 {id} 一直没有收到可用的照片，已关闭。",
                "Note {id} got no usable photo, so I closed it."
            ),
            _ => say!(
                lang,
                "笔记 {id} 已有 {count} 页，还没有识别。拍完了就说“完成笔记 {id}”；要加页先说“继续笔记”。之后的照片不会自动加进去。",
                "Note {id} is not transcribed yet (pages: {count}). Say “finish note {id}”, or “continue note” to add pages. \
                 Later photos will not join it by themselves."
            ),
        };
        note.tell(cx, &text)?;
    }
    let oldest: Option<Timestamp> = ledger::one(&format!("SELECT min(active_at) FROM pa24.note WHERE {WATCHED}"), &[])?;
    Ok(oldest.map(|at| at + PAUSE))
}

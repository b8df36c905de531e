//! Catches a model that promises a reminder which the ledger does not have.

use super::chat::words::{Line, Piece, Words};
use super::{OPEN, Reminder, focus};
use crate::context::Context;
use crate::error::Result;
use crate::text::{Lang, say};
use crate::tools::Made;

const WILL_REMIND: Words = "提醒你|提醒您|叫你|叫您|喊你|叫醒你|通知你|通知您|remind you|ping you|nudge you|notify you|wake you|be reminded|get a reminder|receive a reminder|you a reminder";
const FUTURE: Words = "会|将|到时|到点|届时|准时|按时|一定|好的|没问题|放心|'ll|’ll|will|going to|shall";
const REMINDER: Words = "提醒|闹钟|reminder|reminders|alarm";
const MADE: Words = "已设|已经设|设好|设置好|设定好|定好|已定|已创建|已经创建|创建好|已添加|已加|加好|已安排|安排好|设了|定了|设置了|创建了|添加了|成功|已为你|已为您|已帮你|已帮您|帮你设|is set|been set|all set|i've set|i’ve set|i have set|i set|reminder set|created|added|scheduled|'ll set|’ll set|will set";
/// A question, an offer, a refusal or a look back is no promise.
const NO_PROMISE: Words = "?|？|吗|要不要|是否|可以|能|如果|需要的话|不会|不再|没有|没法|无法|还没|尚未|未设|失败|取消|告诉我|提醒过|can|could|would|if|not|never|no longer|no reminder|n't|n’t|unable|cannot|failed|cancelled|tell me|let me know";
/// 提醒你一下，明天降温: the reminding is done by the sentence itself.
const ADVICE: Words = "提醒你一下|提醒您一下|提醒你：|提醒您：|提醒你一句|顺便提醒|温馨提醒|remind you that|just to remind you|let me remind you";

/// What the model is told, so that it can still keep its word.
pub const CORRECTION: &str = "你上一条回复答应了提醒，但没有调用工具，账本里没有这条提醒。现在就用工具去办；办不了，就如实告诉主人提醒还没有设。";

pub fn retraction(lang: Lang) -> String {
    say!(
        lang,
        "这条提醒还没有设好。请直接告诉我时间和内容，如“明早8点提醒我喝水”。",
        "That reminder has not been set. Tell me the time and the matter, such as “remind me at 8am tomorrow to drink water”."
    )
}

/// Whether a call changed a reminder, which makes talk of one more than a promise.
pub fn keeps(call: &Made) -> bool {
    call.writes && call.action.contains("reminder_")
}

/// The reply without its empty promises, or None if it has none.
pub fn without_empty_promises(cx: &Context, reply: &str) -> Result<Option<String>> {
    let mut kept = String::new();
    let mut caught = false;
    for sentence in sentences(reply) {
        if is_promise(cx, Line::new(sentence).whole()) && !is_in_ledger(cx, sentence)? {
            caught = true;
        } else {
            kept += sentence;
        }
    }
    Ok(caught.then(|| kept.trim().into()))
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(['。', '！', '？', '!', '?', '\n', '；']).flat_map(|part| part.split_inclusive(". "))
}

fn is_promise(cx: &Context, sentence: Piece) -> bool {
    // A doubt in another clause, such as 有问题可以找我, takes nothing back.
    let clause = |at: usize| {
        let pauses = sentence.find_all("，|,");
        let end = pauses.iter().find(|pause| pause.start > at).map_or(sentence.end, |pause| pause.start);
        let start = pauses.iter().rfind(|pause| pause.end <= at).map_or(sentence.start, |pause| pause.end);
        sentence.within(start..end)
    };
    let stands = |at: usize| {
        !clause(at).has(NO_PROMISE) && !sentence.before(at).has("如果|告诉我|if|tell me") && !sentence.ends("?|？")
    };
    let names_a_time = || !pa24_time::find(sentence.text(), &cx.reading(cx.now, &cx.zone)).is_empty();
    let will = sentence.find(WILL_REMIND).is_some_and(|verb| {
        let is_advice = sentence.has(ADVICE) && !sentence.before(verb.start).has(FUTURE);
        stands(verb.start) && !is_advice && (sentence.has(FUTURE) || names_a_time())
    });
    will || sentence.has(REMINDER) && sentence.find(MADE).is_some_and(|made| stands(made.start))
}

/// Whether the sentence is about an open reminder, by its id or by the time at which it next rings.
fn is_in_ledger(cx: &Context, sentence: &str) -> Result<bool> {
    let readings =
        pa24_time::find(sentence, &cx.reading(cx.now, &cx.zone)).into_iter().filter_map(|found| found.reading.ok());
    let times: Vec<_> = readings
        .filter_map(|reading| reading.schedule.since(cx.now, cx.workdays()).next())
        .map(|next| next.at)
        .collect();
    let ids: Vec<_> = focus::ids_in(sentence).collect();
    let sql = format!("{OPEN} AND (id = ANY($1) OR next_at = ANY($2) AND strpos(lower($3), lower(text)) > 0) LIMIT 1");
    Ok(!Reminder::select(&sql, &[&ids, &times, &sentence])?.is_empty())
}

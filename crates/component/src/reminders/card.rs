//! A reminder's card in Feishu, and its buttons.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::announce::Ring;
use super::occurrence::{Occurrence, Stage};
use super::responses::{self, Response, Which};
use super::{Asker, ReminderId};
use crate::cards::{self, paragraph};
use crate::context::Context;
use crate::error::Result;
use crate::focus::Entry;
use crate::outbox::feishu;
use crate::text::{Lang, say};

/// More reminders than this go as text.
const MOST_ITEMS: usize = 5;

#[derive(Serialize, Deserialize)]
struct Button {
    reminder: ReminderId,
    due_at: Timestamp,
    answer: Answer,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Done,
    Later,
    Skip,
}

pub(super) fn with_buttons(heading: Option<&str>, items: &[String], rings: &[Ring], lang: Lang) -> Option<Value> {
    if rings.len() > MOST_ITEMS {
        return None;
    }
    let rows = items.iter().zip(rings).flat_map(|(item, ring)| [paragraph(item), buttons(ring, lang)]);
    cards::card(&items.join(" "), heading.map(paragraph).into_iter().chain(rows).collect())
}

fn buttons(ring: &Ring, lang: Lang) -> Value {
    let choices = [
        (say!(lang, "完成", "Done"), Answer::Done),
        (say!(lang, "稍后", "Later"), Answer::Later),
        (say!(lang, "跳过", "Skip"), Answer::Skip),
    ];
    cards::buttons(
        choices
            .map(|(label, answer)| (label, json!(Button { reminder: ring.reminder.id, due_at: ring.due_at, answer }))),
    )
}

/// Carries out the owner's press, and gives its receipt. None if the button is not a reminder's.
pub fn press(cx: &Context, value: &str) -> Result<Option<String>> {
    let Ok(Button { reminder, due_at, answer }) = serde_json::from_str(value) else { return Ok(None) };
    let response = match answer {
        Answer::Done => Response::Done,
        Answer::Later => Response::Snooze(None),
        Answer::Skip => Response::Skip,
    };
    Ok(responses::respond(
        &Asker { cx, at: cx.now, lang: None, entry: Some(Entry::Feishu) },
        reminder,
        Which::Due(due_at),
        response,
    )?
    .receipt)
}

/// A card that we sent, with the outcome in place of each row of buttons that has been answered.
pub fn brought_up_to_date(cx: &Context, message: &str) -> Result<Option<Value>> {
    let Some(feishu::Message { card: Some(mut card), lang, .. }) = feishu::quoted(message)?.map(|sent| sent.message)
    else {
        return Ok(None);
    };
    for element in card["body"]["elements"].as_array_mut().into_iter().flatten() {
        let value = cards::first_value(element);
        let Some(button) = value.and_then(|value| Button::deserialize(value).ok()) else { continue };
        let Some(occurrence) = Occurrence::find(button.reminder, button.due_at)? else { continue };
        *element = paragraph(&match (occurrence.stage, occurrence.ring_at) {
            (Stage::Done, _) => say!(lang, "✅ 已完成", "✅ Done"),
            (Stage::Skipped, _) => say!(lang, "已跳过", "Skipped"),
            (Stage::Snoozed, Some(until)) => say!(lang, "已推迟到 {}", "Snoozed until {}", cx.show(until, lang)),
            _ => continue,
        });
    }
    Ok(Some(card))
}

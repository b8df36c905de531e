//! One line of JSON Lines.

use jiff::civil::{Date, Time};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Fault, Given, Remarks};
use crate::context::Context;
use crate::text::{self, Lang, excerpt, say};

const EXAMPLE: &str = r#"{"text": "…", "id": "…", "topic": "…", "date": "2027-03-01"}"#;

pub fn read(cx: &Context, line: usize, json: &str, remarks: &mut Remarks, lang: Lang) -> Result<Given, Fault> {
    let fault = |cause: String| Fault { line, cause };
    let fields: Map<String, Value> = serde_json::from_str(json).map_err(|error| {
        let complaint = text::complaint(&error);
        fault(say!(
            lang,
            "不是一个 JSON 对象（{complaint}）每行应当形如 {EXAMPLE}",
            "It is not one JSON object: {complaint} Each line must be like {EXAMPLE}"
        ))
    })?;
    let mut given = Given { line, ..Given::default() };
    for (name, value) in fields {
        let name = name.trim().to_lowercase();
        let words = match &value {
            Value::String(words) => words.trim().to_owned(),
            Value::Null => String::new(),
            other => other.to_string(),
        };
        let is_plain = !value.is_array() && !value.is_object();
        let wrong = |wanted: &str| {
            fault(say!(
                lang,
                "`{name}` 不能是 {}。应当是 {wanted}。",
                "`{name}` cannot be {}. It must be {wanted}.",
                excerpt(&value.to_string(), 60)
            ))
        };
        match name.as_str() {
            _ if words.is_empty() => {}
            "text" => given.text = value.as_str().ok_or_else(|| wrong("\"…\""))?.into(),
            "id" | "topic" | "source" | "superseded_by" if !is_plain => return Err(wrong("\"…\"")),
            "id" => given.id = Some(words),
            "topic" => given.topic = Some(words),
            "source" => given.source = Some(words),
            "superseded_by" => given.superseded_by = Some(words),
            "date" if words.contains(':') && words.len() <= 8 && words.parse::<Time>().is_ok() => {
                remarks.add(
                    line,
                    say!(
                        lang,
                        "date 只有时刻，没有日期，所以没有记日期",
                        "`date` is only a time of day, so no date is kept"
                    ),
                );
            }
            "date" => given.date = Some(date(cx, &words).ok_or_else(|| wrong("2027-03-01"))?),
            "expires" => given.expires = Some(words.parse().map_err(|_| wrong("2027-03-01T00:00:00+08:00"))?),
            "confirmed" => given.confirmed = Some(words.to_lowercase().parse().map_err(|_| wrong("true, false"))?),
            "kind" => given.kind = Some(word(&words).ok_or_else(|| wrong("preference, fact, project, decision"))?),
            "state" => given.state = Some(word(&words).ok_or_else(|| wrong("current, superseded"))?),
            other => {
                remarks.add(line, say!(lang, "没有用到字段 `{}`", "The field `{}` is not used", excerpt(other, 40)))
            }
        }
    }
    match given.text.is_empty() {
        true => Err(fault(say!(
            lang,
            "没有 `text`。每行应当形如 {EXAMPLE}",
            "It has no `text`. Each line must be like {EXAMPLE}"
        ))),
        false => Ok(given),
    }
}

fn word<T: DeserializeOwned>(word: &str) -> Option<T> {
    serde_json::from_value(word.into()).ok()
}

/// A date as written, with its year. 03/04/2027 could be either of two, and is none.
fn date(cx: &Context, words: &str) -> Option<Date> {
    if let Ok(pieces) = jiff::fmt::temporal::Pieces::parse(words) {
        return Some(pieces.date());
    }
    let numbers: Vec<&str> = words.split(|c: char| !c.is_ascii_digit()).filter(|number| !number.is_empty()).collect();
    let names_its_month = words.contains(|c: char| c.is_ascii_alphabetic());
    let day =
        |year: &str, month: &str, day: &str| Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok();
    match numbers[..] {
        [year, month, date, ..] if year.len() == 4 && !names_its_month => day(year, month, date),
        [one, other, year, ..] if year.len() == 4 && !names_its_month => {
            match (day(year, one, other), day(year, other, one)) {
                (Some(one), Some(other)) => (one == other).then_some(one),
                (one, other) => one.or(other),
            }
        }
        _ if numbers.iter().any(|number| number.len() == 4) => {
            let span =
                pa24_time::read_span(words, &cx.reading(cx.now, &cx.zone), pa24_time::Direction::Backward).ok()?;
            (span.end.duration_since(span.start).as_hours() <= 25).then(|| cx.day_of(span.start))
        }
        _ => None,
    }
}

//! How dates, times and small numbers are written in each language.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;

/// The language of a text for the owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    Zh,
    En,
}

impl Lang {
    pub(crate) fn pick<T>(self, zh: T, en: T) -> T {
        match self {
            Lang::Zh => zh,
            Lang::En => en,
        }
    }
}

/// `2027年1月3日 周日 09:00` or `Sun 3 Jan 2027 09:00`, with seconds only when they are not zero.
pub fn format(at: Timestamp, zone: &TimeZone, lang: Lang) -> String {
    moment(zone.to_datetime(at), lang)
}

pub(crate) fn moment(at: DateTime, lang: Lang) -> String {
    let (day, time, name) =
        (date(at.date(), lang), clock(at.time()), weekday(at.weekday().to_monday_one_offset(), lang));
    match lang {
        Lang::Zh => format!("{day} {name} {time}"),
        Lang::En => format!("{} {day} {time}", &name[..3]),
    }
}

pub(crate) fn date(date: Date, lang: Lang) -> String {
    let (year, day) = (date.year(), date.day());
    match lang {
        Lang::Zh => format!("{year}年{}月{day}日", date.month()),
        Lang::En => format!("{day} {} {year}", &month(date.month(), lang)[..3]),
    }
}

pub(crate) fn clock(time: Time) -> String {
    match (time.hour(), time.minute(), time.second()) {
        (hour, minute, 0) => format!("{hour:02}:{minute:02}"),
        (hour, minute, second) => format!("{hour:02}:{minute:02}:{second:02}"),
    }
}

/// Monday is 1.
pub(crate) fn weekday(day: i8, lang: Lang) -> &'static str {
    let zh = ["周一", "周二", "周三", "周四", "周五", "周六", "周日"];
    let en = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
    nth(&lang.pick(zh, en), day)
}

pub(crate) fn month(month: i8, lang: Lang) -> String {
    const NAMES: &str = "January February March April May June July August September October November December";
    match lang {
        Lang::Zh => format!("{month}月"),
        Lang::En => nth(&NAMES.split(' ').collect::<Vec<_>>(), month).to_owned(),
    }
}

pub(crate) fn lunar_month(month: i8, leap: bool) -> String {
    let name = nth(&["正", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "腊"], month);
    format!("{}{name}月", if leap { "闰" } else { "" })
}

pub(crate) fn lunar_day(day: i8) -> String {
    let unit = nth(&["一", "二", "三", "四", "五", "六", "七", "八", "九", "十"], day);
    match day {
        ..=10 => format!("初{unit}"),
        11..=19 => format!("十{unit}"),
        20 => "二十".to_owned(),
        21..=29 => format!("廿{unit}"),
        _ => "三十".to_owned(),
    }
}

pub(crate) fn ordinal(number: i16) -> String {
    let suffix = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{suffix}")
}

/// `甲、乙、丙` or `a, b and c`.
pub(crate) fn list(items: impl IntoIterator<Item = String>, lang: Lang) -> String {
    let items: Vec<String> = items.into_iter().collect();
    match (lang, items.split_last()) {
        (Lang::En, Some((last, rest))) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.join("、"),
    }
}

/// The name at a position that counts from 1 and wraps around.
fn nth<'a>(names: &[&'a str], position: i8) -> &'a str {
    names[(isize::from(position) - 1).rem_euclid(names.len() as isize) as usize]
}

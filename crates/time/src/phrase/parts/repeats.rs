//! The words that make a repeat: every, and how often.

use super::amounts::{Amount, Unit, amount, amount_with, unit};
use super::numbers::{han_digit, number, ordinal};
use super::positions::suffix;
use super::{Clock, DayPart, Part, weekdays};
use crate::phrase::tokens::Cursor;

fn each(count: i64, unit: Unit) -> Part {
    Part::Every(Some(Amount::of(count, unit)))
}

/// 每天, 每两周, 每隔一天, 一天三次, every other week, monthly, twice a day.
pub(super) fn every(c: &mut Cursor) -> Option<Vec<Part>> {
    if c.eat("7 days a week|seven days a week") {
        return Some(vec![each(1, Unit::Day)]);
    }
    if let Some(parts) = c.attempt(frequency).or_else(|| c.attempt(past_every_hour)) {
        return Some(parts);
    }
    let by_period = |c: &mut Cursor| {
        c.need("按")?;
        unit(c).filter(|_| c.ahead(number).is_some()).map(|(unit, size)| vec![each(size, unit)])
    };
    let on_a_basis = |c: &mut Cursor| c.need("a|an").and_then(|()| adverb(c)).filter(|_| c.eat("basis"));
    if let Some(mut parts) = c.attempt(adverb).or_else(|| c.attempt(on_a_basis)).or_else(|| c.attempt(by_period)) {
        if parts == [each(1, Unit::Hour)] {
            parts.extend(c.attempt(minute_of_hour));
        }
        return Some(parts);
    }
    let skipping = c.sees("每隔|隔|每间隔");
    let bare = c.sees("每|每个|每逢|逢|每到|every|each");
    c.need("每|每个|每逢|逢|每到|每过|每隔|隔|每间隔|间隔|every|each|per|each and every")?;
    c.eat("single");
    if let Some(days) = c.attempt(|c| bare_weekdays(c).filter(|_| bare)) {
        return Some([vec![Part::Every(None)], days].concat());
    }
    // These start with a unit, and are not one.
    if c.sees("双休日|month end|quarter end|year end|week day|week night") || c.ahead(weekdays::initials).is_some() {
        return bare.then(|| vec![Part::Every(None)]);
    }
    let lunar = c.attempt(|c| c.need("lunar|农历|阴历").filter(|()| c.sees("month|year|月|年")));
    // "Every other Friday" and "every third day".
    let nth = c.choose(&[("other|alternate|双", 2)]).or_else(|| {
        c.attempt(|c| {
            ordinal(c)
                .filter(|_| c.ahead(|c| unit(c).filter(|(unit, _)| *unit != Unit::Workday && !c.sees("of"))).is_some())
        })
    });
    if nth.is_some() && (c.ahead(weekdays::english_name).is_some() || c.sees("weekend")) {
        return Some(vec![each(2, Unit::Week)]);
    }
    let of_unit = |c: &mut Cursor| {
        unit(c).filter(|_| {
            !(c.sees("off") || c.follows("second") && (c.sees("and|&") || c.ahead(weekdays::english_name).is_some()))
        })
    };
    let counted = c.attempt(|c| amount_with(c, skipping));
    let Some(interval) =
        counted.or_else(|| c.attempt(of_unit).map(|(unit, size)| Amount::of(size * nth.unwrap_or(1), unit)))
    else {
        return bare.then(|| vec![Part::Every(None)]);
    };
    let half = interval.count() == Some(1) && c.eat("and a half");
    let interval = if half { Amount::of_fraction(1.5, interval.unit) } else { interval };
    let mut parts = vec![match interval.count() {
        // 每隔一天 leaves a day out; 每隔三天 is usually meant as every three days.
        Some(count) if skipping && interval.unit >= Unit::Workday => {
            let (plain, longer) = (vec![each(count, interval.unit)], vec![each(count + 1, interval.unit)]);
            if count == 1 { Part::Either(longer, plain) } else { Part::Either(plain, longer) }
        }
        _ => Part::Every(Some(interval)),
    }];
    parts.extend(lunar.map(|()| Part::Lunar));
    let days = if c.follows("周|期|拜") { c.attempt(weekdays::after_week) } else { None };
    parts.extend(
        days.unwrap_or_else(|| if interval.unit >= Unit::Week { suffix(c, interval.unit) } else { Vec::new() }),
    );
    if interval.unit == Unit::Hour {
        parts.extend(c.attempt(minute_of_hour));
    }
    parts.extend(c.attempt(times_each));
    Some(parts)
}

/// The 一三五 of 每逢一三五. 每三天 and 每三四个月 are intervals.
fn bare_weekdays(c: &mut Cursor) -> Option<Vec<Part>> {
    c.ahead(han_digit)?;
    let days = weekdays::after_week(c)?;
    (days.len() > 1 && !c.follows("天|日") && !c.sees("个|号") && c.ahead(unit).is_none()).then_some(days)
}

/// Whether a word anywhere in the text makes a repeat. Some words are part of a time only then.
pub(super) fn in_a_repeat(c: &Cursor) -> bool {
    const WORDS: &str =
        "每|天天|工作日|every|each|everyday|hourly|daily|nightly|weekly|biweekly|monthly|quarterly|yearly|annually";
    let plural = |c: &mut Cursor| weekdays::english_name(c).filter(|(_, plural)| *plural);
    (0..c.tokens.len())
        .map(|at| Cursor { at, ..*c })
        .any(|c| c.sees(WORDS) || c.sees("weekdays|weekends") || c.ahead(plural).is_some())
}

/// The next two Fridays, 接下来三个周一.
pub(super) fn next_weekdays(c: &mut Cursor) -> Option<Vec<Part>> {
    c.need("next|coming|following|for|接下来|接下来的|未来|今后|连续")?;
    let count = number(c).filter(|count| *count > 1)?;
    let counted = c.eat("个");
    let days = weekdays::weekdays(c)?;
    match days[..] {
        [Part::Weekday(day)] if counted => Some(day),
        [Part::Every(None), Part::Weekday(day)] => Some(day),
        _ => None,
    }
    .map(|day| vec![Part::Every(None), Part::Weekday(day), Part::Count(count)])
}

/// A clock time whose hour is -1 is that minute of any hour.
fn any_hour(minute: i64) -> Part {
    Part::Clock(Clock { hour: -1, minute, ..Clock::default() })
}

/// 的第15分钟, 整点, on the hour, at :15, at half past.
fn minute_of_hour(c: &mut Cursor) -> Option<Part> {
    c.eat("的|at|,");
    let named = [
        ("整点|正点|on the hour|top of|the top of", 0),
        ("半点|half past|on the half hour", 30),
        ("quarter past|a quarter past", 15),
        ("quarter to|a quarter to", 45),
    ];
    if let Some(minute) = c.choose(&named) {
        c.eat("the hour");
        return c.ahead(number).is_none().then(|| any_hour(minute));
    }
    let marked = c.eat("第|:|minute");
    let minute = number(c)?;
    let counted = c.eat("分|分钟|minutes|mins|min");
    let side = c.choose(&[("past|after", minute), ("to the hour|before the hour", 60 - minute)]);
    c.eat("the hour");
    side.or((marked || counted && c.follows("分|钟")).then_some(minute)).filter(|minute| *minute >= 0).map(any_hour)
}

/// At the top of every hour, 15 past each hour.
fn past_every_hour(c: &mut Cursor) -> Option<Vec<Part>> {
    let minute = minute_of_hour(c)?;
    c.need("every hour|each hour").map(|()| vec![each(1, Unit::Hour), minute])
}

fn adverb(c: &mut Cursor) -> Option<Vec<Part>> {
    let daily = |part| vec![each(1, Unit::Day), Part::DayPart(part)];
    let parts: [(&str, &dyn Fn() -> Vec<Part>); 17] = [
        ("hourly", &|| vec![each(1, Unit::Hour)]),
        ("half hourly", &|| vec![each(30, Unit::Minute)]),
        ("每个整点|每整点|每逢整点", &|| vec![each(1, Unit::Hour), any_hour(0)]),
        ("每个半点|每半点|每逢半点", &|| vec![each(1, Unit::Hour), any_hour(30)]),
        ("天天|日日|daily|everyday|all days|every day of the week", &|| vec![each(1, Unit::Day)]),
        ("mornings|朝朝", &|| vec![Part::Every(None), Part::DayPart(DayPart::Morning)]),
        ("afternoons", &|| vec![Part::Every(None), Part::DayPart(DayPart::Afternoon)]),
        ("evenings|nights", &|| vec![Part::Every(None), Part::DayPart(DayPart::Evening)]),
        ("nightly|晚晚|夜夜", &|| daily(DayPart::Evening)),
        ("on alternate days|alternate days", &|| vec![each(2, Unit::Day)]),
        ("weekly", &|| vec![each(1, Unit::Week)]),
        ("biweekly|bi weekly|fortnightly|双周|alternate|alternate weeks", &|| vec![each(2, Unit::Week)]),
        ("monthly|月月", &|| vec![each(1, Unit::Month)]),
        ("bimonthly|bi monthly", &|| vec![each(2, Unit::Month)]),
        ("quarterly", &|| vec![each(1, Unit::Quarter)]),
        ("semiannually|semi annually|half yearly", &|| vec![each(6, Unit::Month)]),
        ("yearly|annually|年年", &|| vec![each(1, Unit::Year)]),
    ];
    c.choose(&parts).map(|parts| parts())
}

/// 一次, 三次.
fn times_each(c: &mut Cursor) -> Option<Part> {
    c.eat("各|重复|循环");
    number(c).filter(|_| c.eat("次|遍|回")).map(Part::Frequency)
}

/// 两周一次, 一天三次, once a week, 3 times daily.
fn frequency(c: &mut Cursor) -> Option<Vec<Part>> {
    if let Some(parts) = c.attempt(|c| Some(vec![Part::Every(Some(amount(c)?)), times_each(c)?])) {
        return Some(parts);
    }
    // 4-hourly, and the prescription's q4h.
    let hourly = |c: &mut Cursor| number(c).filter(|_| c.eat("hourly|-hourly"));
    let prescribed = |c: &mut Cursor| c.need("q").and_then(|()| number(c)).filter(|_| c.eat("h"));
    if let Some(hours) = c.attempt(hourly).or_else(|| c.attempt(prescribed)) {
        return Some(vec![each(hours, Unit::Hour)]);
    }
    let before = |c: &mut Cursor| c.need("intervals of|an interval of").and_then(|()| amount(c));
    if let Some(interval) =
        c.attempt(before).or_else(|| c.attempt(|c| amount(c).filter(|_| c.eat("intervals|interval"))))
    {
        return Some(vec![Part::Every(Some(interval))]);
    }
    let times = c
        .choose(&[("once", 1), ("twice", 2), ("thrice", 3)])
        .or_else(|| number(c).filter(|_| c.eat("times|x|days|nights|mornings")))?;
    let per = |c: &mut Cursor| c.need("a|an|per").and_then(|()| unit(c)).map(|(unit, size)| vec![each(size, unit)]);
    let of_days = c.follows("days|nights|mornings");
    let period = c.attempt(per).or_else(|| adverb(c))?;
    // "Three days a week" is a time only when the days follow.
    let days_follow = |c: &mut Cursor| {
        c.eat(",|:|(|on|, on");
        weekdays::weekdays(c)
    };
    (!of_days || c.ahead(days_follow).is_some()).then(|| [period, vec![Part::Frequency(times)]].concat())
}

/// 共5次, 5 times.
pub(super) fn count(c: &mut Cursor) -> Option<Vec<Part>> {
    if let Some(count) = c.attempt(|c| c.need("x|×").and_then(|()| number(c)).filter(|_| c.done())) {
        return Some(vec![Part::Count(count)]);
    }
    let total = c.eat(
        "共|一共|总共|共计|重复|连续|最多|for|repeat|a total of|up to|stop after|end after|ends after|ending after",
    );
    let count = c
        .choose(&[("once", 1), ("twice", 2)])
        .or_else(|| number(c).filter(|_| c.eat("次|遍|回|times|time|occurrences")))?;
    let total = c.eat("in total|in all|total|为止") || total || c.follows("time");
    Some(vec![if count == 1 && !total { Part::Frequency(1) } else { Part::Count(count) }])
}

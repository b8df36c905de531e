//! The words that make a repeat: every, how often, and which kind of day.

use super::amounts::{Amount, Unit, WORKDAY, amount, amount_with, unit};
use super::numbers::{number, ordinal};
use super::positions::{Section, suffix};
use super::{Clock, DayPart, Part, weekdays};
use crate::phrase::tokens::Cursor;

fn each(count: i64, unit: Unit) -> Part {
    Part::Every(Some(Amount::of(count, unit)))
}

/// 每天, 每两周, 每隔一天, 一天三次, every other week, monthly, twice a day.
pub(super) fn every(c: &mut Cursor) -> Option<Vec<Part>> {
    if let Some(parts) = c.attempt(frequency).or_else(|| c.attempt(adverb)) {
        return Some(parts);
    }
    let skipping = c.sees("每隔|隔|每间隔");
    let bare = c.sees("每|每个|每逢|逢|每到|every|each");
    c.need("每|每个|每逢|逢|每到|每过|每隔|隔|每间隔|间隔|every|each|per")?;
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
    let mut parts = vec![match interval.count() {
        // 每隔一天 leaves a day out; 每隔三天 is usually meant as every three days.
        Some(count) if skipping && interval.unit >= Unit::Day => {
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

/// A clock time whose hour is -1 is that minute of any hour.
fn any_hour(minute: i64) -> Part {
    Part::Clock(Clock { hour: -1, minute, ..Clock::default() })
}

/// 的第15分钟, 整点, on the hour, at :15, at half past.
fn minute_of_hour(c: &mut Cursor) -> Option<Part> {
    c.eat("的|at|,");
    let named =
        [("整点|on the hour", 0), ("半点|half past|on the half hour", 30), ("quarter past", 15), ("quarter to", 45)];
    if let Some(minute) = c.choose(&named) {
        return c.ahead(number).is_none().then(|| any_hour(minute));
    }
    let marked = c.eat("第|:|minute");
    let minute = number(c)?;
    (c.eat("分|分钟|past|minutes past|past the hour|minutes past the hour") || marked).then(|| any_hour(minute))
}

fn adverb(c: &mut Cursor) -> Option<Vec<Part>> {
    let daily = |part| vec![each(1, Unit::Day), Part::DayPart(part)];
    let parts: [(&str, &dyn Fn() -> Vec<Part>); 17] = [
        ("hourly", &|| vec![each(1, Unit::Hour)]),
        ("half hourly", &|| vec![each(30, Unit::Minute)]),
        ("每个整点|每整点|每逢整点", &|| vec![each(1, Unit::Hour), any_hour(0)]),
        ("每个半点|每半点|每逢半点", &|| vec![each(1, Unit::Hour), any_hour(30)]),
        ("天天|日日|daily|everyday|every single day", &|| vec![each(1, Unit::Day)]),
        ("mornings|朝朝", &|| vec![Part::Every(None), Part::DayPart(DayPart::Morning)]),
        ("afternoons", &|| vec![Part::Every(None), Part::DayPart(DayPart::Afternoon)]),
        ("evenings|nights", &|| vec![Part::Every(None), Part::DayPart(DayPart::Evening)]),
        ("nightly|晚晚", &|| daily(DayPart::Evening)),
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
    c.eat("各");
    number(c).filter(|_| c.eat("次|遍|回")).map(Part::Frequency)
}

/// 两周一次, 一天三次, once a week, 3 times daily.
fn frequency(c: &mut Cursor) -> Option<Vec<Part>> {
    if let Some(parts) = c.attempt(|c| Some(vec![Part::Every(Some(amount(c)?)), times_each(c)?])) {
        return Some(parts);
    }
    let times = c.choose(&[("once", 1), ("twice", 2)]).or_else(|| number(c).filter(|_| c.eat("times|x")))?;
    let per = |c: &mut Cursor| c.need("a|an|per").and_then(|()| unit(c)).map(|(unit, size)| vec![each(size, unit)]);
    Some([c.attempt(per).or_else(|| adverb(c))?, vec![Part::Frequency(times)]].concat())
}

/// 共5次, 5 times.
pub(super) fn count(c: &mut Cursor) -> Option<Vec<Part>> {
    let total = c.eat("共|一共|总共|共计|重复|连续|最多|for|repeat|a total of|up to");
    let count = c
        .choose(&[("once", 1), ("twice", 2)])
        .or_else(|| number(c).filter(|_| c.eat("次|遍|回|times|time|occurrences")))?;
    let total = c.eat("in total|in all|total|为止") || total || c.follows("time");
    Some(vec![if count == 1 && !total { Part::Frequency(1) } else { Part::Count(count) }])
}

/// 工作日, weekdays, weekends, 节假日除外, 除了.
pub(super) fn kind_of_day(c: &mut Cursor) -> Option<Vec<Part>> {
    if c.eat("weekday|weekdays|week day|week days|平日") {
        return Some([Part::Every(None)].into_iter().chain((1..=5).map(Part::Weekday)).collect());
    }
    if c.eat("weekends") {
        return Some(vec![Part::Every(None), Part::Section(Section::Weekend)]);
    }
    let leaving =
        c.eat("除了|除|除去|不含|不包括|跳过|except|except on|except for|excluding|but not|but|skip|skipping|not on");
    let holidays = c.attempt(|c| {
        c.eat("法定|public|statutory");
        c.need("节假日|假日|假期|holidays")?;
        (c.eat("除外|外|以外|跳过|不提醒|不用") || leaving).then_some(())
    });
    if holidays.is_some() {
        return Some(vec![Part::SkipHolidays]);
    }
    let weekend =
        |c: &mut Cursor| c.need("周末|weekends|weekend|the weekend").map(|()| vec![Part::Weekday(6), Part::Weekday(7)]);
    let left_out = c.attempt(|c| {
        let mut days = Vec::new();
        while let Some(more) = c.attempt(|c| {
            c.eat(if days.is_empty() { "on" } else { "和|、|and|or|," });
            weekend(c).or_else(|| weekdays::weekdays(c))
        }) {
            days.extend(
                more.into_iter().filter_map(|part| if let Part::Weekday(day) = part { Some(day) } else { None }),
            );
        }
        let closed = c.eat(if leaving { "除外|外|以外|之外" } else { "除外" }) || leaving;
        (closed && !days.is_empty()).then_some(days)
    });
    if left_out.is_some() || leaving {
        return left_out.map(|days| vec![Part::Except(days)]);
    }
    let kinds = [
        (WORKDAY, Part::Workdays),
        ("workdays|work days|working days|business days", Part::Workdays),
        ("休息日|非工作日|节假日|法定节假日|day off|days off|non working day|non working days", Part::DaysOff),
    ];
    c.choose(&kinds).map(|part| vec![part])
}

//! Lengths of time, and the offsets and stretches made of them.

use super::Part;
use super::numbers::{digits, number};
use super::weekdays::english_name;
use crate::phrase::tokens::Cursor;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::phrase) enum Unit {
    Second,
    Minute,
    Hour,
    Workday,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

/// Months, days and workdays move along the calendar; seconds are elapsed time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::phrase) struct Amount {
    pub months: i64,
    pub days: i64,
    pub workdays: i64,
    pub seconds: i64,
    /// The smallest unit that it is a whole number of, among those said.
    pub unit: Unit,
}

impl Amount {
    pub const ZERO: Amount = Amount { months: 0, days: 0, workdays: 0, seconds: 0, unit: Unit::Second };

    pub fn of(count: i64, unit: Unit) -> Amount {
        let zero = Amount { unit, ..Amount::ZERO };
        match unit {
            Unit::Second => Amount { seconds: count, ..zero },
            Unit::Minute => Amount { seconds: count * 60, ..zero },
            Unit::Hour => Amount { seconds: count * 3600, ..zero },
            Unit::Workday => Amount { workdays: count, ..zero },
            Unit::Day => Amount { days: count, ..zero },
            Unit::Week => Amount { days: count * 7, ..zero },
            Unit::Month => Amount { months: count, ..zero },
            Unit::Quarter => Amount { months: count * 3, ..zero },
            Unit::Year => Amount { months: count * 12, ..zero },
        }
    }

    /// A fraction passes to the next smaller unit: half a month is 15 days.
    pub fn of_fraction(count: f64, unit: Unit) -> Amount {
        let smaller = match unit {
            Unit::Year => (12.0, Unit::Month),
            Unit::Quarter => (3.0, Unit::Month),
            Unit::Month => (30.0, Unit::Day),
            Unit::Week => (7.0, Unit::Day),
            Unit::Day | Unit::Workday => (24.0, Unit::Hour),
            Unit::Hour => (60.0, Unit::Minute),
            Unit::Minute => (60.0, Unit::Second),
            Unit::Second => return Amount::of(count.round() as i64, unit),
        };
        let whole = (count + 1e-6).floor();
        let amount = Amount::of(whole as i64, unit);
        if count - whole < 1e-6 {
            amount
        } else {
            amount.plus(Amount::of_fraction((count - whole) * smaller.0, smaller.1))
        }
    }

    pub fn plus(self, other: Amount) -> Amount {
        Amount {
            months: self.months + other.months,
            days: self.days + other.days,
            workdays: self.workdays + other.workdays,
            seconds: self.seconds + other.seconds,
            unit: self.unit.min(other.unit),
        }
    }

    pub fn times(self, by: i64) -> Amount {
        Amount {
            months: self.months * by,
            days: self.days * by,
            workdays: self.workdays * by,
            seconds: self.seconds * by,
            ..self
        }
    }

    /// How many of its unit it is, when that is all it is.
    pub fn count(self) -> Option<i64> {
        let total = |amount: Amount| amount.months + amount.days + amount.workdays + amount.seconds;
        let count = total(self) / total(Amount::of(1, self.unit));
        (Amount::of(count, self.unit) == self).then_some(count)
    }

    /// Its length in seconds, with 24 hours to a day. Months and workdays have none.
    pub fn fixed_seconds(self) -> Option<i64> {
        (self.months == 0 && self.workdays == 0).then_some(self.days * 86_400 + self.seconds)
    }

    pub fn is_negative(self) -> bool {
        self.months < 0 || self.days < 0 || self.workdays < 0 || self.seconds < 0
    }
}

pub(super) const WEEK: &str = "周|星期|礼拜";
pub(super) const WORKDAY: &str = "工作日|法定工作日|上班日|工作天|workday|work day|working day|business day";

pub(super) const WORKDAYS: &str = "workdays|work days|working days|business days";

/// A unit, and how many of it the word stands for.
pub(super) fn unit(c: &mut Cursor) -> Option<(Unit, i64)> {
    c.choose(&[
        ("秒|秒钟|s|sec|secs|second|seconds", (Unit::Second, 1)),
        ("分|分钟|'|m|min|mins|minute|minutes", (Unit::Minute, 1)),
        ("刻钟|刻", (Unit::Minute, 15)),
        ("小时|钟头|h|hr|hrs|hour|hours", (Unit::Hour, 1)),
        (WORKDAY, (Unit::Workday, 1)),
        (WORKDAYS, (Unit::Workday, 1)),
        ("天|日|d|day|days", (Unit::Day, 1)),
        ("周|星期|礼拜|w|wk|wks|week|weeks", (Unit::Week, 1)),
        ("fortnight|fortnights", (Unit::Week, 2)),
        ("月|mo|mos|month|months", (Unit::Month, 1)),
        ("季度|季|qtr|quarter|quarters", (Unit::Quarter, 1)),
        ("年|y|yr|yrs|year|years", (Unit::Year, 1)),
        ("decade|decades", (Unit::Year, 10)),
    ])
}

/// 3, 1.5, 3/4, 半, "a couple of", "three quarters of an".
fn quantity(c: &mut Cursor) -> Option<f64> {
    let words = [
        ("半|half|half a|half an|a half|half of an", 0.5),
        ("a|an", 1.0),
        ("a couple|a couple of|couple of|couple|a pair of", 2.0),
        ("a few|few|几", 3.0),
        ("quarter of an|a quarter of an|quarter an", 0.25),
    ];
    if let Some(value) = c
        .attempt(|c| c.need("a quarter|quarter").filter(|()| c.sees("hour")))
        .map(|()| 0.25)
        .or_else(|| c.choose(&words))
    {
        return Some(value);
    }
    let leading_point =
        c.sees(".") && (c.at == 0 || !c.touching()) && c.tokens.get(c.at + 1).is_some_and(|next| !next.spaced);
    let whole = if leading_point || c.sees("½|¼|¾") { 0.0 } else { number(c)? as f64 };
    let fraction = c
        .attempt(|c| {
            c.need(".").and_then(|()| digits(c)).map(|(value, length)| whole + value as f64 / 10f64.powi(length as i32))
        })
        .or_else(|| {
            c.attempt(|c| {
                c.need("/").and_then(|()| number(c)).filter(|parts| *parts > 0).map(|parts| whole / parts as f64)
            })
        })
        .or_else(|| {
            c.attempt(|c| {
                c.need("分之").and_then(|()| number(c)).filter(|_| whole > 0.0).map(|parts| parts as f64 / whole)
            })
        })
        .or_else(|| c.choose(&[("½|1/2", 0.5), ("¼|1/4", 0.25), ("¾|3/4", 0.75)]).map(|part| whole + part))
        .or_else(|| c.eat("and a half|and half|and an half").then_some(whole + 0.5))
        .or_else(|| c.choose(&[("and a quarter", 0.25), ("and three quarters", 0.75)]).map(|part| whole + part))
        .or_else(|| c.eat("quarters of an|quarter of an|- quarters of an|- quarter of an").then_some(whole / 4.0));
    c.eat("of an|more|-");
    fraction.or((!leading_point).then_some(whole))
}

/// One quantity with its unit.
fn term(c: &mut Cursor, bare_month: bool) -> Option<Amount> {
    let mut count = quantity(c)?;
    let counted = c.eat("个");
    if counted && c.eat("半") {
        count += 0.5;
    }
    // Cantonese counts hours as 个钟 and five minutes as 个字.
    let spoken = |c: &mut Cursor| c.choose(&[("钟", (Unit::Hour, 1)), ("字", (Unit::Minute, 5))]).filter(|_| counted);
    let (unit, size) = unit(c).or_else(|| spoken(c))?;
    // 3月 is March and 2027年 is a year.
    if (c.follows("月") && !counted && !bare_month && count != 0.5) || (unit == Unit::Year && count > 200.0) {
        return None;
    }
    if c.attempt(|c| c.need("半|and a half").and_then(|()| c.not("个|小时|hour|夜"))).is_some() {
        count += 0.5;
        c.eat("钟");
    }
    Some(Amount::of_fraction(count * size as f64, unit))
}

/// 一个半小时, 1h30m, "2 days and 3 hours": terms in falling units.
pub(in crate::phrase) fn amount(c: &mut Cursor) -> Option<Amount> {
    amount_with(c, false)
}

/// `bare_month` lets 3月 mean three months.
pub(super) fn amount_with(c: &mut Cursor, bare_month: bool) -> Option<Amount> {
    let mut total = c.attempt(|c| term(c, bare_month))?;
    while let Some(next) = c.attempt(|c| {
        c.eat("and|, and|,|&|又|零");
        term(c, false).filter(|next| next.unit < total.unit)
    }) {
        total = total.plus(next);
    }
    // The minutes of "in 3 hrs 30" and 两小时20后 need no unit.
    let minutes = |c: &mut Cursor| {
        number(c).filter(|minutes| (5..60).contains(minutes) && (c.done() || c.sees("后|以后|之后|from now|later")))
    };
    if total.unit == Unit::Hour
        && let Some(minutes) = c.attempt(minutes)
    {
        total = total.plus(Amount::of(minutes, Unit::Minute));
    }
    Some(total)
}

const ROUGHLY: &str = "about|around|approximately|approx|approx.|like|roughly|exactly|just|another|大约|大概|约|~";

/// 10分钟后, in 2 hours, 3 days ago, 提前3天, the day before.
pub(super) fn offset(c: &mut Cursor) -> Option<Vec<Part>> {
    let days = |count| Part::Shift(Amount::of(count, Unit::Day));
    let whole = [
        ("现在|此刻|马上|立刻|立即|即刻|宜家|而家|依家|now|right now|immediately", Part::Offset(Amount::ZERO)),
        ("当天|当日|on the day|on the day itself|the same day", days(0)),
        ("前夕|前夜|day before|the eve of|eve", days(-1)),
        ("次日|翌日|day after", days(1)),
    ];
    if let Some(part) = c.choose(&whole) {
        return Some(vec![part]);
    }
    if let Some(sign) = c.choose(&[("week before", -1), ("week after", 1)]) {
        return Some(vec![Part::Shift(Amount::of(sign, Unit::Week))]);
    }
    if let Some(sign) = c.choose(&[("提前|提早|前|之前|前的", -1), ("推后|推迟|延后|延迟|后|之后", 1)])
    {
        c.eat("第");
        return Some(vec![Part::Shift(amount(c)?.times(sign))]);
    }
    let led = c.eat("in|after|+|过|再过|等|再等|等个|过个|再有|过了|从现在起|从现在开始|现在起|从今天起|从今天开始");
    c.eat(ROUGHLY);
    let Some(length) = amount(c) else {
        // "In 15" is minutes.
        let minutes = number(c).filter(|minutes| led && (2..=90).contains(minutes) && c.done())?;
        return Some(vec![Part::Offset(Amount::of(minutes, Unit::Minute))]);
    };
    c.eat("左右");
    let sides = [
        ("后|之后|以后|过后|from now|hence|out|from right now|time|' time", Part::Offset(length)),
        ("前|之前|以前|ago|back", Part::Offset(length.times(-1))),
        ("later|after|from|afterwards", Part::Shift(length)),
        (
            "before|ahead|ahead of|early|earlier|in advance|in advance of|prior to|prior|beforehand",
            Part::Shift(length.times(-1)),
        ),
    ];
    // The British "a week tomorrow" and "two weeks on Friday".
    let on_weekday = |c: &mut Cursor| c.need("on").and_then(|()| english_name(c));
    if !led && length.unit == Unit::Week && (c.sees("today|tomorrow") || c.ahead(on_weekday).is_some()) {
        return Some(vec![Part::Shift(length)]);
    }
    let side = c.attempt(|c| c.choose(&sides).filter(|_| !(led && c.follows("from"))));
    Some(vec![side.or(led.then_some(Part::Offset(length)))?])
}

/// 最近一周, 三天内, 连续5天, the next 3 days, for 2 weeks.
pub(super) fn stretch(c: &mut Cursor) -> Option<Vec<Part>> {
    // "Next week" and 下一周 name a period; "the past week" and 下两周 are lengths.
    let bare_unit = c.sees("past|for the next|within the next|in the next|within the|in the last|over the last");
    let within = c.sees("within") && !c.sees("within the next");
    let plural_only = c.sees("上|下|这");
    c.not("上半|下半")?;
    let sign = c.choose(&[
        ("过去|最近|近|这|上|last|past|previous|in the last|over the last", -1),
        ("未来|接下来|今后|往后|下|连续|持续|重复|连着|为期|共|一共|坚持|next|coming|upcoming|following", 1),
        ("within|within the|for|for the next|within the next|in the next|over the next", 1),
    ]);
    c.eat("的");
    c.eat(ROUGHLY);
    let length = amount(c).or_else(|| unit(c).filter(|_| bare_unit).map(|(unit, size)| Amount::of(size, unit)))?;
    let closing = c.choose(&[("内|之内|以内|in a row", 1), ("来|以来", -1)]);
    let period = plural_only && length.count() == Some(1);
    let stretch = Part::Stretch(length.times(sign.or(closing)?));
    let either_way = within || (sign.is_none() && closing == Some(1) && !c.follows("row"));
    (!period).then(|| either_way.then_some(Part::Within).into_iter().chain([stretch]).collect())
}

//! Days of the week: one, a list or a range.

use super::Part;
use super::amounts::WEEK;
use super::dates::CLOCK_MARKS;
use super::numbers::{han_digit, number};
use super::repeats::in_a_repeat;
use crate::phrase::tokens::Cursor;

const THROUGH: &str = "到|至|-|~|to|through|thru";

/// 周三, 星期一三五, 周一到周五, Mon-Fri, Tuesdays.
pub(super) fn weekdays(c: &mut Cursor) -> Option<Vec<Part>> {
    if c.eat(WEEK) {
        return after_week(c);
    }
    if let Some((nth, day)) =
        c.attempt(|c| Some((number(c)?, english_name(c)?.0)).filter(|_| c.eat("from now|from today")))
    {
        return Some(vec![Part::Coming(nth.clamp(1, 999)), Part::Weekday(day)]);
    }
    if let Some(days) = c.attempt(initials) {
        return Some(days.into_iter().map(Part::Weekday).collect());
    }
    // The weekday in brackets after a date: 3/12(五).
    let bracketed = |c: &mut Cursor| {
        c.need("(").and_then(|()| figures(c, true)).filter(|_| c.follows("一|二|三|四|五|六|日") && c.eat(")"))
    };
    let after_date = c.follows("日|号") || c.tokens[..c.at].last().is_some_and(|token| token.is_digits());
    if after_date && let Some(days) = c.attempt(bracketed) {
        return Some(vec![Part::Weekday(days[0])]);
    }
    let (first, plural) = english_name(c)?;
    if c.attempt(|c| c.need("next|coming").filter(|()| c.done() || c.sees("at"))).is_some() {
        return Some(vec![Part::Coming(1), Part::Weekday(first)]);
    }
    let last = c.attempt(|c| c.need(THROUGH).and_then(|()| english_name(c)));
    let days = range(first, last.map_or(first, |(day, _)| day)).map(Part::Weekday);
    Some(plural.then_some(Part::Every(None)).into_iter().chain(days).collect())
}

/// MWF, TTh, M/W/F, M-F. A pair such as M/F is weekdays only in a repeat.
pub(super) fn initials(c: &mut Cursor) -> Option<Vec<i8>> {
    let packed: [(&str, &[i8]); 4] = [
        ("mwf", &[1, 3, 5]),
        ("tth|tuth", &[2, 4]),
        ("mtwtf|mtwthf|m-f", &[1, 2, 3, 4, 5]),
        ("mtwth|m-th", &[1, 2, 3, 4]),
    ];
    if let Some(days) = c.choose(&packed) {
        return Some(days.to_vec());
    }
    let initial = |c: &mut Cursor| {
        c.choose(&[("m|mo", 1), ("t|tu", 2), ("w|we", 3), ("th", 4), ("f|fr", 5), ("sa", 6), ("su", 7)])
    };
    let mut days = vec![initial(c)?];
    days.extend(std::iter::from_fn(|| c.attempt(|c| c.need("/|,").and_then(|()| initial(c)))));
    ((days.len() > 2 || days.len() == 2 && in_a_repeat(c)) && days.is_sorted_by(|a, b| a < b)).then_some(days)
}

/// A weekday, and whether it is in the plural.
pub(super) fn english_name(c: &mut Cursor) -> Option<(i8, bool)> {
    let token = c.peek().filter(|token| !token.apostrophe)?;
    let day = c.choose(&[
        ("monday|mondays|mon", 1),
        ("tuesday|tuesdays|tue|tues", 2),
        ("wednesday|wednesdays|wed|weds", 3),
        ("thursday|thursdays|thu|thur|thurs", 4),
        ("friday|fridays|fri", 5),
        ("saturday|saturdays|sat", 6),
        ("sunday|sundays|sun", 7),
    ])?;
    Some((day, token.text.ends_with("days")))
}

/// What follows 周: 三, 一三五, 一、三、五, 一至五, 六日, 135.
pub(super) fn after_week(c: &mut Cursor) -> Option<Vec<Part>> {
    let mut days = figures(c, c.touching())?;
    loop {
        let last = *days.last()?;
        let through = c.attempt(|c| {
            c.need(THROUGH)?;
            let named = c.eat(WEEK);
            figures(c, named)?.pop()
        });
        let listed = |c: &mut Cursor| {
            let apart = c.eat("、|,|/|和|及|与|跟");
            figures(c, false).filter(|more| apart || more[0] > last)
        };
        match through.map(|end| range(last, end).skip(1).collect()).or_else(|| c.attempt(listed)) {
            Some(more) => days.extend(more),
            None => return Some(days.into_iter().map(Part::Weekday).collect()),
        }
    }
}

/// The days of one token. `sure` means that it directly follows 周, so it cannot start the next part.
fn figures(c: &mut Cursor, sure: bool) -> Option<Vec<i8>> {
    let token = c.peek()?;
    let starts_other = c.ahead(|c| {
        let value = number(c)?;
        (c.sees(CLOCK_MARKS) && value <= 24 || c.sees("号|月|个|小时|分钟|天后")).then_some(())
    });
    // 下周3点 names no weekday, and 周五十点 does.
    if starts_other.is_some() && (!sure || token.is_digits() && c.ahead(|c| number(c).filter(|day| *day < 8)).is_some())
    {
        return None;
    }
    c.not("天气|天天|日报|日程|日常")?;
    if c.sees("一起|一下|一定|一直|一共|一早")
        && (!sure
            || c.sees("一起") && c.ahead(|c| c.need("一起").filter(|()| c.done() || c.sees("每|,|连续|床"))).is_none())
    {
        return None;
    }
    let days = if token.is_digits() {
        c.at += 1;
        token.text.bytes().map(|figure| (figure - b'0') as i8).collect()
    } else {
        vec![c.choose(&[("日|天", 7)]).or_else(|| han_digit(c))? as i8]
    };
    c.not("次|遍")?;
    (days.is_sorted() && days.iter().all(|day| (1..=7).contains(day))).then_some(days)
}

fn range(first: i8, last: i8) -> impl Iterator<Item = i8> {
    (0..=(last - first).rem_euclid(7)).map(move |step| (first - 1 + step) % 7 + 1)
}

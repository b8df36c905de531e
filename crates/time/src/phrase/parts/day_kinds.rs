//! The kinds of day that a repeat takes or leaves out.

use super::amounts::{WORKDAY, WORKDAYS};
use super::repeats::in_a_repeat;
use super::{DayPart, Part, Section, weekdays};
use crate::phrase::tokens::Cursor;

const LEAVING_OUT: &str = "除了|除|除去|除开|不含|不包括|不包含|排除|跳过|except|except on|except for|excluding|excl|but not|but|\
    skip|skipping|not on|apart from|aside from|other than|besides|without";

/// What follows the days that are left out.
const LEFT_OUT: &str = "跳过|不提醒|不用|不用提醒|不要|不算|休息|暂停|excluded|excepted|off";

/// 工作日, weekdays, weekends, 节假日除外, 除了.
pub(super) fn kind_of_day(c: &mut Cursor) -> Option<Vec<Part>> {
    let at_night = c.eat("weeknight|weeknights|week night|week nights");
    if at_night
        || c.eat("weekday|weekdays|week day|week days|平日")
        || c.attempt(|c| c.need("during the week|of the work week|of the working week").filter(|()| in_a_repeat(c)))
            .is_some()
    {
        let night = at_night.then_some(Part::DayPart(DayPart::Evening));
        return Some([Part::Every(None)].into_iter().chain((1..=5).map(Part::Weekday)).chain(night).collect());
    }
    if c.eat("weekends|weekend days") {
        return Some(vec![Part::Every(None), Part::Section(Section::Weekend)]);
    }
    let start = c.at;
    let leaving =
        c.eat(LEAVING_OUT) || c.attempt(|c| c.need("not|no|never").filter(|()| in_a_repeat(c) && start > 0)).is_some();
    // 周日休息 leaves Sunday out only after a repeat: on its own it is what to do on Sunday.
    let own_days = Cursor { at: start, ..*c }.follows("每|个|逢|every") || start == 0;
    let left_out = |c: &mut Cursor| {
        let closes = |c: &Cursor| c.done() || c.sees(",|.|)|;");
        c.eat("除外") || c.attempt(|c| c.need(LEFT_OUT).filter(|()| !own_days && closes(c) && in_a_repeat(c))).is_some()
    };
    let holidays = c.attempt(|c| {
        c.eat("法定|public|statutory");
        c.need("节假日|假日|假期|holidays")?;
        (left_out(c) || c.eat("外|以外|之外") || leaving).then_some(())
    });
    if holidays.is_some() {
        return Some(vec![Part::SkipHolidays]);
    }
    let weekend = |c: &mut Cursor| {
        c.need("周末|双休日|weekends|weekend|the weekend").map(|()| vec![Part::Weekday(6), Part::Weekday(7)])
    };
    let excepted = c.attempt(|c| {
        let mut days = Vec::new();
        while let Some(more) = c.attempt(|c| {
            c.eat(if days.is_empty() { "on" } else { "和|、|and|or|," });
            weekend(c).or_else(|| weekdays::weekdays(c))
        }) {
            days.extend(
                more.into_iter().filter_map(|part| if let Part::Weekday(day) = part { Some(day) } else { None }),
            );
        }
        let closed = left_out(c) || leaving && c.eat("外|以外|之外");
        ((closed || leaving) && !days.is_empty()).then_some(days)
    });
    if excepted.is_some() || leaving {
        return excepted.map(|days| vec![Part::Except(days)]);
    }
    let kinds = [
        (WORKDAY, Part::Workdays),
        (WORKDAYS, Part::Workdays),
        ("休息日|非工作日|节假日|法定节假日|day off|days off|non working day|non working days", Part::DaysOff),
    ];
    c.choose(&kinds).map(|part| vec![part])
}

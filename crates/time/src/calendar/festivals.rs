//! How the date of a festival is found. Their names are in the lexicon.

use jiff::civil::Date;

use super::period::{Period, Pick};
use super::workdays::Workdays;
use super::{add_days, lunar};

/// The solar terms in the order of the Gregorian year, two a month.
pub(crate) const SOLAR_TERMS: [(&str, &str); 24] = [
    ("小寒", "xiaohan"),
    ("大寒", "dahan"),
    ("立春", "lichun"),
    ("雨水", "yushui"),
    ("惊蛰", "jingzhe"),
    ("春分", "chunfen"),
    ("清明", "qingming"),
    ("谷雨", "guyu"),
    ("立夏", "lixia"),
    ("小满", "xiaoman"),
    ("芒种", "mangzhong"),
    ("夏至", "xiazhi"),
    ("小暑", "xiaoshu"),
    ("大暑", "dashu"),
    ("立秋", "liqiu"),
    ("处暑", "chushu"),
    ("白露", "bailu"),
    ("秋分", "qiufen"),
    ("寒露", "hanlu"),
    ("霜降", "shuangjiang"),
    ("立冬", "lidong"),
    ("小雪", "xiaoxue"),
    ("大雪", "daxue"),
    ("冬至", "dongzhi"),
];

pub(crate) const QINGMING: u8 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Festival {
    /// Month and day.
    Fixed(i8, i8),
    /// Month, position and weekday, then so many days later.
    Floating(i8, i16, i8, i16),
    /// Lunar month and day.
    Lunar(i8, i8),
    /// An index into `SOLAR_TERMS`, then so many days later.
    Term(u8, i16),
    /// So many days after Easter Sunday.
    Easter(i16),
}

impl Festival {
    /// For a lunar festival `year` is the lunar year.
    pub fn date(self, year: i16, workdays: &Workdays) -> Option<Date> {
        match self {
            Festival::Fixed(month, day) => Date::new(year, month, day).ok(),
            Festival::Floating(month, nth, day, later) => {
                let month = Period::month(Date::new(year, month, 1).ok()?);
                Some(add_days(month.pick(Pick::Weekday { nth, day }, workdays)?, later.into()))
            }
            Festival::Lunar(month, day) => Some(lunar::day_in(lunar::month(year, month, false)?, day)),
            Festival::Term(index, later) => Some(add_days(solar_term(year, index)?, later.into())),
            Festival::Easter(later) => Some(add_days(easter(year)?, later.into())),
        }
    }
}

/// Known from 1970 to 2100.
pub(crate) fn solar_term(year: i16, index: u8) -> Option<Date> {
    const TABLE: &str = include_str!("../../data/solar-terms.txt");
    // A row is the year and 24 columns of three characters, so rows are found by arithmetic from the end.
    const ROW: usize = 4 + 24 * 3 + 1;
    if !(1970..=2100).contains(&year) || index >= 24 {
        return None;
    }
    let column = TABLE.len() - (2101 - year as usize) * ROW + 4 + usize::from(index) * 3;
    Date::new(year, index as i8 / 2 + 1, TABLE[column..column + 3].trim().parse().ok()?).ok()
}

/// Western Easter Sunday, by the Gregorian computus.
pub(crate) fn easter(year: i16) -> Option<Date> {
    let (golden, century) = (i64::from(year % 19), i64::from(year / 100));
    let epact = (century - century / 4 - (8 * century + 13) / 25 + 19 * golden + 15) % 30;
    let full_moon = epact - i64::from(epact == 29 || (epact == 28 && golden > 10));
    add_days(Date::new(year, 3, 21).ok()?, full_moon).nth_weekday(1, jiff::civil::Weekday::Sunday).ok()
}

/// The days off that the law fixes, before a yearly notice joins them to weekends.
pub(crate) fn is_statutory(day: Date) -> bool {
    let moon = lunar::of(day);
    matches!((day.month(), day.day()), (1, 1) | (5, 1..=2) | (10, 1..=3))
        || solar_term(day.year(), QINGMING) == Some(day)
        || (!moon.leap && matches!((moon.month, moon.day), (1, 1..=3) | (5, 5) | (8, 15)))
        || (moon.month == 12 && moon.day == moon.month_length)
}

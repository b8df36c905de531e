//! Zones that are known by name. Windows' names come from the Unicode CLDR project, through `windows-timezones`.

use jiff::tz::{Offset, TimeZone};
use strum::IntoEnumIterator;
use windows_timezones::WindowsTimezone;

/// What Chinese Windows and Outlook call China's zone, as `letters` gives it.
const CHINA: [&str; 5] = ["中国标准时间", "中國標準時間", "北京时间", "北京重庆香港特别行政区乌鲁木齐", "beijing"];

/// Where several zones have the same rules, these are named first.
#[rustfmt::skip]
const BEST_KNOWN: [&str; 9] = [
    "UTC", "Asia/Shanghai", "Asia/Tokyo", "Europe/London", "Europe/Berlin", "America/New_York", "America/Chicago",
    "America/Denver", "America/Los_Angeles",
];

/// A name that leaves no doubt: `Europe/Berlin`, also at the end of a path, or one of Windows' names.
pub fn certain(name: &str) -> Option<TimeZone> {
    let tails = name.match_indices('/').map(|(slash, _)| &name[slash + 1..]);
    let mut places = std::iter::once(name).chain(tails).filter(|name| name.contains('/') || *name == "UTC");
    places.find_map(|name| pa24_time::zone(name).ok()).or_else(|| windows(name))
}

/// `China Standard Time`, or a display name such as `(GMT+10:00) Canberra, Melbourne, Sydney`.
fn windows(name: &str) -> Option<TimeZone> {
    let wanted = letters(name);
    let known =
        WindowsTimezone::iter().find(|zone| letters(zone.name()) == wanted || letters(zone.description()) == wanted);
    let id = known.map(WindowsTimezone::tzdb_id).or(CHINA.contains(&&*wanted).then_some("Asia/Shanghai"));
    pa24_time::zone(id?).ok()
}

/// A name without its leading offset, its punctuation and its capitals. The signs of `UTC-11` stay.
fn letters(name: &str) -> String {
    let places = name.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(name, |(_, places)| places);
    places.to_lowercase().replace(" and ", "").replace(|c: char| !c.is_alphanumeric() && !"+-".contains(c), "")
}

/// `GMT+8`, `UTC+05:30` or `+0800`, east of Greenwich being positive.
pub fn offset(text: &str) -> Option<Offset> {
    let text = text.trim().to_ascii_uppercase();
    let text = text.strip_prefix("GMT").or(text.strip_prefix("UTC")).unwrap_or(&text).trim();
    let (sign, digits) =
        text.strip_prefix('+').map(|rest| (1, rest)).or(text.strip_prefix('-').map(|rest| (-1, rest)))?;
    let digits = digits.replace(':', "");
    let number = i32::try_from(digits.parse::<u32>().ok()?).ok()?;
    let clock = number.checked_mul([10_000, 100, 1].get(digits.len().checked_sub(1)? / 2).copied()?)?;
    Offset::from_seconds(sign * (clock / 10_000 * 3600 + clock / 100 % 100 * 60 + clock % 100)).ok()
}

/// Every zone, the likelier ones first.
pub fn all() -> impl Iterator<Item = TimeZone> {
    let likely = BEST_KNOWN.into_iter().chain(WindowsTimezone::iter().map(WindowsTimezone::tzdb_id));
    let names = likely.map(str::to_owned).chain(jiff::tz::db().available().map(|name| name.to_string()));
    names.filter_map(|name| pa24_time::zone(&name).ok())
}

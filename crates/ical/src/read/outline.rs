//! The first pass over a file. It checks every line and the nesting, and notes where the events and zones are, so
//! that the events can then be read a few at a time.

use std::collections::BTreeMap;

use siphasher::sip128::SipHasher13;

use super::instance::WANTED;
use crate::remark::{Remark, Report, Result, quoted, remark};
use crate::syntax::{Lines, Place, Property, is_name};

const MOST_EVENTS: usize = 200_000;
const DEEPEST: usize = 8;
/// What tells one event without a UID from another.
const IDENTIFYING: [&str; 7] = ["SUMMARY", "LOCATION", "DTSTART", "DTEND", "DURATION", "RRULE", "RECURRENCE-ID"];
/// Names and addresses in these come with raw line breaks from some programs. They are not read, so nothing is lost.
const UNREAD: [&str; 3] = ["X-", "ATTENDEE", "ORGANIZER"];

#[derive(Default)]
pub struct Outline {
    pub calendars: Vec<Calendar>,
    /// Those of one key are together, and the keys are in the file's order.
    pub entries: Vec<Entry>,
}

#[derive(Default)]
pub struct Calendar {
    /// In capitals.
    pub method: String,
    /// X-WR-TIMEZONE, and its line.
    pub zone: Option<(String, u32)>,
    /// Each VTIMEZONE and a hash of its text, by its TZID in lower case.
    pub zones: BTreeMap<String, (Place, u128)>,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub begin: Place,
    pub size: usize,
}

/// One VEVENT.
#[derive(Clone, Copy)]
pub struct Entry {
    /// A hash of its UID, or else of what it says.
    pub key: u128,
    pub calendar: usize,
    pub block: Block,
}

/// What has been seen of a component directly inside a calendar.
#[derive(Default)]
struct Seen {
    /// Its UID or TZID.
    id: String,
    title: String,
    content: u128,
}

pub fn hash(bytes: &[u8]) -> u128 {
    SipHasher13::new().hash(bytes).as_u128()
}

impl Outline {
    pub fn of(file: &[u8], report: &mut Report) -> Result<Outline> {
        let (mut outline, mut seen) = (Outline::default(), Seen::default());
        let mut open: Vec<(String, Place)> = Vec::new();
        let mut within_unread = false;
        for unfolded in Lines::new(file, Place { offset: 0, line: 1 }) {
            let (place, is_unread) = (unfolded.place, unfolded.begins_with(&UNREAD));
            within_unread |= is_unread;
            let property = match unfolded.parse() {
                Ok(property) if !open.is_empty() || property.is("BEGIN") || property.is("END") => property,
                Err(cause) if !open.is_empty() && (!within_unread || is_read(file, place)) => return Err(cause),
                // Outside a calendar, a title, a mail's header or a signature.
                _ => continue,
            };
            within_unread = is_unread;
            if property.is("BEGIN") {
                let name = property.value().to_ascii_uppercase();
                check_begin(&name, &open, place.line)?;
                outline.calendars.extend(open.is_empty().then(Calendar::default));
                open.push((name, place));
            } else if property.is("END") {
                // A file without a last line break was joined to another.
                let name = property.value().replace('\u{feff}', "").to_ascii_uppercase();
                if name == "VCALENDARBEGIN:VCALENDAR" && open.len() == 1 {
                    outline.calendars.push(Calendar::default());
                    continue;
                }
                let (name, begin) =
                    open.pop_if(|(open, _)| *open == name).ok_or_else(|| stray_end(&property, &open))?;
                if open.len() == 1 {
                    let block = Block { begin, size: place.offset - begin.offset };
                    outline.add(file, &name, block, std::mem::take(&mut seen), report)?;
                } else if name == "VALARM" {
                    report.note(remark!(begin.line, "文件里的闹钟不会导入。", "The file's alarms are not imported."));
                }
            } else if let ([_], Some(calendar)) = (&open[..], outline.calendars.last_mut()) {
                calendar.take(&property)?;
            } else if open.len() == 2 {
                seen.take(&property, report);
            }
        }
        if let Some((name, begin)) = open.last() {
            return Err(remark!(
                begin.line,
                "BEGIN:{name} 没有对应的 END，文件可能不完整。请重新导出或下载。",
                "BEGIN:{name} has no END, so the file may be cut short. Export or download it again."
            ));
        }
        if outline.calendars.is_empty() {
            return Err(remark!(
                1,
                "找不到 BEGIN:VCALENDAR，这不是 iCalendar 文件。请给一个 UTF-8 的 .ics 文件；压缩包请先解压。",
                "There is no BEGIN:VCALENDAR, so this is not iCalendar. Give an .ics file in UTF-8; unpack a zip first."
            ));
        }
        let mut firsts = BTreeMap::new();
        outline.entries.sort_by_cached_key(|entry| *firsts.entry(entry.key).or_insert(entry.block.begin.offset));
        Ok(outline)
    }

    fn add(&mut self, file: &[u8], name: &str, block: Block, seen: Seen, report: &mut Report) -> Result<()> {
        let (calendar, line) = (self.calendars.len() - 1, block.begin.line);
        match name {
            "VEVENT" if self.entries.len() == MOST_EVENTS => {
                return Err(remark!(
                    line,
                    "文件里的日程超过了 {MOST_EVENTS} 个。请分成几个文件。",
                    "The file has over {MOST_EVENTS} events. Split it."
                ));
            }
            "VEVENT" => {
                let key = if seen.id.is_empty() { seen.content } else { hash(seen.id.as_bytes()) };
                self.entries.push(Entry { key, calendar, block });
            }
            "VTIMEZONE" => {
                let key = hash(&file[block.begin.offset..][..block.size]);
                self.calendars[calendar].zones.insert(seen.id.to_lowercase(), (block.begin, key));
            }
            _ => report.skip(remark!(line, "是 {name}，不是日程。", "is a {name}, not an event.").about(&seen.title)),
        }
        Ok(())
    }
}

fn is_read(file: &[u8], place: Place) -> bool {
    let line = Lines::new(file, place).next();
    line.is_some_and(|line| line.begins_with(WANTED) || line.begins_with(&["BEGIN", "END", "X-WR-TIMEZONE"]))
}

fn check_begin(name: &str, open: &[(String, Place)], line: u32) -> Result<()> {
    let fits = match name {
        "VCALENDAR" => open.is_empty(),
        "VEVENT" | "VTODO" | "VJOURNAL" | "VTIMEZONE" => open.len() == 1,
        _ => is_name(name) && name.len() < 80 && (1..DEEPEST).contains(&open.len()),
    };
    let name = quoted(name);
    match open.last() {
        _ if fits => Ok(()),
        Some((outer, Place { line: from, .. })) => Err(remark!(
            line,
            "BEGIN:{name} 不能出现在第 {from} 行开始的 {outer} 里。请检查是否少了 END，或行首多了空格。",
            "BEGIN:{name} cannot be inside the {outer} of line {from}. Look for a missing END, or an indented line."
        )),
        None => Err(remark!(
            line,
            "BEGIN:{name} 不在 BEGIN:VCALENDAR 和 END:VCALENDAR 之间。请给一个完整的 .ics 文件。",
            "BEGIN:{name} is not between BEGIN:VCALENDAR and END:VCALENDAR. Give a whole .ics file."
        )),
    }
}

fn stray_end(end: &Property, open: &[(String, Place)]) -> Remark {
    let name = quoted(end.value());
    match open.last() {
        Some((outer, Place { line: from, .. })) => remark!(
            end.line,
            "这里是 END:{name}，但第 {from} 行开始的 {outer} 还没有结束。请补上缺少的 BEGIN 或 END。",
            "END:{name} comes while the {outer} of line {from} is open. Add the missing BEGIN or END."
        ),
        None => remark!(
            end.line,
            "END:{name} 没有对应的 BEGIN。请重新导出。",
            "END:{name} has no BEGIN. Export the file again."
        ),
    }
}

impl Calendar {
    fn take(&mut self, property: &Property) -> Result<()> {
        if property.is("METHOD") {
            self.method = property.value().to_ascii_uppercase();
        } else if property.is("X-WR-TIMEZONE") && !property.value().is_empty() {
            self.zone = Some((property.text(), property.line));
        } else if property.is("VERSION") && property.says("1.0") {
            return Err(remark!(
                property.line,
                "这是 vCalendar 1.0。请重新导出为 iCalendar 2.0（.ics）。",
                "This is vCalendar 1.0. Export the calendar again as iCalendar 2.0 (.ics)."
            ));
        }
        Ok(())
    }
}

impl Seen {
    fn take(&mut self, property: &Property, report: &mut Report) {
        if property.is("UID") || property.is("TZID") {
            if self.id.is_empty() {
                self.id = property.text();
            }
        } else if property.is("ATTENDEE") {
            report.note(remark!(
                property.line,
                "参与人不会导入，也不会通知任何人。",
                "Attendees are not imported, and nobody is told."
            ));
        } else if let Some(index) = IDENTIFYING.iter().position(|name| property.is(name)) {
            let said = [IDENTIFYING[index], property.parameter("TZID").unwrap_or_default(), property.value()];
            self.content = self.content.wrapping_add(hash(said.join("\n").as_bytes()));
            if index == 0 {
                self.title = property.text();
            }
        }
    }
}

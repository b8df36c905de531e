//! Small files in the manner of real programs, and the instances that they mean. The owner is in Asia/Shanghai.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use pa24_ical::{Event, FOOTER, Reader, Remark, Report, Status, When, header};
use pa24_time::{Schedule, Workdays, zone};

const CUSTOM: &str = "BEGIN:VTIMEZONE|TZID:Customized Time Zone\
    |BEGIN:STANDARD|DTSTART:16010101T020000|TZOFFSETFROM:-0400|TZOFFSETTO:-0500\
    |RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11|END:STANDARD\
    |BEGIN:DAYLIGHT|DTSTART:16010101T020000|TZOFFSETFROM:-0500|TZOFFSETTO:-0400\
    |RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3|END:DAYLIGHT|END:VTIMEZONE";

fn now() -> Timestamp {
    "2027-03-01T00:00:00Z".parse().unwrap()
}

/// `|` is a line break, `[` begins a VEVENT and `]` ends it.
fn file(body: &str) -> String {
    let body = body.replace('[', "|BEGIN:VEVENT|").replace(']', "|END:VEVENT");
    format!("BEGIN:VCALENDAR|{}|END:VCALENDAR|", body.trim_start_matches('|')).replace('|', "\r\n")
}

fn read(file: impl Into<Vec<u8>>) -> Result<(Vec<Event>, Report), Remark> {
    let (mut reader, mut events) = (Reader::new(file.into(), zone("Asia/Shanghai").unwrap(), now())?, Vec::new());
    while reader.progress().0 < reader.progress().1 {
        events.extend(reader.next_batch()?.into_iter().map(|found| found.event));
    }
    Ok((events, reader.report))
}

fn written(events: &[Event]) -> String {
    let mut out = header(&[]);
    events.iter().for_each(|event| event.write(&mut out, now()));
    out + FOOTER
}

/// Each as `03-05T02:00/03-05T03:00`, in UTC, or as `03-05/03-06`.
fn instances(events: &[Event]) -> String {
    let mut all = Vec::new();
    for event in events.iter().filter(|event| event.partial || event.first.status != Status::Cancelled) {
        let mut starts = vec![event.first.start];
        if let Some(rule) = &event.rule {
            let (start, zone) = match event.first.start {
                When::At(at) => (at.to_string(), &event.zone),
                When::Day(day) => (format!("{day}T00:00"), &TimeZone::UTC),
            };
            let (schedule, workdays) = (Schedule::rule(rule, &start, zone).unwrap(), Workdays::builtin());
            let like = |at| match event.first.start {
                When::At(_) => When::At(at),
                When::Day(_) => When::Day(zone.to_datetime(at).date()),
            };
            starts = schedule.since(Timestamp::MIN, &workdays).take(9).map(|next| like(next.at)).collect();
        }
        starts.retain(|start| !event.partial && !event.exceptions.contains_key(start));
        all.extend(starts.into_iter().map(|start| event.first.at(start)));
        all.extend(event.exceptions.values().flatten().cloned());
    }
    let show = |when| match when {
        When::At(at) => at.strftime("%m-%dT%H:%M").to_string(),
        When::Day(day) => day.strftime("%m-%d").to_string(),
    };
    let span = |start, end| if start == end { show(start) } else { format!("{}/{}", show(start), show(end)) };
    let mut all: Vec<String> = all.iter().map(|it| span(it.start, it.end)).collect();
    all.sort();
    all.join(" ")
}

/// It also holds once the events are written and read again.
#[track_caller]
fn check(body: &str, expected: &str) {
    let (events, _) = read(file(body)).unwrap();
    assert_eq!(instances(&events), expected);
    let (again, report) = read(written(&events)).unwrap();
    assert_eq!((instances(&again), report.skipped), (expected.into(), 0), "{}", written(&events));
    assert_eq!(written(&again), written(&events));
}

#[test]
fn zones_by_name() {
    for (name, expected) in [
        ("Europe/Berlin", "07-01T08:00"),
        ("europe/berlin", "07-01T08:00"),
        ("/mozilla.org/20050126_1/America/Argentina/Cordoba", "07-01T13:00"),
        ("Pacific Standard Time", "07-01T17:00"),
        ("\"(GMT-05:00) Eastern Time (US and Canada)\"", "07-01T14:00"),
        ("\"(UTC+08:00) 北京，重庆，香港特别行政区，乌鲁木齐\"", "07-01T02:00"),
        ("GMT+8", "07-01T02:00"),
        ("\"UTC+05:30\"", "07-01T04:30"),
        ("PRC", "07-01T02:00"),
    ] {
        check(&format!("[DTSTART;TZID={name}:20270701T100000]"), expected);
    }
    check("[DTSTART;TZID=\"W. Europe Standard Time:20270701T100000\"]", "07-01T08:00");
    check("[DTSTART:20270701T100000]", "07-01T02:00");
    check("[DTSTART:20270701T100000]|X-WR-TIMEZONE:Asia/Tokyo", "07-01T01:00");
}

#[test]
fn zones_by_their_rules() {
    let weekly = "[DTSTART;TZID=Customized Time Zone:20270308T100000|RRULE:FREQ=WEEKLY;COUNT=2]";
    check(&format!("{weekly}|{CUSTOM}"), "03-08T15:00 03-15T14:00");
    let (_, report) = read(file(&format!("{CUSTOM}{weekly}"))).unwrap();
    assert!(report.notes[0].en.contains("taken as America/New_York"));

    let nowhere = CUSTOM.replace("BYMONTH=3", "BYMONTH=6");
    check(&format!("{nowhere}[DTSTART;TZID=Customized Time Zone:20270501T100000]"), "05-01T15:00");
    let refusal = read(file(&format!("{nowhere}{weekly}"))).unwrap_err();
    assert!(refusal.en.contains("“Customized Time Zone” are those of no known zone"));
}

#[test]
fn ends() {
    check("[DTSTART;VALUE=DATE:20270305]", "03-05/03-06");
    check("[DTSTART:20270305|DTEND:20270305]", "03-05/03-06");
    check("[DTSTART;VALUE=DATE:20270305|DURATION:P1W]", "03-05/03-12");
    check("[DTSTART:20270305T220000Z|DTEND:20270305T240000Z]", "03-05T22:00/03-06T00:00");
    check("[DTSTART;TZID=America/New_York:20270313T100000|DURATION:P1D]", "03-13T15:00/03-14T14:00");
    check("[DTSTART;TZID=America/New_York:20270313T100000|DURATION:PT24H]", "03-13T15:00/03-14T15:00");
    check(
        "[DTSTART;TZID=Asia/Tokyo:20270305T100000|DTEND;TZID=Europe/London:20270305T150000]",
        "03-05T01:00/03-05T15:00",
    );
    check("[DTSTART:20270304T160000Z|DTEND:20270305T160000Z|X-MICROSOFT-CDO-ALLDAYEVENT:TRUE]", "03-05/03-06");
}

#[test]
fn ends_of_rules() {
    let daily = |start: &str, end: &str| format!("[DTSTART:{start}|RRULE:FREQ=DAILY;{end}]");
    check(&daily("20270305T230000", "UNTIL=20270306"), "03-05T15:00 03-06T15:00");
    check(&daily("20270305T230000", "UNTIL=20270301"), "03-05T15:00");
    check(&daily("20270305T230000", "UNTIL=20270320;COUNT=2"), "03-05T15:00 03-06T15:00");
    for until in ["20270306", "20270306T235959Z", "20270306T155959Z", "20270307T045959Z"] {
        check(&daily("20270305", &format!("UNTIL={until}")), "03-05/03-06 03-06/03-07");
    }
    check(&daily("20270305", "UNTIL=20270305T160000Z|X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"), "03-05/03-06 03-06/03-07");
    check("[DTSTART:20270305T100000Z|RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=3]", "03-05T10:00 03-08T10:00 03-15T10:00");
}

#[test]
fn exceptions() {
    let series = |more: &str| format!("[UID:a|DTSTART:20270305T100000|RRULE:FREQ=DAILY;COUNT=3{more}]");
    let moved = "[UID:a|RECURRENCE-ID:20270306T020000Z|DTSTART:20270309T100000Z]";
    check(&series("|EXDATE:20270305T020000Z,20270306T100000"), "03-07T02:00");
    check(&series("|EXDATE;VALUE=DATE:20270306"), "03-05T02:00 03-07T02:00");
    check(&format!("{moved}{}", series("")), "03-05T02:00 03-07T02:00 03-09T10:00");
    check(&format!("{moved}{}", series("|EXDATE:20270306T100000")), "03-05T02:00 03-07T02:00");
    check(&(series("") + "[UID:a|RECURRENCE-ID:20270306T100000|STATUS:CANCELLED]"), "03-05T02:00 03-07T02:00");
    check(
        &(series("") + "[UID:a|RECURRENCE-ID:20270307T100000|DTSTART:20270308]"),
        "03-05T02:00 03-06T02:00 03-08/03-09",
    );
    check(&(series("|STATUS:CANCELLED") + moved), "");
    check(moved, "03-09T10:00");
    check(
        "[DTSTART:20270305T100000Z|RDATE;VALUE=DATE:20270306|RDATE;VALUE=PERIOD:20270307T080000Z/PT2H]",
        "03-05T10:00 03-06T10:00 03-07T08:00/03-07T10:00",
    );
    check("[UID:a|SEQUENCE:2|DTSTART:20270306][UID:a|SEQUENCE:1|DTSTART:20270305]", "03-06/03-07");
}

#[test]
fn text_stays_text() {
    let mut bytes =
        file("[DTSTART:20270305|SUMMARY;ALTREP=\"a:b;c\":评审\\, C:\\\\new\\; x\\nEND:VEVENT]").into_bytes();
    let inside_a_character = bytes.iter().position(|byte| !byte.is_ascii()).unwrap() + 1;
    bytes.splice(inside_a_character..inside_a_character, *b"\r\n ");
    let (mut events, _) = read(bytes).unwrap();
    assert_eq!(events[0].first.title, "评审, C:\\new; x\nEND:VEVENT");

    events[0].first.description = "很长的说明 😀,".repeat(40);
    let text = written(&events);
    assert!(text.split("\r\n").all(|line| line.len() <= 75 && !line.contains('\n')));
    assert_eq!(read(text).unwrap().0[0].first, events[0].first);
}

#[test]
fn the_same_file_saved_in_other_ways() {
    let plain = file("[DTSTART:20270305T100000Z|RRULE:FREQ=DAILY;COUNT=2|SUMMARY:评| 审]");
    let events = read(plain.clone()).unwrap().0;
    for other in [
        plain.replace("\r\n", "\n"),
        plain.replace("\r\n", "\r"),
        plain.replace("\r\n", " \r\r\n\n"),
        plain.replace("SUMMARY", "X-APPLE-STRUCTURED-LOCATION;X-TITLE=1 Main St\r\nSome Town:geo:1,2\r\nSUMMARY"),
        format!("My calendar\n\n{plain}-- \nsent from a phone"),
        format!("{0}\u{feff}{0}", plain.trim_end()),
    ] {
        assert_eq!(read(other).unwrap().0, events);
    }
    assert_eq!(instances(&read(plain.to_lowercase()).unwrap().0), instances(&events));
}

#[test]
fn what_is_skipped_is_named() {
    for (body, line, words) in [
        ("BEGIN:VTODO|SUMMARY:买菜|END:VTODO", 2, "“买菜” is a VTODO"),
        ("[SUMMARY:生日|DTSTART:20270305|RRULE:RSCALE=CHINESE;FREQ=YEARLY]", 5, "RSCALE=CHINESE"),
        ("[DTSTART:20270305|RRULE:FREQ=DAILY|EXRULE:FREQ=WEEKLY]", 5, "EXRULE"),
        ("[UID:a|RECURRENCE-ID;RANGE=THISANDFUTURE:20270305]", 4, "RANGE"),
        ("[DTSTART:20270305|DTEND:20270301]", 2, "ends before"),
        ("[SUMMARY:x]", 2, "no start"),
        ("METHOD:REPLY[DTSTART:20270305]", 3, "an answer"),
    ] {
        let (events, report) = read(file(body)).unwrap();
        assert_eq!((events.len(), report.skipped, report.named[0].line), (0, 1, line), "{body}");
        assert!(report.named[0].en.contains(words), "{}", report.named[0]);
    }
}

#[test]
fn a_bad_file_is_refused_with_its_line() {
    let whole = file("[DTSTART:20270305]");
    for (text, line, words) in [
        (file("[DTSTART:20270230]"), 3, "“20270230” in DTSTART"),
        (file("[DTSTART:20270305|DTSTART:20270306]"), 4, "twice"),
        (file("[DTSTART;TZID=CST:20270305T100000]"), 3, "“CST” is unknown"),
        (file("[DTSTART:20270305|DURATION:1h]"), 4, "“1h”"),
        (file("[DTSTART:20270305|DESCRIPTION:one|two]"), 5, "“two” is not of the form"),
        (file("VERSION:1.0"), 2, "vCalendar"),
        (whole.replace("END:VEVENT\r\n", ""), 4, "VEVENT of line 2 is open"),
        (whole.replace("END:VCALENDAR", ""), 1, "cut short"),
        ("Subject,Start Date".into(), 1, "not iCalendar"),
    ] {
        let refusal = read(text).unwrap_err();
        assert!(refusal.line == line && refusal.en.contains(words), "{refusal}");
    }
    let gbk = b"BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:\xbb\xe1\xd2\xe9\nEND:VEVENT\nEND:VCALENDAR";
    assert!(read(gbk).unwrap_err().en.contains("not UTF-8"));
}

/// Under another name, only the VTIMEZONE can say what a time means.
#[test]
fn a_written_zone_says_what_the_database_does() {
    let since: Timestamp = "2005-06-01T00:00:00Z".parse().unwrap();
    for name in [
        "Asia/Shanghai",
        "America/New_York",
        "Europe/Dublin",
        "Australia/Lord_Howe",
        "Asia/Jerusalem",
        "Africa/Cairo",
        "Africa/Casablanca",
        "America/Santiago",
        "America/Sao_Paulo",
    ] {
        let zone = zone(name).unwrap();
        let noons = (0..3000).map(|step| zone.to_datetime(since + jiff::SignedDuration::from_hours(step * 120)));
        let noons: Vec<_> = noons.map(|wall| wall.date().at(12, 0, 0, 0)).collect();
        let mut text = header(&[(zone.clone(), since)]).replace(name, "X");
        for noon in &noons {
            text += &format!("BEGIN:VEVENT\nDTSTART;TZID=X:{}\nEND:VEVENT\n", noon.strftime("%Y%m%dT%H%M%S"));
        }
        let events = read(text + FOOTER).unwrap().0;
        assert_eq!(events.len(), noons.len());
        for (event, noon) in events.iter().zip(noons) {
            assert_eq!(event.first.start, When::At(zone.to_timestamp(noon).unwrap()), "{name} {noon}");
        }
    }
}

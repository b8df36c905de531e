//! The awkward days, the stored form and the workday file.

use jiff::Timestamp;
use jiff::civil::{DateTime, date};
use pa24_time::{Context, Error, Lang, Reading, Schedule, Workdays, read, zone};

fn shanghai(local: &str) -> Timestamp {
    zone("Asia/Shanghai").unwrap().to_timestamp(local.parse::<DateTime>().unwrap()).unwrap()
}

fn said(text: &str, now: &str) -> Result<Reading, Error> {
    read(text, &Context { now: shanghai(now), zone: &zone("asia/SHANGHAI").unwrap(), workdays: &Workdays::builtin() })
}

/// The next days on which it fires, with `?` after a guess.
fn days(schedule: &Schedule, from: &str, count: usize, workdays: &Workdays) -> String {
    let day = |next: pa24_time::Occurrence| {
        format!("{}{}", schedule.zone().to_datetime(next.at).date(), if next.guess { "?" } else { "" })
    };
    schedule.since(shanghai(from), workdays).take(count).map(day).collect::<Vec<_>>().join(" ")
}

fn next_days(text: &str, now: &str, count: usize) -> String {
    days(&said(text, now).unwrap().schedule, now, count, &Workdays::builtin())
}

fn described(schedules: &[Schedule]) -> Vec<String> {
    schedules.iter().map(|schedule| schedule.describe(Lang::Zh)).collect()
}

#[test]
fn a_clock_time_minutes_away_is_today() {
    let reading = said("晚上7点26", "2027-01-06T19:20").unwrap();
    assert_eq!(reading.schedule.describe(Lang::Zh), "2027年1月6日 周三 19:26");
    assert_eq!(
        (reading.rolled_over, reading.clock_given, reading.date_given, reading.relative),
        (false, true, false, false)
    );
    let reading = said("10分钟后", "2027-01-06T19:20:05").unwrap();
    assert_eq!(reading.schedule.describe(Lang::En), "Wed 6 Jan 2027 19:30:05");
    assert_eq!((reading.clock_given, reading.date_given, reading.relative), (true, false, true));
}

#[test]
fn a_time_that_has_passed_is_never_rolled_forward_silently() {
    assert!(said("早上8点", "2027-01-06T19:20").unwrap().rolled_over);
    let error = said("今天早上8点", "2027-01-06T19:20").unwrap_err();
    assert!(error.is_past());
    assert_eq!(error.text(Lang::Zh), "「今天早上8点」已经过去了。你是指 2027年1月7日 周四 08:00？");
    let error = said("今晚", "2027-01-06T20:30").unwrap_err();
    assert_eq!(described(error.offers()), ["2027年1月6日 周三 21:00", "2027年1月7日 周四 20:00"]);
}

#[test]
fn the_small_hours_keep_both_readings() {
    let reading = said("明天9点", "2027-01-06T00:30").unwrap();
    assert_eq!(reading.schedule.describe(Lang::Zh), "2027年1月7日 周四 09:00");
    assert!(described(&reading.alternatives).contains(&"2027年1月6日 周三 09:00".to_owned()));
    assert_eq!(next_days("今晚2点", "2027-01-06T00:30", 1), "2027-01-06");
}

#[test]
fn ambiguous_phrases_offer_the_other_reading() {
    for (text, other) in [
        ("明天3点", "2027年1月7日 周四 03:00"),
        ("3/4", "2027年4月3日 周六 09:00"),
        ("next Friday", "2027年1月8日 周五 09:00"),
        ("八月十五", "2027年8月15日 周日 09:00"),
        ("每隔两天", "每3天 09:00，从2027年1月7日起"),
    ] {
        assert_eq!(described(&said(text, "2027-01-06T10:20").unwrap().alternatives), [other], "{text}");
    }
}

#[test]
fn workdays_follow_the_statutory_table() {
    let expect = "2026-09-20 2026-09-21 2026-09-22 2026-09-23 2026-09-24 2026-09-28 2026-09-29 2026-09-30 2026-10-08 2026-10-09 2026-10-10";
    assert_eq!(next_days("每个工作日9点", "2026-09-19T00:00", 11), expect);
    assert_eq!(
        next_days("每个节前最后一个工作日", "2027-09-01T00:00", 4),
        "2027-09-14 2027-09-30 2027-12-31? 2028-01-24?"
    );
    assert_eq!(next_days("3个工作日后", "2027-12-30T12:00", 1), "2028-01-04?");
}

#[test]
fn a_stored_rule_follows_a_new_table() {
    let schedule = said("每个工作日，共3次", "2027-12-30T12:00").unwrap().schedule;
    assert!(schedule.follows_workdays());
    assert_eq!(days(&schedule, "2027-12-30T12:00", 9, &Workdays::builtin()), "2027-12-31 2028-01-03? 2028-01-04?");
    let table = Workdays::with("2028-01-01 ~ 2028-01-03 休").unwrap();
    assert_eq!(days(&schedule, "2028-01-01T00:00", 9, &table), "2028-01-04 2028-01-05");
}

#[test]
fn a_yearly_date_from_years_back_gives_only_the_next() {
    assert_eq!(next_days("从1990年5月20日起每年", "2027-01-06T10:20", 1), "2027-05-20");
    let zone = zone("Asia/Shanghai").unwrap();
    let rule = Schedule::rule("rrule:freq=minutely;interval=7", "1990-01-01T00:01", &zone).unwrap();
    let next = rule.since(shanghai("2027-01-06T10:20"), &Workdays::builtin()).next().unwrap();
    assert_eq!(next.at, shanghai("2027-01-06T10:21"));
}

#[test]
fn missing_days_have_a_stated_fallback() {
    for (text, expect, note) in [
        ("每月31号", "2027-01-31 2027-02-28 2027-03-31", "its last day"),
        ("每年2月29日", "2027-02-28 2028-02-29 2029-02-28", "28 February"),
        ("每年腊月三十", "2027-02-05 2028-01-25 2029-02-12", "the 29th"),
        ("每年农历闰五月初三", "2027-06-07 2028-06-25 2029-06-14", "plain month"),
        ("2027年农历腊月三十", "2028-01-25", "the 29th"),
    ] {
        assert_eq!(next_days(text, "2027-01-06T10:20", 3), expect);
        assert!(said(text, "2027-01-06T10:20").unwrap().schedule.notes(Lang::En)[0].contains(note), "{text}");
    }
    assert!(said("每月28号", "2027-01-06T10:20").unwrap().schedule.notes(Lang::En).is_empty());
}

#[test]
fn bad_rules_are_refused_with_the_cause() {
    let utc = zone("UTC").unwrap();
    for (rule, cause) in [
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "never fires"),
        ("FREQ=MINUTELY;BYSETPOS=2;BYSECOND=0", "never fires"),
        ("FREQ=SECONDLY;INTERVAL=2;BYSECOND=1", "never fires"),
        ("FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30;BYHOUR=23", "never fires"),
        ("FREQ=DAILY;UNTIL=20200101", "never fires"),
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL=0"),
        ("FREQ=DAILY;COUNT=10001", "from 1 to 10000"),
        ("FREQ=WEEKLY;BYDAY=XX", "BYDAY=XX"),
        ("FREQ=WEEKLY;BYMONTHDAY=1", "BYMONTHDAY is"),
        ("BYDAY=MO", "FREQ is"),
        (&"FREQ=DAILY;".repeat(100), "longer than"),
    ] {
        let error = Schedule::rule(rule, "2027-01-04T09:00", &utc).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(Schedule::rule("FREQ=DAILY", "soon", &utc).unwrap_err().to_string().contains("valid start"));
    assert!(zone("Mars/Olympus").unwrap_err().to_string().contains("IANA"));
    assert!(said(&"明天".repeat(501), "2027-01-06T10:20").unwrap_err().to_string().contains("longer than"));
}

/// Ledgers hold these for years: a change that breaks this test breaks them.
#[test]
fn the_stored_form_is_stable() {
    for (text, json) in [
        ("明天", r#""once":{"at":"2027-01-07T01:00:00Z"}"#),
        (
            "每小时，共2次",
            r#""repeat":{"rule":"FREQ=HOURLY","start":"2027-01-06T11:20:00","count":2,"last":"2027-01-06T12:20:00"}"#,
        ),
        (
            "每月第二个周三和最后一个工作日，提前1天",
            r#""repeat":{"pattern":{"days":{"monthly":{"every":1,"on":[{"weekday":{"nth":2,"day":3}},{"workday":-1}]}},"times":["09:00:00"],"days_ahead":[1]},"start":"2027-01-12T09:00:00"}"#,
        ),
        (
            "工作日每两小时，到周五为止",
            r#""repeat":{"pattern":{"days":"workdays","times":{"from":"09:00:00","to":"18:00:00","every_seconds":7200}},"start":"2027-01-06T11:00:00","until":"2027-01-08T15:59:59Z"}"#,
        ),
    ] {
        let (schedule, json) =
            (said(text, "2027-01-06T10:20").unwrap().schedule, format!(r#"{{"zone":"Asia/Shanghai",{json}}}"#));
        assert_eq!(serde_json::to_string(&schedule).unwrap(), json);
        assert_eq!(serde_json::from_str::<Schedule>(&json).unwrap(), schedule);
    }
}

#[test]
fn a_workday_file_can_be_typed_in_many_ways() {
    let file = "\u{feff}2028年放假安排\r\nDate,Kind,Name\r\n,,\r\n\r\n# 2028-03-01 休\r\n2027-12-31 ~ 2028-01-03 休 元旦\r\n\
        2028/1/23, WORK\r\n２０２８年１月２５日至３１日　放假调休\r\n调休上班：2028.2.5\r\n20280501 to 20280503\tOff Workers' Day // note\r\n";
    let table = Workdays::with(file).unwrap();
    let worked = [(1, 3), (1, 4), (1, 23), (1, 25), (1, 31), (2, 5), (3, 1), (5, 3)]
        .map(|(month, day)| table.is_workday(date(2028, month, day)));
    assert_eq!(worked, [false, true, true, false, false, true, true, false]);
    assert!(table.knows(2028) && !table.knows(2029));
    // The last days of December add to the old year; any other day replaces it.
    assert!(!table.is_workday(date(2027, 12, 31)) && !table.is_workday(date(2027, 10, 1)));
    assert!(Workdays::with("2027-03-01 off").unwrap().is_workday(date(2027, 10, 1)));
    assert_eq!(Workdays::with("").unwrap(), Workdays::builtin());
}

#[test]
fn a_bad_workday_line_is_named() {
    for (line, cause) in [
        ("2028-02-30 休", "no valid date"),
        ("1月1日 休", "no valid date"),
        ("2028-05-05 ~ 2028-05-01 休", "no valid date"),
        ("2028-05-01, 2028-05-02 off", "no valid date"),
        ("2028-05-01", "what kind of day"),
        ("2028-01-01 班", "both a day off and a workday"),
    ] {
        let error = Workdays::with(&format!("2028-01-01 休\n\n{line}")).unwrap_err().to_string();
        assert!(error.contains("line 3") && error.contains(cause) && error.contains(line), "{error}");
    }
}

#[test]
fn a_repeat_made_just_after_the_clocks_go_forward_keeps_that_days_firing() {
    let (zone, workdays) = (zone("America/New_York").unwrap(), Workdays::builtin());
    let first = |text: &str, now: &str| {
        let context = Context { now: now.parse().unwrap(), zone: &zone, workdays: &workdays };
        read(text, &context).unwrap().schedule.since(Timestamp::MIN, &workdays).next().unwrap().at.to_string()
    };
    assert_eq!(first("every day at 2:30am", "2027-03-14T03:10-04:00"), "2027-03-14T07:30:00Z");
    assert_eq!(first("every day at 2:30am", "2027-03-14T03:30-04:00"), "2027-03-15T06:30:00Z");
    assert_eq!(first("every day at 3:05am", "2027-03-14T03:10-04:00"), "2027-03-15T07:05:00Z");
}

#[test]
fn every_third_workday_counts_make_up_days_and_not_holidays() {
    let (schedule, workdays) = (said("每3个工作日", "2026-09-14T08:00").unwrap().schedule, Workdays::builtin());
    let all: Vec<_> = said("每个工作日", "2026-09-14T08:00")
        .unwrap()
        .schedule
        .since(Timestamp::MIN, &workdays)
        .step_by(3)
        .take(150)
        .collect();
    assert_eq!(schedule.since(Timestamp::MIN, &workdays).take(150).collect::<Vec<_>>(), all);
    assert!(schedule.follows_workdays());
}

#[test]
fn each_day_keeps_its_own_time() {
    let (now, workdays) = ("2027-01-06T10:20", Workdays::builtin());
    let schedule = said("Mondays at 9 and Fridays at 5pm, 3 times", now).unwrap().schedule;
    let all: Vec<_> = schedule.since(shanghai(now), &workdays).map(|next| next.at).collect();
    assert_eq!(all, ["2027-01-08T17:00", "2027-01-11T09:00", "2027-01-15T17:00"].map(shanghai));
}

//! The outside test sets, found through PA24_CORPORA.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, date};
use pa24_time::{Context, Lang, Schedule, Workdays, read, zone};
use serde_json::Value;

/// The rows of a corpus, or nothing when the corpora are not here.
fn corpus(name: &str) -> Option<Vec<Value>> {
    let Some(folder) = std::env::var_os("PA24_CORPORA") else {
        eprintln!("SKIPPED {name}: PA24_CORPORA is not set");
        return None;
    };
    let text = std::fs::read_to_string(std::path::Path::new(&folder).join(name)).unwrap();
    let rows: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(!rows.is_empty(), "{name} is empty");
    Some(rows)
}

fn text<'a>(row: &'a Value, key: &str) -> &'a str {
    row[key].as_str().unwrap()
}

fn expected(row: &Value) -> impl Iterator<Item = &str> {
    row["expect"].as_array().unwrap().iter().map(|value| value.as_str().unwrap())
}

#[test]
fn every_rule_expands_seeks_and_reads_back() {
    let workdays = Workdays::builtin();
    for row in corpus("recurrence.jsonl").unwrap_or_default() {
        let zone = zone(text(&row, "time_zone")).unwrap();
        let schedule = Schedule::rule(text(&row, "rrule"), text(&row, "start_at"), &zone).unwrap();
        let expect: Vec<Timestamp> = expected(&row).map(|at| at.parse().unwrap()).collect();
        let count = row["count"].as_u64().unwrap() as usize;
        let list = |schedule: &Schedule, from, count| {
            schedule.since(from, &workdays).take(count).map(|next| next.at).collect::<Vec<_>>()
        };
        assert_eq!(list(&schedule, Timestamp::MIN, count), expect, "{row}");
        for (index, from) in expect.iter().enumerate() {
            assert_eq!(list(&schedule, *from, count - index), expect[index..], "from {from}: {row}");
        }
        let context = Context { now: "1990-01-01T00:00Z".parse().unwrap(), zone: &zone, workdays: &workdays };
        for words in [Lang::Zh, Lang::En].map(|lang| schedule.describe(lang)) {
            let back = read(&words, &context).unwrap_or_else(|error| panic!("{error}")).schedule;
            assert_eq!(list(&back, Timestamp::MIN, count), expect, "{words}");
        }
    }
}

#[test]
fn every_day_of_the_workday_table_agrees() {
    let Some(rows) = corpus("cn-workdays.jsonl") else { return };
    let workdays = Workdays::builtin();
    for day in date(2024, 1, 1).series(jiff::Span::new().days(1)).take_while(|day| day.year() <= 2027) {
        let listed = rows.iter().find(|row| text(row, "date") == day.to_string());
        let expect = listed.map_or(day.weekday().to_monday_one_offset() <= 5, |row| row["workday"] == true);
        assert_eq!(workdays.is_workday(day), expect, "{day}");
    }
}

#[test]
fn every_lunar_date_agrees() {
    let (zone, workdays) = (zone("Asia/Shanghai").unwrap(), Workdays::builtin());
    let context = Context { now: "2026-01-01T00:00Z".parse().unwrap(), zone: &zone, workdays: &workdays };
    let months: Vec<_> = "正 二 三 四 五 六 七 八 九 十 冬 腊".split(' ').collect();
    let days: Vec<_> =
        "初一 初二 初三 初四 初五 初六 初七 初八 初九 初十 十一 十二 十三 十四 十五 十六 十七 十八 十九 二十 \
        廿一 廿二 廿三 廿四 廿五 廿六 廿七 廿八 廿九 三十"
            .split(' ')
            .collect();
    for row in corpus("lunar.jsonl").unwrap_or_default() {
        let [year, month, day] = ["year", "month", "day"].map(|key| row[key].as_u64().unwrap() as usize);
        let leap = if row["leap"] == true { "闰" } else { "" };
        for phrase in [
            format!("{year}年农历{leap}{}月{}", months[month - 1], days[day - 1]),
            format!("农历{year}年{leap}{month}月{day}日"),
        ] {
            let reading = read(&phrase, &context);
            if row["missing"] == "month" {
                assert!(reading.unwrap_err().to_string().contains("leap month"), "{phrase}");
                continue;
            }
            let schedule = reading.unwrap().schedule;
            let short = row["missing"] == "day";
            let expect: Date = text(&row, if short { "last_day" } else { "expect" }).parse().unwrap();
            assert_eq!(
                zone.to_datetime(schedule.since(context.now, &workdays).next().unwrap().at).date(),
                expect,
                "{phrase}"
            );
            assert_eq!(schedule.notes(Lang::Zh).len(), usize::from(short), "{phrase}");
        }
    }
}

#[test]
fn phrases_are_at_least_98_percent_right_in_each_language() {
    let Some(rows) = corpus("when.jsonl") else { return };
    let workdays = Workdays::builtin();
    let right = |row: &&&Value| {
        let zone = zone(text(row, "time_zone")).unwrap();
        let now = zone.to_timestamp(text(row, "now").parse::<DateTime>().unwrap()).unwrap();
        let got = match read(text(row, "text"), &Context { now, zone: &zone, workdays: &workdays }) {
            Ok(reading) => {
                zone.to_datetime(reading.schedule.since(Timestamp::MIN, &workdays).next().unwrap().at).to_string()
            }
            Err(error) => error.to_string(),
        };
        let right = expected(row).any(|expect| got.starts_with(expect));
        if !right {
            eprintln!("wrong: {} at {} gave {got}, not {}", row["text"], row["now"], row["expect"]);
        }
        right
    };
    let scores = ["zh", "en"].map(|lang| {
        let rows: Vec<&Value> = rows.iter().filter(|row| text(row, "lang").starts_with(lang)).collect();
        (lang, rows.iter().filter(right).count(), rows.len())
    });
    eprintln!("right, of all: {scores:?}");
    assert!(scores.iter().all(|(_, right, all)| *all > 0 && right * 100 >= all * 98));
}

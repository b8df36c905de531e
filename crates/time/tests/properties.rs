//! What must hold for any text and any schedule. Seeds are fixed; PA24_SEED tries another.

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use pa24_time::{Context, Direction, Lang, Occurrence, Schedule, Workdays, find, read, read_duration, read_span, zone};

const ZONES: [&str; 5] =
    ["Asia/Shanghai", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "Europe/London"];

fn seeded() -> Rng {
    Rng::with_seed(std::env::var("PA24_SEED").map_or(24, |seed| seed.parse().unwrap()))
}

/// One of the words, which have `|` between them.
fn any<'a>(rng: &mut Rng, words: &'a str) -> &'a str {
    rng.choice(words.split('|').collect::<Vec<_>>()).unwrap()
}

/// An instant from 2025 to 2028.
fn some_time(rng: &mut Rng) -> Timestamp {
    Timestamp::from_second(rng.i64(1_735_689_600..1_861_920_000)).unwrap()
}

/// Occurrences increase, seeking agrees with iterating, and the stored and described forms mean the same.
fn check(schedule: &Schedule, source: &str, context: &Context, rng: &mut Rng) {
    let list = |schedule: &Schedule, from, count| {
        schedule.since(from, context.workdays).take(count).collect::<Vec<Occurrence>>()
    };
    let all = list(schedule, Timestamp::MIN, 24);
    assert!(!all.is_empty() && all.is_sorted_by(|a, b| a.at < b.at), "{source}");
    let index = rng.usize(..all.len());
    assert_eq!(list(schedule, all[index].at, all.len() - index), all[index..], "{source}");
    let just_after = all[index].at + SignedDuration::from_nanos(1);
    assert_eq!(list(schedule, just_after, all.len() - index - 1), all[index + 1..], "{source}");

    assert_eq!(list(schedule, Timestamp::MAX - SignedDuration::from_nanos(1), 1), [], "{source}");

    let json = serde_json::to_string(schedule).unwrap();
    assert_eq!(&serde_json::from_str::<Schedule>(&json).unwrap(), schedule, "{json}");

    let zone = schedule.zone();
    let instants = |list: &[Occurrence]| list.iter().map(|next| next.at).collect::<Vec<_>>();
    let now = context.now;
    for words in [Lang::Zh, Lang::En].map(|lang| schedule.describe(lang)) {
        let back =
            read(&words, &Context { now, zone: &zone, ..*context }).unwrap_or_else(|error| panic!("{source}: {error}"));
        assert_eq!(instants(&list(&back.schedule, now, 24)), instants(&all), "{source}: {words}");
    }
}

#[test]
fn no_text_panics_and_every_reading_is_ahead() {
    const WORDS: &str = "每|每隔|周|星期|月|年|天|日|号|点|分|半|个|一|二|三|五|十|两|零|百|廿|初|闰|农历|腊|上|下|明|今|后|前|到|从|起|和|、|\
        第|最后一|倒数第|工作日|节|春节|清明|晚上|凌晨|小时|秒|季度|底|末|中旬|提前|共|次|内|除了|连续|0|1|2|7|12|24|29|31|59|99|366|2027|\
        9999|99999999|:|-|/|.|,|+|'| | |T|Z|every |other |last |next |in |at |of |the |to |from |until |and |for |ago |before |after |\
        day |week |month |year |hours |workday |Friday |March |am |pm |noon |half |past |quarter |first |twenty |th |UTC|RRULE:FREQ=DAILY |\
        ３|🙂|\u{0}|\u{feff}|İ|Q|end of |weekend |times ";
    let (mut rng, workdays) = (seeded(), Workdays::builtin());
    let phrases = include_str!("phrases/instants.txt").lines().chain(include_str!("phrases/repeats.txt").lines());
    let phrases: Vec<&str> = phrases.filter_map(|line| Some(line.split_once(" => ")?.0)).collect();
    let mut understood = 0;
    for round in 0..2000 {
        let mut text: String = (0..rng.usize(1..7)).map(|_| any(&mut rng, WORDS)).collect();
        // Half the texts are real phrases with something put in, which reach further into the grammar.
        if round % 2 == 0 {
            text = rng.choice(&phrases).unwrap().to_string();
            let extra = if rng.bool() { any(&mut rng, WORDS) } else { rng.choice(&phrases).unwrap() };
            text.insert_str(text.floor_char_boundary(rng.usize(..text.len() * 3 / 2)), extra);
        }
        let zone = zone(rng.choice(ZONES).unwrap()).unwrap();
        let context = Context { now: some_time(&mut rng), zone: &zone, workdays: &workdays };
        match read(&text, &context) {
            Ok(reading) => {
                assert!(reading.schedule.since(context.now, &workdays).next().is_some(), "{text}");
                assert!(!reading.schedule.describe(Lang::Zh).is_empty() && reading.schedule.notes(Lang::En).len() < 4);
                understood += 1;
            }
            Err(error) => assert_ne!(error.text(Lang::Zh), error.text(Lang::En)),
        }
        let direction = if rng.bool() { Direction::Forward } else { Direction::Backward };
        assert!(read_span(&text, &context, direction).ok().is_none_or(|span| span.start < span.end), "{text}");
        assert!(read_duration(&text).ok().is_none_or(|length| length.is_positive()), "{text}");
        let found = find(&text, &context);
        assert!(
            found.iter().all(|found| text.get(found.range.clone()).is_some_and(|words| !words.is_empty())),
            "{text}"
        );
        assert!(found.is_sorted_by(|a, b| a.range.end <= b.range.start), "{text}");
        let _ = Workdays::with(&text);
    }
    assert!(understood > 100, "only {understood} texts reached a reading");
}

#[test]
fn spoken_repeats_hold_together() {
    const DAYS: &str = "每天|每3天|每周一三五|每周一到周五|每两周的周二和周日|每3周|每周最后一个工作日|每月31号|每月1号和最后一天|每两个月的第二个周三|\
        每月倒数第二个工作日|每月第五个周五|每季度最后一天|每年2月29日|每两年的3月1日和9月1日|每个工作日|每个休息日|每个节前最后一个工作日|\
        每个节后第一个工作日|每月初一和三十|每年农历闰五月初三|每年除夕|每年冬至|每年复活节|每年黑色星期五|每年母亲节|每3个工作日";
    const GROUPS: &str =
        "每周一9点和周五17点|每月31号8点，每个工作日8点和2:30|每两周的周二7点和周日凌晨2点半|每周日0点，每月初一6点";
    const TIMES: &str = "|8点|凌晨2点半|0点|晚上12点|9点和18点|1:30和2:30:15|9点到18点每两小时|22点到凌晨3点每45分钟";
    const EXTRAS: &str =
        "||，提前3天|，提前7天和当天|，节假日除外|，共5次|，从下个月5号起|，到2031年6月1日为止|，从明天起，共30次";
    let (mut rng, workdays) = (seeded(), Workdays::builtin());
    for round in 0..340 {
        let (days, times) = if round < 300 { (DAYS, TIMES) } else { (GROUPS, "") };
        let text = format!("{} {}{}", any(&mut rng, days), any(&mut rng, times), any(&mut rng, EXTRAS));
        let zone = zone(rng.choice(ZONES).unwrap()).unwrap();
        let context = Context { now: some_time(&mut rng), zone: &zone, workdays: &workdays };
        match read(&text, &context) {
            Ok(reading) => check(&reading.schedule, &text, &context, &mut rng),
            Err(error) => assert!(text.contains("节假日除外") && error.to_string().contains("never fires"), "{error}"),
        }
    }
}

#[test]
fn rules_hold_together() {
    const PARTS: [&str; 9] = [
        "SECONDLY|MINUTELY|HOURLY|DAILY|DAILY|WEEKLY|WEEKLY|MONTHLY|MONTHLY|YEARLY",
        "||;INTERVAL=2|;INTERVAL=3|;INTERVAL=45",
        "|||;BYDAY=MO,WE,SU|;BYDAY=SU|;BYDAY=-1FR,2TU",
        "||||;BYMONTH=3,10,11|;BYMONTHDAY=1,-1|;BYMONTHDAY=31|;BYWEEKNO=1,53|;BYYEARDAY=70,-1",
        "|||;BYHOUR=0,2|;BYHOUR=1,2,3",
        "|||;BYMINUTE=0,30",
        "|||||;BYSETPOS=1,-1",
        "|||;WKST=SU",
        "|||;COUNT=7|;UNTIL=20300101T000000Z|;UNTIL=20300615",
    ];
    let (mut rng, workdays) = (seeded(), Workdays::builtin());
    let mut checked = 0;
    for _ in 0..300 {
        let text = format!("FREQ={}", PARTS.map(|options| any(&mut rng, options)).concat());
        let zone = zone(rng.choice(ZONES).unwrap()).unwrap();
        let start = format!(
            "2027-{}",
            any(&mut rng, "01-31T09:00|03-14T01:10|03-14T02:30|09-04T23:00:05|10-03T01:45|11-07T00:30")
        );
        if let Ok(schedule) = Schedule::rule(&text, &start, &zone) {
            let context = Context { now: "2026-12-01T00:00Z".parse().unwrap(), zone: &zone, workdays: &workdays };
            check(&schedule, &format!("{text} from {start} in {zone:?}"), &context, &mut rng);
            checked += 1;
        }
    }
    assert!(checked > 150, "only {checked} rules were valid");
}

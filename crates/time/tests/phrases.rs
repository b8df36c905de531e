//! Model-labelled phrases. Each line of a table is `text => expected`, said on Wednesday 6 January 2027 at 10:20
//! in Shanghai. A refusal is `!` and words from its English text.

use jiff::Timestamp;
use pa24_time::{
    Context, Direction, Error, Lang, Reading, Wording, Workdays, find, mentions, read, read_duration, read_span, zone,
};

fn check(table: &str, answer: impl Fn(&str, &Context) -> Result<String, Error>) {
    let (zone, workdays) = (zone("Asia/Shanghai").unwrap(), Workdays::builtin());
    let context = Context { now: "2027-01-06T10:20:00+08:00".parse().unwrap(), zone: &zone, workdays: &workdays };
    let mut wrong = Vec::new();
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (text, expected) = line.split_once(" =>").unwrap();
        match (answer(text, &context), expected.trim()) {
            (Ok(got), expected) if got == expected => {}
            (Err(error), expected)
                if expected.strip_prefix("! ").is_some_and(|words| error.to_string().contains(words)) => {}
            (got, _) => wrong.push(format!("{line}\n    got {}", got.unwrap_or_else(|error| error.to_string()))),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn local(at: Timestamp, context: &Context) -> String {
    let wall = context.zone.to_datetime(at);
    wall.strftime(if wall.second() == 0 { "%F %R" } else { "%F %T" }).to_string()
}

fn next(reading: &Reading, context: &Context) -> String {
    local(reading.schedule.since(context.now, context.workdays).next().unwrap().at, context)
}

#[test]
fn instants() {
    check(include_str!("phrases/instants.txt"), |text, context| {
        let reading = read(text, context)?;
        assert!(!reading.schedule.repeats(), "{text}");
        Ok(next(&reading, context))
    });
}

#[test]
fn repeats() {
    check(include_str!("phrases/repeats.txt"), |text, context| {
        let reading = read(text, context)?;
        let lang = if text.is_ascii() { Lang::En } else { Lang::Zh };
        Ok(format!("{} | {}", reading.schedule.describe(lang), next(&reading, context)))
    });
}

#[test]
fn spans() {
    check(include_str!("phrases/spans.txt"), |text, context| {
        let (direction, text) =
            text.strip_prefix("< ").map_or((Direction::Forward, text), |text| (Direction::Backward, text));
        let span = read_span(text, context, direction)?;
        Ok(format!("{} | {}", local(span.start, context), local(span.end, context)))
    });
}

#[test]
fn phrases_inside_lines() {
    check(include_str!("phrases/lines.txt"), |text, context| {
        let found = find(text, context).into_iter();
        Ok(found
            .map(|found| format!("[{}]{}", &text[found.range], if found.reading.is_ok() { "" } else { "!" }))
            .collect())
    });
}

#[test]
fn days_that_questions_speak_of() {
    check(include_str!("phrases/mentions.txt"), |text, context| {
        let found = mentions(text, context, jiff::civil::date(2025, 1, 1)).into_iter().map(|mention| {
            let mark = match mention.wording {
                Wording::Relative => "~",
                Wording::Date => "",
                Wording::Name => "?",
            };
            let days: Vec<String> = mention.days.iter().map(|(first, last)| format!("{first}/{last}")).collect();
            format!("[{}]{} {}", &text[mention.range], mark, days.join(" "))
        });
        Ok(found.collect::<Vec<_>>().join(" "))
    });
}

#[test]
fn durations() {
    let table = "10分钟 => 600\n半小时 => 1800\n一个半小时 => 5400\n一刻钟 => 900\n兩個鐘 => 7200\n１天２小时 => 93600\n2h => 7200\n\
        1h30m => 5400\nten minutes => 600\nan hour and a half => 5400\n1.5 hours => 5400\n2 weeks => 1209600\nPT45M => 2700\n\
        0分钟 => ! not a duration\n3个月 => ! no fixed length\n10 => ! not a duration\n明天 => ! not a duration\n-5m => ! not a duration";
    check(table, |text, _| Ok(read_duration(text)?.as_secs().to_string()));
}

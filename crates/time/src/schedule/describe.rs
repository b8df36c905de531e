//! A schedule in words. The grammar reads every description back to the same occurrences.

use jiff::civil::DateTime;

use super::equivalent::lacks;
use super::pattern::{Days, Pattern, Times};
use super::rule::{END_OF_DAY, Rule};
use super::{Kind, Schedule, Source};
use crate::calendar::festivals::SOLAR_TERMS;
use crate::calendar::period::Pick;
use crate::wording::{self, Lang, clock, list, ordinal};

impl Schedule {
    /// `每个工作日 09:00`, `every workday at 09:00`. A rule with no plain wording is shown as its RRULE.
    pub fn describe(&self, lang: Lang) -> String {
        let repeat = match &self.kind {
            Kind::Once(once) => return wording::format(once.at, &self.zone, lang),
            Kind::Repeat(repeat) => repeat,
        };
        let pattern = repeat.as_pattern();
        let one_day = repeat.count.is_none()
            && repeat
                .until
                .is_some_and(|until| self.zone.to_datetime(until) == repeat.start.date().to_datetime(END_OF_DAY));
        if let Some(Pattern { days: Days::Daily { .. }, times: Times::At(times), skip_holidays: false, .. }) = &pattern
            && one_day
            && times.first() == Some(&repeat.start.time())
        {
            return list(
                [wording::moment(repeat.start, lang)].into_iter().chain(times[1..].iter().copied().map(clock)),
                lang,
            );
        }
        let mut parts = vec![match (&pattern, &repeat.source) {
            (Some(pattern), _) | (None, Source::Pattern(pattern)) => {
                describe_patterns(std::slice::from_ref(pattern), lang)
            }
            (None, Source::Patterns(patterns)) => describe_patterns(patterns, lang),
            (None, Source::Rule(rule)) => match rule.unit_seconds() {
                Some(unit) if **rule == Rule::new(rule.frequency, rule.interval) => {
                    interval(unit * i64::from(rule.interval), lang)
                }
                _ => format!("RRULE:{rule}"),
            },
        }];
        let moment = |at: DateTime, timed: bool| match timed {
            true => format!("{} {}", wording::date(at.date(), lang), clock(at.time())),
            false => wording::date(at.date(), lang),
        };
        let patterns = if pattern.is_some() { pattern.as_slice() } else { repeat.source.patterns() };
        let any = |test: &dyn Fn(&Pattern) -> bool| patterns.is_empty() || patterns.iter().any(test);
        if repeat.start_given || repeat.count.is_some() || any(&|pattern| pattern.days.every() > 1) {
            let start = moment(repeat.start, any(&|pattern| pattern.times.each().next() < Some(repeat.start.time())));
            parts.push(lang.pick(format!("从{start}起"), format!("starting {start}")));
        }
        if let Some(until) = repeat.until.map(|until| self.zone.to_datetime(until)) {
            let end = moment(until, until.time() != END_OF_DAY);
            parts.push(lang.pick(format!("到{end}为止"), format!("until {end}")));
        }
        parts.extend(repeat.count.map(|count| lang.pick(format!("共{count}次"), plural(count.into(), "time"))));
        parts.join(lang.pick("，", ", "))
    }

    /// What happens where the calendar lacks the day that was asked for.
    pub fn notes(&self, lang: Lang) -> Vec<String> {
        let note = |applies: bool, zh: &str, en: &str| applies.then(|| lang.pick(zh, en).to_owned());
        let lunar_30th = |on: &[i8]| {
            note(
                on.contains(&30),
                "农历小月没有三十，改在廿九。",
                "A short lunar month has no 30th, so the 29th is used.",
            )
        };
        let repeat = match &self.kind {
            Kind::Once(once) => return Vec::from_iter(lunar_30th(&[30]).filter(|_| once.short_month)),
            Kind::Repeat(repeat) => repeat,
        };
        let skipped = |applies| note(applies, "没有这一天的月份会跳过。", "A month without that day is skipped.");
        let fifth = |pick: &Pick| matches!(pick, Pick::Weekday { nth: 5.., .. } | Pick::Workday(16..));
        if let Source::Rule(rule) = &repeat.source {
            let rule = rule.completed(repeat.start);
            return Vec::from_iter(skipped(rule.month_days.iter().any(|day| lacks(&rule.months, day.abs()))));
        }
        let of_pattern = |pattern: &Pattern| match &pattern.days {
            Days::Monthly { on, .. } => {
                let late =
                    on.iter().filter_map(|pick| if let Pick::Day(day @ 29..) = pick { Some(*day) } else { None }).min();
                let fallback = late.map(|day| {
                    lang.pick(
                        format!("没有{day}日的月份，改在当月最后一天。"),
                        format!("In a month with no {}, its last day is used.", ordinal(day)),
                    )
                });
                vec![fallback, skipped(on.iter().any(fifth))]
            }
            Days::Yearly { on, .. } => vec![
                note(
                    on.contains(&(2, Pick::Day(29))),
                    "平年没有2月29日，改在2月28日。",
                    "In a year with no 29 February, 28 February is used.",
                ),
                skipped(on.iter().any(|(_, pick)| fifth(pick))),
            ],
            Days::LunarMonthly { on } => {
                vec![lunar_30th(on), note(true, "闰月照常。", "Leap months are included.")]
            }
            Days::LunarYearly { leap, on, .. } => vec![
                lunar_30th(on),
                note(
                    *leap,
                    "没有这个闰月的年份，改在同名的普通月份。",
                    "In a year without that leap month, the plain month of that number is used.",
                ),
                note(
                    !leap,
                    "遇到闰月，只算前一个普通月份。",
                    "When the month is doubled, only the first counts, not the leap month.",
                ),
            ],
            _ => Vec::new(),
        };
        let mut notes: Vec<String> = repeat.source.patterns().iter().flat_map(of_pattern).flatten().collect();
        notes.dedup();
        notes
    }
}

fn days_and_times(pattern: &Pattern, lang: Lang) -> String {
    let times = match &pattern.times {
        Times::At(times) => format!("{}{}", lang.pick("", "at "), list(times.iter().copied().map(clock), lang)),
        Times::Window { from, to, every_seconds } => {
            let (from, to, step) = (clock(*from), clock(*to), interval((*every_seconds).into(), lang));
            lang.pick(format!("{from}到{to} {step}"), format!("from {from} to {to} {step}"))
        }
    };
    format!("{} {times}", lang.pick(days_zh as fn(&Days) -> String, days_en)(&pattern.days))
}

fn describe_patterns(patterns: &[Pattern], lang: Lang) -> String {
    let mut parts: Vec<String> = patterns.iter().map(|pattern| days_and_times(pattern, lang)).collect();
    let Some(pattern) = patterns.first() else { return String::new() };
    let ahead = pattern.days_ahead.iter().map(|ahead| {
        let days = plural(ahead.abs().into(), "day");
        match ahead {
            0 => lang.pick("当天", "on the day").to_owned(),
            1.. => lang.pick(format!("提前{ahead}天"), format!("{days} ahead")),
            _ => lang.pick(format!("推后{}天", -ahead), format!("{days} later")),
        }
    });
    parts.extend(Some(list(ahead, lang)).filter(|text| !text.is_empty()));
    parts.extend(pattern.skip_holidays.then(|| lang.pick("节假日除外", "except holidays").to_owned()));
    parts.join(lang.pick("，", ", "))
}

fn plural(count: i64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn every(count: i64, zh: &str, en: &str, lang: Lang) -> String {
    match count {
        1 => lang.pick(format!("每{}", zh.trim_start_matches('个')), format!("every {en}")),
        _ => lang.pick(format!("每{count}{zh}"), format!("every {}", plural(count, en))),
    }
}

fn interval(seconds: i64, lang: Lang) -> String {
    match seconds {
        _ if seconds % 3600 == 0 => every(seconds / 3600, "小时", "hour", lang),
        _ if seconds % 60 == 0 => every(seconds / 60, "分钟", "minute", lang),
        _ => every(seconds, "秒", "second", lang),
    }
}

/// A pick out of a week, or else out of a month.
fn pick(pick: Pick, of_week: bool, lang: Lang) -> String {
    let (nth, noun) = match pick {
        Pick::Day(day @ 1..) if of_week => return wording::weekday(day as i8, lang).to_owned(),
        Pick::Day(day @ 1..) => return lang.pick(format!("{day}日"), format!("the {}", ordinal(day))),
        Pick::Day(nth) => (nth, lang.pick("天", "day").to_owned()),
        Pick::Weekday { nth, day } => (nth, format!("{}{}", lang.pick("个", ""), wording::weekday(day, lang))),
        Pick::Workday(nth) => (nth, lang.pick("个工作日", "workday").to_owned()),
    };
    match nth {
        -1 => lang.pick(format!("最后一{noun}"), format!("the last {noun}")),
        ..0 => lang.pick(format!("倒数第{}{noun}", -nth), format!("the {} to last {noun}", ordinal(-nth))),
        _ => lang.pick(format!("第{nth}{noun}"), format!("the {} {noun}", ordinal(nth))),
    }
}

fn picks(on: &[Pick], of_week: bool, lang: Lang) -> String {
    if let [first @ Pick::Day(from @ 1..), _, .., last @ Pick::Day(to)] = *on
        && of_week
        && (to - from + 1) as usize == on.len()
    {
        return format!("{}{}{}", pick(first, true, lang), lang.pick("到", " to "), pick(last, true, lang));
    }
    list(on.iter().map(|one| pick(*one, of_week, lang)), lang)
}

fn days_zh(days: &Days) -> String {
    let lang = Lang::Zh;
    let each = |unit: &str| every(days.every().into(), unit, "", lang) + if days.every() > 1 { "的" } else { "" };
    let lunar_days = |on: &[i8]| list(on.iter().copied().map(wording::lunar_day), lang);
    match days {
        Days::Daily { every: count } => every((*count).into(), "天", "", lang),
        Days::Weekly { every: 1, on } if matches!(on.first(), Some(Pick::Day(1..))) => {
            format!("每{}", picks(on, true, lang))
        }
        Days::Weekly { on, .. } => each("周") + &picks(on, true, lang),
        Days::Monthly { on, .. } => each("个月") + &picks(on, false, lang),
        Days::Yearly { on, .. } => {
            each("年") + &list(on.iter().map(|(month, one)| format!("{month}月{}", pick(*one, false, lang))), lang)
        }
        Days::Workdays => "每个工作日".into(),
        Days::SpacedWorkdays { every } => format!("每{every}个工作日"),
        Days::Off => "每个休息日".into(),
        Days::BeforeHolidays => "每个节前最后一个工作日".into(),
        Days::AfterHolidays => "每个节后第一个工作日".into(),
        Days::LunarMonthly { on } => format!("每月农历{}", lunar_days(on)),
        Days::LunarYearly { month, leap, on } => {
            format!("每年农历{}{}", wording::lunar_month(*month, *leap), lunar_days(on))
        }
        Days::SolarTerm(index) => format!("每年{}", SOLAR_TERMS[usize::from(*index) % 24].0),
        Days::Easter => "每年复活节".into(),
    }
}

fn days_en(days: &Days) -> String {
    let lang = Lang::En;
    let each = |unit: &str| every(days.every().into(), "", unit, lang);
    let lunar_days = |on: &[i8]| list(on.iter().map(|day| format!("the {}", ordinal((*day).into()))), lang);
    let of_month = |(month, one): &(i8, Pick)| match one {
        Pick::Day(day @ 1..) => format!("{day} {}", wording::month(*month, lang)),
        _ => format!("{} of {}", pick(*one, false, lang), wording::month(*month, lang)),
    };
    match days {
        Days::Daily { .. } => each("day"),
        Days::Weekly { every: 1, on } if matches!(on.first(), Some(Pick::Day(1..))) => {
            format!("every {}", picks(on, true, lang))
        }
        Days::Weekly { on, .. } => format!("{} on {}", each("week"), picks(on, true, lang)),
        Days::Monthly { on, .. } => format!("{} on {}", each("month"), picks(on, false, lang)),
        Days::Yearly { on, .. } => format!("{} on {}", each("year"), list(on.iter().map(of_month), lang)),
        Days::Workdays | Days::SpacedWorkdays { .. } => each("workday"),
        Days::Off => "every day off".into(),
        Days::BeforeHolidays => "every last workday before a holiday".into(),
        Days::AfterHolidays => "every first workday after a holiday".into(),
        Days::LunarMonthly { on } => format!("every lunar month on {}", lunar_days(on)),
        Days::LunarYearly { month, leap, on } => {
            format!(
                "every year on {} of the {} {}lunar month",
                lunar_days(on),
                ordinal((*month).into()),
                if *leap { "leap " } else { "" }
            )
        }
        Days::SolarTerm(index) => {
            let name = SOLAR_TERMS[usize::from(*index) % 24].1;
            format!("every year on {}{}", name[..1].to_uppercase(), &name[1..])
        }
        Days::Easter => "every year on Easter Sunday".into(),
    }
}

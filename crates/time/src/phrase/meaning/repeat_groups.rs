//! Different times on different days: 每周一9点和周五17点 is two groups, each with its own days and times.

use std::mem::discriminant;

use jiff::civil::DateTime;

use super::repeat_bounds::Bounds;
use super::repeat_parts::Said;
use crate::error::Cause;
use crate::phrase::Context;
use crate::phrase::parts::{Amount, Part, Unit};
use crate::schedule::Source;
use crate::schedule::pattern::{Days, Pattern, Times};

/// The groups, or none when the days and times do not alternate.
pub(super) fn split(parts: &[Part]) -> Result<Vec<Vec<Part>>, Cause> {
    let is_time = |index: usize| match parts[index] {
        Part::Clock(_) | Part::DayPart(_) => Some(true),
        Part::Number(..) | Part::Dotted(..) if matches!(parts[..index], [.., Part::Weekday(_)]) => Some(true),
        Part::Weekday(_) | Part::Day(_) | Part::Pick(_) | Part::Section(_) | Part::Workdays | Part::DaysOff => {
            Some(false)
        }
        Part::Every(Some(Amount { unit: Unit::Workday, .. })) => Some(false),
        Part::Every(Some(Amount { unit: Unit::Day, .. })) if matches!(parts[..index], [] | [.., Part::And]) => {
            Some(false)
        }
        _ => None,
    };
    let kinds: Vec<(usize, bool)> = (0..parts.len()).filter_map(|index| Some((index, is_time(index)?))).collect();
    let runs: Vec<_> = kinds.chunk_by(|a, b| a.1 == b.1).collect();
    match runs.len() {
        ..=3 => return Ok(Vec::new()),
        count if count % 2 == 1 => return Err(Cause::Conflict),
        _ => {}
    }
    let mut cuts: Vec<usize> = runs.iter().skip(1).step_by(2).map(|run| run[run.len() - 1].0 + 1).collect();
    cuts.pop();
    let cuts = [&[0], &cuts[..], &[parts.len()]].concat();
    let mut groups: Vec<Vec<Part>> = cuts.array_windows().map(|[from, to]| parts[*from..*to].to_vec()).collect();
    let last = groups[groups.len() - 1].clone();
    let mut period = None;
    for group in &mut groups {
        // In 每月1号9点和15号10点 the 每月 holds for both.
        match group.iter().find(|part| matches!(part, Part::Every(Some(_)) | Part::Scope(_))) {
            Some(own) => period = Some(own.clone()),
            None if group.iter().any(|part| matches!(part, Part::Every(None) | Part::Workdays | Part::DaysOff)) => {}
            None => group.extend(period.clone()),
        }
        // In 每周一晚上和周三晚上7点 so does the 7点.
        let timed = group.iter().any(|part| matches!(part, Part::Clock(_) | Part::Number(..) | Part::Dotted(..)));
        if !timed && group.iter().any(|part| matches!(part, Part::DayPart(_)) && last.contains(part)) {
            group.extend(last.iter().filter(|part| matches!(part, Part::Clock(_))).cloned());
        }
        let shared = |part: &Part| matches!(part, Part::Shift(_) | Part::SkipHolidays);
        group.retain(|part| !shared(part));
        group.extend(parts.iter().filter(|part| shared(part)).cloned());
    }
    Ok(groups)
}

/// One source that fires whenever a group does, and its first wall-clock time.
pub(super) fn joined(
    groups: &[Vec<Part>],
    bounds: &Bounds,
    start: DateTime,
    start_given: bool,
    context: &Context,
) -> Result<(Source, DateTime), Cause> {
    let (mut patterns, mut first) = (Vec::<Pattern>::new(), DateTime::MAX);
    for group in groups {
        let said = Said::of(group)?;
        if said.step.is_some() || bounds.window.is_some() {
            return Err(Cause::Conflict);
        }
        let (pattern, begins) = said.patterns(bounds, start, start_given, context)?.remove(0);
        let differs = patterns.first().is_some_and(|other| {
            let same_step = pattern.days.every() == 1 || discriminant(&other.days) == discriminant(&pattern.days);
            !same_step || other.days.every() != pattern.days.every() || other.days_ahead != pattern.days_ahead
        });
        if differs {
            return Err(Cause::Conflict);
        }
        first = first.min(begins);
        patterns.push(pattern);
    }
    // 每天早上8点，每天晚上8点 is one pattern with two times.
    if patterns.iter().all(|pattern| pattern.days == patterns[0].days) {
        let times = Times::at(patterns.iter().flat_map(|pattern| pattern.times.each()).collect());
        return Ok((Source::Pattern(Pattern { times, ..patterns.remove(0) }), first));
    }
    // In 每天7点，周末9点 the weekend may fire at both times or only at nine.
    if patterns.iter().any(|pattern| matches!(pattern.days, Days::Daily { .. })) {
        return Err(Cause::Conflict);
    }
    Ok((Source::Patterns(patterns), first))
}

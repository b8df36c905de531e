//! What a calendar makes of each repeat in `phrases/repeats.txt`.

use jiff::Timestamp;
use pa24_time::{Context, Schedule, Workdays, read, zone};

fn first(schedule: &Schedule, count: usize, workdays: &Workdays) -> Vec<Timestamp> {
    schedule.since(Timestamp::MIN, workdays).take(count).map(|it| it.at).collect()
}

#[test]
fn a_rule_or_a_cut_keeps_the_occurrences() {
    let (zone, workdays) = (zone("America/New_York").unwrap(), Workdays::builtin());
    let context = Context { now: "2027-01-06T10:20:00-05:00".parse().unwrap(), zone: &zone, workdays: &workdays };
    let phrases = include_str!("phrases/repeats.txt").lines().filter_map(|line| Some(line.split_once(" => ")?.0));
    let mut with_rule = 0;
    for (phrase, schedule) in phrases.filter_map(|phrase| Some((phrase, read(phrase, &context).ok()?.schedule))) {
        let all = first(&schedule, 12, &workdays);
        if let Some(rule) = schedule.rrule(&workdays) {
            let again = Schedule::rule(&rule, &all[0].to_string(), &schedule.zone()).unwrap();
            assert_eq!(first(&again, 12, &workdays), all, "{phrase} as {rule}");
            with_rule += 1;
        }
        if let Some(&cut) = all.get(2) {
            let halves = [schedule.before(cut, &workdays), schedule.onward(cut, &workdays)];
            assert_eq!(halves.map(|half| first(&half.unwrap(), 10, &workdays)).concat(), all, "{phrase} cut");
        }
    }
    assert!(with_rule > 100, "only {with_rule} have a rule");
}

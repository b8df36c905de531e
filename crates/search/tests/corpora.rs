//! Recall on the outside test sets, found through PA24_CORPORA. `--nocapture` shows the figures.

use std::path::Path;

use pa24_search::{Entry, Question, Segment};
use pa24_time::{Context, Workdays, zone};
use serde_json::Value;

fn check(set: &str, least: f64) {
    let Some(folder) = std::env::var_os("PA24_CORPORA") else {
        return eprintln!("SKIPPED {set}: PA24_CORPORA is not set");
    };
    let rows = |name| -> Vec<Value> {
        let text = std::fs::read_to_string(Path::new(&folder).join("memory").join(set).join(name)).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let (notes, queries) = (rows("notes.jsonl"), rows("queries.jsonl"));
    let entries = (0..).zip(&notes).map(|(id, note)| Entry {
        id,
        text: note["text"].as_str().unwrap(),
        topic: note["group"].as_str(),
        // A few notes have a clock time for a date.
        date: note["date"].as_str().and_then(|date| date.parse().ok()),
    });
    let entries: Vec<Entry> = entries.collect();
    let segments = [Segment::of(&entries)];
    let sketches = |ids: Vec<i64>| Ok::<_, ()>(ids.into_iter().map(|id| (id, entries[id as usize].sketch())).collect());
    let (zone, workdays) = (zone("Asia/Shanghai").unwrap(), Workdays::builtin());
    let context = Context { now: "2027-01-06T10:20:00+08:00".parse().unwrap(), zone: &zone, workdays: &workdays };
    let recall = |query: &Value| {
        let hits = Question::new(query["query"].as_str().unwrap(), query["group"].as_str())
            .rank(&segments, &context, 10, sketches)
            .unwrap();
        let relevant = query["relevant"].as_array().unwrap();
        hits.iter().filter(|hit| relevant.contains(&notes[hit.id as usize]["id"])).count() as f64
            / relevant.len() as f64
    };
    let recalls: Vec<f64> = queries.iter().map(recall).collect();
    let mean = |skip, step| {
        let some = recalls.iter().skip(skip).step_by(step);
        some.clone().sum::<f64>() / some.count() as f64
    };
    // The constants were chosen on every other question, from the first.
    let (all, tuned, held_out) = (mean(0, 1), mean(0, 2), mean(1, 2));
    eprintln!(
        "{set}: recall@10 {all:.3}; tuning half {tuned:.3}, other half {held_out:.3}; {} bytes",
        segments[0].size()
    );
    assert!(all >= least, "{set}: recall@10 is {all:.3}, below {least}");
}

#[test]
fn lifebench_zh() {
    check("lifebench-zh", 0.88);
}

#[test]
fn lifebench_en() {
    check("lifebench-en", 0.85);
}

#[test]
fn cmrc2018() {
    check("cmrc2018", 0.98);
}

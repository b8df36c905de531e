//! Writes out every record that is not forgotten or, as Markdown, those that are current.

use serde_json::json;

use super::markdown;
use crate::context::Context;
use crate::error::Result;
use crate::ledger;
use crate::memory::Memory;
use crate::text::say;
use crate::transfer::{Step, Transfer};

const STEP_RECORDS: i64 = 1_000;

struct Export {
    as_markdown: bool,
    /// The records still to write, last first. None before the first step.
    left: Option<Vec<i64>>,
    done: usize,
    topic: Option<String>,
}

pub fn start(as_markdown: bool) -> Box<dyn Transfer> {
    Box::new(Export { as_markdown, left: None, done: 0, topic: None })
}

impl Transfer for Export {
    fn step(&mut self, cx: &Context) -> Result<Step> {
        let (which, order) = if self.as_markdown {
            ("state = 'current'", "topic NULLS FIRST, id")
        } else {
            ("state <> 'forgotten'", "id")
        };
        let all = format!("SELECT coalesce(array_agg(id ORDER BY {order}), '{{}}') FROM pa24.memory WHERE {which}");
        let mut left = self
            .left
            .take()
            .map_or_else(|| ledger::one::<Vec<i64>>(&all, &[]).map(|ids| ids.into_iter().rev().collect()), Ok)?;
        if left.is_empty() {
            let summary = say!(cx.language(""), "已导出 {} 条记忆。", "Exported {} records.", self.done);
            return Ok(Step::Finished(json!({ "exported": self.done, "summary": summary })));
        }
        let ids = left.split_off(left.len().saturating_sub(STEP_RECORDS as usize));
        let records = Memory::select(&format!("id = ANY($1) AND {which} ORDER BY {order}"), &[&ids])?;
        self.done += records.len();
        let text = records.into_iter().map(|memory| self.written(cx, memory)).collect();
        let total = self.done + self.left.insert(left).len();
        Ok(Step::Going { done: self.done, total, text })
    }
}

impl Export {
    fn written(&mut self, cx: &Context, memory: Memory) -> String {
        if !self.as_markdown {
            let mut outline = memory.outline(cx);
            outline.as_object_mut().map(|fields| fields.shift_remove("revision"));
            return format!("{outline}\n");
        }
        let heading = memory.topic.as_ref().filter(|_| memory.topic != self.topic);
        let heading = heading
            .map(|topic| format!("\n## {}\n\n", markdown::escaped(&topic.replace('\n', " "))))
            .unwrap_or_default();
        self.topic = memory.topic;
        heading + &markdown::item(&memory.text)
    }
}

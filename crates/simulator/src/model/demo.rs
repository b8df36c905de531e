//! What the model says when no rule matches: enough to set a reminder, and honest about the rest.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Value, json};

use super::prompt::Prompt;
use super::script::{Reply, ToolCall};

const TITLE: &str = "Scripted demo";
const INTRODUCTION: &str = "I am a scripted model, and all I can do is set reminders. Try \"remind me in 1 minute to \
    stretch\" or \"1分钟后提醒我喝水\". Set DEEPSEEK_API_KEY to use a real model.";

/// The ways to ask, each within a line. A label such as `Instruction: ` may come first; the colon of `9:30` is no label.
static REQUESTS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"^(?:.*[^0-9][:：]\s*)?(?:请你?|麻烦)?在?(?<when>[^`“「]+?)[,，]?\s*提醒我[,，:：]?(?<text>.+)$",
        r"(?i)remind me to (?<text>.+?) (?<when>(?:(?:today|tomorrow|every \w+|on \w+) )?(?:(?:in|at) (?:\d|an? |half|noon|midnight).*))$",
        r"(?i)remind me (?<when>.+?) to (?<text>.+)$",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

#[derive(Debug, PartialEq)]
struct Request<'a> {
    when: &'a str,
    text: &'a str,
}

pub fn answer(prompt: &Prompt) -> Reply {
    // A call can end its turn, and then the owner's next message follows the result with no answer between them.
    let since_result = prompt.news.rsplit(|said| said.role == "tool").next().unwrap_or_default();
    let mut from_user = since_result.iter().filter(|said| said.role == "user");
    if let Some(call) = from_user.find_map(|said| call_for(prompt, &said.text)) {
        return Reply { tool_calls: vec![call], ..Reply::default() };
    }
    let results: Vec<_> =
        prompt.news.iter().filter(|said| said.role == "tool").map(|said| receipt(&said.text)).collect();
    let text = if !results.is_empty() {
        results.join("\n")
    } else if prompt.tools.is_empty() {
        // dsh asks for a session's title without tools.
        TITLE.to_owned()
    } else {
        INTRODUCTION.to_owned()
    };
    Reply { text: Some(text), ..Reply::default() }
}

fn call_for(prompt: &Prompt, message: &str) -> Option<ToolCall> {
    let Request { when, text } = message.lines().find_map(request)?;
    let (name, arguments) = if let Some(schema) = prompt.tool("pa24_work") {
        let mut arguments = json!({ "action": "reminder_create", "when": when, "text": text });
        if schema["properties"].get("last").is_some() {
            arguments["last"] = true.into();
        }
        ("pa24_work", arguments)
    } else {
        prompt.tool("pa24_delegate")?;
        ("pa24_delegate", json!({ "worker": "reminders", "title": text, "instruction": message }))
    };
    Some(ToolCall { name: name.to_owned(), arguments, id: None })
}

fn request(line: &str) -> Option<Request<'_>> {
    let line = line.trim().trim_end_matches(['.', '!', '?', '。', '！', '？']);
    let found = REQUESTS.iter().find_map(|pattern| pattern.captures(line))?;
    Some(Request { when: found.name("when")?.as_str().trim(), text: found.name("text")?.as_str().trim() })
}

fn receipt(result: &str) -> String {
    let parsed: Value = serde_json::from_str(result).unwrap_or_default();
    parsed["receipt"].as_str().unwrap_or(result).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_cut_into_time_and_text() {
        for (line, when, text) in [
            ("10分钟后提醒我喝水", "10分钟后", "喝水"),
            ("请在明天9:30提醒我开会。", "明天9:30", "开会"),
            ("指令：明天9：30，提醒我看 a: b", "明天9：30", "看 a: b"),
            ("2030-01-01T09:00:00+08:00提醒我跨年", "2030-01-01T09:00:00+08:00", "跨年"),
            ("Remind me in 1 minute to go to bed", "in 1 minute", "go to bed"),
            ("remind me to check in at the desk tomorrow at 9:30.", "tomorrow at 9:30", "check in at the desk"),
        ] {
            assert_eq!(request(line), Some(Request { when, text }), "{line}");
        }
        assert_eq!(request("提醒我喝水"), None);
        assert_eq!(request("hello"), None);
    }
}

//! Sets keys in `AGENTS.md`, and leaves every other byte of it as it is.

use std::ops::Range;

use serde_json::json;

use super::{AGENTS, Effective, Settings, document};
use crate::context::Context;
use crate::error::{Error, Result, refuse};
use crate::wit::host::{self, Folder};

/// Puts these values into the file and into effect, unasked: the caller has the owner's word. Other edits in the
/// file go on waiting for a reload. It commits.
pub fn write(values: &[(&str, &str)]) -> Result<Context> {
    let mut effective = Effective::load()?;
    let source = host::read(Folder::Workspace, AGENTS).map_err(Error::Refused)?.unwrap_or_else(|| effective.document());
    let before = document::parse(&source).map_err(|fault| Error::Refused(format!("{AGENTS} {fault}")))?;
    let ending = ["\r\n", "\n", "\r"].into_iter().find(|ending| source.contains(ending)).unwrap_or("\n");
    let mut edited = source;
    if before.settings.is_none() {
        let kept = if effective.settings == Settings::default() { json!({}) } else { json!(effective.settings) };
        edited += &format!("\n\n```json\n{kept:#}\n```\n").replace('\n', ending);
    }
    let expected = with(before.settings.as_ref().unwrap_or(&effective.settings), values)?;
    let edited = values.iter().try_fold(edited, |source, (key, value)| set(source, key, value, ending));
    let is_faithful = |edited: &String| {
        document::parse(edited)
            .is_ok_and(|after| after.rules == before.rules && after.settings.as_ref() == Some(&expected))
    };
    let Some(edited) = edited.filter(is_faithful) else {
        refuse!(
            "{AGENTS} could not be changed safely. Put its json block on lines of its own, outside any list or quote."
        );
    };
    host::write(Folder::Workspace, AGENTS, &edited).map_err(Error::Refused)?;
    effective.settings = with(&effective.settings, values)?;
    let cx = Context::new(effective);
    super::put_into_effect(&cx)?;
    Ok(cx)
}

fn with(settings: &Settings, values: &[(&str, &str)]) -> Result<Settings> {
    let mut settings = json!(settings);
    values.iter().for_each(|(key, value)| settings[*key] = json!(value));
    serde_json::from_value(settings).map_err(|error| Error::Refused(crate::text::complaint(&error)))
}

fn set(mut source: String, key: &str, value: &str, ending: &str) -> Option<String> {
    let block = document::block_in(&source)?;
    let body = block.start + source[block.clone()].find(['\r', '\n'])?;
    let (key, value) = (json!(key).to_string(), json!(value).to_string());
    let entry = format!("{key}: {value}");
    let Some(open) = source[body..block.end].find('{').map(|offset| body + offset) else {
        source.insert_str(body, &format!("{ending}{{{ending}  {entry}{ending}}}"));
        return Some(source);
    };
    let entries = entries(&source, open)?;
    match (entries.iter().find(|known| source[known.key.clone()] == key), entries.last()) {
        (Some(known), _) => source.replace_range(known.value.clone(), &value),
        // Set off from the last entry as that is from the one before it.
        (None, Some(last)) => {
            source.insert_str(last.value.end, &format!(",{}{entry}", &source[last.start..last.key.start]))
        }
        (None, None) => source.insert_str(open + 1, &format!("{ending}  {entry}{ending}")),
    }
    Some(source)
}

struct Entry {
    /// Just after the brace or comma before it.
    start: usize,
    key: Range<usize>,
    value: Range<usize>,
}

/// The entries of the valid JSON object that opens at `open`.
fn entries(source: &str, open: usize) -> Option<Vec<Entry>> {
    let next_token = |from: usize| Some(from + source[from..].find(|c: char| !c.is_whitespace() && c != '>')?);
    let (mut entries, mut start) = (Vec::new(), open + 1);
    while let Some(key) = value_at(source, next_token(start)?) {
        let value = value_at(source, next_token(next_token(key.end)? + ":".len())?)?;
        let after = next_token(value.end)?;
        entries.push(Entry { start, key, value });
        if !source[after..].starts_with(',') {
            break;
        }
        start = after + 1;
    }
    Some(entries)
}

fn value_at(source: &str, start: usize) -> Option<Range<usize>> {
    // The settings may be indented with spaces that JSON does not know.
    let plain = |c: char| if c.is_whitespace() { " ".repeat(c.len_utf8()) } else { c.into() };
    let rest: String = source[start..].chars().map(plain).collect();
    let mut values = serde_json::Deserializer::from_str(&rest).into_iter::<serde::de::IgnoredAny>();
    values.next()?.ok()?;
    Some(start..start + values.byte_offset())
}

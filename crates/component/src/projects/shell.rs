//! A project's shell tool. No command is trusted for its words alone: one that is not asked about also runs with the
//! project read-only.

use serde_json::json;

use super::calls::{Assessment, Case, Risk, Tool};
use super::redact;
use super::sandbox::Access;
use crate::error::{Result, refuse};
use crate::text::say;
use crate::wit::agents;

/// Commands that only look, by their first words.
const LOOKING: &[&str] = &[
    "cat",
    "cut",
    "diff",
    "du",
    "echo",
    "file",
    "git blame",
    "git diff",
    "git grep",
    "git log",
    "git ls-files",
    "git rev-parse",
    "git show",
    "git status",
    "grep",
    "head",
    "ls",
    "pwd",
    "sort",
    "stat",
    "tail",
    "tree",
    "uniq",
    "wc",
    "which",
];

/// Its description is the same with and without a sandbox, since a session's tools do not change.
pub fn tool() -> agents::Tool {
    let parameters = json!({
        "type": "object",
        "properties": {
            "command": { "type": "string", "description": format!("At most {} characters.", redact::LONGEST) },
            "description": { "type": "string", "description": "What it does, in a few words." },
            "timeoutMs": { "type": "number" },
        },
        "required": ["command"],
    });
    let description = "Runs a command with `bash -c` in the project's folder. Expect no network, no home folder, and no \
        writing outside the project or to Git's config and hooks. Nothing outlives the call, /tmp included. Plain \
        commands that only look (ls, cat, grep, git status, git diff, git log) run at once; the user must \
        approve any other.";
    agents::Tool {
        name: Tool::Shell.word().into(),
        description: description.into(),
        parameters: parameters.to_string(),
    }
}

pub fn assess(case: &Case) -> Result<Assessment> {
    let (Case { ground, project, lang, .. }, command) = (*case, case.text("command")?);
    for field in ["workdir", "run_in_background", "sandbox_permissions"] {
        if !case.arguments[field].is_null() && case.arguments[field] != false {
            refuse!("This shell has no `{field}`. Give only `command`.");
        }
    }
    let sandboxed = ground.bubblewrap.is_ok();
    if sandboxed && only_looks(command) {
        return Ok(Assessment { risk: None, argv: ground.argv(project, Access::Read, command), widened: true });
    }
    let shown = redact::command(command, |word| ground.names_a_file(project, word))?;
    let what = match sandboxed {
        true => say!(lang, "在沙箱里运行：\n{shown}", "Run in the sandbox:\n{shown}"),
        false => say!(
            lang,
            "⚠ 没有沙箱：这条命令能联网，也能接触主人的文件、密钥和助理本身。运行：\n{shown}",
            "⚠ Unsandboxed: it can reach the network, the owner's files and keys, and the assistant itself. Run:\n{shown}"
        ),
    };
    let risk = Some(Risk { what, for_owner: !sandboxed });
    Ok(Assessment { risk, argv: ground.argv(project, Access::Write, command), widened: sandboxed })
}

/// Whether it is made only of looking commands, joined by `|`, `&&` or `;`, with no expansion or redirection.
fn only_looks(command: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || " -_./:=,+@%^~*?'\"|;".contains(c);
    let command = command.replace("&&", ";");
    let looks = |part: &str| {
        let after = |start: &&str| part.trim().strip_prefix(start);
        LOOKING.iter().filter_map(after).any(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    command.chars().all(is_plain) && command.split(['|', ';']).all(looks)
}

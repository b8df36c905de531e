//! Tools and their actions. An action is declared once, as a type; its schema, its validation and the
//! whitelists all derive from that.

mod arguments;
mod call;
mod schema;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use arguments::at_most;
pub use call::{Call, Made, call, calls_by_id, calls_of, run_confirmed};
pub use schema::tools_of;

use crate::error::Result;
use crate::ledger::words;
use crate::roles::{Role, Worker};

const CAPABILITIES: &[&[Declared]] = &[
    crate::reminders::ACTIONS,
    crate::notices::ACTIONS,
    crate::jobs::ACTIONS,
    crate::health::ACTIONS,
    crate::settings::ACTIONS,
    crate::connection::ACTIONS,
];

words! {
    pub enum Tool {
        Delegate = "pa24_delegate",
        Jobs = "pa24_jobs",
        Work = "pa24_work",
        Maintenance = "pa24_maintenance",
        Workspace = "pa24_workspace",
        Connection = "pa24_connection",
    }
}

/// The type's fields are the arguments, and its doc comments are what the model reads.
pub trait Action: DeserializeOwned + JsonSchema {
    const TOOL: Tool;
    /// Empty for a tool with only this action.
    const NAME: &str;
    const ROLES: &[Role];
    /// Whether every worker that has work of its own has this too.
    const FOR_WORKERS: bool = false;
    /// Whether it changes the ledger, so that a repeat of the same call must not run again.
    const WRITES: bool = true;
    /// The fields of a correct call, for error messages.
    const EXAMPLE: &str = "";

    fn run(self, call: &Call) -> Result<Reply>;
}

pub struct Reply {
    pub output: Value,
    /// The outcome in words for the owner, rendered from the ledger.
    pub receipt: Option<String>,
    /// Whether the turn ends here, unless the model said otherwise.
    pub ends_turn: bool,
    pub confirm: Option<String>,
}

impl Reply {
    pub fn data(output: Value) -> Reply {
        Reply { output, receipt: None, ends_turn: false, confirm: None }
    }

    pub fn receipt(receipt: String, output: Value) -> Reply {
        Reply { receipt: Some(receipt), ..Reply::data(output) }
    }

    pub fn ending_turn(self) -> Reply {
        Reply { ends_turn: true, ..self }
    }
}

/// An action with its type erased.
pub struct Declared {
    tool: Tool,
    name: &'static str,
    roles: &'static [Role],
    for_workers: bool,
    writes: bool,
    example: &'static str,
    schema: fn() -> Value,
    run: fn(&Declared, Map<String, Value>, &Call) -> Result<Reply>,
}

pub const fn declare<A: Action>() -> Declared {
    Declared {
        tool: A::TOOL,
        name: A::NAME,
        roles: A::ROLES,
        for_workers: A::FOR_WORKERS,
        writes: A::WRITES,
        example: A::EXAMPLE,
        schema: schema::of::<A>,
        run: |action, fields, call| arguments::read::<A>(action, fields)?.run(call),
    }
}

fn declared() -> impl Iterator<Item = &'static Declared> {
    CAPABILITIES.iter().copied().flatten()
}

/// The whitelist.
fn actions_of(role: Role, tool: Tool) -> impl Iterator<Item = &'static Declared> {
    let works = matches!(role, Role::Worker(worker) if has_work(worker));
    declared()
        .filter(move |action| action.tool == tool && (action.roles.contains(&role) || action.for_workers && works))
}

/// A worker with no action of its own is not offered.
pub fn has_work(worker: Worker) -> bool {
    declared().any(|action| action.roles.contains(&Role::Worker(worker)))
}

/// One page of a list, under `name`. It stops short of the 50,000 bytes at which dsh cuts a result.
pub fn page(name: &str, items: impl Iterator<Item = Value>, offset: Option<u32>, total: i64) -> Value {
    let mut bytes = 0;
    let fits = |item: &Value| {
        let first = bytes == 0;
        bytes += item.to_string().len();
        first || bytes < 40_000
    };
    let items: Vec<Value> = items.take_while(fits).collect();
    let end = i64::from(offset.unwrap_or(0)) + items.len() as i64;
    let mut page = serde_json::json!({ name: items, "total": total });
    if end < total {
        page["next_offset"] = end.into();
    }
    page
}

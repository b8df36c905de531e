//! The reminder actions of `pa24_work`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::explain::{self, Subject};
use super::focus::Entry;
use super::plan::{Timing, Wishes};
use super::responses::{Response, Which, respond};
use super::{Asker, ReminderId, changes, quiet, receipts, undo};
use crate::error::Result;
use crate::roles::{Role, Worker};
use crate::tools::{Action, Call, Declared, Reply, Tool, declare};

fn asker<'a>(call: &Call<'a>) -> Asker<'a> {
    let entry = call.target().is_chat().then_some(Entry::Feishu);
    Asker { cx: call.cx, at: call.asked_at(), lang: call.turn.as_ref().map(|turn| turn.lang), entry }
}

/// Declares each action with its fields, its name, whether it writes, an example, and what it does.
macro_rules! actions {
    ($($(#[$doc:meta])* $kind:ident $fields:tt = $name:literal, writes: $writes:literal, $example:literal, $run:expr;)*) => {
        pub const ACTIONS: &[Declared] = &[$(declare::<$kind>()),*];
        $(
            $(#[$doc])*
            #[derive(Deserialize, JsonSchema)]
            struct $kind $fields

            impl Action for $kind {
                const TOOL: Tool = Tool::Work;
                const NAME: &str = $name;
                const ROLES: &[Role] = &[Role::Local, Role::Worker(Worker::Reminders)];
                const WRITES: bool = $writes;
                const EXAMPLE: &str = $example;

                fn run(self, call: &Call) -> Result<Reply> {
                    let run: fn($kind, &Asker) -> Result<Reply> = $run;
                    run(self, &asker(call))
                }
            }
        )*
    };
}

actions! {
    /// Set a reminder, one-off or repeating. Needs `when`, or `rrule` and `start_at`.
    Create {
        /// What to remind of, in the owner's words, without the time.
        text: String,
        #[serde(flatten)]
        timing: Timing,
        #[serde(flatten)]
        wishes: Wishes,
    } = "reminder_create", writes: true, r#""text":"交报告","when":"明天下午3点""#,
    |it, asker| changes::create(asker, &it.text, &it.timing, &it.wishes);

    /// Open reminders, soonest first.
    List {
        /// Words of the reminder's text.
        query: Option<String>,
        /// Default 50.
        limit: Option<u32>,
        offset: Option<u32>,
    } = "reminder_list", writes: false, "",
    |it, asker| receipts::list(asker, it.query, it.limit.unwrap_or(50), it.offset);

    /// What became of a reminder, and why: due, held, sent, refused or skipped. Default: the latest ones.
    Status {
        /// Such as R-12.
        id: Option<ReminderId>,
        query: Option<String>,
    } = "reminder_status", writes: false, r#""id":"R-12""#,
    |it, asker| explain::explain(asker, it.id.map(Subject::Id).or(it.query.as_deref().map(Subject::Words)).unwrap_or(Subject::Latest));

    /// Change only the fields given.
    Update {
        id: ReminderId,
        text: Option<String>,
        #[serde(flatten)]
        timing: Timing,
        #[serde(flatten)]
        wishes: Wishes,
    } = "reminder_update", writes: true, r#""id":"R-12","when":"下午4点""#,
    |it, asker| changes::update(asker, it.id, it.text, &it.timing, &it.wishes);

    /// Mark the current occurrence done.
    Done { id: ReminderId } = "reminder_done", writes: true, r#""id":"R-12""#,
    |it, asker| respond(asker, it.id, Which::Current, Response::Done);

    /// Put off the current occurrence, by 10 minutes or by `when`: a length or a time.
    Snooze { id: ReminderId, when: Option<String> } = "reminder_snooze", writes: true, r#""id":"R-12","when":"半小时""#,
    |it, asker| respond(asker, it.id, Which::Current, Response::Snooze(it.when.as_deref()));

    /// Skip the next occurrence, or the one on `when`.
    Skip { id: ReminderId, when: Option<String> } = "reminder_skip", writes: true, r#""id":"R-12","when":"周五""#,
    |it, asker| respond(asker, it.id, it.when.as_deref().map_or(Which::Next, Which::During), Response::Skip);

    /// Silence it until it is resumed.
    Pause { id: ReminderId } = "reminder_pause", writes: true, r#""id":"R-12""#,
    |it, asker| changes::pause(asker, it.id);

    /// Go on from now.
    Resume { id: ReminderId } = "reminder_resume", writes: true, r#""id":"R-12""#,
    |it, asker| changes::resume(asker, it.id);

    /// End it for good.
    Cancel { id: ReminderId } = "reminder_cancel", writes: true, r#""id":"R-12""#,
    |it, asker| changes::cancel(asker, it.id);

    /// Undo the last change.
    Undo {} = "reminder_undo", writes: true, "",
    |_, asker| undo::undo(asker);

    /// Set quiet hours or leave, which hold reminders. With no field, show them.
    SetQuiet {
        /// Every day, such as 22:00-07:30; or off.
        hours: Option<String>,
        /// A span, such as 3月8日到3月12日; or off.
        leave: Option<String>,
    } = "quiet_set", writes: true, r#""hours":"22:00-07:30""#,
    |it, asker| quiet::set(asker, it.hours.as_deref(), it.leave.as_deref());
}

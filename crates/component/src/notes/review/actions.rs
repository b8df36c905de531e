//! The review actions of `pa24_notes`.

use super::deciding::{self, Decision};
use super::reminding::{self, Control};
use super::version::Version;
use super::{checking, listing, publishing};
use crate::ledger;
use crate::notes::NoteId;
use crate::roles::Role;
use crate::tools::actions;

actions! {
    Notes for [Role::Local, Role::Feishu], alerts: false;

    /// Newest, or search approved ones.
    List { query: Option<String>, offset: Option<u32> } = "list", Reads, r#""query":"预算""#,
    |it, call| listing::list(call, it.query.as_deref(), it.offset);

    /// Those awaiting the owner.
    Queue { offset: Option<u32> } = "queue", Reads, "",
    |it, call| listing::queue(call, it.offset);

    /// Text and history. `decision` opens the owner's dialog.
    Inspect {
        id: NoteId,
        version: Option<i32>,
        offset: Option<u32>,
        #[schemars(with = "Option<String>", extend("enum" = ["approve", "return"]))]
        decision: Option<Decision>,
        reason: Option<String>,
    } = "inspect", Reads, r#""id":"N-3""#,
    |it, call| match it.decision {
        Some(decision) => deciding::in_dialog(call, it.id, it.version, decision, &it.reason.unwrap_or_default()),
        None => listing::inspect(call, it.id, it.version, it.offset),
    };

    /// Has its document changed?
    Verify { id: NoteId } = "verify", Reads, r#""id":"N-3""#,
    |it, call| listing::verify(call, it.id);

    /// New version from edits, or a new card.
    Republish { id: NoteId } = "republish", Changes, r#""id":"N-3""#,
    |it, call| publishing::republish(call.cx, it.id, call.lang("")).map(|reply| reply.beyond_undo()),
    prepare: |it, call| checking::check(call.cx, &Version::latest(it.id, call.lang(""))?).and_then(|_| ledger::commit());

    /// Until it is reviewed.
    Remind { id: NoteId, when: String } = "remind", Creates, r#""id":"N-3","when":"每天晚上8点""#,
    |it, call| reminding::remind(call, it.id, &it.when);

    /// That reminder.
    RemindControl {
        id: NoteId,
        #[schemars(with = "String", extend("enum" = ["snooze", "skip", "pause", "resume", "cancel"]))]
        control: Control,
        when: Option<String>,
    } = "remind_control", Changes, r#""id":"N-3","control":"snooze","when":"2小时""#,
    |it, call| reminding::control(call, it.id, it.control, it.when);
}

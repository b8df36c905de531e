//! The reminder actions of `pa24_work`.

use super::explain::{self, Subject};
use super::manner::Wishes;
use super::responses::{Response, Which, respond};
use super::{Asker, ReminderId, changes, quiet, receipts};
use crate::roles::{Role, Worker};
use crate::timing::Timing;
use crate::tools::actions;
use crate::undo;

actions! {
    Work for [Role::Local, Role::Worker(Worker::Reminders)], alerts: true;

    /// Set a reminder, one-off or repeating. Needs `when`, or `rrule` and `start_at`.
    Create {
        /// What to remind of, in the owner's words, without the time.
        text: String,
        #[serde(flatten)]
        timing: Timing,
        #[serde(flatten)]
        wishes: Wishes,
    } = "reminder_create", Creates, r#""text":"交报告","when":"明天下午3点""#,
    |it, call| changes::create(&Asker::of(call), &it.text, &it.timing, &it.wishes);

    /// Open reminders, soonest first.
    List {
        /// Words of the reminder's text.
        query: Option<String>,
        /// Default 50.
        limit: Option<u32>,
        offset: Option<u32>,
    } = "reminder_list", Reads, "",
    |it, call| receipts::list(&Asker::of(call), it.query, it.limit.unwrap_or(50), it.offset);

    /// What became of a reminder, and why: due, held, sent, refused or skipped. Default: the latest ones.
    Status {
        /// Such as R-12.
        id: Option<ReminderId>,
        query: Option<String>,
    } = "reminder_status", Reads, r#""id":"R-12""#,
    |it, call| explain::explain(&Asker::of(call), it.id.map(Subject::Id).or(it.query.as_deref().map(Subject::Words)).unwrap_or(Subject::Latest));

    /// Change only the fields given.
    Update {
        id: ReminderId,
        text: Option<String>,
        #[serde(flatten)]
        timing: Timing,
        #[serde(flatten)]
        wishes: Wishes,
    } = "reminder_update", Changes, r#""id":"R-12","when":"下午4点""#,
    |it, call| changes::update(&Asker::of(call), it.id, it.text, &it.timing, &it.wishes);

    /// Mark the current occurrence done.
    Done { id: ReminderId } = "reminder_done", Changes, r#""id":"R-12""#,
    |it, call| respond(&Asker::of(call), it.id, Which::Current, Response::Done);

    /// Put off the current occurrence, by 10 minutes or by `when`: a length or a time.
    Snooze { id: ReminderId, when: Option<String> } = "reminder_snooze", Changes, r#""id":"R-12","when":"半小时""#,
    |it, call| respond(&Asker::of(call), it.id, Which::Current, Response::Snooze(it.when.as_deref()));

    /// Skip the next occurrence, or the one on `when`.
    Skip { id: ReminderId, when: Option<String> } = "reminder_skip", Changes, r#""id":"R-12","when":"周五""#,
    |it, call| respond(&Asker::of(call), it.id, it.when.as_deref().map_or(Which::Next, Which::During), Response::Skip);

    /// Silence it until it is resumed.
    Pause { id: ReminderId } = "reminder_pause", Changes, r#""id":"R-12""#,
    |it, call| changes::pause(&Asker::of(call), it.id);

    /// Go on from now.
    Resume { id: ReminderId } = "reminder_resume", Changes, r#""id":"R-12""#,
    |it, call| changes::resume(&Asker::of(call), it.id);

    /// End it for good.
    Cancel { id: ReminderId } = "reminder_cancel", Changes, r#""id":"R-12""#,
    |it, call| changes::cancel(&Asker::of(call), it.id);

    /// Undo the last change, to a task or an event too.
    Undo {} = "reminder_undo", Changes, "",
    |_, call| undo::undo(call);

    /// Set quiet hours or leave, which hold reminders. With no field, show them.
    SetQuiet {
        /// Every day, such as 22:00-07:30; or off.
        hours: Option<String>,
        /// A span, such as 3月8日到3月12日; or off.
        leave: Option<String>,
    } = "quiet_set", Changes, r#""hours":"22:00-07:30""#,
    |it, call| quiet::set(&Asker::of(call), it.hours.as_deref(), it.leave.as_deref());
}

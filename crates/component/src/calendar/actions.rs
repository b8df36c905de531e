//! The calendar's actions of `pa24_work`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{cancel, create, day, listing, plan, slots, update};
use crate::roles::{Role, Worker};
use crate::tools::actions;

/// What can be said of an event, new or not.
#[derive(Deserialize, JsonSchema)]
pub struct Wishes {
    /// A time, or a length such as 90分钟; for whole days, the last one. Default: an hour, or as long as before.
    pub end: Option<String>,
    /// true once the owner has seen a conflict and wants the time anyway.
    pub allow_conflict: Option<bool>,
    /// People to invite, by name or as @张三(U-3).
    pub attendees: Option<Vec<String>>,
    pub location: Option<String>,
    /// Ring this long before each start. Negative: no reminder.
    pub remind_minutes: Option<i32>,
    /// Words such as 每周 or 每两周，共6次; an RFC 5545 rule; or off.
    pub repeat: Option<String>,
    /// The description, which attendees see.
    pub notes: Option<String>,
    /// true if it leaves the time free.
    pub free: Option<bool>,
    pub all_day: Option<bool>,
    /// IANA name. Default: the owner's.
    pub time_zone: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Question {
    /// A time, or a span such as 明天下午 or 下周. Default: today.
    pub from: Option<String>,
    /// A day counts whole.
    pub to: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Update {
    /// E-3 is an event or a whole series, and E-3@2027-03-05 one occurrence.
    pub id: String,
    /// A day alone keeps the time of day, and a time alone the day.
    pub start: Option<String>,
    pub title: Option<String>,
    #[serde(flatten)]
    pub wishes: Wishes,
    /// Attendees to remove.
    pub uninvite: Option<Vec<String>>,
    /// true for this occurrence and all later ones.
    pub following: Option<bool>,
}

actions! {
    Work for [Role::Local, Role::Worker(Worker::Calendar)], alerts: false;

    /// One day's events, tasks that are due or overdue, and reminders.
    Today {
        /// Default: today.
        day: Option<String>,
    } = "calendar_today", Reads, r#""day":"明天""#,
    |it, call| day::overview(call, it.day.as_deref());

    /// Events in a span, soonest first. Default: the next 7 days, or a year with `query`.
    Query {
        #[serde(flatten)]
        question: Question,
        /// Words of the title or the place.
        query: Option<String>,
        offset: Option<u32>,
        /// Default 50.
        limit: Option<u32>,
    } = "calendar_query", Reads, r#""from":"下周""#,
    |it, call| listing::query(call, &it.question, it.query.as_deref(), it.limit.unwrap_or(50), it.offset.unwrap_or(0));

    /// One event, with its description and attendees.
    Read { id: String } = "calendar_read", Reads, r#""id":"E-3""#,
    |it, call| listing::read(call, &it.id);

    /// When the owner is free or, with `attendees`, when all are, within working hours. Default: the next 7 days.
    Free {
        #[serde(flatten)]
        question: Question,
        attendees: Option<Vec<String>>,
        /// The least length. Default 30.
        duration_minutes: Option<u32>,
        /// true to look outside working hours and workdays too.
        any_time: Option<bool>,
    } = "calendar_free", Reads, r#""from":"明天","attendees":["张三"],"duration_minutes":60"#,
    |it, call| slots::free(call, &it.question, &it.attendees.unwrap_or_default(), it.duration_minutes.unwrap_or(30), it.any_time == Some(true));

    /// Make an event or a series. A conflict is refused and named. Invitations wait for the owner's confirmation.
    Create {
        title: String,
        /// The owner's words, such as 明天下午3点 or 每周一10点; or RFC 3339. A day alone is all day.
        start: String,
        #[serde(flatten)]
        wishes: Wishes,
    } = "calendar_create", Creates, r#""title":"评审","start":"明天下午3点","end":"4点半""#,
    |it, call| create::create(call, &it.title, &it.start, &it.wishes),
    prepare: |it, call| create::prepare(call, &it.title, &it.start, &it.wishes);

    /// Change only the fields given, of one occurrence or of a series. `attendees` are added.
    Change {
        #[serde(flatten)]
        update: Update,
    } = "calendar_update", Changes, r#""id":"E-3","start":"下午4点""#,
    |it, call| update::update(call, &it.update),
    prepare: |it, call| update::prepare(call, &it.update);

    /// Cancel an event, one occurrence or a series.
    Cancel { id: String, following: Option<bool> } = "calendar_cancel", Changes, r#""id":"E-3@2027-03-05""#,
    |it, call| cancel::cancel(call, &it.id, it.following == Some(true)),
    prepare: |it, call| update::bring_up_to_date(call, &it.id, it.following == Some(true));

    /// Bring back what was cancelled.
    Restore { id: String, allow_conflict: Option<bool> } = "calendar_restore", Changes, r#""id":"E-3""#,
    |it, call| cancel::restore(call, &it.id, it.allow_conflict == Some(true)),
    prepare: |it, call| update::bring_up_to_date(call, &it.id, false);

    /// Draft a plan that fits open tasks into a day's free time. It changes nothing.
    Preview { day: Option<String> } = "plan_preview", Drafts, r#""day":"明天""#,
    |it, call| plan::preview(call, it.day.as_deref()),
    prepare: |it, call| plan::prepare(call, it.day.as_deref());

    /// Put the last drafted plan into the calendar, once the owner has said to adopt it.
    Adopt {} = "plan_adopt", Changes, "",
    |_, call| plan::adopt(call),
    prepare: |_, call| plan::prepare_adoption(call);
}

//! The digest actions of `pa24_work`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Kind, PlanId, State, changes, receipts};
use crate::roles::{Role, Worker};
use crate::timing::Timing;
use crate::tools::actions;

/// A plan, by its id or, if it is the only one of its kind, by that.
#[derive(Deserialize, JsonSchema)]
pub struct Which {
    /// Such as D-1. Not needed if `kind` leaves no doubt.
    pub id: Option<PlanId>,
    pub kind: Option<Kind>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Wishes {
    /// For prep: minutes before the meeting. Default 15.
    pub lead_minutes: Option<u32>,
    /// false for facts alone, with no model request.
    pub suggestions: Option<bool>,
}

actions! {
    Work for [Role::Local, Role::Worker(Worker::Digest)], alerts: true;

    /// A digest now. For prep, of `event` or else the next meeting.
    Build {
        kind: Kind,
        /// For prep: a meeting or a series, by its id (E-3, E-3@2027-03-05) or its title.
        event: Option<String>,
    } = "digest_build", Reads, r#""kind":"morning""#,
    |it, call| receipts::build(call, it.kind, it.event.as_deref());

    /// Send it on a schedule, or change the schedule that this kind has. Only `once` needs `when`. Prep takes no
    /// `when`, and without `event` is for every meeting.
    Enable {
        kind: Kind,
        /// The owner's own words, such as 每个工作日8点半 or 明天下午3点.
        when: Option<String>,
        event: Option<String>,
        #[serde(flatten)]
        wishes: Wishes,
        /// An RFC 5545 rule, in place of `when`. Needs `start_at`.
        rrule: Option<String>,
        /// The rule's start in local time: 2027-03-01T09:00.
        start_at: Option<String>,
        /// IANA name. Default: the owner's, wherever they go.
        time_zone: Option<String>,
    } = "digest_enable", Creates, r#""kind":"morning","when":"每个工作日8点半""#,
    |it, call| {
        let timing = Timing { when: it.when, rrule: it.rrule, start_at: it.start_at, time_zone: it.time_zone };
        changes::enable(call, it.kind, &timing, it.event.as_deref(), &it.wishes)
    },
    prepare: |it, call| changes::look_for_meeting(call, it.event.as_deref());

    /// The digests that are on or paused.
    List {} = "digest_list", Reads, "",
    |_, call| receipts::list(call);

    /// What became of the latest digests, and why: sent, late, missed or skipped.
    Status {
        #[serde(flatten)]
        which: Which,
    } = "digest_status", Reads, r#""kind":"morning""#,
    |it, call| receipts::status(call, &it.which);

    /// Change only the fields given. A time of day alone keeps the days, and days alone keep the time.
    Update {
        #[serde(flatten)]
        which: Which,
        #[serde(flatten)]
        timing: Timing,
        #[serde(flatten)]
        wishes: Wishes,
    } = "digest_update", Changes, r#""id":"D-1","when":"9点""#,
    |it, call| changes::update(call, &it.which, &it.timing, &it.wishes);

    /// Skip it until it is resumed.
    Pause {
        #[serde(flatten)]
        which: Which,
    } = "digest_pause", Changes, r#""id":"D-1""#,
    |it, call| changes::turn(call, &it.which, State::Paused);

    /// Go on from now.
    Resume {
        #[serde(flatten)]
        which: Which,
    } = "digest_resume", Changes, r#""id":"D-1""#,
    |it, call| changes::turn(call, &it.which, State::Active);

    /// End it.
    Delete {
        #[serde(flatten)]
        which: Which,
    } = "digest_delete", Changes, r#""id":"D-1""#,
    |it, call| changes::turn(call, &it.which, State::Deleted);
}

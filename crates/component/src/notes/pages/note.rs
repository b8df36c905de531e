//! A note's row.

use jiff::Timestamp;

use super::draft::Draft;
use crate::context::Context;
use crate::error::{Result, refuse};
use crate::jobs::JobId;
use crate::ledger::{self, Json, Param, record, words};
use crate::notes::NoteId;
use crate::outbox::Target;
use crate::text::Lang;

/// Of a note that the owner can still finish or drop.
pub const UNDER_WAY: &str = "state IN ('open', 'finished', 'reading', 'stalled') AND NOT trial";
pub const FROM_CHAT: &str = "target ?| '{chat,thread}'";

words! {
    pub enum State {
        Open = "open",
        /// The owner has finished it, and its last photos are being fetched.
        Finished = "finished",
        Reading = "reading",
        /// It waits to be finished again.
        Stalled = "stalled",
        Transcribed = "transcribed",
        Dropped = "dropped",
    }
}

record! {
    pub struct Note {
        pub id: NoteId,
        pub lang: Lang,
        pub target: Json<Target>,
        pub state: State,
        pub active_at: Timestamp,
        pub job: Option<JobId>,
        pub hint: Option<String>,
        pub batch: Vec<i32>,
        pub draft: Json<Draft>,
        pub trouble: Option<String>,
        pub trial: bool,
    }
}
const COLUMNS: &str = "id, lang, target, state, active_at, job, hint, batch, draft, trouble, trial";

impl Note {
    pub fn open(target: Target, lang: Lang, at: Timestamp) -> Result<Note> {
        super::wake();
        ledger::one(
            &format!(
                "INSERT INTO pa24.note (lang, target, state, created_at, active_at) VALUES ($1, $2, 'open', $3, $3)
                 RETURNING {COLUMNS}"
            ),
            &[&lang, &Json(target), &at],
        )
    }

    /// Locks the one that meets a condition and was last touched.
    pub fn find(condition: &str, params: &[&dyn Param]) -> Result<Option<Note>> {
        let order = "ORDER BY active_at DESC, id DESC LIMIT 1 FOR NO KEY UPDATE";
        ledger::find(&format!("SELECT {COLUMNS} FROM pa24.note WHERE {condition} {order}"), params)
    }

    pub fn get(id: NoteId) -> Result<Note> {
        match Note::find("id = $1", &[&id])? {
            Some(note) => Ok(note),
            None => refuse!("There is no note {id}. The action `list` of pa24_notes shows the notes."),
        }
    }

    /// `assignments` are SQL, whose parameters begin at `$2`.
    pub fn set(&self, assignments: &str, params: &[&dyn Param]) -> Result<()> {
        let params = [&[&self.id as &dyn Param], params].concat();
        ledger::execute(&format!("UPDATE pa24.note SET {assignments} WHERE id = $1"), &params)
    }

    /// It takes photos again, as of `at`.
    pub fn reopen(&self, at: Timestamp) -> Result<()> {
        super::wake();
        self.set("state = 'open', finished_at = NULL, nudged = false, active_at = greatest(active_at, $2)", &[&at])
    }

    /// How many pages it has or expects, and how many of them are read.
    pub fn count(&self) -> Result<(i64, i64)> {
        let sql =
            "SELECT count(*), count(reading) FROM pa24.note_photo WHERE note = $1 AND state IN ('waiting', 'kept')";
        ledger::one(sql, &[&self.id])
    }

    /// In the workspace. A trial's is deleted whole, so it must not be one that an earlier ledger's note has left.
    pub fn folder(&self) -> String {
        if self.trial { format!("notes/evaluation-{}", self.id.0) } else { format!("notes/{}", self.id) }
    }

    /// A trial tells only the command that runs it.
    pub fn tell(&self, cx: &Context, text: &str) -> Result<()> {
        if self.trial || text.is_empty() { Ok(()) } else { self.target.0.send(cx, text, self.lang) }
    }
}

//! A version's row.

use jiff::Timestamp;
use jiff::civil::Date;

use super::contents::Line;
use super::deciding::Request;
use crate::context::{self, Context};
use crate::documents;
use crate::error::{Error, Result};
use crate::ledger::{self, Column, Json, Param, record, words};
use crate::notes::NoteId;
use crate::reminders::ReminderId;
use crate::text::{Lang, say};
use crate::wit::host::{self, Folder};
use crate::wit::schedule::Lane;

words! {
    pub enum State {
        /// Its crops are being made.
        Cutting = "cutting",
        Writing = "writing",
        /// It could not be written or read back, and the owner was told.
        Failed = "failed",
        Awaiting = "awaiting",
        Approved = "approved",
        Returned = "returned",
        /// A later one came before it was decided.
        Superseded = "superseded",
    }
}

words! {
    /// How the document compares with its version.
    pub enum Standing {
        Matches = "matches",
        Changed = "changed",
        Unknown = "unknown",
    }
}

record! {
    pub struct Version {
        pub note: NoteId,
        pub number: i32,
        pub is_latest: bool,
        pub title: String,
        pub day: Date,
        pub lang: Lang,
        pub state: State,
        pub created_at: Timestamp,
        pub fingerprint: Option<String>,
        pub changes: Vec<String>,
        pub mark: String,
        pub document: Option<i64>,
        pub document_state: Option<documents::State>,
        pub token: Option<String>,
        pub link: Option<String>,
        pub file: Option<String>,
        pub standing: Option<Standing>,
        pub checked_at: Option<Timestamp>,
        pub trouble: Option<String>,
        pub revision: Option<i64>,
        pub rounds: i32,
        pub request: Option<Json<Request>>,
        pub reminder: Option<ReminderId>,
        pub decided_at: Option<Timestamp>,
        pub decided_by: Option<String>,
        pub reason: Option<String>,
    }
}

impl Version {
    /// `rest` follows WHERE, and knows the version as `v` and its document as `d`.
    pub fn select(rest: &str, params: &[&dyn Param]) -> Result<Vec<Version>> {
        let sql = format!(
            "SELECT note, number, is_latest, v.title, day, lang, v.state, created_at, fingerprint, changes, mark, document,
                    d.state, token, link, file, standing, checked_at, trouble, revision, rounds, request, reminder,
                    decided_at, decided_by, reason
             FROM pa24.note_version v LEFT JOIN pa24.document d ON d.id = v.document WHERE {rest}"
        );
        ledger::query(&sql, params)
    }

    /// Locks the note.
    pub fn latest(note: NoteId, lang: Lang) -> Result<Version> {
        let sql = "SELECT id FROM pa24.note WHERE id = $1 AND NOT trial AND state <> 'dropped' FOR NO KEY UPDATE";
        let exists = ledger::find::<()>(sql, &[&note])?.is_some();
        Version::select("note = $1 AND is_latest", &[&note])?.pop().ok_or_else(|| {
            Error::Refused(match exists {
                true => say!(
                    lang,
                    "{note} 还没有转写完，所以还没有版本。",
                    "{note} is not transcribed yet, so it has no version."
                ),
                false => say!(
                    lang,
                    "没有笔记 {note}。笔记列表里有各条的编号。",
                    "There is no note {note}. The list of notes shows their ids."
                ),
            })
        })
    }

    /// Locks the note, and reads the row again.
    pub fn again(&self) -> Result<Version> {
        Version::latest(self.note, self.lang)?;
        Ok(Version::select("note = $1 AND number = $2", &[&self.note, &self.number])?.remove(0))
    }

    /// `assignments` follows SET, and its parameters begin at $3.
    pub fn set(&self, assignments: &str, params: &[&dyn Param]) -> Result<()> {
        let sql = format!("UPDATE pa24.note_version SET {assignments} WHERE note = $1 AND number = $2");
        ledger::execute(&sql, &[&[&self.note as &dyn Param, &self.number], params].concat())
    }

    /// One of the large columns, which `select` leaves out.
    pub fn get<C: Column>(&self, column: &str) -> Result<C> {
        let sql = format!("SELECT {column} FROM pa24.note_version WHERE note = $1 AND number = $2");
        ledger::one(&sql, &[&self.note, &self.number])
    }

    pub fn lines(&self) -> Result<Vec<Line>> {
        self.get("lines").map(|Json(lines)| lines)
    }

    /// Has the lane come back to it, or with None not.
    pub fn plan(&self, at: Option<Timestamp>, rounds: i32) -> Result<()> {
        at.into_iter().for_each(|at| context::wake(Lane::Review, at));
        self.set("due_at = $3, rounds = $4", &[&at, &rounds])
    }

    /// `N-3 v2`.
    pub fn name(&self) -> String {
        format!("{} v{}", self.note, self.number)
    }

    /// Its document's link, or its file's full path.
    pub fn address(&self) -> Option<String> {
        self.link.clone().or_else(|| Some(format!("{}/{}", host::path(Folder::Workspace), self.file.as_ref()?)))
    }

    /// Its state, and whether the document has left it behind.
    pub fn state_in_words(&self, cx: &Context, lang: Lang) -> String {
        let when = self.decided_at.map(|at| cx.show(at, lang)).unwrap_or_default();
        let state = match self.state {
            State::Cutting | State::Writing => say!(lang, "正在写入", "being written"),
            State::Failed => say!(lang, "没有写成", "not written"),
            State::Awaiting => say!(lang, "待审", "awaiting review"),
            State::Approved => say!(lang, "已于 {when} 通过", "approved on {when}"),
            State::Returned => say!(lang, "已于 {when} 退回", "returned on {when}"),
            State::Superseded => say!(lang, "已被新版本取代", "replaced by a later version"),
        };
        match self.is_latest && self.fingerprint.is_some() && self.standing == Some(Standing::Changed) {
            true => say!(lang, "{state}，文档之后有改动", "{state}, and its document has changed since"),
            false => state,
        }
    }
}

/// How to get a new card or a new version.
pub fn how_to_republish(note: NoteId, lang: Lang) -> String {
    say!(lang, "说“重新发布 {note}”", "say “republish {note}”")
}

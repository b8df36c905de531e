//! What the owner said to bring a job about, as the host recorded it.

use jiff::Timestamp;

use super::{JobId, OUR_WORD};
use crate::error::Result;
use crate::ledger::{self, Json, record};
use crate::outbox::Target;

record! {
    /// A message as the coordinator was given it, with all that it carried.
    pub struct Sent {
        pub at: Timestamp,
        pub text: String,
        pub from_outside: bool,
    }
}

/// The chat message that the job last heard of, and those of the day before it. Newest first.
pub fn messages_before(job: JobId, most: u32) -> Result<Vec<Sent>> {
    ledger::query(
        "WITH asking AS (SELECT t.id, asked_at FROM pa24.turn t JOIN pa24.job j ON j.asked_in = t.id WHERE j.id = $1)
         SELECT * FROM (SELECT asked_at, text, from_outside FROM pa24.turn WHERE job IS NULL AND id <= (SELECT id FROM asking)
                        ORDER BY id DESC LIMIT $2) latest
         WHERE asked_at > (SELECT asked_at - interval '1 day' FROM asking)",
        &[&job, &i64::from(most)],
    )
}

/// What the job was told from the owner's computer.
pub fn local_instructions(job: JobId) -> Result<Vec<String>> {
    let turns: Vec<(String, Json<Target>)> =
        ledger::query("SELECT text, target FROM pa24.turn WHERE job = $1", &[&job])?;
    let local = turns.into_iter().filter(|(text, target)| !target.0.is_chat() && !text.starts_with(OUR_WORD));
    Ok(local.map(|(text, _)| text).collect())
}

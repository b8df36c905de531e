//! How far set-up has come: one row, from which it goes on after any stop.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::check::Redo;
use super::invitation::Invited;
use super::owner::{Claimant, Code};
use super::proofs::Proofs;
use super::step::{Stage, Step};
use crate::context::{self, AT_ONCE, Context};
use crate::error::Result;
use crate::ledger::{self, Json};
use crate::text::Lang;
use crate::wit::schedule::Lane;

/// A flow in which nothing happens for this long comes to rest.
pub const WINDOW: SignedDuration = SignedDuration::from_mins(20);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The checks made, and the last that a pass of the lane has answered.
    pub asked: u64,
    pub answered: u64,
    /// None while the flow rests.
    pub until: Option<Timestamp>,
    pub setbacks: i32,
    pub step: Option<Step>,
    /// What has been done since the flow last rested.
    pub news: Vec<String>,

    pub lang: Option<Lang>,
    /// The session that checked last, which is told of each new step.
    pub session: Option<String>,
    pub permit: Option<Permit>,
    pub redo: Option<Redo>,
    pub skipped: Vec<Stage>,

    pub registration: Option<Invited>,
    /// The app to which `made` and the ids in the settings belong.
    pub app: Option<String>,
    /// The ids in the settings are still those of the app before it.
    pub stale: bool,
    pub made: Made,
    /// When the login lapsed of which the owner has been told.
    pub told_lapse: Option<i64>,
}

/// The owner's leave to bind an app and an owner.
#[derive(Serialize, Deserialize)]
pub struct Permit {
    /// A session's id, or the terminal.
    pub holder: String,
    pub until: Timestamp,
}

/// What holds for one app only.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Made {
    pub inspected: bool,
    pub missing_scopes: Vec<String>,
    /// None where Feishu did not say.
    pub user_scopes: Option<Vec<String>>,
    pub code: Option<Code>,
    pub claimant: Option<Claimant>,
    /// When the making of a place was last tried, while its outcome is unknown.
    pub making: Option<Timestamp>,
    /// Places, each with a person who has it.
    pub shared: Vec<(String, String)>,
    pub consent: Option<Invited>,
    /// The owner is to be asked again, though their login is good.
    pub renews_consent: bool,
    pub proofs: Proofs,
}

impl Progress {
    pub fn load() -> Result<Progress> {
        Ok(ledger::find("SELECT progress FROM pa24.setup", &[])?.map(|Json(progress)| progress).unwrap_or_default())
    }

    /// The row stays locked until the caller commits.
    pub fn change(change: impl FnOnce(&mut Progress)) -> Result<Progress> {
        let lock = "INSERT INTO pa24.setup (progress) VALUES ('{}')
                    ON CONFLICT (only_row) DO UPDATE SET only_row = true RETURNING progress";
        let mut progress: Json<Progress> = ledger::one(lock, &[])?;
        change(&mut progress.0);
        ledger::execute("UPDATE pa24.setup SET progress = $1", &[&progress])?;
        Ok(progress.0)
    }

    /// Records something that the flow was waiting for, and has it go on.
    pub fn advance(cx: &Context, change: impl FnOnce(&mut Progress)) -> Result<Progress> {
        context::wake(Lane::Setup, AT_ONCE);
        Progress::change(|progress| {
            progress.until = Some(cx.now + WINDOW);
            change(progress);
        })
    }

    pub fn is_under_way(&self) -> bool {
        self.until.is_some()
    }

    pub fn lang(&self, cx: &Context) -> Lang {
        cx.settings().language.fixed().or(self.lang).unwrap_or(Lang::Zh)
    }

    /// An open id holds for one app only, and a new bot does not own the old one's places.
    pub fn start_over(&mut self, app: &str) {
        (self.app, self.stale, self.made) = (Some(app.into()), true, Made::default());
    }
}

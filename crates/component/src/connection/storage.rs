//! The folder and the task list. The bot makes them and shares them with the owner.

use jiff::SignedDuration;

use super::flow::Flow;
use super::needs::NAME;
use super::step::{Halt, Staged, Step};
use crate::text::say;
use crate::wit::account::{self, Place};
use crate::wit::feishu::Error;

/// How long something that was made may take to be listed.
const LISTING_LAG: SignedDuration = SignedDuration::from_secs(30);

pub fn provide(flow: &mut Flow) -> Staged {
    let settings = flow.cx.settings();
    let places = [
        (Place::Folder, "folderToken", settings.folder_token.clone()),
        (Place::TaskList, "tasklistId", settings.tasklist_id.clone()),
    ];
    for (place, key, id) in places {
        let id = match id.filter(|id| !id.trim().is_empty()) {
            Some(id) if flow.progress.made.shared.iter().any(|(shared, _)| *shared == id) => id,
            // The owner's own choice.
            Some(_) => continue,
            None => find_or_make(flow, place)?,
        };
        let share = (id.clone(), flow.owner());
        if !flow.progress.made.shared.contains(&share) {
            account::share(place, &id, &share.1)?;
            flow.note(|progress| progress.made.shared.push(share))?;
        }
        if serde_json::json!(flow.cx.settings())[key] != id {
            flow.configure(&[(key, &id)])?;
        }
    }
    Ok(())
}

/// Making has no key, so it is always looked for first.
fn find_or_make(flow: &mut Flow, place: Place) -> Staged<String> {
    let now = flow.cx.now;
    let outcome = match account::find(place, NAME)? {
        Some(id) => Ok(id),
        None if flow.progress.made.making.is_some_and(|tried| now < tried + LISTING_LAG) => {
            let text = say!(
                flow.lang,
                "正在确认文件夹和清单是否已经建好。",
                "Finding out whether the folder and task list were made."
            );
            return Err(Step::waiting("settling", text, flow.after(10)).into());
        }
        None => {
            flow.note(|progress| progress.made.making = Some(now))?;
            account::make(place, NAME)
        }
    };
    if !matches!(outcome, Err(Error::Unknown(_))) {
        flow.note(|progress| progress.made.making = None)?;
    }
    outcome.map_err(Halt::from)
}

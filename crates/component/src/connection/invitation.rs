//! A link that the owner has been asked to open, and the polling for its answer.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::flow::Flow;
use super::progress::Progress;
use super::step::{Halt, Staged, Step};
use crate::context;
use crate::text::say;
use crate::wit::account::{Answer, Approval, Invitation};
use crate::wit::feishu::{Error, Login};

const SLOW_DOWN: SignedDuration = SignedDuration::from_secs(5);

#[derive(Clone, Serialize, Deserialize)]
pub struct Invited {
    link: String,
    expires_at: Timestamp,
    interval: SignedDuration,
    poll_at: Timestamp,
}

/// One of the two device flows.
pub struct DeviceFlow {
    pub slot: fn(&mut Progress) -> &mut Option<Invited>,
    pub begin: fn(&Flow) -> Staged<Invitation>,
    pub poll: fn(&Login) -> Result<Answer, Error>,
    /// The step that shows the link.
    pub ask: fn(&Flow, &str) -> Step,
}

impl DeviceFlow {
    /// Begins it if need be. After an approval, the caller empties the slot.
    pub fn approval(&self, flow: &mut Flow) -> Staged<Approval> {
        let (slot, now) = (self.slot, flow.cx.now);
        let Some(mut invited) = slot(&mut flow.progress).clone() else { return self.invite(flow) };
        if now < invited.poll_at {
            return self.wait(flow, &invited);
        }
        let denied = match (self.poll)(&flow.login) {
            Ok(Answer::Approved(approval)) => return Ok(approval),
            Ok(Answer::Denied) => true,
            Ok(Answer::Expired) => false,
            Err(Error::Refused(cause)) => {
                flow.note(|progress| *slot(progress) = None)?;
                return Err(Step::blocked("refused", cause).into());
            }
            _ if now >= invited.expires_at => false,
            // A poll that fails is like one that brings nothing.
            answer => {
                if matches!(answer, Ok(Answer::SlowDown)) {
                    invited.interval += SLOW_DOWN;
                }
                invited.poll_at = context::now() + invited.interval;
                // An app that was typed in meanwhile has emptied the slot.
                flow.note(|progress| *slot(progress) = slot(progress).take().map(|_| invited.clone()))?;
                return self.wait(flow, &invited);
            }
        };
        flow.note(|progress| *slot(progress) = None)?;
        let again = say!(flow.lang, "再检查一次就会得到新链接。", " Check again for a new link.");
        Err(Halt::from(match denied {
            _ if flow.fresh => return self.invite(flow),
            true => Step::blocked(
                "denied",
                say!(flow.lang, "你在飞书里拒绝了。{again}", "It was declined in Feishu.{again}"),
            ),
            false => Step::blocked("expired", say!(flow.lang, "链接已过期。{again}", "The link has expired.{again}")),
        }))
    }

    fn invite(&self, flow: &mut Flow) -> Staged<Approval> {
        let Invitation { link, expires_in, interval } = (self.begin)(flow)?;
        let [life, interval] = [expires_in, interval].map(|seconds| SignedDuration::from_secs(seconds.into()));
        let now = context::now();
        let invited = Invited { link, expires_at: now + life, interval, poll_at: now + interval };
        flow.note(|progress| *(self.slot)(progress) = Some(invited.clone()))?;
        self.wait(flow, &invited)
    }

    fn wait(&self, flow: &Flow, invited: &Invited) -> Staged<Approval> {
        let step = (self.ask)(flow, &invited.link);
        Err(Step { link: Some(invited.link.clone()), look_again: Some(invited.poll_at), ..step }.into())
    }
}

//! The owner's consent, with which the assistant reads what the bot may not.

use jiff::{SignedDuration, Timestamp};

use super::flow::Flow;
use super::invitation::DeviceFlow;
use super::needs;
use super::progress::Progress;
use super::step::{Staged, Step};
use crate::context::{self, Context};
use crate::error::{Error, Result};
use crate::outbox::feishu::Message;
use crate::text::{Lang, say};
use crate::wit::account::{self, Consent};

const RENEWAL_RETRY: SignedDuration = SignedDuration::from_hours(1);

const CONSENT: DeviceFlow = DeviceFlow {
    slot: |progress| &mut progress.made.consent,
    begin: |flow| {
        // One scope that the app lacks would spoil the whole request.
        let (mut scopes, granted) = (needs::user_scopes(), flow.progress.made.user_scopes.as_ref());
        scopes.retain(|scope| scope == needs::OFFLINE || granted.is_none_or(|granted| granted.contains(scope)));
        Ok(account::begin_consent(&flow.login, &scopes)?)
    },
    poll: account::poll_consent,
    ask: |flow, link| {
        let text = say!(
            flow.lang,
            "请扫码或打开下面的链接，允许助理以你的身份使用文档、任务和日历。\n{link}",
            "Scan or open this link, to let the assistant use your documents, tasks and calendar as you.\n{link}"
        );
        Step::waiting("consent", text, None)
    },
};

pub fn obtain(flow: &mut Flow) -> Staged {
    let owner = flow.owner();
    let is_given = matches!(account::consent_of(&flow.login), Consent::Given(grant) if grant.person == owner);
    if is_given && !flow.progress.made.renews_consent {
        return Ok(());
    }
    let person = CONSENT.approval(flow)?.person.unwrap_or_default();
    account::settle_consent(&flow.login, person == owner).map_err(Error::Refused)?;
    flow.note(|progress| (progress.made.consent, progress.made.renews_consent) = (None, false))?;
    if person == owner {
        return Ok(());
    }
    let text = say!(
        flow.lang,
        "授权的是 {person}，不是主人 {owner}，这次授权已丢弃。请换成主人的账号，再检查一次。",
        "It was {person} who approved, not the owner {owner}, so that login was dropped. Switch to the owner's account, \
         and check again."
    );
    Err(Step::blocked("wrong_person", text).into())
}

/// Renews the login before it lapses from disuse, and tells the owner once if it has lapsed. Says when to look again.
pub fn keep_alive(cx: &Context) -> Result<Option<Timestamp>> {
    let Some((login, owner)) = cx.settings().login().zip(cx.settings().feishu_owner()) else { return Ok(None) };
    match account::consent_of(&login) {
        // The settings name a new owner, who must not read as the old one.
        Consent::Given(grant) if grant.person != owner => {
            account::settle_consent(&login, false).map_err(Error::Unavailable)?
        }
        _ => account::renew(&login),
    }
    match account::consent_of(&login) {
        Consent::Missing => Ok(None),
        Consent::Given(grant) => Ok(Some(context::instant(grant.renew_at).max(cx.now + RENEWAL_RETRY))),
        Consent::Lapsed(lapse) => {
            let mut told = None;
            let lang = Progress::change(|progress| told = progress.told_lapse.replace(lapse.at))?.lang(cx);
            if told != Some(lapse.at) {
                Message::new(None, &lapse_notice(&lapse.cause, lang), lang).enqueue(cx)?;
            }
            crate::ledger::commit().map(|()| None)
        }
    }
}

pub fn lapse_notice(cause: &str, lang: Lang) -> String {
    say!(
        lang,
        "你的飞书授权已失效（{cause}），我读不了只有你能看的文档了。提醒不受影响。要重新授权，请在 dsh 里说“帮我接通飞书”，或运行 `pa24 setup feishu`。",
        "Your Feishu consent has lapsed ({cause}), so documents that only you may see cannot be read. Reminders go on. To \
         renew it, ask in dsh to connect Feishu, or run `pa24 setup feishu`."
    )
}

pub fn word(consent: &Consent) -> &'static str {
    match consent {
        Consent::Missing => "missing",
        Consent::Given(_) => "given",
        Consent::Lapsed(_) => "lapsed",
    }
}

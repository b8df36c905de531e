//! The import `account`.

use std::time::Duration;

use pa24_feishu::account::{self as wire, Blueprint, Poll};

use super::store::{Consenting, Profile, Registration, Tokens, User};
use super::{App, StoredApp, app, keep_app, registrar, store, user};
use crate::engine::{Call, Shim};
use crate::imports::causes;
use crate::wit::account::{
    self, Answer, Approval, Consent, Grant, Host, Invitation, Place, Scopes, Source, Subscription, Subscriptions,
};
use crate::wit::feishu::{Error, Login};

type Outcome<T> = wasmtime::Result<Result<T, Error>>;

impl Host for Call {
    async fn app_in_use(&mut self, login: Login) -> wasmtime::Result<Result<account::App, String>> {
        Ok(app(&self.shim, &login).map(|App { id, source, lark, .. }| account::App { id, source, lark }))
    }

    async fn set_brand(&mut self, login: Login, lark: bool) -> wasmtime::Result<Result<(), String>> {
        let remember =
            |app: App| store(&self.shim).change_profile(&login.profile, |profile| profile.lark.insert(app.id, lark));
        Ok(app(&self.shim, &login).and_then(|app| remember(app).map(drop).map_err(causes)))
    }

    async fn begin_registration(
        &mut self,
        login: Login,
        name: String,
        Scopes { tenant, user }: Scopes,
        events: Vec<String>,
        callbacks: Vec<String>,
    ) -> Outcome<Invitation> {
        let blueprint = Blueprint { name, scopes: wire::Scopes { tenant, user }, events, callbacks };
        let shim = self.for_network()?;
        Ok(async {
            let (device_code, invitation) = split(registrar().begin(&blueprint).await?);
            let registration = Registration { device_code, lark: false, approved: None };
            change(shim, &login, |profile| profile.registration = Some(registration))?;
            Ok(invitation)
        }
        .await)
    }

    async fn poll_registration(&mut self, login: Login) -> Outcome<Answer> {
        Ok(poll_registration(self.for_network()?, &login).await)
    }

    async fn try_candidate(&mut self) -> Outcome<String> {
        let shim = self.for_network()?;
        Ok(async {
            let app = candidate(shim).map_err(Error::Refused)?;
            app.client()?.check().await?;
            Ok(app.id)
        }
        .await)
    }

    async fn adopt_app(&mut self, login: Login) -> wasmtime::Result<Result<(), String>> {
        Ok(candidate(&self.shim).and_then(|app| keep_app(&self.shim, &login, &app).map_err(causes)))
    }

    async fn granted(&mut self) -> Outcome<Scopes> {
        let feishu = &self.for_network()?.feishu;
        let granted = async { Ok(feishu.client()?.granted().await?) };
        Ok(granted.await.map(|wire::Scopes { tenant, user }| Scopes { tenant, user }))
    }

    async fn subscribed(&mut self) -> Outcome<Subscriptions> {
        let feishu = &self.for_network()?.feishu;
        let carry = |wire::Subscription { names, by_webhook }| Subscription { names, by_webhook };
        let subscribed = async { Ok(feishu.client()?.subscribed().await?) };
        Ok(subscribed
            .await
            .map(|found| Subscriptions { events: carry(found.events), callbacks: carry(found.callbacks) }))
    }

    async fn find(&mut self, place: Place, name: String) -> Outcome<Option<String>> {
        let feishu = &self.for_network()?.feishu;
        Ok(async { Ok(feishu.client()?.find_place(place.into(), &name).await?) }.await)
    }

    async fn make(&mut self, place: Place, name: String) -> Outcome<String> {
        let feishu = &self.for_network()?.feishu;
        Ok(async { Ok(feishu.client()?.make_place(place.into(), &name).await?) }.await)
    }

    async fn share(&mut self, place: Place, id: String, person: String) -> Outcome<()> {
        let feishu = &self.for_network()?.feishu;
        Ok(async { Ok(feishu.client()?.share_place(place.into(), &id, &person).await?) }.await)
    }

    async fn begin_consent(&mut self, login: Login, scopes: Vec<String>) -> Outcome<Invitation> {
        let shim = self.for_network()?;
        Ok(async {
            let app = app(shim, &login).map_err(Error::Refused)?;
            let (device_code, invitation) = split(app.client()?.begin_consent(&app.hosts(), &scopes).await?);
            let consenting = Consenting { device_code, approved: None, person: None };
            change(shim, &login, |profile| profile.consenting = Some(consenting))?;
            Ok(invitation)
        }
        .await)
    }

    async fn poll_consent(&mut self, login: Login) -> Outcome<Answer> {
        Ok(poll_consent(self.for_network()?, &login).await)
    }

    async fn settle_consent(&mut self, login: Login, adopt: bool) -> wasmtime::Result<Result<(), String>> {
        let _turn = self.shim.account.refresher.lock().await;
        let app = app(&self.shim, &login).ok().filter(|_| adopt);
        let settled = store(&self.shim).change_profile(&login.profile, |profile| {
            profile.user = profile.consenting.take().and_then(|consenting| {
                Some(User { app: app?.id, person: consenting.person?, tokens: Ok(consenting.approved?) })
            });
        });
        Ok(settled.map_err(causes))
    }

    async fn consent_of(&mut self, login: Login) -> wasmtime::Result<Consent> {
        Ok(match user::user(&self.shim, &login) {
            None => Consent::Missing,
            Some(User { person, tokens: Ok(Tokens { renew_at, .. }), .. }) => {
                Consent::Given(Grant { person, renew_at })
            }
            Some(User { tokens: Err(lapse), .. }) => Consent::Lapsed(lapse),
        })
    }

    async fn renew(&mut self, login: Login) -> wasmtime::Result<()> {
        let shim = self.for_network()?;
        user::refresh_if(shim, &login, |tokens| shim.timer.clock.now() >= tokens.renew_at).await;
        Ok(())
    }

    async fn secure_random(&mut self) -> wasmtime::Result<u64> {
        getrandom::u64().map_err(|error| wasmtime::Error::msg(error.to_string()))
    }

    async fn pause(&mut self, milliseconds: u32) -> wasmtime::Result<()> {
        self.before_network()?;
        tokio::time::sleep(Duration::from_millis(milliseconds.into())).await;
        Ok(())
    }
}

impl Call {
    fn for_network(&self) -> wasmtime::Result<&Shim> {
        self.before_network().map(|()| &*self.shim)
    }
}

async fn poll_registration(shim: &Shim, login: &Login) -> Result<Answer, Error> {
    let Some(mut flow) = profile(shim, login)?.registration else { return Ok(Answer::Expired) };
    if flow.approved.is_none() {
        let was_lark = flow.lark;
        let poll = registrar().poll(&flow.device_code, &mut flow.lark).await;
        if let Ok(Poll::Approved(app)) = &poll {
            let stored = StoredApp { id: app.id.clone(), secret: app.secret.clone(), lark: Some(flow.lark) };
            flow.approved = Some((stored, app.person.clone()));
        }
        if flow.approved.is_some() || flow.lark != was_lark {
            change(shim, login, |profile| profile.registration = Some(flow.clone()))?;
        }
        if let Err(answer) = approved(poll?) {
            return Ok(answer);
        }
    }
    Ok(flow.approved.map_or(Answer::Pending, |(app, person)| {
        let approval = Approval { app: app.id.clone(), person };
        shim.account.propose(app);
        Answer::Approved(approval)
    }))
}

async fn poll_consent(shim: &Shim, login: &Login) -> Result<Answer, Error> {
    let Some(Consenting { device_code, approved: saved, .. }) = profile(shim, login)?.consenting else {
        return Ok(Answer::Expired);
    };
    let app = app(shim, login).map_err(Error::Refused)?;
    let client = app.client()?;
    let tokens = match saved {
        Some(tokens) => tokens,
        None => match approved(client.poll_consent(&device_code).await?) {
            Ok(token) => Tokens::new(token, shim.timer.clock.now()),
            Err(answer) => return Ok(answer),
        },
    };
    let save = |person| {
        let consenting = Consenting { device_code: device_code.clone(), approved: Some(tokens.clone()), person };
        change(shim, login, |profile| profile.consenting = Some(consenting))
    };
    save(None)?;
    let person = Some(client.person_of(&tokens.access).await?);
    save(person.clone())?;
    Ok(Answer::Approved(Approval { app: app.id, person }))
}

fn approved<T>(poll: Poll<T>) -> Result<T, Answer> {
    match poll {
        Poll::Approved(result) => Ok(result),
        Poll::Pending => Err(Answer::Pending),
        Poll::SlowDown => Err(Answer::SlowDown),
        Poll::Denied => Err(Answer::Denied),
        Poll::Expired => Err(Answer::Expired),
    }
}

/// The secret, and what the component may know.
fn split(wire::Invitation { device_code, link, expires_in, interval }: wire::Invitation) -> (String, Invitation) {
    (device_code, Invitation { link, expires_in, interval })
}

fn candidate(shim: &Shim) -> Result<App, String> {
    let candidate = shim.account.candidate.lock().unwrap().clone();
    candidate.map(|app| App::new(app, Source::File)).ok_or_else(|| "No app has been scanned or typed in".into())
}

fn profile(shim: &Shim, login: &Login) -> Result<Profile, Error> {
    store(shim).profile(&login.profile).map_err(|error| Error::Refused(causes(error)))
}

fn change(shim: &Shim, login: &Login, change: impl FnOnce(&mut Profile)) -> Result<(), Error> {
    store(shim).change_profile(&login.profile, change).map_err(|error| Error::Refused(causes(error)))
}

impl From<Place> for wire::Place {
    fn from(place: Place) -> wire::Place {
        match place {
            Place::Folder => wire::Place::Folder,
            Place::TaskList => wire::Place::TaskList,
        }
    }
}
